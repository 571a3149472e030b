#include "target/claim.h"

#include <inttypes.h>
#include <stdio.h>

#define WAY_OUT                                                                                    \
    "set another `target`, or give up what its tables hold with `ziptail export --full --force`"

static const char *history_of(struct zt_arena *arena, const struct zt_table *table)
{
    return zt_arena_printf(arena, "%" PRIu32 "-%" PRId64, table->id, table->first_run);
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
        .sequence = progress->sequence,
        .log_file = position->place.file,
        .log_offset = position->place.offset,
        .gtids = position->has_gtids ? zt_arena_text(arena, zt_buf_text(&gtids)) : NULL,
        .last_gap_end = last_gap_end(table),
    };
}

const char *zt_claim_origin(struct zt_arena *arena, const struct zt_target_state *state)
{
    return zt_arena_printf(arena, "of history %s in store %s-%" PRIu64, state->history,
                           state->store_id, state->store_epoch);
}

bool zt_claim_check_names(const struct zt_target *target, const struct zt_inventory *inventory,
                          struct zt_error *err)
{
    return zt_item_check_owner(target, zt_inventory_find(inventory, (struct zt_place){0}), err) &&
           (target->mapping->is_single || zt_item_check_owner(target, inventory->view, err));
}

static bool store_has_history(const struct zt_store_state *store, const char *history)
{
    ZT_LOCAL_ARENA(arena);
    for (size_t i = 0; i < store->table_count; i++) {
        if (strcmp(history_of(&arena, store->tables[i]), history) == 0) {
            return true;
        }
    }
    return false;
}

bool zt_claim_check_store(const struct zt_target *target, const struct zt_inventory *inventory,
                          const struct zt_target_state *published,
                          const struct zt_store_state *store, const struct zt_table *table,
                          struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *origin = "";
    if (store) {
        struct zt_target_state ours = zt_claim_describe(&arena, store, table);
        origin = zt_claim_origin(&arena, &ours);
    }
    bool are_all_ours = true;
    for (size_t i = 0; i < inventory->count; i++) {
        const struct zt_item *entry = &inventory->entries[i];
        bool is_ours = !entry->origin || strcmp(entry->origin, origin) == 0;
        if (!is_ours && entry->is_adopted) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "%s.%s holds the changes of another table or store; set another "
                           "`changes`, or give up what those tables hold with `ziptail export "
                           "--full --force`",
                           target->database, entry->name);
        }
        are_all_ours &= is_ours;
    }
    if (!inventory->has_own_tables || (!published->exists && are_all_ours)) {
        return true;
    }
    if (!store || strcmp(published->store_id, store->id) != 0) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "another store publishes %s.%s; if that one was lost, restore it from a "
                       "backup; else " WAY_OUT,
                       target->database, target->mapping->target);
    }
    return store_has_history(store, published->history) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s.%s holds history that the store lacks: it was forgotten, or began after "
                   "the backup that was restored; " WAY_OUT,
                   target->database, target->mapping->target);
}

bool zt_claim_check_copy(const struct zt_target *target, const struct zt_target_state *published,
                         const struct zt_store_state *store, const struct zt_table *table,
                         struct zt_error *err)
{
    struct zt_position goal = {.place.offset = published->log_offset,
                               .has_gtids = published->gtids != NULL};
    snprintf(goal.place.file, sizeof goal.place.file, "%s", published->log_file);
    bool ok = !goal.has_gtids || zt_gtid_set_parse(&goal.gtids, published->gtids, err);
    bool has_caught_up = ok &&
                         zt_position_reached(&zt_table_progress(store, table)->position, &goal) &&
                         table->state != ZT_TABLE_SUSPENDED;
    zt_position_free(&goal);
    if (ok && last_gap_end(table) > published->last_gap_end) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s.%s holds history that the store lacks: the store is from a backup, and "
                       "has a gap where the log was gone; " WAY_OUT,
                       target->database, target->mapping->target);
    }
    return ok && (has_caught_up ||
                  ZT_FAIL(err, ZT_NEEDS_FIX,
                          "%s.%s holds history that the store lacks: the store is from a backup, "
                          "and has not replayed the log that far yet; let `ziptail run` catch up, "
                          "or " WAY_OUT,
                          target->database, target->mapping->target));
}
