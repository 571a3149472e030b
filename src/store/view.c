#include "store/view.h"

#include <stdlib.h>

#include "store/handle.h"
#include "store/labels.h"
#include "store/parking.h"
#include "store/shards.h"

struct zt_view *zt_view_open(struct zt_store *store, struct zt_error *err)
{
    return zt_view_open_table(store, 0, err);
}

struct zt_view *zt_view_open_table(struct zt_store *store, uint32_t table, struct zt_error *err)
{
    struct zt_view *view = zt_alloc(1, sizeof *view);
    struct zt_counters counters;
    /* In this order, so that the sync covers all that the snapshot holds. */
    view->db = zt_db_snapshot(store->db);
    if (!zt_db_sync(store->db, err) ||
        !zt_stored_state_read(view->db, table, &view->state, &counters, err)) {
        zt_view_close(view);
        return NULL;
    }
    return view;
}

void zt_view_close(struct zt_view *view)
{
    if (view) {
        zt_db_close(view->db);
        zt_stored_state_free(&view->state);
        free(view);
    }
}

const struct zt_store_state *zt_view_state(const struct zt_view *view)
{
    return &view->state;
}

bool zt_view_add_label(struct zt_view *view, uint64_t sequence, struct zt_buf *out,
                       struct zt_error *err)
{
    struct zt_labels *labels = zt_labels_open(view);
    bool ok = zt_labels_add(labels, sequence, out, err);
    zt_labels_close(labels);
    return ok;
}

bool zt_view_read_gaps(struct zt_view *view, const struct zt_table *table, struct zt_arena *arena,
                       struct zt_gap **gaps, size_t *count, struct zt_error *err)
{
    *gaps = NULL;
    *count = 0;
    for (size_t p = 0; p < zt_table_part_count(table); p++) {
        const struct zt_table *part = zt_table_part(table, p);
        for (size_t i = 0; i < part->archived_gaps + part->gap_count; i++) {
            struct zt_gap *gap = ZT_APPEND(arena, *gaps, *count);
            if (i >= part->archived_gaps) {
                *gap = part->gaps[i - part->archived_gaps];
            } else if (!zt_stored_state_read_gap(view->db, part->id, i, gap, arena, err)) {
                return false;
            }
        }
    }
    return true;
}

bool zt_view_read_parked(struct zt_view *view, uint32_t cohort, const char *xid,
                         zt_part_visitor *visit, void *context, bool *is_parked,
                         struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_parked_list list = {0};
    return zt_stored_state_read_parked(view->db, cohort, &list, &arena, err) &&
           zt_parked_visit(view->db, &list, xid, visit, context, is_parked, err);
}

bool zt_view_has_parked_events(struct zt_view *view, bool *has_any, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_parked_list list = {0};
    bool ok = zt_stored_state_read_parked(view->db, ZT_MAIN_COHORT, &list, &arena, err);
    *has_any = false;
    for (size_t i = 0; ok && i < list.count; i++) {
        *has_any |= list.transactions[i].table == 0 && list.transactions[i].parts > 0;
    }
    return ok;
}
