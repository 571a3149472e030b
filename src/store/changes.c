/* Reads the change index. */
#include "store/changes.h"

#include <stdlib.h>

#include "store/handle.h"
#include "store/records.h"
#include "store/shards.h"
#include "store/sorter.h"

/* No zone is further from UTC, so a wall time is within this of its instant. */
#define ZONE_REACH ZT_DAY

struct gathering {
    struct zt_view *view;
    struct zt_sorter keys;
    uint64_t last_sequence;
    size_t max_bytes;
    bool is_cut_short;
    struct zt_bytes prefix; /* of the present shard's keys */
    struct zt_buf key;

    /* For a page, which leaves the greater keys to the next one when there are too many. */
    bool is_page, has_more;
    const struct zt_bytes *after;
    struct zt_buf last; /* if it has more */
};

/* Keeps the least distinct keys that fit, and at least one. True if that is all of them. */
static bool keep_least(struct zt_sorter *keys, size_t max_bytes, struct zt_buf *last)
{
    struct zt_sorter kept = {0};
    struct zt_run run = zt_sorter_sort(keys, 0, keys->count);
    do {
        zt_sorter_add(&kept, zt_run_record(&run, kept.count).key, (struct zt_bytes){0},
                      (struct zt_bytes){0});
    } while (kept.count < run.count && zt_sorter_memory(&kept) <= max_bytes);
    if (kept.count < run.count) {
        zt_buf_set(last, zt_run_record(&run, kept.count - 1).key);
    }
    zt_sorter_free(keys);
    *keys = kept;
    return kept.count == run.count;
}

/* False if neither this key nor a greater one is wanted. */
static bool add_key(struct gathering *gathering, struct zt_bytes key)
{
    if (gathering->prefix.size > 0) {
        zt_buf_set(&gathering->key, gathering->prefix);
        zt_buf_add_bytes(&gathering->key, key);
        key = zt_buf_bytes(&gathering->key);
    }
    if (gathering->has_more && zt_bytes_compare(key, zt_buf_bytes(&gathering->last)) > 0) {
        return false;
    }
    if (gathering->after && zt_bytes_compare(key, *gathering->after) <= 0) {
        return true;
    }
    struct zt_sorter *keys = &gathering->keys;
    size_t limit = ZT_MIN(gathering->max_bytes, ZT_SORTER_LIMIT);
    zt_sorter_add(keys, key, (struct zt_bytes){0}, (struct zt_bytes){0});
    /* With less room than a quarter, we would be sorting all the time. */
    if (zt_sorter_memory(keys) > limit && !keep_least(keys, limit / 4 * 3, &gathering->last)) {
        gathering->has_more = true;
        gathering->is_cut_short = !gathering->is_page;
    }
    return !gathering->is_cut_short;
}

static bool gather(struct gathering *gathering, struct zt_bytes changes, struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(changes);
    zt_changes_head_read(&in);
    ZT_LOCAL_BUF(key);
    enum zt_step step = ZT_STEP_END;
    while (!gathering->is_cut_short && (step = zt_list_read(&in, &key)) == ZT_STEP_ITEM) {
        add_key(gathering, zt_buf_bytes(&key));
    }
    return step != ZT_STEP_ERROR || zt_db_bad_record(gathering->view->db, "the change index", err);
}

/* Fills the list if all went well, and frees the gathering. */
static bool finish(struct gathering *gathering, bool ok, struct zt_key_list *list)
{
    struct zt_sorter *keys = &gathering->keys;
    *list = (struct zt_key_list){.is_cut_short = gathering->is_cut_short};
    if (ok && !gathering->is_cut_short) {
        struct zt_run run = zt_sorter_sort(keys, 0, keys->count);
        list->keys = zt_alloc(run.count, sizeof *list->keys);
        for (; list->count < run.count; list->count++) {
            list->keys[list->count] = zt_run_record(&run, list->count).key;
        }
        zt_buf_swap(&list->storage, &keys->bytes);
    }
    zt_sorter_free(keys);
    zt_buf_free(&gathering->last);
    zt_buf_free(&gathering->key);
    return ok;
}

/* A column that is added with a default changes every key, and the index lists none for it. */
static bool fills_after(const struct zt_table *table, uint64_t sequence, int64_t from, int64_t to)
{
    for (size_t s = 0; s < table->schema_count; s++) {
        const struct zt_schema *schema = &table->schemas[s];
        if (schema->fill_sequence > sequence && schema->since >= from && schema->since < to) {
            return true;
        }
    }
    return false;
}

static bool gather_all(struct gathering *gathering, const struct zt_table *table,
                       struct zt_error *err)
{
    const struct zt_bytes *after = gathering->after;
    bool is_within = after && zt_bytes_start_with(*after, gathering->prefix);
    if (after && !is_within && zt_bytes_compare(*after, gathering->prefix) > 0) {
        return true;
    }
    struct zt_cursor *cursor = zt_cursor_open(gathering->view, table);
    if (is_within) {
        zt_cursor_seek(cursor, zt_bytes_after(*after, gathering->prefix.size));
    }
    struct zt_bytes key;
    enum zt_step step;
    do {
        step = zt_cursor_next_key(cursor, &key, err);
    } while (step == ZT_STEP_ITEM && add_key(gathering, key));
    zt_cursor_close(cursor);
    return step != ZT_STEP_ERROR;
}

static bool gather_stored_since(struct gathering *gathering, const struct zt_table *table,
                                uint64_t sequence, struct zt_error *err)
{
    struct zt_view *view = gathering->view;
    uint64_t last = zt_table_progress(&view->state, table)->sequence;
    if (sequence >= last) {
        return true;
    }
    if (fills_after(table, sequence, INT64_MIN, INT64_MAX)) {
        return gather_all(gathering, table, err);
    }
    struct zt_change_id from = {table->id, sequence + 1, 0};
    struct zt_change_id end = {table->id, last + 1, 0};
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(view->db, ZT_NAME(zt_changes_name(end)));
    zt_range_seek(range, ZT_NAME(zt_changes_name(from)));
    struct zt_record record;
    enum zt_step step = ZT_STEP_END;
    while (!gathering->is_cut_short &&
           (step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        if (!gather(gathering, record.value, err)) {
            return false;
        }
        zt_range_advance(range);
    }
    return step != ZT_STEP_ERROR;
}

static bool gather_since(struct gathering *gathering, const struct zt_table *table,
                         uint64_t sequence, struct zt_error *err)
{
    const struct zt_shards *shards = table->shards;
    if (!shards) {
        return gather_stored_since(gathering, table, sequence, err);
    }
    bool ok = true;
    size_t count = shards->is_cut && sequence >= shards->progress.sequence ? 0 : shards->count;
    for (size_t i = 0; ok && !gathering->is_cut_short && i < count; i++) {
        const struct zt_shard *shard = &shards->items[i];
        gathering->prefix = shard->prefix;
        ok = shard->is_new ? gather_all(gathering, shard->table, err)
                           : gather_stored_since(gathering, shard->table, sequence, err);
    }
    return ok;
}

bool zt_view_changed_keys(struct zt_view *view, const struct zt_table *table, uint64_t sequence,
                          size_t max_bytes, struct zt_key_list *list, struct zt_error *err)
{
    struct gathering gathering = {.view = view, .max_bytes = max_bytes};
    return finish(&gathering, gather_since(&gathering, table, sequence, err), list);
}

bool zt_changes_page(struct zt_view *view, const struct zt_table *table, uint64_t sequence,
                     const struct zt_bytes *after, size_t max_bytes, struct zt_key_list *list,
                     bool *has_more, struct zt_error *err)
{
    struct gathering gathering = {
        .view = view, .max_bytes = max_bytes, .is_page = true, .after = after};
    bool ok = gather_since(&gathering, table, sequence, err);
    *has_more = gathering.has_more;
    return finish(&gathering, ok, list);
}

static int64_t add_saturating(int64_t time, int64_t shift)
{
    int64_t sum = 0;
    return __builtin_add_overflow(time, shift, &sum) ? (shift < 0 ? INT64_MIN : INT64_MAX) : sum;
}

/* Gathers the record of changes that a day's record points to, if its times may be in range. */
static bool gather_day(struct gathering *gathering, struct zt_record day, int64_t from, int64_t to,
                       struct zt_error *err)
{
    struct zt_db *db = gathering->view->db;
    struct zt_change_id id;
    struct zt_time_span span;
    if (!zt_change_id_read(day.key, &id) || !zt_time_span_read(day.value, &span)) {
        return zt_db_bad_record(db, "the change index", err);
    }
    int64_t reach = span.has_wall_time ? ZONE_REACH : 0;
    if (id.last_sequence > gathering->last_sequence || add_saturating(span.latest, reach) < from ||
        add_saturating(span.earliest, -reach) >= to) {
        return true;
    }
    ZT_LOCAL_BUF(changes);
    enum zt_step step = zt_db_get(db, ZT_NAME(zt_changes_name(id)), &changes, err);
    if (step == ZT_STEP_END) {
        return zt_db_bad_record(db, "the change index", err);
    }
    return step == ZT_STEP_ITEM && gather(gathering, zt_buf_bytes(&changes), err);
}

static bool gather_between(struct gathering *gathering, const struct zt_table *table, int64_t from,
                           int64_t to, struct zt_error *err)
{
    struct zt_view *view = gathering->view;
    gathering->last_sequence = zt_table_progress(&view->state, table)->sequence;
    if (fills_after(table, 0, from, to)) {
        return gather_all(gathering, table, err);
    }
    struct zt_change_id start = {table->id, 0, 0};
    int64_t first_day = zt_whole_days(add_saturating(from, -ZONE_REACH));
    int64_t last_day = zt_whole_days(add_saturating(to, ZONE_REACH));
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(view->db, ZT_NAME(zt_day_name(start, last_day + 1)));
    zt_range_seek(range, ZT_NAME(zt_day_name(start, first_day)));
    struct zt_record record;
    enum zt_step step = ZT_STEP_END;
    while (!gathering->is_cut_short &&
           (step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        if (!gather_day(gathering, record, from, to, err)) {
            return false;
        }
        zt_range_advance(range);
    }
    return step != ZT_STEP_ERROR;
}

bool zt_view_keys_between(struct zt_view *view, const struct zt_table *table, int64_t from,
                          int64_t to, size_t max_bytes, struct zt_key_list *list,
                          struct zt_error *err)
{
    struct gathering gathering = {.view = view, .max_bytes = max_bytes};
    bool ok = true;
    for (size_t i = 0; ok && from < to && !gathering.is_cut_short && i < zt_table_part_count(table);
         i++) {
        const struct zt_table *part = zt_table_part(table, i);
        gathering.prefix = zt_table_part_prefix(table, i);
        ok = table->shards && zt_moment_instant(part->load_time) >= from
                 ? gather_all(&gathering, part, err)
                 : gather_between(&gathering, part, from, to, err);
    }
    return finish(&gathering, ok, list);
}

void zt_key_list_free(struct zt_key_list *list)
{
    free(list->keys);
    zt_buf_free(&list->storage);
    *list = (struct zt_key_list){0};
}

/* A writer spills all that has ended, so a transaction is in the records of its own sequence and
 * of the table's next. A refile writes its records in the order of the keys. */
static bool gather_at(struct gathering *gathering, const struct zt_table *table, uint64_t sequence,
                      struct zt_error *err)
{
    for (size_t s = 0; s < table->schema_count; s++) {
        if (table->schemas[s].fill_sequence == sequence) {
            return gather_all(gathering, table, err);
        }
    }
    struct zt_db *db = gathering->view->db;
    struct zt_change_id id = {table->id, sequence, 0};
    bool is_refiled = zt_table_history_id(table) != table->id;
    uint64_t last = UINT64_MAX;
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(db, ZT_NAME(zt_table_start(ZT_CHANGES, table->id + 1)));
    zt_range_seek(range, ZT_NAME(zt_changes_name(id)));
    struct zt_record record;
    enum zt_step step;
    for (; (step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM; zt_range_advance(range)) {
        if (!zt_change_id_read(record.key, &id)) {
            return zt_db_bad_record(db, "the change index", err);
        }
        if (id.last_sequence > last) {
            break;
        }
        struct zt_reader in = zt_reader_of(record.value);
        bool is_later = id.last_sequence > sequence;
        last = is_later && !is_refiled ? id.last_sequence : last;
        if (!(is_later && zt_changes_head_read(&in).is_one_transaction) &&
            !gather(gathering, record.value, err)) {
            return false;
        }
    }
    return step != ZT_STEP_ERROR;
}

bool zt_changes_page_of(struct zt_view *view, const struct zt_table *table,
                        const struct zt_change_filter *filter, const struct zt_bytes *after,
                        size_t max_bytes, struct zt_key_list *list, bool *has_more,
                        struct zt_error *err)
{
    struct gathering gathering = {
        .view = view, .max_bytes = max_bytes, .is_page = true, .after = after};
    bool ok = filter->sequence_count > 0 ||
              gather_between(&gathering, table, filter->from, filter->to, err);
    for (size_t i = 0; ok && i < filter->sequence_count; i++) {
        ok = gather_at(&gathering, table, filter->sequences[i], err);
    }
    *has_more = gathering.has_more;
    return finish(&gathering, ok, list);
}
