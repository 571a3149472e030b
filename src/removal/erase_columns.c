#include "removal/erase_columns.h"

#include <stdlib.h>

#include "base/stop.h"
#include "zipper/carried.h"
#include "zipper/image.h"

bool zt_erase_find_columns(struct zt_arena *arena, const struct zt_table *table,
                           const struct zt_mapping *mapping, const char *name, bool is_preview,
                           struct zt_erasure *erasure, struct zt_error *err)
{
    struct zt_shape shape;
    bool is_known = false;
    if (!zt_shape_make(arena, table, mapping, INT64_MAX, &shape, err)) {
        return false;
    }
    for (uint32_t id = 1; id < zt_column_id_limit(table); id++) {
        if (!zt_table_column_was_named(table, id, name)) {
            continue;
        }
        is_known = true;
        if (!zt_table_stores_column(table, id) ||
            (is_preview && !zt_shape_has_column(&shape, id))) {
            *ZT_APPEND(arena, erasure->columns, erasure->column_count) =
                (struct zt_erasure_column){id, name};
        }
    }
    if (!is_known) {
        return ZT_FAIL(err, ZT_USAGE, "%s.%s has never had a column '%s'", table->database,
                       table->name, name);
    }
    return erasure->column_count > 0 ||
           ZT_FAIL(err, ZT_FAILED,
                   "%s.%s still stores '%s': list it under `exclude`, or take it out of `include`, "
                   "and reload the daemon if one runs",
                   table->database, table->name, name);
}

struct blanker {
    const struct zt_table *table;
    bool *is_erased; /* by column id */
    size_t id_limit;
    struct zt_cursor *cursor;
    struct zt_rewrite *rewrite; /* NULL: it only counts */
    struct zt_erasure_reach *reach;
    struct zt_buf row, carried;
    struct zt_erased_values count;
};

static void begin(struct blanker *blanker, struct zt_view *view, const struct zt_erasure *erasure,
                  bool is_same_history)
{
    const struct zt_table *table = blanker->table;
    size_t limit = blanker->id_limit = zt_column_id_limit(table);
    blanker->is_erased = zt_alloc(limit, sizeof *blanker->is_erased);
    blanker->cursor = zt_cursor_open(view, table);
    for (size_t i = 0; i < erasure->column_count; i++) {
        struct zt_erasure_column column = erasure->columns[i];
        bool has_id = is_same_history && zt_table_column_was_named(table, column.id, column.name);
        for (uint32_t id = 1; id < limit; id++) {
            blanker->is_erased[id] |= has_id ? id == column.id
                                             : zt_table_column_was_named(table, id, column.name) &&
                                                   !zt_table_stores_column(table, id);
        }
    }
}

static void end(struct blanker *blanker)
{
    zt_cursor_close(blanker->cursor);
    zt_buf_free(&blanker->row);
    zt_buf_free(&blanker->carried);
    free(blanker->is_erased);
}

static bool keeps_carried(void *context, uint64_t schema, uint64_t id, struct zt_bytes value)
{
    struct blanker *blanker = context;
    (void)schema;
    bool goes = id < blanker->id_limit && blanker->is_erased[id] &&
                !zt_bytes_equal(value, zt_null_encoding());
    blanker->count.values += goes;
    return !goes;
}

static void blank(struct blanker *blanker, struct zt_bytes key, struct zt_operation operation)
{
    const struct zt_schema *schema = &blanker->table->schemas[operation.schema];
    struct zt_reader in = zt_reader_of(operation.row);
    uint64_t before = blanker->count.values;
    blanker->row.size = 0;
    for (size_t i = 0; in.left > 0 && i < schema->column_count; i++) {
        if (schema->columns[i].is_excluded) {
            continue;
        }
        struct zt_bytes cell = zt_value_skip(&in);
        bool goes =
            blanker->is_erased[schema->columns[i].id] && !zt_bytes_equal(cell, zt_null_encoding());
        blanker->count.values += goes;
        zt_buf_add_bytes(&blanker->row, goes ? zt_null_encoding() : cell);
    }
    zt_carried_filter(operation.carried, keeps_carried, blanker, &blanker->carried);
    operation.carried = zt_buf_bytes(&blanker->carried);
    operation.row = zt_buf_bytes(&blanker->row);
    if (blanker->rewrite && blanker->count.values > before) {
        zt_rewrite_put(blanker->rewrite, key, &operation);
    }
}

static bool blank_chain(struct blanker *blanker, struct zt_bytes key, struct zt_error *err)
{
    uint64_t reach_end = UINT64_MAX;
    if (blanker->reach) {
        if (!zt_erasure_reach_in(blanker->reach, blanker->cursor, key, &reach_end, err)) {
            return false;
        }
        zt_cursor_seek(blanker->cursor, key);
    }
    uint64_t before = blanker->count.values;
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next(blanker->cursor, &operation, err)) == ZT_STEP_ITEM &&
           operation.sequence < reach_end) {
        blank(blanker, key, operation);
        if (!(blanker->rewrite ? zt_rewrite_advance(blanker->rewrite, err) : zt_keep_going(err))) {
            return false;
        }
    }
    blanker->count.keys += blanker->count.values > before;
    return step != ZT_STEP_ERROR;
}

static bool blank_all(struct blanker *blanker, struct zt_error *err)
{
    struct zt_bytes key;
    enum zt_step step;
    while ((step = zt_cursor_next_key(blanker->cursor, &key, err)) == ZT_STEP_ITEM &&
           blank_chain(blanker, key, err)) {
    }
    return step == ZT_STEP_END;
}

bool zt_erase_count_values(struct zt_view *view, const struct zt_table *table,
                           const struct zt_erasure *erasure, struct zt_erased_values *count,
                           struct zt_error *err)
{
    ZT_SCOPED(end) struct blanker blanker = {.table = table};
    begin(&blanker, view, erasure, true);
    bool ok = blank_all(&blanker, err);
    *count = blanker.count;
    return ok;
}

bool zt_erase_finds_values(struct zt_view *view, const struct zt_table *table, const char *name,
                           bool *has_any, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_erasure erasure = {0};
    struct zt_erased_values count = {0};
    for (uint32_t id = 1; id < zt_column_id_limit(table); id++) {
        if (zt_table_column_was_named(table, id, name)) {
            *ZT_APPEND(&arena, erasure.columns, erasure.column_count) =
                (struct zt_erasure_column){id, name};
        }
    }
    bool ok =
        erasure.column_count == 0 || zt_erase_count_values(view, table, &erasure, &count, err);
    *has_any = count.values > 0;
    return ok;
}

bool zt_erase_columns(struct zt_rewrite *rewrite, struct zt_table *table,
                      const struct zt_erasure *erasure, struct zt_erasure_reach *reach,
                      bool *is_stored, struct zt_error *err)
{
    ZT_SCOPED(end) struct blanker blanker = {.table = table, .rewrite = rewrite};
    begin(&blanker, zt_rewrite_view(rewrite), erasure, zt_erasure_reach_is_same_history(reach));
    *is_stored = false;
    for (uint32_t id = 1; id < zt_column_id_limit(table); id++) {
        *is_stored |= blanker.is_erased[id] && zt_table_stores_column(table, id);
    }
    /* Otherwise there is nothing in them that should stay. */
    blanker.reach = *is_stored ? reach : NULL;
    /* Before the chains, so that cursors make up no operation that would have to be stored. */
    for (size_t s = 0; s < table->schema_count; s++) {
        const struct zt_schema *schema = &table->schemas[s];
        for (size_t i = 0; i < schema->default_count; i++) {
            if (blanker.is_erased[schema->defaults[i].column_id] &&
                (!*is_stored || schema->since <= erasure->time)) {
                schema->defaults[i].value = zt_null_encoding();
            }
        }
    }
    return blank_all(&blanker, err);
}
