#include "store/parking.h"

#include <stdlib.h>

/* Up to here parts are deleted one by one, which costs readers less than a range. */
#define FEW_PARTS 256

static struct zt_parked *find(const struct zt_parked_list *list, const char *xid)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->transactions[i].xid, xid) == 0) {
            return &list->transactions[i];
        }
    }
    return NULL;
}

static struct zt_parked *append(struct zt_parked_list *list, struct zt_parked parked)
{
    size_t size = strlen(parked.xid) + 1;
    parked.xid = memcpy(zt_alloc(size, 1), parked.xid, size);
    list->transactions = zt_realloc(list->transactions, list->count + 1, sizeof parked);
    list->transactions[list->count] = parked;
    return &list->transactions[list->count++];
}

bool zt_parking_read(struct zt_parking *parking, struct zt_db *db, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_parked_list stored = {0};
    if (!zt_stored_state_read_parked(db, &stored, &arena, err)) {
        return false;
    }
    for (size_t i = 0; i < stored.count; i++) {
        append(&parking->list, stored.transactions[i]);
    }
    return true;
}

void zt_parking_free(struct zt_parking *parking)
{
    zt_parking_release(parking, NULL);
    free(parking->list.transactions);
    zt_buf_free(&parking->released);
}

void zt_parking_add(struct zt_parking *parking, struct zt_counters *counters, const char *xid,
                    struct zt_bytes part, struct zt_batch *batch)
{
    struct zt_parked *parked = find(&parking->list, xid);
    if (!parked) {
        parked = append(&parking->list, (struct zt_parked){xid, ++counters->last_parking, 0});
    }
    zt_batch_put(batch, ZT_NAME(zt_part_name(parked->number, parked->parts++)), part);
    parking->has_changed = true;
}

void zt_parking_release(struct zt_parking *parking, const char *xid)
{
    struct zt_parked_list *list = &parking->list;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct zt_parked parked = list->transactions[i];
        if (xid && strcmp(parked.xid, xid) != 0) {
            list->transactions[kept++] = parked;
            continue;
        }
        free((void *)parked.xid);
        parked.xid = NULL;
        zt_buf_add(&parking->released, &parked, sizeof parked);
        parking->has_changed = true;
    }
    list->count = kept;
}

void zt_parking_save(struct zt_parking *parking, struct zt_batch *batch)
{
    if (!parking->has_changed) {
        return;
    }
    for (size_t at = 0; at < parking->released.size; at += sizeof(struct zt_parked)) {
        struct zt_parked gone;
        memcpy(&gone, parking->released.data + at, sizeof gone);
        if (gone.parts > FEW_PARTS) {
            zt_batch_delete_range(batch, ZT_NAME(zt_part_name(gone.number, 0)),
                                  ZT_NAME(zt_part_name(gone.number, gone.parts)));
            continue;
        }
        for (uint64_t part = 0; part < gone.parts; part++) {
            zt_batch_delete(batch, ZT_NAME(zt_part_name(gone.number, part)));
        }
    }
    zt_stored_state_put(batch, zt_state_name(ZT_RECORD_PARKED), zt_parked_list_fields,
                        &parking->list);
    parking->released.size = 0;
    parking->has_changed = false;
}

bool zt_parked_visit(struct zt_db *db, const struct zt_parked_list *list, const char *xid,
                     zt_part_visitor *visit, void *context, bool *is_parked, struct zt_error *err)
{
    const struct zt_parked *found = find(list, xid);
    *is_parked = found != NULL;
    if (!found) {
        return true;
    }
    uint64_t number = found->number;
    uint64_t parts = found->parts;
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(db, ZT_NAME(zt_part_name(number, parts)));
    zt_range_seek(range, ZT_NAME(zt_part_name(number, 0)));
    for (uint64_t part = 0; part < parts; part++) {
        struct zt_record record;
        enum zt_step step = zt_range_peek(range, &record, err);
        if (step == ZT_STEP_END) {
            return zt_db_bad_record(db, "a part of a prepared transaction", err);
        }
        if (step == ZT_STEP_ERROR || !visit(context, record.value, err)) {
            return false;
        }
        zt_range_advance(range);
    }
    return true;
}
