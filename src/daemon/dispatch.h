/* The apply loop's dealings with the workers: it hands them the tables that are due for a scan, and
 * takes back those that have caught up. */
#ifndef ZT_DAEMON_DISPATCH_H
#define ZT_DAEMON_DISPATCH_H

#include "daemon/applier.h"
#include "daemon/session.h"

/* Set the first two members, which are borrowed, and zero the rest. */
struct zt_dispatch {
    struct zt_session *session;
    struct zt_applier *applier; /* the main cohort's */

    struct zt_cohort *returned; /* a list, until the main position can be a goal */
    bool is_reviewing;
    uint64_t noted_erasures; /* the size of their file when the main cohort last read it */
    bool wants_probe;        /* a table may be waiting for the end of the log */
    struct zt_news news;     /* the latest, without its lists */
};

void zt_dispatch_free(struct zt_dispatch *dispatch);

/* Each of these may commit, and needs the stream to be between transactions. */

/* Hands over the members that have been marked as due. */
ZT_MUST_CHECK bool zt_dispatch_due(struct zt_dispatch *dispatch, struct zt_error *err);
/* The same for all that is due at the end of the log, which the stream has just reached. */
ZT_MUST_CHECK bool zt_dispatch_at_end(struct zt_dispatch *dispatch, struct zt_error *err);
/* Takes in a reload, and what the workers have done, after waiting up to `micros` for that. Cheap
 * if there is nothing. Fails if a worker has, and if every table is held. */
ZT_MUST_CHECK bool zt_dispatch_tend(struct zt_dispatch *dispatch, int64_t micros,
                                    struct zt_error *err);

/* Whether a member of the main cohort waits for a scan. */
bool zt_dispatch_has_pending(const struct zt_dispatch *dispatch);
/* Whether the workers have done all that they can, as of the last tending. */
bool zt_dispatch_is_idle(const struct zt_dispatch *dispatch);

#endif
