/* The work that needs the stream to stand still: first loads, rescans and repairs. */
#ifndef ZT_DAEMON_AGENDA_H
#define ZT_DAEMON_AGENDA_H

#include "daemon/session.h"

/* Whether some can be done with the stream at this place. */
bool zt_agenda_is_due(const struct zt_session *session, const struct zt_log_place *place);
/* Whether any is left, due or not. */
bool zt_agenda_is_pending(const struct zt_session *session);
/* Whether some waits for the stream to reach a place, rather than the end of the log. */
bool zt_agenda_waits_for_place(const struct zt_session *session);

/* Does all that is due at the writer's position, which must be committed. */
ZT_MUST_CHECK bool zt_agenda_work(struct zt_session *session, struct zt_error *err);

/* Answers a request to repair a table that this daemon does not follow. */
void zt_agenda_refuse_strange_repair(struct zt_session *session);

#endif
