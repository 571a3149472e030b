#include "capture/operations.h"

#include <libdeflate.h>

#include "model/key.h"
#include "store/open_rows.h"

#define MAX_PREDECESSORS (1u << 19)

static void note_first_write(struct zt_capture *capture, struct zt_tracked *tracked)
{
    const struct zt_progress *progress = &zt_writer_state(capture->setup.writer)->progress;
    tracked->written_in = capture->number;
    if (capture->complete_until != progress->complete_until) {
        capture->complete_until = progress->complete_until;
        capture->late_before = zt_end_of_complete_days(progress);
    }
    if (capture->transaction->time < capture->late_before) {
        tracked->table->revision++;
        zt_writer_save_table(capture->setup.writer, tracked->table);
        capture->tally->late_commits += capture->late_in != capture->number;
        capture->late_in = capture->number;
    }
}

/* No row closes the key's chain. */
static enum zt_operation_kind kind_of(const struct zt_tracked *tracked, struct zt_bytes row)
{
    return row.size == 0                                    ? ZT_OP_CLOSE
           : zt_is_soft_deleted(&tracked->soft_delete, row) ? ZT_OP_SOFT_DELETE
                                                            : ZT_OP_OPEN;
}

static bool put(struct zt_capture *capture, struct zt_tracked *tracked, struct zt_bytes key,
                struct zt_bytes row, enum zt_predecessor predecessor, struct zt_error *err)
{
    struct zt_operation operation = {
        .kind = kind_of(tracked, row),
        .origin = capture->origin,
        .time.micros = capture->transaction->time,
        .schema = (uint32_t)tracked->table->schema_count - 1,
        .predecessor = predecessor,
        .row = row,
    };
    if (tracked->written_in != capture->number) {
        note_first_write(capture, tracked);
    }
    capture->operations++;
    return zt_writer_put(capture->setup.writer, tracked->table, key, &operation, err);
}

static bool audit_row(struct zt_capture *capture, size_t index, struct zt_bytes before,
                      struct zt_bytes after, struct zt_error *err)
{
    struct zt_tracked *tracked = &capture->tables[index];
    if (!tracked->audit) {
        tracked->audit = zt_key_audit_open(capture->setup.store, tracked->table, err);
        capture->has_audits = true;
    }
    bool is_sound = true;
    bool ok = tracked->audit;
    for (int is_after = 0; ok && is_after <= 1; is_after++) {
        struct zt_bytes row = is_after ? after : before;
        if (row.size > 0) {
            zt_key_of_row(&capture->key, tracked->schema, row);
            enum zt_operation_kind kind = kind_of(tracked, row);
            ok = zt_key_audit_step(tracked->audit, zt_buf_bytes(&capture->key),
                                   is_after ? ZT_OP_CLOSE : kind, is_after ? kind : ZT_OP_CLOSE,
                                   &is_sound, err);
        }
    }
    if (!is_sound) {
        zt_capture_take_unclear(capture, index, false,
                                "rows that may share a key, which no index keeps unique");
    }
    return ok;
}

/* What the key held before the transaction, given the row that it has now, and whether that `moves`
 * to another key. A later write replaces the operation, so the answer is remembered. */
static enum zt_predecessor predecessor_of(struct zt_capture *capture, size_t index,
                                          struct zt_bytes key, struct zt_bytes row, bool moves)
{
    const struct zt_tracked *tracked = &capture->tables[index];
    struct zt_multimap *seen = &capture->predecessors;
    if (!tracked->table->soft_delete_column) {
        return ZT_PREDECESSOR_UNKNOWN;
    }
    /* One hash alone would confuse some keys of a large transaction. */
    const uint32_t kinds = ZT_PREDECESSOR_DISPLACED + 1;
    uint32_t hash = libdeflate_crc32((uint32_t)index, key.data, key.size);
    uint32_t check = libdeflate_adler32((uint32_t)index, key.data, key.size) * kinds;
    enum zt_predecessor known = ZT_PREDECESSOR_UNKNOWN;
    for (uint32_t place = 0, entry = 0;
         seen->count > 0 && zt_multimap_next(seen, hash, &place, &entry);) {
        if (entry - check < kinds && entry - check > known) {
            known = (enum zt_predecessor)(entry - check);
        }
    }
    enum zt_predecessor found = known;
    if (!known && !capture->has_forgotten_move) {
        enum zt_operation_kind kind = kind_of(tracked, row);
        found = kind == ZT_OP_CLOSE         ? ZT_PREDECESSOR_NONE
                : kind == ZT_OP_SOFT_DELETE ? ZT_PREDECESSOR_SOFT_DELETED
                                            : ZT_PREDECESSOR_UNKNOWN;
    }
    if (found == ZT_PREDECESSOR_SOFT_DELETED && (moves || row.size == 0)) {
        found = ZT_PREDECESSOR_DISPLACED;
    }
    if (found != known && (known || seen->count < MAX_PREDECESSORS)) {
        zt_multimap_add(seen, hash, check + found);
    } else if (found != known && found == ZT_PREDECESSOR_DISPLACED) {
        capture->has_forgotten_move = true;
    }
    return found;
}

/* A cascade that was not worked out shows where an event finds another row than the stored one. */
static bool expect_row(struct zt_capture *capture, struct zt_tracked *tracked, struct zt_bytes key,
                       struct zt_bytes row, struct zt_error *err)
{
    struct zt_table *table = tracked->table;
    if (!table->cascaded_since || table->has_covered_cascade || table->state != ZT_TABLE_FOLLOWED) {
        return true;
    }
    if (!tracked->stored) {
        tracked->stored = zt_references_new(capture->setup.writer, table, NULL, 0);
        capture->has_audits = true;
    }
    struct zt_bytes stored;
    if (!zt_references_find_row(tracked->stored, key, &stored, err)) {
        return false;
    }
    if (kind_of(tracked, row) == ZT_OP_OPEN ? !zt_bytes_equal(stored, row) : stored.size > 0) {
        zt_capture_cover_cascade(capture, table);
    }
    return true;
}

bool zt_capture_take_row(void *context, size_t index, struct zt_bytes before, struct zt_bytes after,
                         struct zt_error *err)
{
    struct zt_capture *capture = context;
    struct zt_tracked *tracked = &capture->tables[index];
    if (tracked->schema && tracked->table->suspension.is_keyless &&
        !audit_row(capture, index, before, after, err)) {
        return false;
    }
    if (!tracked->schema || tracked->unclear_in == capture->number ||
        zt_bytes_equal(before, after)) {
        return true;
    }
    zt_key_of_row(&capture->key, tracked->schema, after.size ? after : before);
    struct zt_bytes key = zt_buf_bytes(&capture->key);
    if (before.size && after.size) {
        zt_key_of_row(&capture->old_key, tracked->schema, before);
        struct zt_bytes old_key = zt_buf_bytes(&capture->old_key);
        if (!zt_bytes_equal(old_key, key)) {
            if (!expect_row(capture, tracked, old_key, before, err) ||
                !put(capture, tracked, old_key, (struct zt_bytes){0},
                     predecessor_of(capture, index, old_key, before, true), err)) {
                return false;
            }
            before = (struct zt_bytes){0};
        }
    }
    return expect_row(capture, tracked, key, before, err) &&
           put(capture, tracked, key, after, predecessor_of(capture, index, key, before, false),
               err);
}

bool zt_capture_take_cascaded_row(void *context, size_t index, struct zt_bytes before,
                                  struct zt_bytes after, struct zt_error *err)
{
    struct zt_capture *capture = context;
    capture->origin = ZT_ORIGIN_CASCADE;
    bool ok = zt_capture_take_row(capture, index, before, after, err);
    capture->origin = ZT_ORIGIN_BINLOG;
    return ok;
}

bool zt_capture_close_all(struct zt_capture *capture, struct zt_tracked *tracked,
                          struct zt_error *err)
{
    struct zt_view *view = zt_view_open_table(capture->setup.store, tracked->table->id, err);
    if (!view) {
        return false;
    }
    struct zt_open_rows rows = {.cursor = zt_cursor_open(view, tracked->table)};
    enum zt_step step;
    while ((step = zt_open_rows_next(&rows, err)) == ZT_STEP_ITEM &&
           put(capture, tracked, rows.key, (struct zt_bytes){0}, ZT_PREDECESSOR_UNKNOWN, err)) {
    }
    zt_open_rows_close(&rows);
    zt_view_close(view);
    return step == ZT_STEP_END;
}
