#include "store/parking.h"

#include <stdlib.h>

/* Up to here parts are deleted one by one, which costs readers less than a range. */
#define FEW_PARTS 256

static struct zt_parked *find(const struct zt_parked_list *list, const char *xid, uint32_t table)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->transactions[i].table == table && strcmp(list->transactions[i].xid, xid) == 0) {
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

bool zt_parking_read(struct zt_parking *parking, struct zt_db *db, uint32_t cohort,
                     struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_parked_list stored = {0};
    if (!zt_stored_state_read_parked(db, cohort, &stored, &arena, err)) {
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

static struct zt_parked *enter(struct zt_parking *parking, const char *xid, uint32_t table)
{
    struct zt_parked *parked = find(&parking->list, xid, table);
    parking->has_changed = true;
    return parked ? parked : append(&parking->list, (struct zt_parked){.xid = xid, .table = table});
}

void zt_parking_add(struct zt_parking *parking, struct zt_numbering *numbering, const char *xid,
                    uint32_t table, struct zt_bytes part, struct zt_batch *batch)
{
    struct zt_parked *parked = enter(parking, xid, table);
    if (part.size > 0) {
        parked->number = parked->number ? parked->number : ++numbering->parking;
        zt_batch_put(batch, ZT_NAME(zt_part_name(parked->number, parked->parts++)), part);
    }
}

static void remove_at(struct zt_parking *parking, size_t index, bool deletes_parts)
{
    struct zt_parked_list *list = &parking->list;
    struct zt_parked parked = list->transactions[index];
    memmove(&list->transactions[index], &list->transactions[index + 1],
            (--list->count - index) * sizeof parked);
    free((void *)parked.xid);
    parked.xid = NULL;
    if (deletes_parts && parked.parts > 0) {
        zt_buf_add(&parking->released, &parked, sizeof parked);
    }
    parking->has_changed = true;
}

void zt_parking_release(struct zt_parking *parking, const char *xid)
{
    for (size_t i = parking->list.count; i > 0; i--) {
        if (!xid || strcmp(parking->list.transactions[i - 1].xid, xid) == 0) {
            remove_at(parking, i - 1, true);
        }
    }
}

/* Format 1 has all tables' events in the entry with no table, and those cannot follow one table.
 * In a branch that entry is missed, and its tables find the events again when they come back. */
static bool is_of_format_1(const struct zt_parked *entry)
{
    return entry->table == 0 && (entry->parts > 0 || entry->is_missed);
}

/* Of the transactions that `witness` has not seen prepared; NULL has seen none. */
static void miss_unseen(struct zt_parking *parking, uint32_t table,
                        const struct zt_parking *witness)
{
    for (size_t i = 0; i < parking->list.count; i++) {
        const struct zt_parked *own = &parking->list.transactions[i];
        const struct zt_parked *seen = witness ? find(&witness->list, own->xid, 0) : NULL;
        if (own->table == 0 && (!seen || is_of_format_1(seen) != is_of_format_1(own))) {
            enter(parking, own->xid, table)->is_missed = true;
        }
    }
}

void zt_parking_miss(struct zt_parking *parking, uint32_t table)
{
    miss_unseen(parking, table, NULL);
}

void zt_parking_give_up(struct zt_parking *parking, uint32_t table)
{
    for (size_t i = 0; i < parking->list.count; i++) {
        struct zt_parked *share = &parking->list.transactions[i];
        if (share->table == table && share->parts > 0) {
            zt_buf_add(&parking->released, share, sizeof *share);
            *share = (struct zt_parked){share->xid, table, .is_missed = true};
            parking->has_changed = true;
        }
    }
}

void zt_parking_renumber(struct zt_parking *parking, uint32_t table, uint32_t new_id)
{
    for (size_t i = parking->list.count; i > 0; i--) {
        if (parking->list.transactions[i - 1].table != table) {
            continue;
        }
        parking->list.transactions[i - 1].table = new_id;
        parking->has_changed = true;
        if (new_id == 0) {
            remove_at(parking, i - 1, true);
        }
    }
}

void zt_parking_branch(const struct zt_parking *parking, struct zt_parking *branch)
{
    branch->has_changed = true;
    for (size_t i = 0; i < parking->list.count; i++) {
        const struct zt_parked *entry = &parking->list.transactions[i];
        enter(branch, entry->xid, 0)->is_missed |= is_of_format_1(entry);
    }
}

void zt_parking_move(struct zt_parking *from, struct zt_parking *to, uint32_t table)
{
    for (size_t i = from->list.count; i > 0; i--) {
        struct zt_parked share = from->list.transactions[i - 1];
        if (share.table != table) {
            continue;
        }
        bool is_wanted = find(&to->list, share.xid, 0);
        if (is_wanted) {
            append(&to->list, share);
            to->has_changed = true;
        }
        remove_at(from, i - 1, !is_wanted);
    }
    miss_unseen(to, table, from);
}

void zt_parking_save(struct zt_parking *parking, uint32_t cohort, struct zt_batch *batch)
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
    zt_stored_state_put(batch, zt_parked_name(cohort), zt_parked_list_fields, &parking->list);
    parking->released.size = 0;
    parking->has_changed = false;
}

static bool visit_share(struct zt_db *db, const struct zt_parked *share, zt_part_visitor *visit,
                        void *context, struct zt_error *err)
{
    struct zt_parked_part part = {.table = share->table, .is_missed = share->is_missed};
    if (share->is_missed || share->parts == 0) {
        return !share->is_missed || visit(context, &part, err);
    }
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(db, ZT_NAME(zt_part_name(share->number, share->parts)));
    zt_range_seek(range, ZT_NAME(zt_part_name(share->number, 0)));
    for (uint64_t i = 0; i < share->parts; i++) {
        struct zt_record record = {0};
        enum zt_step step = zt_range_peek(range, &record, err);
        if (step == ZT_STEP_END) {
            return zt_db_bad_record(db, "a part of a prepared transaction", err);
        }
        part.bytes = record.value;
        if (step == ZT_STEP_ERROR || !visit(context, &part, err)) {
            return false;
        }
        zt_range_advance(range);
    }
    return true;
}

bool zt_parked_visit(struct zt_db *db, const struct zt_parked_list *list, const char *xid,
                     zt_part_visitor *visit, void *context, bool *is_parked, struct zt_error *err)
{
    const struct zt_parked *entry = find(list, xid, 0);
    *is_parked = entry && !entry->is_missed;
    for (size_t i = 0; *is_parked && i < list->count; i++) {
        if (strcmp(list->transactions[i].xid, xid) == 0 &&
            !visit_share(db, &list->transactions[i], visit, context, err)) {
            return false;
        }
    }
    return true;
}
