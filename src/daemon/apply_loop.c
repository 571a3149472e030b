#include "daemon/apply_loop.h"

#include "base/log.h"
#include "daemon/dispatch.h"
#include "source/requirements.h"
#include "source/role.h"
#include "source/visibility.h"

#define PROBE_EVERY ZT_SECOND
#define RETENTION_EVERY (5 * ZT_SECOND)
/* Large commits are several times cheaper, so they are kept for when we are behind. */
#define LIVE_FOR (2 * PROBE_EVERY)
#define LIVE_COMMIT_EVERY (ZT_SECOND / 200)
#define BEHIND_COMMIT_EVERY ZT_SECOND
#define STANDING_TICK (ZT_SECOND / 10)

struct loop {
    struct zt_session *session;
    struct zt_progress *progress; /* the main cohort's */
    struct zt_applier applier;
    struct zt_dispatch dispatch;
    struct zt_probe probe;
    struct zt_position anchor; /* if it has GTIDs: where the position can take them up */
    bool is_probe_pending, is_replica, is_proven, has_said_caught_up;
    int64_t now, next_probe_at, next_retention_at, live_until;
};

/* No true commit time is later than this. */
static int64_t source_clock(const struct loop *loop)
{
    return loop->probe.clock + ZT_MAX(zt_clock_now() - loop->probe.our_clock, 0);
}

/* GTIDs may be switched on at any time, and a failover needs them. */
static bool look_for_gtids(struct loop *loop, struct zt_error *err)
{
    struct zt_source *source = &loop->session->source;
    return zt_applier_position(&loop->applier)->has_gtids || loop->anchor.has_gtids ||
           (zt_source_note_gtid_mode(source, err) &&
            (!source->has_gtids || zt_visible_position(source, &loop->anchor, err)));
}

static void take_up_gtids(struct loop *loop)
{
    struct zt_assembler *assembler = loop->applier.assembler;
    if (!loop->anchor.has_gtids || !zt_assembler_has_reached(assembler, &loop->anchor.place)) {
        return;
    }
    if (zt_log_place_compare(&zt_assembler_position(assembler)->place, &loop->anchor.place) == 0) {
        zt_assembler_adopt_gtids(assembler, &loop->anchor.gtids);
        loop->applier.is_dirty = true;
    }
    loop->anchor.has_gtids = false;
}

/* Only the metrics need it. */
static bool note_retention(struct loop *loop, struct zt_error *err)
{
    struct zt_source *source = &loop->session->source;
    int64_t retention = 0;
    if (!source->settings->metrics_host || loop->now < loop->next_retention_at) {
        return true;
    }
    if (!zt_source_retention(source, &retention, err)) {
        return false;
    }
    atomic_store(&loop->session->activity->retention, retention);
    loop->next_retention_at = loop->now + RETENTION_EVERY;
    return true;
}

static bool probe_if_due(struct loop *loop, struct zt_error *err)
{
    struct zt_source *source = &loop->session->source;
    if (loop->is_probe_pending ||
        (loop->now < loop->next_probe_at && !loop->dispatch.wants_probe)) {
        return true;
    }
    loop->dispatch.wants_probe = false;
    loop->next_probe_at = loop->now + PROBE_EVERY;
    loop->is_probe_pending = note_retention(loop, err) && look_for_gtids(loop, err) &&
                             zt_source_is_replica(source, &loop->is_replica, err) &&
                             (!loop->is_replica || zt_requirements_allow_replica(source, err)) &&
                             zt_source_probe(source, &loop->probe, err);
    return loop->is_probe_pending;
}

/* Under --once the stream has done its part, unless a scan has to stand further on. */
static bool stand_still(struct loop *loop, struct zt_error *err)
{
    struct zt_dispatch *dispatch = &loop->dispatch;
    while (!zt_dispatch_has_pending(dispatch)) {
        zt_applier_close(&loop->applier);
        if (zt_dispatch_is_idle(dispatch)) {
            return true;
        }
        if (!zt_dispatch_tend(dispatch, STANDING_TICK, err) || !zt_dispatch_at_end(dispatch, err)) {
            return false;
        }
    }
    dispatch->wants_probe = true;
    return true;
}

/* At a new position there is nothing to catch up with but the scans. */
static void say_caught_up(struct loop *loop)
{
    if (loop->session->is_at_new_position && !zt_dispatch_is_idle(&loop->dispatch)) {
        return;
    }
    ZT_LOCAL_BUF(position);
    zt_position_add_text(&position, &loop->progress->position);
    zt_log_info("caught up with the source, at %s", zt_buf_text(&position));
    zt_exporter_wake(loop->session->exporter);
    loop->has_said_caught_up = true;
}

static bool pass_probe(struct loop *loop, struct zt_error *err)
{
    struct zt_session *session = loop->session;
    struct zt_progress *progress = loop->progress;
    if (!loop->is_replica) {
        progress->complete_until = ZT_MAX(progress->complete_until, loop->probe.clock);
    }
    /* Loads and rescans are dated by this, so a commit stamped in the future must not set it. */
    progress->position_time =
        ZT_MAX(ZT_MIN(progress->position_time, source_clock(loop)), loop->probe.clock);
    progress->caught_up_at = loop->probe.our_clock;
    loop->is_probe_pending = false;
    /* A probe that took long to reach says little about where the log ends now. */
    bool is_fresh = zt_clock_now() - loop->probe.our_clock < LIVE_FOR;
    loop->live_until = is_fresh ? loop->now + LIVE_FOR : 0;
    loop->applier.is_dirty = true;
    if (!zt_applier_commit(&loop->applier, false, err)) {
        return false;
    }
    session->has_been_caught_up = true;
    if (!loop->has_said_caught_up && session->exporter) {
        say_caught_up(loop);
    }
    return zt_dispatch_at_end(&loop->dispatch, err) &&
           (!session->is_once || stand_still(loop, err));
}

static bool commit_if_due(struct loop *loop, bool is_idle, struct zt_error *err)
{
    bool is_live = loop->now < loop->live_until;
    int64_t waited = loop->now - loop->applier.committed_at;
    bool is_due = is_live ? is_idle || waited >= LIVE_COMMIT_EVERY : waited >= BEHIND_COMMIT_EVERY;
    if (!loop->applier.is_dirty || !is_due) {
        return true;
    }
    if (!is_live) {
        zt_log_progress("catching up: at %s", zt_instant_text(loop->progress->position_time).text);
    }
    return zt_applier_commit(&loop->applier, false, err);
}

/* Not at the login, so that a log that is lost fails the service's start. */
static void note_connection(struct loop *loop)
{
    struct zt_activity *activity = loop->session->activity;
    loop->is_proven = true;
    zt_session_start_workers(loop->session);
    zt_activity_note_setback(activity, NULL, NULL);
    atomic_store(&activity->phase, ZT_PHASE_CONNECTED);
}

static bool take_transaction(struct loop *loop, const struct zt_transaction *transaction,
                             struct zt_error *err)
{
    /* A replica's own clock and work say nothing of what its primary has committed. */
    if (transaction->ending != ZT_ENDING_NONE && loop->is_replica &&
        !transaction->is_housekeeping) {
        loop->progress->complete_until =
            ZT_MAX(loop->progress->complete_until, ZT_MIN(transaction->time, source_clock(loop)));
    }
    return !zt_applier_finds_due(&loop->applier) || zt_dispatch_due(&loop->dispatch, err);
}

static bool step(struct loop *loop, struct zt_error *err)
{
    struct zt_applier *applier = &loop->applier;
    const struct zt_transaction *transaction = NULL;
    enum zt_read read =
        probe_if_due(loop, err) ? zt_applier_step(applier, &transaction, err) : ZT_READ_ERROR;
    if (read == ZT_READ_ERROR || (transaction && !take_transaction(loop, transaction, err))) {
        return false;
    }
    if (!loop->is_proven &&
        zt_assembler_has_reached(applier->assembler, &zt_applier_position(applier)->place)) {
        note_connection(loop);
    }
    take_up_gtids(loop);
    bool is_between = zt_assembler_is_between(applier->assembler);
    if (is_between && !zt_dispatch_tend(&loop->dispatch, 0, err)) {
        return false;
    }
    loop->now = zt_monotonic_now();
    if (is_between && loop->is_probe_pending &&
        zt_assembler_has_reached(applier->assembler, &loop->probe.end)) {
        return pass_probe(loop, err);
    }
    return commit_if_due(loop, read == ZT_READ_IDLE, err);
}

static bool is_done(const struct loop *loop)
{
    return loop->session->has_been_caught_up && !loop->applier.assembler &&
           !zt_dispatch_has_pending(&loop->dispatch);
}

/* What is due must leave before the stream moves. */
static bool start(struct loop *loop, struct zt_error *err)
{
    struct zt_session *session = loop->session;
    if (!note_retention(loop, err)) {
        return false;
    }
    if (session->is_at_new_position) {
        note_connection(loop);
        return zt_dispatch_at_end(&loop->dispatch, err);
    }
    struct zt_stream_mark mark = {.place = &loop->progress->position.place};
    return zt_cohort_read_ancestors(session->main, &session->source, err) &&
           (!zt_cohort_mark_due(session->main, mark) || zt_dispatch_due(&loop->dispatch, err));
}

bool zt_apply_loop(struct zt_session *session, struct zt_error *err)
{
    struct loop loop = {
        .session = session,
        .progress = zt_cohort_progress(session->main),
        .applier = {.source = &session->source,
                    .store = session->store,
                    .activity = session->activity,
                    .cohort = session->main,
                    .session = session},
        .dispatch = {.session = session, .applier = &loop.applier},
        .now = zt_monotonic_now(),
    };
    uint32_t server_id = session->source.settings->server_id;
    server_id = server_id ? server_id : zt_writer_state(session->main->writer)->server_id;
    bool ok = start(&loop, err);
    while (ok && !is_done(&loop)) {
        ok = (loop.applier.assembler || zt_applier_open(&loop.applier, server_id, err)) &&
             step(&loop, err);
    }
    ok = ok && zt_applier_commit(&loop.applier, true, err);

    const struct zt_news *news = &loop.dispatch.news;
    session->unfinished = news->first_failure;
    if (news->failing > 1) {
        zt_error_prefix(&session->unfinished, "%zu tables are left behind. The first",
                        news->failing);
    }
    zt_applier_close(&loop.applier);
    zt_dispatch_free(&loop.dispatch);
    zt_position_free(&loop.anchor);
    return ok;
}
