#include "store/cursor.h"

#include <stdlib.h>

#include "store/fills.h"
#include "store/handle.h"
#include "store/records.h"

/* A seek in several files costs about as much as this many steps. */
#define STEPS_OUT_OF_CHAIN 64
/* A key that is sought is mostly the next one, or else far away. */
#define STEPS_TO_KEY 8

enum place {
    UNPLACED,  /* the range may be anywhere */
    UNREAD,    /* it is on the record to look at next */
    ON_RECORD, /* the same, and `record` and `at` hold that record */
    PAST,      /* it is on a record that the caller has had */
};

struct zt_cursor {
    struct zt_view *view;
    uint32_t table;
    uint64_t last_sequence;
    struct zt_range *range;
    enum place place;
    struct zt_record record;
    struct zt_chain_key at;
    int order; /* of its row key against `key`, under ON_RECORD */
    bool has_key;
    bool is_behind;    /* the range may be before the chain */
    struct zt_buf key; /* of the chain */
    struct zt_buf target;
    struct zt_fills *fills;  /* NULL if the table has none */
    uint64_t first_sequence; /* that the caller wants of the chain */
    bool needs_earlier;      /* the operation before that one, for a fill, and is not there yet */
};

struct zt_cursor *zt_cursor_open(struct zt_view *view, const struct zt_table *table)
{
    struct zt_cursor *cursor = zt_alloc(1, sizeof *cursor);
    cursor->view = view;
    cursor->table = table->id;
    cursor->last_sequence = zt_table_progress(&view->state, table)->sequence;
    cursor->fills = zt_fills_new(table, cursor->last_sequence);
    cursor->range = zt_range_open(view->db, ZT_NAME(zt_table_start(ZT_CHAINS, table->id + 1)));
    return cursor;
}

void zt_cursor_close(struct zt_cursor *cursor)
{
    if (cursor) {
        zt_range_close(&cursor->range);
        zt_buf_free(&cursor->key);
        zt_buf_free(&cursor->target);
        zt_fills_free(cursor->fills);
        free(cursor);
    }
}

static void seek(struct zt_cursor *cursor, uint64_t sequence)
{
    zt_chain_key_write(&cursor->target,
                       (struct zt_chain_key){cursor->table, zt_buf_bytes(&cursor->key), sequence});
    zt_range_seek(cursor->range, zt_buf_bytes(&cursor->target));
    cursor->place = UNREAD;
}

/* Reads the first record that the caller has not had. */
static enum zt_step look(struct zt_cursor *cursor, struct zt_error *err)
{
    if (cursor->place == ON_RECORD) {
        return ZT_STEP_ITEM;
    }
    if (cursor->place == PAST) {
        zt_range_advance(cursor->range);
    }
    cursor->place = UNREAD;
    enum zt_step step = zt_range_peek(cursor->range, &cursor->record, err);
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    if (!zt_chain_key_read(cursor->record.key, &cursor->at)) {
        zt_db_bad_record(cursor->view->db, "an operation", err);
        return ZT_STEP_ERROR;
    }
    cursor->order = zt_bytes_compare(cursor->at.row_key, zt_buf_bytes(&cursor->key));
    cursor->place = ON_RECORD;
    return ZT_STEP_ITEM;
}

/* Moves forward to the chain's first record, or if `is_leaving` to the first after the chain. */
static enum zt_step move_on(struct zt_cursor *cursor, bool is_leaving, struct zt_error *err)
{
    unsigned most = is_leaving ? STEPS_OUT_OF_CHAIN : STEPS_TO_KEY;
    for (unsigned steps = 0; cursor->place != UNPLACED && steps < most; steps++) {
        enum zt_step step = look(cursor, err);
        if (step != ZT_STEP_ITEM || cursor->order >= is_leaving) {
            return step;
        }
        cursor->place = PAST;
    }
    seek(cursor, is_leaving ? UINT64_MAX : 0);
    return look(cursor, err);
}

static bool is_committed(const struct zt_cursor *cursor)
{
    return cursor->at.sequence <= cursor->last_sequence;
}

static void begin_chain(struct zt_cursor *cursor, bool is_behind)
{
    cursor->has_key = true;
    cursor->is_behind = is_behind;
    cursor->first_sequence = 0;
    cursor->needs_earlier = false;
    if (cursor->fills) {
        zt_fills_reset(cursor->fills);
    }
}

enum zt_step zt_cursor_next_key(struct zt_cursor *cursor, struct zt_bytes *key,
                                struct zt_error *err)
{
    enum zt_step step;
    do {
        if (cursor->has_key) {
            step = move_on(cursor, true, err);
        } else {
            zt_range_seek(cursor->range, ZT_NAME(zt_table_start(ZT_CHAINS, cursor->table)));
            step = look(cursor, err);
        }
        if (step != ZT_STEP_ITEM) {
            return step;
        }
        zt_buf_set(&cursor->key, cursor->at.row_key);
        cursor->order = 0;
        begin_chain(cursor, false);
    } while (!is_committed(cursor));
    *key = zt_buf_bytes(&cursor->key);
    return ZT_STEP_ITEM;
}

void zt_cursor_seek(struct zt_cursor *cursor, struct zt_bytes key)
{
    /* Going forward, the range has passed only records of earlier chains. */
    if (!cursor->has_key || zt_bytes_compare(key, zt_buf_bytes(&cursor->key)) <= 0) {
        cursor->place = UNPLACED;
    }
    if (key.data != cursor->key.data) {
        zt_buf_set(&cursor->key, key);
    }
    if (cursor->place == ON_RECORD) {
        cursor->place = UNREAD; /* its order has changed */
    }
    begin_chain(cursor, true);
}

void zt_cursor_seek_from(struct zt_cursor *cursor, struct zt_bytes key, uint64_t sequence)
{
    zt_cursor_seek(cursor, key);
    seek(cursor, sequence);
    cursor->is_behind = false;
    cursor->first_sequence = sequence;
    cursor->needs_earlier =
        sequence > 0 && cursor->fills && zt_fills_lie_from(cursor->fills, sequence);
}

static bool is_in_chain(const struct zt_cursor *cursor)
{
    return cursor->order == 0 && is_committed(cursor);
}

static bool step_back(struct zt_cursor *cursor, struct zt_error *err)
{
    struct zt_chain_key earlier = {cursor->table, zt_buf_bytes(&cursor->key),
                                   cursor->first_sequence - 1};
    cursor->needs_earlier = false;
    zt_chain_key_write(&cursor->target, earlier);
    zt_range_seek_back(cursor->range, zt_buf_bytes(&cursor->target));
    cursor->place = UNREAD;
    enum zt_step step = zt_range_peek(cursor->range, &cursor->record, err);
    if (step == ZT_STEP_ITEM && cursor->record.key.data[0] == ZT_CHAINS) {
        step = look(cursor, err);
    }
    if (cursor->place != ON_RECORD || cursor->at.table != cursor->table || !is_in_chain(cursor)) {
        seek(cursor, cursor->first_sequence);
    }
    return step != ZT_STEP_ERROR;
}

static enum zt_step next_operation(struct zt_cursor *cursor, struct zt_operation *operation,
                                   struct zt_error *err)
{
    enum zt_step step = cursor->is_behind ? move_on(cursor, false, err) : look(cursor, err);
    cursor->is_behind = false;
    step = step == ZT_STEP_ITEM && !is_in_chain(cursor) ? ZT_STEP_END : step;
    if (cursor->fills && step != ZT_STEP_ERROR &&
        zt_fills_next(cursor->fills, step == ZT_STEP_ITEM ? cursor->at.sequence : UINT64_MAX,
                      operation)) {
        return ZT_STEP_ITEM;
    }
    if (step != ZT_STEP_ITEM) {
        return step;
    }
    if (!zt_operation_read(cursor->record.value, operation)) {
        zt_db_bad_record(cursor->view->db, "an operation", err);
        return ZT_STEP_ERROR;
    }
    operation->sequence = cursor->at.sequence;
    cursor->place = PAST;
    if (cursor->fills) {
        zt_fills_note(cursor->fills, operation);
    }
    return ZT_STEP_ITEM;
}

enum zt_step zt_cursor_next(struct zt_cursor *cursor, struct zt_operation *operation,
                            struct zt_error *err)
{
    if (!cursor->has_key) {
        return ZT_STEP_END;
    }
    if (cursor->needs_earlier && !step_back(cursor, err)) {
        return ZT_STEP_ERROR;
    }
    enum zt_step step;
    do {
        step = next_operation(cursor, operation, err);
    } while (step == ZT_STEP_ITEM && operation->sequence < cursor->first_sequence);
    return step;
}
