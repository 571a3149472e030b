/* Keeps the store's tables in line with the configuration. */
#ifndef ZT_DAEMON_ROSTER_H
#define ZT_DAEMON_ROSTER_H

#include "daemon/session.h"

/* Lists the mapped tables in the session. New ones are checked and added, and those that are no
 * longer mapped are detached. */
ZT_MUST_CHECK bool zt_roster_open(struct zt_session *session, struct zt_error *err);

/* Once caught up: suspends each table whose definition or settings are not as stored. Leaves
 * `is_reviewed` unset if the log may yet explain a difference. */
ZT_MUST_CHECK bool zt_roster_review(struct zt_session *session, struct zt_error *err);

/* Suspends a loaded table, with a gap, until a rescan at the end of the log. */
void zt_roster_detach(struct zt_session *session, struct zt_table *table, const char *cause);

/* Records the settings under which each mapping of a loaded table runs. */
void zt_roster_note_publications(struct zt_session *session, struct zt_table *table);

/* Makes the watch anew, with the foreign keys as they are now. */
ZT_MUST_CHECK bool zt_roster_watch(struct zt_session *session, struct zt_error *err);

#endif
