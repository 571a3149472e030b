#include "zipper/chain.h"

#include <stdlib.h>

void zt_chain_init(struct zt_chain *chain, const struct zt_table *table,
                   const struct zt_mapping *mapping, int64_t until)
{
    *chain = (struct zt_chain){
        .time = INT64_MIN,
        .until = until,
        .load_time = zt_moment_instant(table->load_time),
        .last_load_time = table->shards ? INT64_MAX : zt_moment_instant(table->load_time),
        .calendar = zt_alloc(1, sizeof *chain->calendar),
        .comparer = zt_comparer_new(table),
    };
    if (mapping && mapping->backfills) {
        zt_comparer_backfill(chain->comparer);
    }
}

void zt_chain_free(struct zt_chain *chain)
{
    zt_buf_free(&chain->live.image.row);
    free(chain->calendar);
    zt_comparer_free(chain->comparer);
}

void zt_chain_reset(struct zt_chain *chain)
{
    chain->live.image.is_present = false;
    chain->time = INT64_MIN;
    chain->has_ended = false;
}

static bool changes_anything(struct zt_chain *chain, const struct zt_operation *operation)
{
    switch (operation->kind) {
    case ZT_OP_OPEN:
        return !chain->live.image.is_present || operation->carried.size > 0 ||
               zt_comparer_sees_return(chain->comparer, chain->live.image.schema,
                                       operation->schema) ||
               zt_comparer_differ(chain->comparer, &chain->live.image, operation->schema,
                                  operation->row, operation->schema);
    case ZT_OP_LOADED_DELETED:
        return chain->time == INT64_MIN;
    default:
        return chain->live.image.is_present;
    }
}

bool zt_chain_judge(struct zt_chain *chain, const struct zt_operation *operation,
                    struct zt_link *link)
{
    if (chain->has_ended || !changes_anything(chain, operation)) {
        return false;
    }
    int64_t time = zt_calendar_instant(chain->calendar, operation->time);
    time = zt_operation_is_loaded(operation) ? ZT_MIN(time, chain->last_load_time)
                                             : ZT_MAX(time, chain->time);
    *link = (struct zt_link){operation->kind,   time,           time,
                             operation->schema, operation->row, operation->sequence};
    if (operation->kind == ZT_OP_LOADED_DELETED) {
        int64_t died = zt_calendar_instant(chain->calendar, operation->until);
        died = ZT_MAX(time, ZT_MIN(died, chain->last_load_time));
        if (died < chain->until) {
            link->time = died;
        } else {
            link->kind = ZT_OP_OPEN;
            chain->has_ended = true;
        }
    }
    chain->has_ended |= time >= chain->until;
    return time < chain->until;
}

void zt_chain_add(struct zt_chain *chain, const struct zt_link *link)
{
    chain->time = link->time;
    chain->live.image.is_present = false;
    if (link->kind == ZT_OP_OPEN) {
        zt_link_row_set(&chain->live, link);
    }
}
