#include "daemon/pump.h"

#include <sys/eventfd.h>

#include "base/log.h"
#include "capture/capture.h"
#include "daemon/agenda.h"
#include "daemon/roster.h"
#include "source/requirements.h"
#include "source/visibility.h"

#define PROBE_EVERY ZT_SECOND
/* Large commits are several times cheaper, so they are kept for when we are behind. */
#define LIVE_FOR (2 * PROBE_EVERY)
#define LIVE_COMMIT_EVERY (ZT_SECOND / 200)
#define BEHIND_COMMIT_EVERY ZT_SECOND

struct pump {
    struct zt_session *session;
    struct zt_assembler *assembler;
    struct zt_capture *capture;
    struct zt_capture_tally tally; /* since the last commit */
    struct zt_position anchor;     /* if it has GTIDs: where the position can take them up */
    bool is_proven, is_dirty, waits_for_place, is_done;
    int64_t now, committed_at, next_probe_at, live_until;
};

static const struct zt_log_place *place_of(const struct pump *pump)
{
    return &zt_assembler_position(pump->assembler)->place;
}

/* No true commit time is later than this. */
static int64_t source_clock(const struct zt_session *session)
{
    return session->probe.clock + ZT_MAX(zt_clock_now() - session->probe.our_clock, 0);
}

static bool commit(struct pump *pump, bool sync, struct zt_error *err)
{
    struct zt_session *session = pump->session;
    if (pump->is_dirty) {
        zt_position_copy(&session->state->progress.position,
                         zt_assembler_position(pump->assembler));
    }
    if (!zt_session_commit(session, sync, err)) {
        return false;
    }
    atomic_fetch_add(&session->activity->operations, pump->tally.operations);
    atomic_fetch_add(&session->activity->late_commits, pump->tally.late_commits);
    pump->tally.operations = pump->tally.late_commits = 0;
    pump->is_dirty = false;
    pump->committed_at = pump->now = zt_monotonic_now();
    return true;
}

/* GTIDs may be switched on at any time, and a failover needs them. */
static bool look_for_gtids(struct pump *pump, struct zt_error *err)
{
    struct zt_source *source = &pump->session->source;
    return zt_assembler_position(pump->assembler)->has_gtids || pump->anchor.has_gtids ||
           (zt_source_note_gtid_mode(source, err) &&
            (!source->has_gtids || zt_visible_position(source, &pump->anchor, err)));
}

static void take_up_gtids(struct pump *pump)
{
    if (!pump->anchor.has_gtids ||
        !zt_assembler_has_reached(pump->assembler, &pump->anchor.place)) {
        return;
    }
    if (zt_log_place_compare(place_of(pump), &pump->anchor.place) == 0) {
        zt_assembler_adopt_gtids(pump->assembler, &pump->anchor.gtids);
        pump->is_dirty = true;
    }
    pump->anchor.has_gtids = false;
}

static bool apply(struct pump *pump, const struct zt_transaction *transaction, struct zt_error *err)
{
    struct zt_session *session = pump->session;
    struct zt_progress *progress = &session->state->progress;
    if ((transaction->has_ddl && !commit(pump, false, err)) ||
        !zt_capture_apply(pump->capture, transaction, &pump->tally, err)) {
        return false;
    }
    zt_assembler_accept(pump->assembler);
    pump->is_dirty = true;
    if (transaction->ending != ZT_ENDING_NONE) {
        progress->position_time = transaction->time;
        /* A replica's own clock and work say nothing of what its primary has committed. */
        if (session->is_replica && !transaction->is_housekeeping) {
            progress->complete_until =
                ZT_MAX(progress->complete_until, ZT_MIN(transaction->time, source_clock(session)));
        }
    }
    if (pump->tally.needs_rescan) {
        pump->tally.needs_rescan = false;
        pump->waits_for_place = zt_agenda_waits_for_place(session);
    }
    pump->is_done = pump->waits_for_place && zt_agenda_is_due(session, place_of(pump));
    return true;
}

static bool probe(struct pump *pump, struct zt_error *err)
{
    struct zt_session *session = pump->session;
    pump->next_probe_at = pump->now + PROBE_EVERY;
    session->is_probe_pending =
        zt_session_note_retention(session, err) && look_for_gtids(pump, err) &&
        zt_source_is_replica(&session->source, &session->is_replica, err) &&
        (!session->is_replica || zt_requirements_allow_replica(&session->source, err)) &&
        zt_source_probe(&session->source, &session->probe, err);
    return session->is_probe_pending;
}

static bool pass_probe(struct pump *pump, struct zt_error *err)
{
    struct zt_session *session = pump->session;
    struct zt_progress *progress = &session->state->progress;
    if (!session->is_replica) {
        progress->complete_until = ZT_MAX(progress->complete_until, session->probe.clock);
    }
    /* Loads and rescans are dated by this, so a commit stamped in the future must not set it. */
    progress->position_time =
        ZT_MAX(ZT_MIN(progress->position_time, source_clock(session)), session->probe.clock);
    progress->caught_up_at = session->probe.our_clock;
    session->is_probe_pending = false;
    /* A probe that took long to reach says little about where the log ends now. */
    bool is_fresh = zt_clock_now() - session->probe.our_clock < LIVE_FOR;
    pump->live_until = is_fresh ? pump->now + LIVE_FOR : 0;
    pump->is_dirty = true;
    if (!commit(pump, false, err) || (!session->is_reviewed && !zt_roster_review(session, err))) {
        return false;
    }
    if (!session->has_been_caught_up && !session->is_once) {
        ZT_LOCAL_BUF(position);
        zt_position_add_text(&position, &progress->position);
        zt_log_info("caught up with the source, at %s", zt_buf_text(&position));
        eventfd_write(session->activity->export_now, 1);
    }
    zt_agenda_refuse_strange_repair(session);
    session->has_been_caught_up = session->is_caught_up = true;
    pump->is_done = zt_agenda_is_due(session, place_of(pump)) ||
                    (session->is_once && !zt_agenda_is_pending(session));
    session->is_caught_up = pump->is_done;
    return true;
}

static bool commit_if_due(struct pump *pump, bool is_idle, struct zt_error *err)
{
    bool is_live = pump->now < pump->live_until;
    int64_t waited = pump->now - pump->committed_at;
    bool is_due =
        (is_live ? is_idle || waited >= LIVE_COMMIT_EVERY : waited >= BEHIND_COMMIT_EVERY) ||
        zt_writer_is_full(pump->session->writer);
    if (!pump->is_dirty || !is_due) {
        return true;
    }
    if (!is_live) {
        zt_log_progress("catching up: at %s",
                        zt_instant_text(pump->session->state->progress.position_time).text);
    }
    return commit(pump, false, err);
}

/* Not at the login, so that a log that is lost fails the service's start. */
static void note_connection(struct pump *pump)
{
    if (!pump->is_proven && zt_assembler_has_reached(pump->assembler, place_of(pump))) {
        pump->is_proven = true;
        atomic_store(&pump->session->activity->phase, ZT_PHASE_CONNECTED);
    }
}

static bool step(struct pump *pump, struct zt_error *err)
{
    struct zt_session *session = pump->session;
    const struct zt_transaction *transaction = NULL;
    struct zt_error later;
    if (!session->is_probe_pending && pump->now >= pump->next_probe_at && !probe(pump, err)) {
        return false;
    }
    enum zt_read read = zt_assembler_next(pump->assembler, &transaction, err);
    if (read == ZT_READ_ERROR) {
        /* What came before is whole, and worth keeping. */
        if (!commit(pump, true, &later)) {
            *err = later;
        }
        return false;
    }
    if (read == ZT_READ_ITEM && !apply(pump, transaction, err)) {
        return false;
    }
    note_connection(pump);
    take_up_gtids(pump);
    pump->now = zt_monotonic_now();
    if (pump->is_done) {
        return true;
    }
    if (session->is_probe_pending &&
        zt_assembler_has_reached(pump->assembler, &session->probe.end)) {
        return pass_probe(pump, err);
    }
    return commit_if_due(pump, read == ZT_READ_IDLE, err);
}

bool zt_pump(struct zt_session *session, struct zt_error *err)
{
    uint32_t configured_id = session->settings->server_id;
    struct pump pump = {
        .session = session,
        .waits_for_place = zt_agenda_waits_for_place(session),
        .now = zt_monotonic_now(),
        .committed_at = zt_monotonic_now(),
    };
    session->is_caught_up = false;
    pump.capture =
        zt_capture_new((struct zt_capture_setup){session->store, session->writer, &session->watch,
                                                 session->tables, false},
                       err);
    if (pump.capture) {
        pump.assembler =
            zt_assembler_open(&session->source, &session->watch, &session->state->progress.position,
                              configured_id ? configured_id : session->state->server_id, err);
    }
    bool ok = pump.assembler;
    while (ok && !pump.is_done) {
        ok = step(&pump, err);
    }
    ok = ok && commit(&pump, true, err);
    zt_assembler_close(pump.assembler);
    zt_capture_free(pump.capture);
    zt_position_free(&pump.anchor);
    return ok;
}
