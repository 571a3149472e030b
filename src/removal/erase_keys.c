#include "removal/erase_keys.h"

#include <stdlib.h>

#include "base/stop.h"
#include "model/upgrade.h"
#include "zipper/image.h"

struct chain {
    struct zt_bytes key; /* first, to be compared as one */
    uint64_t end;        /* of the erasure's reach */
    bool is_emptied;
};

struct eraser {
    const struct zt_table *table;
    struct zt_erased_keys *hashes;
    struct zt_cursor *cursor;
    struct zt_arena arena;
    uint32_t *ids; /* of the hashed columns */
    size_t id_count;
    struct zt_image live;

    const struct zt_table_erasure *entry;
    struct zt_erasure_reach *reach;
    struct chain *chains; /* in key order */
    size_t count;
};

static void begin(struct eraser *eraser, struct zt_view *view, const struct zt_erasure *erasure,
                  bool is_same_history)
{
    eraser->cursor = zt_cursor_open(view, eraser->table);
    for (size_t i = 0; i < erasure->column_count; i++) {
        struct zt_erasure_column column = erasure->columns[i];
        *ZT_APPEND(&eraser->arena, eraser->ids, eraser->id_count) =
            is_same_history && zt_table_column_was_named(eraser->table, column.id, column.name)
                ? column.id
                : zt_table_resolve(eraser->table, column.name);
    }
}

static void end(struct eraser *eraser)
{
    zt_cursor_close(eraser->cursor);
    zt_buf_free(&eraser->live.row);
    zt_arena_free(&eraser->arena);
}

static void feed_row(struct eraser *eraser, const struct zt_operation *operation)
{
    const struct zt_schema *schema = &eraser->table->schemas[operation->schema];
    for (size_t i = 0; i < eraser->id_count; i++) {
        size_t index = zt_schema_find_id(schema, eraser->ids[i]);
        struct zt_value value =
            zt_value_of(index == ZT_NOT_FOUND ? zt_null_encoding()
                                              : zt_row_cell(schema, operation->row, index));
        zt_erased_keys_feed(eraser->hashes, &value);
    }
}

/* A close that begins a chain has only its place to be known by. No row's values end with NULL. */
static void feed_chain_key(struct eraser *eraser, struct zt_bytes key)
{
    const struct zt_schema *schema = zt_table_schema(eraser->table);
    bool is_same_key = schema->key_count == eraser->id_count;
    for (size_t i = 0; is_same_key && i < schema->key_count; i++) {
        is_same_key = schema->columns[schema->key[i].column].id == eraser->ids[i];
    }
    zt_erased_keys_feed(eraser->hashes, &(struct zt_value){ZT_VALUE_BYTES, .bytes = key});
    zt_erased_keys_feed(
        eraser->hashes,
        &(struct zt_value){.kind = is_same_key ? ZT_VALUE_NULL : ZT_VALUE_INVALID_ENUM});
}

/* False for any other close: that goes with the row before it. */
static bool feed(struct eraser *eraser, struct zt_bytes key, const struct zt_operation *operation,
                 bool is_first)
{
    if (operation->kind != ZT_OP_CLOSE) {
        feed_row(eraser, operation);
    } else if (is_first) {
        feed_chain_key(eraser, key);
    }
    return operation->kind != ZT_OP_CLOSE || is_first;
}

bool zt_erase_hash_keys(struct zt_view *view, const struct zt_table *table,
                        const struct zt_erasure *erasure, const struct zt_key_list *chains,
                        struct zt_erased_keys *hashes, struct zt_error *err)
{
    ZT_SCOPED(end) struct eraser eraser = {table, .hashes = hashes};
    begin(&eraser, view, erasure, true);
    enum zt_step step = ZT_STEP_END;
    for (size_t i = 0; step == ZT_STEP_END && i < chains->count; i++) {
        struct zt_operation operation;
        zt_cursor_seek(eraser.cursor, chains->keys[i]);
        for (bool is_first = true;
             (step = zt_cursor_next(eraser.cursor, &operation, err)) == ZT_STEP_ITEM;
             is_first = false) {
            if (feed(&eraser, chains->keys[i], &operation, is_first)) {
                zt_erased_keys_add(hashes);
            }
        }
    }
    return step == ZT_STEP_END;
}

/* A reading of one chain. */
struct walk {
    struct zt_bytes key;
    struct zt_operation operation;
    bool is_theirs; /* the operation is of an erased key */
    uint64_t count;
};

static enum zt_step advance(struct eraser *eraser, struct walk *walk, struct zt_error *err)
{
    enum zt_step step = zt_cursor_next(eraser->cursor, &walk->operation, err);
    if (step == ZT_STEP_ITEM && feed(eraser, walk->key, &walk->operation, walk->count++ == 0)) {
        walk->is_theirs = zt_erased_keys_has(eraser->hashes);
    }
    return step;
}

/* Lists the chain, if it loses anything. */
static bool consider(struct eraser *eraser, struct zt_bytes key, struct zt_error *err)
{
    struct chain chain = {
        .key = {(void *)zt_arena_copy(&eraser->arena, key.data, key.size), key.size}};
    if (!zt_erasure_reach_in(eraser->reach, eraser->cursor, chain.key, &chain.end, err)) {
        return false;
    }
    struct walk walk = {.key = chain.key};
    uint64_t lost = 0;
    bool is_live = false;
    enum zt_step step;
    zt_cursor_seek(eraser->cursor, chain.key);
    while ((step = advance(eraser, &walk, err)) == ZT_STEP_ITEM) {
        lost += walk.is_theirs && walk.operation.sequence < chain.end;
        is_live = walk.operation.kind == ZT_OP_OPEN;
    }
    chain.is_emptied = lost == walk.count && !is_live;
    if (lost > 0) {
        *ZT_APPEND(&eraser->arena, eraser->chains, eraser->count) = chain;
    }
    return step == ZT_STEP_END;
}

static bool search(struct eraser *eraser, struct zt_error *err)
{
    struct zt_bytes key;
    enum zt_step step;
    while ((step = zt_cursor_next_key(eraser->cursor, &key, err)) == ZT_STEP_ITEM) {
        struct walk walk = {.key = key};
        while ((step = advance(eraser, &walk, err)) == ZT_STEP_ITEM && !walk.is_theirs) {
        }
        if (step == ZT_STEP_ERROR || !zt_keep_going(err) ||
            (walk.is_theirs && !consider(eraser, key, err))) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

static int compare_keys(const void *a, const void *b)
{
    return zt_bytes_compare(*(const struct zt_bytes *)a, *(const struct zt_bytes *)b);
}

static bool keeps_change(void *context, const struct zt_listed_change *change)
{
    const struct eraser *eraser = context;
    const struct chain *chain =
        bsearch(&change->key, eraser->chains, eraser->count, sizeof *chain, compare_keys);
    return !chain || !(chain->is_emptied || change->last_sequence < eraser->entry->sequence);
}

/* Without the columns that have been dropped or excluded since it was stored. */
static bool keep_live_row(struct eraser *eraser, struct zt_rewrite *rewrite, struct zt_bytes key,
                          uint64_t sequence, int64_t time, struct zt_error *err)
{
    const struct zt_table *table = eraser->table;
    uint32_t in_force = zt_schema_in_force(table, eraser->live.schema, time + 1);
    struct zt_schema schema = table->schemas[in_force];
    schema.default_count = 0;
    ZT_LOCAL_BUF(row);
    struct zt_upgrade *upgrade = zt_upgrade_new(&table->schemas[eraser->live.schema], &schema);
    zt_upgrade_row(upgrade, zt_buf_bytes(&eraser->live.row), &row);
    zt_upgrade_free(upgrade);
    struct zt_operation kept = {.sequence = sequence,
                                .kind = ZT_OP_OPEN,
                                .origin = ZT_ORIGIN_ERASURE,
                                .time.micros = time,
                                .schema = in_force,
                                .row = zt_buf_bytes(&row)};
    return zt_rewrite_insert(rewrite, key, &kept, err);
}

/* All at once, so that a kill leaves no close without the row by which it is known. */
static bool cut(struct eraser *eraser, struct zt_rewrite *rewrite, const struct chain *chain,
                uint64_t sequence, struct zt_error *err)
{
    struct walk walk = {.key = chain->key};
    struct zt_operation *operation = &walk.operation;
    bool is_another_live = false;
    uint64_t last = 0;
    int64_t time = eraser->entry->erasure.time;
    enum zt_step step;
    eraser->live.is_present = false;
    zt_cursor_seek(eraser->cursor, chain->key);
    while ((step = advance(eraser, &walk, err)) == ZT_STEP_ITEM &&
           operation->sequence < chain->end) {
        bool opens = operation->kind == ZT_OP_OPEN;
        eraser->live.is_present = false;
        last = operation->sequence;
        if (operation->origin == ZT_ORIGIN_RESCAN || operation->origin == ZT_ORIGIN_ERASURE) {
            time = ZT_MAX(time, operation->time.micros);
        }
        if (walk.is_theirs && opens) {
            zt_image_set(&eraser->live, operation->schema, operation->row);
        }
        if (walk.is_theirs && is_another_live) {
            zt_rewrite_put(rewrite, chain->key,
                           &(struct zt_operation){last, ZT_OP_CLOSE, operation->origin,
                                                  operation->time, .schema = operation->schema});
        } else if (walk.is_theirs) {
            zt_rewrite_delete(rewrite, chain->key, last);
        }
        is_another_live = !walk.is_theirs && opens;
    }
    sequence = step == ZT_STEP_ITEM ? ZT_MAX(last, operation->sequence - 1) : sequence;
    return step != ZT_STEP_ERROR &&
           (!eraser->live.is_present ||
            keep_live_row(eraser, rewrite, chain->key, sequence, time, err)) &&
           zt_rewrite_advance(rewrite, err);
}

bool zt_erase_keys(struct zt_rewrite *rewrite, const struct zt_table *table,
                   const struct zt_table_erasure *entry, struct zt_erasure_reach *reach,
                   struct zt_erased_keys *hashes, const struct zt_key_list *chains,
                   uint64_t sequence, struct zt_error *err)
{
    ZT_SCOPED(end) struct eraser eraser = {table, hashes, .entry = entry, .reach = reach};
    begin(&eraser, zt_rewrite_view(rewrite), &entry->erasure,
          zt_erasure_reach_is_same_history(reach));
    bool ok = chains || search(&eraser, err);
    for (size_t i = 0; ok && chains && i < chains->count; i++) {
        ok = consider(&eraser, chains->keys[i], err);
    }
    /* The index first: after a kill, only the chains can tell which keys are meant. */
    ok =
        ok && (eraser.count == 0 || zt_rewrite_filter_changes(rewrite, keeps_change, &eraser, err));
    for (size_t i = 0; ok && i < eraser.count; i++) {
        ok = cut(&eraser, rewrite, &eraser.chains[i], sequence, err);
    }
    return ok;
}
