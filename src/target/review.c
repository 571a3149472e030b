/* zt_round_review() of target/round.h. */
#include "base/stop.h"
#include "rows/walk.h"
#include "target/job.h"
#include "target/lock.h"

struct review {
    const struct zt_round *round;
    struct zt_view *view;
    struct zt_arena arena;
    struct zt_state_stamp *stamps;
    size_t stamp_count;
};

/* The sequence and the position say nothing: other tables move them too. */
static bool has_changed(struct zt_job *job)
{
    const struct zt_target_state *published = &job->published;
    const struct zt_target_state *next = &job->next;
    const struct zt_mapping *mapping = job->target->mapping;
    /* Under `changes`, a new complete day needs a table. */
    if (next->complete_through < published->complete_through ||
        (next->complete_through > published->complete_through &&
         (mapping->changes || zt_walk_may_conflict(mapping))) ||
        strcmp(next->shards, published->shards) != 0 ||
        next->retained_from != published->retained_from ||
        next->last_gap_end != published->last_gap_end || next->revision != published->revision ||
        strcmp(next->revision_digest, published->revision_digest) != 0) {
        return true;
    }
    struct zt_key_list keys;
    struct zt_error ignored;
    bool has_any =
        !zt_view_changed_keys(job->view, job->table, published->sequence, 0, &keys, &ignored) ||
        keys.is_cut_short || keys.count > 0;
    zt_key_list_free(&keys);
    return has_any;
}

/* What goes wrong here goes wrong again in the export, which reports it. */
static enum zt_need find_need(struct zt_job *job, bool must_export)
{
    if (!job->table) {
        return ZT_NEED_FIRST_LOAD;
    }
    bool continues = false;
    struct zt_error ignored;
    if (!job->published.exists || !zt_job_continues(job, &continues, &ignored) ||
        !zt_job_plan(job, job->published.pinned_to, &ignored)) {
        return ZT_NEED_REBUILD;
    }
    return zt_job_find_obstacle(job, continues) ? ZT_NEED_REBUILD
           : must_export || has_changed(job)    ? ZT_NEED_INCREMENT
                                                : ZT_NEED_NOTHING;
}

static void review_item(struct review *review, struct zt_round_item *item,
                        const struct zt_target_state *published)
{
    struct zt_target target = {review->round->sql, review->round->database, item->mapping, NULL};
    struct zt_job job = {.target = &target, .view = review->view, .published = *published};
    job.table = zt_job_find_table(&job);
    item->need = find_need(&job, item->must_export);
    /* To say whose history it is, an export needs to see the other tables. */
    bool is_anothers = published->exists &&
                       (!job.next.history || strcmp(job.next.history, published->history) != 0);
    item->table = job.table && !is_anothers ? job.table->id : 0;
    item->stands_still = job.table && zt_table_is_cut(job.table);
    item->is_pinned = job.table && published->pinned_to != ZT_NO_DAY;
    if (item->need == ZT_NEED_NOTHING) {
        item->is_due |= job.next.complete_through != published->complete_through;
    }
    if (item->need == ZT_NEED_NOTHING && item->is_due) {
        *ZT_APPEND(&review->arena, review->stamps, review->stamp_count) = (struct zt_state_stamp){
            item->mapping, published,
            zt_state_describe_stamp(&review->arena, item->mapping, published, &job.next)};
    }
    zt_arena_free(&job.arena);
}

static bool stamp(struct review *review, struct zt_error *err)
{
    const struct zt_round *round = review->round;
    if (review->stamp_count == 0 ||
        zt_state_stamp(round, review->stamps, review->stamp_count, err)) {
        return true;
    }
    for (size_t i = 0; i < round->count; i++) {
        if (round->items[i].need == ZT_NEED_NOTHING && round->items[i].is_due) {
            round->items[i].need = ZT_NEED_INCREMENT;
        }
    }
    return zt_lock_is_link_up(err);
}

bool zt_round_review(const struct zt_round *round, zt_store_getter *get_store, void *context,
                     struct zt_error *err)
{
    struct review review = {.round = round};
    struct zt_target_state *states = NULL;
    /* In this order, so that no state is newer than the view. */
    if (zt_state_read_all(round, &review.arena, &states, err) || zt_lock_is_link_up(err)) {
        struct zt_store *store = get_store(context, zt_monotonic_now(), err);
        review.view = store ? zt_view_open(store, err) : NULL;
    }
    bool ok = review.view;
    for (size_t i = 0; ok && i < round->count; i++) {
        review_item(&review, &round->items[i], &states[i]);
        ok = zt_keep_going(err);
    }
    ok = ok && stamp(&review, err);
    zt_view_close(review.view);
    zt_arena_free(&review.arena);
    return ok;
}
