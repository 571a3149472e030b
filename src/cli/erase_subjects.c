#include "cli/erase_subjects.h"

#include <stdlib.h>

#include "base/stop.h"
#include "base/text.h"
#include "cli/key_file.h"
#include "cli/typed_key.h"
#include "model/key.h"
#include "model/value_text.h"
#include "removal/condition.h"

struct search {
    struct zt_arena *arena;
    const struct zt_table *table;
    const struct zt_names *listed;
    struct zt_cursor *cursor;
    struct zt_subjects *subjects;
    struct zt_condition condition;
};

static struct zt_bytes keep(struct zt_arena *arena, struct zt_bytes bytes)
{
    return zt_bytes_of(zt_arena_copy(arena, bytes.data, bytes.size), bytes.size);
}

static void add(struct search *search, struct zt_bytes key, const struct zt_schema *schema,
                struct zt_bytes row)
{
    ZT_LOCAL_BUF(text);
    zt_row_add_key_text(&text, schema, row);
    *ZT_APPEND(search->arena, search->subjects->items, search->subjects->count) =
        (struct zt_subject){keep(search->arena, key),
                            .text = zt_arena_text(search->arena, zt_buf_text(&text))};
}

static bool add_typed(void *context, const char *const *values, struct zt_error *err)
{
    struct search *search = context;
    const struct zt_schema *schema = zt_table_schema(search->table);
    ZT_LOCAL_BUF(row);
    ZT_LOCAL_BUF(key);
    if (!zt_typed_key_row(search->table, search->listed, values, &row, err)) {
        return false;
    }
    zt_key_of_row(&key, schema, zt_buf_bytes(&row));
    add(search, zt_buf_bytes(&key), schema, zt_buf_bytes(&row));
    return true;
}

/* A name means the column that has it now, and any dropped one that had it. */
static bool read_condition(struct search *search, const char *condition, struct zt_error *err)
{
    const struct zt_table *table = search->table;
    const char *sign = strchr(condition, '=');
    if (!sign) {
        return ZT_FAIL(err, ZT_USAGE, "--where takes COLUMN=VALUE");
    }
    const char *name = zt_text_trim(
        search->arena, zt_arena_copy(search->arena, condition, (size_t)(sign - condition)));
    search->condition.table = table;
    const struct zt_schema *newest = zt_table_schema(table);
    size_t now = zt_schema_find_name(newest, name);
    uint32_t id = now == ZT_NOT_FOUND ? zt_table_resolve(table, name) : newest->columns[now].id;
    zt_error_set(err, ZT_USAGE, "%s.%s has never stored a column '%s'", table->database,
                 table->name, name);
    for (uint32_t s = 0; s < table->schema_count; s++) {
        for (size_t i = 0; i < table->schemas[s].column_count; i++) {
            const struct zt_column *column = &table->schemas[s].columns[i];
            bool is_meant =
                column->id == id || (zt_text_same_name(column->name, name) &&
                                     zt_schema_find_id(newest, column->id) == ZT_NOT_FOUND);
            ZT_LOCAL_BUF(value);
            if (is_meant && !column->is_excluded &&
                zt_typed_value_put(&value, column, sign + 1, err)) {
                *ZT_APPEND(search->arena, search->condition.values, search->condition.count) =
                    (struct zt_wanted_value){s, i, keep(search->arena, zt_buf_bytes(&value))};
            }
        }
    }
    return search->condition.count > 0 || ZT_FAIL_IN(err, "--where");
}

static bool add_matching(struct search *search, struct zt_error *err)
{
    struct zt_bytes key;
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next_key(search->cursor, &key, err)) == ZT_STEP_ITEM) {
        while ((step = zt_cursor_next(search->cursor, &operation, err)) == ZT_STEP_ITEM &&
               !zt_condition_holds(&search->condition, &operation)) {
        }
        if (step == ZT_STEP_ITEM) {
            add(search, key, &search->table->schemas[operation.schema], operation.row);
        } else if (step == ZT_STEP_ERROR || !zt_keep_going(err)) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

static int compare_keys(const void *a, const void *b)
{
    return zt_bytes_compare(*(const struct zt_bytes *)a, *(const struct zt_bytes *)b);
}

static void sort(struct zt_subjects *subjects)
{
    size_t kept = 0;
    if (subjects->count > 0) {
        qsort(subjects->items, subjects->count, sizeof *subjects->items, compare_keys);
    }
    for (size_t i = 0; i < subjects->count; i++) {
        if (kept == 0 || compare_keys(&subjects->items[kept - 1], &subjects->items[i]) != 0) {
            subjects->items[kept++] = subjects->items[i];
        }
    }
    subjects->count = kept;
}

static bool measure(struct search *search, struct zt_subject *subject, struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step;
    zt_cursor_seek(search->cursor, subject->key);
    while ((step = zt_cursor_next(search->cursor, &operation, err)) == ZT_STEP_ITEM) {
        subject->operations++;
        subject->is_live = operation.kind == ZT_OP_OPEN;
    }
    return step == ZT_STEP_END;
}

bool zt_subjects_find(struct zt_invocation *call, const struct zt_reading *reading,
                      const struct zt_mapping *mapping, struct zt_subjects *subjects,
                      struct zt_error *err)
{
    const struct zt_table *table = reading->table;
    const char *path = zt_option(call, "keys-from");
    const char *condition = zt_option(call, "where");
    struct search search = {&call->arena, table, &mapping->source.key,
                            zt_cursor_open(reading->view, table), .subjects = subjects};
    bool ok = false;
    if (condition) {
        ok = read_condition(&search, condition, err) && add_matching(&search, err);
    } else if (path) {
        ok = zt_key_file_read(path, zt_typed_key_columns(&call->arena, table, search.listed),
                              add_typed, &search, err);
    } else {
        ok = (zt_typed_key_check_count(table, search.listed, call->operand_count, err) ||
              ZT_FAIL(err, ZT_USAGE, "%s; --keys-from takes a list of keys", err->message)) &&
             add_typed(&search, call->operands, err);
    }
    sort(subjects);
    for (size_t i = 0; ok && i < subjects->count; i++) {
        ok = measure(&search, &subjects->items[i], err);
    }
    zt_cursor_close(search.cursor);
    return ok;
}
