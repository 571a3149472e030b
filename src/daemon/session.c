#include "daemon/session.h"

#include "base/time.h"

#define RETENTION_EVERY (5 * ZT_SECOND)

bool zt_session_commit(struct zt_session *session, bool sync, struct zt_error *err)
{
    if (!zt_writer_commit(session->writer, sync, err)) {
        return false;
    }
    zt_activity_note(session->activity, session->state);
    return true;
}

bool zt_session_note_retention(struct zt_session *session, struct zt_error *err)
{
    if (!session->settings->metrics_host || zt_monotonic_now() < session->next_retention_at) {
        return true;
    }
    int64_t retention = 0;
    if (!zt_source_retention(&session->source, &retention, err)) {
        return false;
    }
    atomic_store(&session->activity->retention, retention);
    session->next_retention_at = zt_monotonic_now() + RETENTION_EVERY;
    return true;
}
