#include "target/loss.h"

#include <stdio.h>

#include "model/table_state.h"
#include "rows/merged_table.h"
#include "target/claim.h"
#include "target/tally.h"

/* `cause` ends with the way on that suits it; the two that always do are added. */
static bool refuse(const struct zt_job *job, const struct zt_item *entry, const char *cause,
                   struct zt_error *err)
{
    const char *name = job->target->mapping->target;
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s.%s holds %s; or set another `%s`; or give up what those tables hold with "
                   "`ziptail export --full --force --table %s`",
                   job->target->database, entry ? entry->name : name, cause,
                   entry && entry->is_adopted ? "changes" : "target", name);
}

static struct zt_target_state describe_ours(struct zt_job *job)
{
    return zt_claim_describe(&job->arena, zt_view_state(job->view), job->table);
}

static const char *explain_origin(struct zt_job *job, const struct zt_item *entry)
{
    if (entry->is_adopted) {
        return "the changes of another table or store: rename those tables";
    }
    if (!job->view || !zt_claim_is_of_store(entry->origin, zt_view_state(job->view))) {
        return "what another store publishes: if that one was lost, restore it from a backup";
    }
    struct zt_table_name name = zt_mapping_source(job->target->mapping);
    const char *source = zt_arena_printf(&job->arena, "%s.%s", name.database, name.table);
    const struct zt_target_state *published = &job->published;
    if (!zt_claim_is_same_history(zt_claim_origin(&job->arena, published), entry->origin)) {
        return zt_arena_printf(&job->arena,
                               "history that the store lacks for %s: set `source` back if it was "
                               "changed, or `renamed_from` if the table was renamed, or restore a "
                               "backup that has that history",
                               source);
    }
    if (strcmp(published->source, source) != 0) {
        return zt_arena_printf(&job->arena,
                               "the history of %s, and an export of %s would drop it: if the table "
                               "was renamed, set `renamed_from: %s`; or set `source` back",
                               published->source, source, published->source);
    }
    return "history that the store lacks, since it was forgotten, or began after the backup that "
           "was restored: restore a backup that has it";
}

bool zt_loss_check_origins(struct zt_job *job, struct zt_error *err)
{
    const char *origin = NULL;
    if (job->view) {
        struct zt_target_state ours = describe_ours(job);
        origin = zt_claim_origin(&job->arena, &ours);
    }
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (entry->origin && !(origin && zt_claim_is_same_history(origin, entry->origin))) {
            return refuse(job, entry, explain_origin(job, entry), err);
        }
    }
    return true;
}

/* For a store that is not the one which wrote the state, but a copy of it from another time. */
static bool check_copy(struct zt_job *job, const struct zt_target_state *ours, bool *is_behind,
                       struct zt_error *err)
{
    const struct zt_target_state *published = &job->published;
    if (ours->last_gap_end > published->last_gap_end) {
        return refuse(job, NULL,
                      "history that the store lacks, since the store is from a backup, and has a "
                      "gap where the log was gone: restore a later one",
                      err);
    }
    if (!zt_table_has_repair(job->table, published->last_repair)) {
        return refuse(job, NULL,
                      "history that the store lacks, since the store is from a backup that was "
                      "taken before a `verify --repair`: restore a later one",
                      err);
    }
    struct zt_position goal = {.place.offset = published->log_offset,
                               .has_gtids = published->gtids != NULL};
    snprintf(goal.place.file, sizeof goal.place.file, "%s", published->log_file);
    const struct zt_progress *progress = zt_table_progress(zt_view_state(job->view), job->table);
    bool ok = !goal.has_gtids || zt_gtid_set_parse(&goal.gtids, published->gtids, err);
    *is_behind = ok && (!zt_position_reached(&progress->position, &goal) ||
                        zt_table_awaits_scan(job->table));
    zt_position_free(&goal);
    return ok && (!*is_behind ||
                  refuse(job, NULL,
                         "history that the store lacks, since the store is from a backup, and has "
                         "not replayed the log that far yet: let `ziptail run` catch up",
                         err));
}

static bool check_shards(struct zt_job *job, bool continues, struct zt_error *err)
{
    const struct zt_shards *shards = job->table->shards;
    if (!shards) {
        return true;
    }
    if (shards->is_cut && !continues) {
        return refuse(job, NULL,
                      "history that the store may lack, since the store is an earlier copy, and "
                      "its shards stand apart: let `ziptail run` catch up",
                      err);
    }
    const struct zt_store_state *store = zt_view_state(job->view);
    return !zt_merge_has_lost(store, job->table, job->published.shards,
                              job->published.store_epoch != store->epoch) ||
           refuse(job, NULL,
                  "the history of a shard that the store lacks, since it was forgotten, or began "
                  "after the backup that was restored: restore a backup that has it",
                  err);
}

/* The state may be lost, and says nothing of changes tables that another `target` made. */
static bool check_unvouched(struct zt_job *job, const char *origin, bool has_state,
                            struct zt_error *err)
{
    bool has_any = false;
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (!entry->origin || (has_state && !entry->is_adopted)) {
            continue;
        }
        if (strcmp(entry->origin, origin) != 0) {
            return refuse(job, entry,
                          "what another store published before this one was restored, and no row "
                          "of " ZT_STATE_TABLE " says how much: rename those tables",
                          err);
        }
        has_any = true;
    }
    const struct zt_item *unexplained = NULL;
    return (!has_any || zt_tally_rows(job, has_state, &unexplained, err)) &&
           (!unexplained ||
            refuse(
                job, unexplained,
                "rows that the store does not account for, and no row of " ZT_STATE_TABLE
                " vouches for them: if the store is an earlier copy, let `ziptail run` catch up; "
                "if settings have changed, export once with the earlier ones",
                err));
}

bool zt_loss_check(struct zt_job *job, bool continues, bool *is_behind, struct zt_error *err)
{
    *is_behind = false;
    if (!job->inventory.has_own_tables) {
        return true;
    }
    if (!zt_loss_check_origins(job, err)) {
        return false;
    }
    struct zt_target_state ours = describe_ours(job);
    const char *origin = zt_claim_origin(&job->arena, &ours);
    bool has_state =
        zt_claim_is_same_history(origin, zt_claim_origin(&job->arena, &job->published));
    return (!has_state || continues || check_copy(job, &ours, is_behind, err)) &&
           (!has_state || check_shards(job, continues, err)) &&
           check_unvouched(job, origin, has_state, err);
}
