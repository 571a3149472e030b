#include "store/spill.h"

#include <stdlib.h>

#include "store/ingestion.h"
#include "store/records.h"

#define CHANGES_RECORD_BYTES (32 * ZT_KIB)

/* Where an operation belongs in the change index. */
struct touch {
    uint32_t table;
    int32_t day;
    uint32_t index; /* in the run */
};

struct spill {
    struct zt_spiller *spiller;
    struct zt_run run;
    uint64_t last_sequence;
    struct zt_ingestion *ingestion; /* NULL: all goes in the batch */
};

static void put(struct spill *spill, struct zt_bytes key, struct zt_bytes value)
{
    if (spill->ingestion && value.size > 0) {
        zt_ingestion_put(spill->ingestion, key, value);
    } else if (spill->ingestion) {
        zt_ingestion_delete(spill->ingestion, key);
    } else if (value.size > 0) {
        zt_batch_put(spill->spiller->batch, key, value);
    } else {
        zt_batch_delete(spill->spiller->batch, key);
    }
}

/* Reads back what the writer encoded. */
static struct zt_chain_key decode(struct zt_record record, struct zt_moment *time)
{
    struct zt_chain_key key;
    struct zt_operation operation;
    if (!zt_chain_key_read(record.key, &key) || !zt_operation_read(record.value, &operation)) {
        abort();
    }
    *time = operation.time;
    return key;
}

static int compare_groups(const struct touch *a, const struct touch *b)
{
    return a->table != b->table ? (a->table < b->table ? -1 : 1)
                                : (a->day > b->day) - (a->day < b->day);
}

static int compare_touches(const void *left, const void *right)
{
    const struct touch *a = left;
    const struct touch *b = right;
    int order = compare_groups(a, b);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

/* Writes one record of changes from the first touches, and returns how many it covers. */
static size_t write_changes(struct spill *spill, const struct touch *touches, size_t count)
{
    ZT_LOCAL_BUF(keys);
    struct zt_bytes previous = {0};
    struct zt_changes_head head = {touches->day, true};
    struct zt_time_span span = {INT64_MAX, INT64_MIN, false};
    size_t used = 0;
    for (; used < count && keys.size < CHANGES_RECORD_BYTES &&
           compare_groups(touches, &touches[used]) == 0;
         used++) {
        struct zt_moment time;
        struct zt_chain_key key = decode(zt_run_record(&spill->run, touches[used].index), &time);
        head.is_one_transaction &= key.sequence == spill->last_sequence;
        span.earliest = ZT_MIN(span.earliest, time.micros);
        span.latest = ZT_MAX(span.latest, time.micros);
        span.has_wall_time |= time.is_wall;
        if (used == 0 || !zt_bytes_equal(key.row_key, previous)) {
            zt_list_write(&keys, previous, key.row_key);
        }
        previous = key.row_key;
    }
    struct zt_change_id id = {touches->table, spill->last_sequence, ++spill->spiller->serial};
    ZT_LOCAL_BUF(value);
    zt_changes_head_write(&value, head);
    zt_buf_add_bytes(&value, zt_buf_bytes(&keys));
    put(spill, ZT_NAME(zt_changes_name(id)), zt_buf_bytes(&value));

    value.size = 0;
    zt_time_span_write(&value, span);
    zt_batch_put(spill->spiller->batch, ZT_NAME(zt_day_name(id, head.day)), zt_buf_bytes(&value));
    return used;
}

static void write_index(struct spill *spill, struct touch *touches, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        if (compare_groups(&touches[i - 1], &touches[i]) > 0) {
            qsort(touches, count, sizeof *touches, compare_touches);
            break;
        }
    }
    for (size_t done = 0; done < count;) {
        done += write_changes(spill, touches + done, count - done);
    }
}

static void write_all(struct spill *spill)
{
    size_t indexed = spill->last_sequence > 0 ? spill->run.count : 0;
    struct touch *touches = zt_realloc(NULL, indexed, sizeof *touches);
    for (size_t i = 0; i < spill->run.count; i++) {
        struct zt_record record = zt_run_record(&spill->run, i);
        put(spill, record.key, record.value);
        if (i < indexed) {
            struct zt_moment time;
            uint32_t table = decode(record, &time).table;
            touches[i] = (struct touch){table, (int32_t)zt_whole_days(time.micros), (uint32_t)i};
        }
    }
    if (spill->ingestion) {
        zt_ingestion_cut(spill->ingestion);
    }
    write_index(spill, touches, indexed);
    free(touches);
}

static bool is_large(const struct zt_run *run, size_t limit)
{
    size_t size = 0;
    for (size_t i = 0; i < run->count && size < limit; i++) {
        struct zt_record record = zt_run_record(run, i);
        size += record.key.size + record.value.size + 2 * sizeof *run->entries;
    }
    return size >= limit;
}

bool zt_spiller_await_turn(const struct zt_spiller *spiller, struct zt_error *err)
{
    ZT_LOCAL_INBOX(inbox);
    struct zt_bytes none;
    return !spiller->turn || zt_queue_take(spiller->turn, &inbox, &none, err) == ZT_STEP_END;
}

bool zt_spill(struct zt_spiller *spiller, struct zt_run run, uint64_t last_sequence,
              struct zt_error *err)
{
    struct zt_store *store = spiller->store;
    struct spill spill = {spiller, run, last_sequence, NULL};
    if (run.count == 0) {
        return true;
    }
    if (!is_large(&run, store->limits.ingest)) {
        write_all(&spill);
        return true;
    }
    spill.ingestion = zt_ingestion_open(store->db, store->work.path);
    write_all(&spill);
    zt_ingestion_cut(spill.ingestion);
    bool ok = zt_spiller_await_turn(spiller, err) && zt_ingestion_finish(spill.ingestion, err);
    zt_ingestion_close(&spill.ingestion);
    return ok;
}

bool zt_spill_sorter(struct zt_spiller *spiller, struct zt_sorter *sorter, uint64_t last_sequence,
                     struct zt_error *err)
{
    bool ok = zt_spill(spiller, zt_sorter_sort(sorter, 0, sorter->count), last_sequence, err) &&
              zt_db_write(spiller->store->db, spiller->batch, err);
    zt_sorter_truncate(sorter, 0);
    return ok;
}
