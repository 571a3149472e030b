/* How the session comes by its patterns' tables: from the catalog at each connection and reload,
 * and from the log in between. None of these commits. */
#ifndef ZT_DAEMON_MAPPINGS_NEWCOMERS_H
#define ZT_DAEMON_MAPPINGS_NEWCOMERS_H

#include "capture/assembler.h"
#include "daemon/session.h"

/* Configures the session by a reading of the file, with all the tables that its patterns match now.
 * The main cohort must be committed, and have its position, which may have just jumped. */
ZT_MUST_CHECK bool zt_newcomers_search(struct zt_session *session, struct zt_configuration *reading,
                                       bool has_jumped, struct zt_error *err);

/* Takes in a transaction's announcements, before capture applies it. The main cohort must be
 * committed. If *has_changed, its members have, but those that were mapped keep their order. */
ZT_MUST_CHECK bool zt_newcomers_take(struct zt_session *session,
                                     const struct zt_transaction *transaction, bool *has_changed,
                                     struct zt_error *err);

/* Lets go of the main cohort's members that a worker has passed over. */
void zt_newcomers_settle(struct zt_session *session);

#endif
