#include "daemon/follower.h"

#include "base/log.h"
#include "base/stop.h"
#include "daemon/apply_loop.h"
#include "source/log_loss.h"

#define FIRST_RETRY (ZT_SECOND / 4)
#define LAST_RETRY (5 * ZT_SECOND)
#define REPEAT_WARNING_EVERY (60 * ZT_SECOND)

/* A reload may bring the mend. */
static bool wait_for_retry(struct zt_activity *activity, unsigned reloads, int64_t pause,
                           struct zt_error *err)
{
    for (; pause > 0 && atomic_load(&activity->reloads) == reloads; pause -= FIRST_RETRY) {
        if (!zt_pause(FIRST_RETRY, err)) {
            return false;
        }
    }
    return true;
}

bool zt_follow(struct zt_follower *follower, struct zt_store *store, struct zt_exporter *exporter,
               struct zt_error *err)
{
    struct zt_activity *activity = follower->activity;
    bool starts_over = false;
    bool may_reload = true;
    bool was_refused = false;
    int64_t pause = FIRST_RETRY;
    int64_t next_warning_at = 0;
    for (;;) {
        int64_t started = zt_monotonic_now();
        struct zt_session session = {.activity = activity,
                                     .store = store,
                                     .exporter = exporter,
                                     .is_once = follower->is_once};
        bool ok = zt_session_open(
            &session, (struct zt_session_start){starts_over, follower->may_resync}, err);
        starts_over &= !ok;
        follower->has_logged_in |= session.source.sql != NULL;
        ok = ok && zt_apply_loop(&session, err);
        zt_session_close(&session);
        follower->unfinished = session.unfinished;
        bool has_stray = atomic_exchange(&activity->has_stray, false);
        if ((ok && !has_stray) || !zt_keep_going(err)) {
            return ok && !has_stray;
        }
        follower->may_resync &= !session.has_been_caught_up;
        if (has_stray) {
            continue;
        }
        bool *permission =
            zt_activity_has_loaded_table(activity) ? &follower->may_resync : &may_reload;
        if (zt_is_lost_log(err) && *permission) {
            zt_log_warning("starting again from the end of the log: %.*s",
                           (int)zt_lost_log_cause_size(err), err->message);
            *permission = false;
            starts_over = true;
            continue;
        }
        bool is_refused = follower->has_logged_in && zt_sql_is_refused_login(err);
        if ((err->kind != ZT_UNREACHABLE && !is_refused) || follower->is_once) {
            return false;
        }
        atomic_store(&activity->phase, ZT_PHASE_DISCONNECTED);
        zt_activity_note_setback(activity, NULL, is_refused ? err->message : NULL);
        /* Two readers with one server_id would otherwise keep throwing each other out. */
        if (session.has_been_caught_up && zt_monotonic_now() - started > 2 * pause) {
            pause = FIRST_RETRY;
        }
        if (session.has_been_caught_up || is_refused != was_refused ||
            zt_monotonic_now() >= next_warning_at) {
            zt_log_warning("%s; reconnecting", err->message);
            next_warning_at = zt_monotonic_now() + REPEAT_WARNING_EVERY;
        }
        was_refused = is_refused;
        if (!wait_for_retry(activity, session.reloads, is_refused ? ZT_REFUSED_LOGIN_PAUSE : pause,
                            err)) {
            return false;
        }
        pause = ZT_MIN(2 * pause, LAST_RETRY);
    }
}
