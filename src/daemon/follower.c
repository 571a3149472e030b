#include "daemon/follower.h"

#include <sys/eventfd.h>

#include "base/log.h"
#include "base/stop.h"
#include "daemon/agenda.h"
#include "daemon/pump.h"
#include "daemon/roster.h"
#include "source/requirements.h"
#include "source/resume.h"
#include "source/visibility.h"

#define FIRST_RETRY (ZT_SECOND / 4)
#define LAST_RETRY (5 * ZT_SECOND)
#define REPEAT_WARNING_EVERY (60 * ZT_SECOND)

static void log_warning(const char *message, bool is_warning)
{
    if (is_warning) {
        zt_log_warning("%s", message);
    }
}

static bool connect_source(struct zt_session *session, struct zt_error *err)
{
    struct zt_findings findings = {.show = log_warning};
    if (!zt_source_open(&session->source, session->settings, err) ||
        !zt_requirements_check(&session->source, &findings, err)) {
        return false;
    }
    *err = findings.first;
    return findings.problems == 0;
}

/* A load that has stored rows needs the log too, but can start over without it. */
static bool needs_position(const struct zt_store_state *state, bool counts_loads)
{
    for (size_t i = 0; i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        if (table->state != ZT_TABLE_UNLOADED || (counts_loads && table->load_bookmark.size > 0)) {
            return state->progress.has_position;
        }
    }
    return false;
}

/* Jumps to the end of the log. */
static bool take_new_position(struct zt_session *session, struct zt_error *err)
{
    struct zt_store_state *state = session->state;
    struct zt_probe probe;
    for (size_t i = 0; i < state->table_count && state->progress.has_position; i++) {
        if (state->tables[i]->state != ZT_TABLE_UNLOADED) {
            zt_roster_detach(session, state->tables[i], "the source's binlog was lost");
        }
    }
    if (!zt_visible_position(&session->source, &state->progress.position, err) ||
        !zt_source_probe(&session->source, &probe, err)) {
        return false;
    }
    zt_writer_unpark(session->writer, NULL);
    state->progress.has_position = true;
    state->progress.position_time = probe.clock;
    session->is_caught_up = session->is_reviewed = true;
    return true;
}

static bool work_and_pump(struct zt_session *session, struct zt_error *err)
{
    for (;;) {
        if (zt_agenda_is_due(session, &session->state->progress.position.place)) {
            atomic_store(&session->activity->phase, ZT_PHASE_CONNECTED);
            if (!zt_roster_watch(session, err) || !zt_agenda_work(session, err)) {
                return false;
            }
            eventfd_write(session->activity->export_now, 1);
        }
        if (session->is_once && session->has_been_caught_up && !zt_agenda_is_pending(session)) {
            return true;
        }
        if (!zt_roster_watch(session, err) || !zt_pump(session, err)) {
            return false;
        }
    }
}

struct attempt {
    bool starts_over;
    bool had_history, has_been_caught_up;
};

static bool run_session(const struct zt_follower *follower, struct zt_store *store,
                        struct attempt *attempt, struct zt_error *err)
{
    struct zt_session session = {
        .settings = follower->settings,
        .activity = follower->activity,
        .is_once = follower->is_once,
        .store = store,
        .writer = zt_writer_open(store, err),
    };
    if (!session.writer) {
        return false;
    }
    session.state = zt_writer_state(session.writer);
    zt_activity_note(follower->activity, session.state);
    bool ok = connect_source(&session, err) && zt_session_note_retention(&session, err) &&
              zt_roster_open(&session, err);
    if (ok && (attempt->starts_over || !needs_position(session.state, true))) {
        ok = take_new_position(&session, err);
        attempt->starts_over &= !ok;
    }
    ok = ok && zt_session_commit(&session, true, err) && work_and_pump(&session, err);

    attempt->had_history = needs_position(session.state, false);
    attempt->has_been_caught_up = session.has_been_caught_up;
    zt_source_close(&session.source);
    zt_writer_close(session.writer);
    zt_arena_free(&session.watch.arena);
    zt_arena_free(&session.arena);
    return ok;
}

bool zt_follow(struct zt_follower *follower, struct zt_store *store, struct zt_error *err)
{
    struct attempt attempt = {0};
    bool may_reload = true;
    int64_t pause = FIRST_RETRY;
    int64_t next_warning_at = 0;
    for (;;) {
        int64_t started = zt_monotonic_now();
        if (run_session(follower, store, &attempt, err)) {
            return true;
        }
        if (!zt_keep_going(err)) {
            return false;
        }
        follower->may_resync &= !attempt.has_been_caught_up;
        bool *permission = attempt.had_history ? &follower->may_resync : &may_reload;
        if (zt_is_lost_log(err) && *permission) {
            zt_log_warning("starting again from the end of the log: %.*s",
                           (int)zt_lost_log_cause_size(err), err->message);
            *permission = false;
            attempt.starts_over = true;
            continue;
        }
        if (err->kind != ZT_UNREACHABLE || follower->is_once) {
            return false;
        }
        atomic_store(&follower->activity->phase, ZT_PHASE_DISCONNECTED);
        /* Two readers with one server_id would otherwise keep throwing each other out. */
        if (attempt.has_been_caught_up && zt_monotonic_now() - started > 2 * pause) {
            pause = FIRST_RETRY;
        }
        if (attempt.has_been_caught_up || zt_monotonic_now() >= next_warning_at) {
            zt_log_warning("%s; reconnecting", err->message);
            next_warning_at = zt_monotonic_now() + REPEAT_WARNING_EVERY;
        }
        if (!zt_pause(pause, err)) {
            return false;
        }
        pause = ZT_MIN(2 * pause, LAST_RETRY);
    }
}
