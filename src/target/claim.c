#include "target/claim.h"

#include <inttypes.h>

#include "model/retention.h"
#include "store/shards.h"

static const char *history_of(struct zt_arena *arena, const struct zt_table *table)
{
    return table->shards ? ZT_MERGED_HISTORY
                         : zt_arena_printf(arena, "%" PRIu32 "-%" PRId64,
                                           zt_table_history_id(table), table->first_run);
}

static uint64_t last_gap_end(const struct zt_table *table)
{
    int64_t end = 0;
    for (size_t i = 0; i < table->gap_count; i++) {
        end = ZT_MAX(end, table->gaps[i].to);
    }
    return (uint64_t)end;
}

struct zt_target_state zt_claim_describe(struct zt_arena *arena, const struct zt_store_state *store,
                                         const struct zt_table *table)
{
    const struct zt_progress *progress = zt_table_progress(store, table);
    const struct zt_position *position = &progress->position;
    ZT_LOCAL_BUF(gtids);
    zt_gtid_set_add_text(&gtids, &position->gtids);
    return (struct zt_target_state){
        .store_id = store->id,
        .store_epoch = store->epoch,
        .history = history_of(arena, table),
        .shards = table->shards ? table->shards->ids : "",
        .sequence = progress->sequence,
        .log_file = position->place.file,
        .log_offset = position->place.offset,
        .gtids = position->has_gtids ? zt_arena_text(arena, zt_buf_text(&gtids)) : NULL,
        .last_gap_end = last_gap_end(table),
        .last_repair = zt_table_last_repair(table),
        .retained_from = zt_retained_from(table),
    };
}

const char *zt_claim_origin(struct zt_arena *arena, const struct zt_target_state *state)
{
    return zt_arena_printf(arena, "of history %s in store %s-%" PRIu64, state->history,
                           state->store_id, state->store_epoch);
}

bool zt_claim_is_same_history(const char *origin, const char *other)
{
    size_t size = (size_t)(strrchr(origin, '-') - origin) + 1;
    return strncmp(origin, other, size) == 0;
}

bool zt_claim_is_of_store(const char *origin, const struct zt_store_state *store)
{
    ZT_LOCAL_ARENA(arena);
    return strstr(origin, zt_arena_printf(&arena, " in store %s-", store->id));
}

bool zt_claim_check_names(const struct zt_target *target, const struct zt_inventory *inventory,
                          struct zt_error *err)
{
    return zt_item_check_owner(target, zt_inventory_find(inventory, (struct zt_place){0}), err) &&
           (target->mapping->is_single || zt_item_check_owner(target, inventory->view, err));
}
