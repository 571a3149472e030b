/* A cohort can rejoin the main one only at the very same position, which a busy source never leaves
 * alone for long. So one that comes back short is sent off with the main position as its goal, and
 * the main stream stands still for it, once the legs are short, or no longer get shorter. */
#include "daemon/dispatch.h"

#include "base/stop.h"
#include "daemon/workers/removals.h"
#include "removal/erase.h"

#define SHORTEST_STOP (ZT_SECOND / 4)
#define SHORT_LEG ZT_SECOND
#define LONGEST_AWAITED_LEG (10 * ZT_SECOND)

void zt_dispatch_free(struct zt_dispatch *dispatch)
{
    zt_cohort_free_list(dispatch->returned);
}

bool zt_dispatch_due(struct zt_dispatch *dispatch, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    struct zt_cohort *due = zt_applier_commit(dispatch->applier, false, err)
                                ? zt_cohort_split(session->main, zt_member_is_due, NULL, err)
                                : NULL;
    if (due) {
        zt_task_queue_put(session->queue, due);
    }
    return due && zt_applier_refresh(dispatch->applier, err);
}

static void request_review(struct zt_dispatch *dispatch)
{
    const struct zt_cohort *main = dispatch->session->main;
    ZT_LOCAL_BUF(ids);
    for (size_t i = 0; i < main->count; i++) {
        struct zt_member *member = main->members[i];
        if (member->schedule.needs_review && member->table->state != ZT_TABLE_SUSPENDED) {
            zt_buf_add(&ids, &member->table->id, sizeof member->table->id);
            member->schedule.needs_review = false;
        }
    }
    if (ids.size > 0) {
        struct zt_review *review = zt_alloc(1, sizeof *review);
        zt_buf_swap(&review->ids, &ids);
        zt_task_queue_put_review(dispatch->session->queue, review);
        dispatch->is_reviewing = true;
    }
}

static struct zt_member *find_member(const struct zt_cohort *cohort, uint32_t id)
{
    for (size_t i = 0; i < cohort->count; i++) {
        if (cohort->members[i]->table->id == id && cohort->members[i]->is_mapped) {
            return cohort->members[i];
        }
    }
    return NULL;
}

static void take_repair_request(struct zt_session *session)
{
    uint32_t id = atomic_load(&session->activity->repair_table);
    struct zt_member *member = id ? find_member(session->main, id) : NULL;
    if (member) {
        member->schedule.wants_repair = true;
    }
    if (!id || member) {
        return;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_report report = zt_activity_report(session->activity, &arena);
    for (size_t i = 0; i < report.source_count; i++) {
        if (report.sources[i].table_id == id && !report.sources[i].is_failing) {
            return; /* it will be back */
        }
    }
    zt_activity_answer_repair(session->activity, id, false);
}

/* Exports stand still while the file is damaged, and say so. Capture need not. */
static bool note_erasures(struct zt_dispatch *dispatch, struct zt_error *err)
{
    struct zt_cohort *main = dispatch->session->main;
    const char *folder = main->configuration->settings.store_path;
    uint64_t size = zt_erasures_size(folder);
    ZT_LOCAL_ERASURES(list);
    bool has_grown = size != dispatch->noted_erasures;
    dispatch->noted_erasures = size;
    if (!has_grown || !zt_erasures_read(&list, folder, err)) {
        return true;
    }
    zt_erase_take_note(main->writer, &list);
    return zt_applier_commit(dispatch->applier, false, err);
}

/* A table is not captured while it is away, so those that are due by themselves take turns. */
static bool dispatch_removal(struct zt_dispatch *dispatch, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    struct zt_activity *activity = session->activity;
    const struct zt_member *member = zt_removals_find(session->store, activity, session->main,
                                                      atomic_load(&activity->removals) == 0);
    if (!member) {
        return true;
    }
    struct zt_cohort *alone = zt_applier_commit(dispatch->applier, false, err)
                                  ? zt_cohort_split(session->main, zt_member_is, member, err)
                                  : NULL;
    if (alone) {
        alone->is_for_removal = true;
        atomic_fetch_add(&activity->removals, 1);
        zt_task_queue_put(session->queue, alone);
    }
    return alone && zt_applier_refresh(dispatch->applier, err);
}

bool zt_dispatch_at_end(struct zt_dispatch *dispatch, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    struct zt_stream_mark mark = {&zt_applier_position(dispatch->applier)->place, true,
                                  session->is_once};
    take_repair_request(session);
    if (zt_cohort_mark_due(session->main, mark) && !zt_dispatch_due(dispatch, err)) {
        return false;
    }
    if (!dispatch->is_reviewing) {
        request_review(dispatch);
    }
    return note_erasures(dispatch, err) && dispatch_removal(dispatch, err);
}

static void take_review(struct zt_dispatch *dispatch, struct zt_review *review)
{
    const uint32_t *ids = (const void *)review->ids.data;
    for (size_t i = 0; i < review->ids.size / sizeof *ids; i++) {
        struct zt_member *member = find_member(dispatch->session->main, ids[i]);
        if (member) {
            member->schedule.is_suspect = dispatch->wants_probe = true;
        }
    }
    dispatch->is_reviewing = false;
    zt_review_free(review);
}

static bool take_news(struct zt_dispatch *dispatch, int64_t micros, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    struct zt_news *news = &dispatch->news;
    bool ok = zt_task_queue_take_news(session->queue, micros, news, err);
    struct zt_cohort **end = &dispatch->returned;
    while (*end) {
        end = &(*end)->next;
    }
    *end = news->returned;
    if (news->review) {
        take_review(dispatch, news->review);
    }
    /* A pattern may get other tables, unless nothing has ever worked. */
    if (ok && !session->is_once && news->held >= ZT_MAX(session->mapped_count, 1) &&
        !(session->main->configuration->settings.pattern_count > 0 &&
          zt_activity_has_loaded_table(session->activity))) {
        *err = news->first_failure;
        return news->held > 1 && ZT_FAIL_IN(err, "all %zu tables are held. The first", news->held);
    }
    return ok && zt_keep_going(err);
}

static bool stands_with(const struct zt_position *position, const struct zt_position *main)
{
    return ((position->has_gtids && main->has_gtids) ||
            strcmp(position->server, main->server) == 0) &&
           zt_position_reached(position, main);
}

/* Returns how long the main stream should stand still for it. */
static int64_t send_off(struct zt_dispatch *dispatch, struct zt_cohort *cohort)
{
    const struct zt_progress *main = zt_cohort_progress(dispatch->session->main);
    struct zt_position position = cohort->goal.position;
    int64_t now = zt_monotonic_now();
    int64_t leg = cohort->sent_at ? now - cohort->sent_at : 0;
    bool is_stuck = cohort->last_leg && leg > cohort->last_leg / 4 * 3 && leg < LONGEST_AWAITED_LEG;
    int64_t stop = leg < SHORT_LEG || is_stuck ? ZT_MAX(2 * leg, SHORTEST_STOP) : 0;
    zt_position_copy(&position, &main->position);
    cohort->goal = *main;
    cohort->goal.position = position;
    cohort->sent_at = now;
    cohort->last_leg = leg;
    cohort->is_awaited = stop > 0;
    zt_task_queue_put(dispatch->session->queue, cohort);
    return stop;
}

struct meeting {
    size_t awaited;
    int64_t longest_stop;
    bool has_absorbed;
};

static bool meet_one(struct zt_dispatch *dispatch, struct zt_cohort *cohort,
                     struct meeting *meeting, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    meeting->awaited -= meeting->awaited > 0;
    zt_cohort_configure(cohort, session->main->configuration);
    if (zt_cohort_count(cohort, zt_member_needs_no_log, NULL) == cohort->count) {
        zt_writer_unpark(cohort->writer, NULL);
    } else if (!stands_with(&zt_cohort_progress(cohort)->position,
                            &zt_cohort_progress(session->main)->position)) {
        int64_t stop = send_off(dispatch, cohort);
        meeting->awaited += stop > 0;
        meeting->longest_stop = ZT_MAX(meeting->longest_stop, stop);
        return true;
    }
    meeting->has_absorbed = true;
    dispatch->noted_erasures = 0;
    return zt_session_absorb(session, cohort, err);
}

static bool meet_returned(struct zt_dispatch *dispatch, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    struct meeting meeting = {0};
    int64_t started = zt_monotonic_now();
    bool ok = zt_applier_commit(dispatch->applier, false, err);
    while (ok) {
        struct zt_cohort *cohort = dispatch->returned;
        int64_t left = started + meeting.longest_stop - zt_monotonic_now();
        if (cohort) {
            dispatch->returned = cohort->next;
            ok = meet_one(dispatch, cohort, &meeting, err);
        } else if (meeting.awaited > 0 && left > 0) {
            ok = take_news(dispatch, left, err);
        } else {
            break;
        }
    }
    if (session->exporter) {
        zt_exporter_wake(session->exporter);
    }
    dispatch->wants_probe |= meeting.has_absorbed;
    /* A rescan that was put off may stand right here. */
    struct zt_stream_mark mark = {.place = &zt_applier_position(dispatch->applier)->place};
    return ok && (!meeting.has_absorbed || (zt_cohort_mark_due(session->main, mark)
                                                ? zt_dispatch_due(dispatch, err)
                                                : zt_applier_refresh(dispatch->applier, err)));
}

bool zt_dispatch_tend(struct zt_dispatch *dispatch, int64_t micros, struct zt_error *err)
{
    struct zt_session *session = dispatch->session;
    if (atomic_load_explicit(&session->activity->has_stray, memory_order_relaxed)) {
        return ZT_FAIL(err, ZT_UNREACHABLE, "a table has got the name that its mapping awaits");
    }
    if (zt_session_is_outdated(session)) {
        dispatch->wants_probe = true;
        if (!zt_applier_commit(dispatch->applier, false, err) ||
            !zt_session_reconfigure(session, err) ||
            !zt_applier_commit(dispatch->applier, false, err) ||
            !zt_applier_refresh(dispatch->applier, err)) {
            return false;
        }
    }
    if ((micros > 0 || zt_task_queue_has_news(session->queue)) &&
        !take_news(dispatch, micros, err)) {
        return false;
    }
    /* After a failover, transactions that it has may lie ahead until it names this server. */
    return !dispatch->returned ||
           strcmp(zt_applier_position(dispatch->applier)->server, session->source.identity) != 0 ||
           meet_returned(dispatch, err);
}

static bool is_pending(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->is_mapped && zt_schedule_is_pending(&member->schedule, member->table);
}

bool zt_dispatch_has_pending(const struct zt_dispatch *dispatch)
{
    return zt_cohort_count(dispatch->session->main, is_pending, NULL) > 0;
}

bool zt_dispatch_is_idle(const struct zt_dispatch *dispatch)
{
    return !zt_task_queue_has_news(dispatch->session->queue) && dispatch->news.busy == 0 &&
           !dispatch->returned && !dispatch->is_reviewing;
}
