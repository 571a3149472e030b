/* A stream of the source's log into one cohort. */
#ifndef ZT_DAEMON_APPLIER_H
#define ZT_DAEMON_APPLIER_H

#include "capture/capture.h"
#include "daemon/activity.h"
#include "daemon/cohort.h"

/* Set the first five members, which are borrowed, and zero the rest. */
struct zt_applier {
    struct zt_source *source;
    struct zt_store *store;
    struct zt_activity *activity;
    struct zt_cohort *cohort;
    struct zt_session *session; /* for the main cohort, which takes in newcomers; or NULL */

    struct zt_assembler *assembler; /* NULL while it is closed */
    bool is_dirty;                  /* the stream or the progress has moved since the last commit */
    int64_t committed_at;           /* on the monotonic clock */

    struct zt_watch watch;
    struct zt_capture *capture;
    struct zt_capture_tally tally; /* since the last commit */
    bool awaits_place;
    struct zt_log_place awaited_place;
};

/* Opens the stream at the cohort's position, as zt_stream_open() does. Close it even if this fails;
 * closing does not commit, and it can be opened again. */
ZT_MUST_CHECK bool zt_applier_open(struct zt_applier *applier, uint32_t server_id,
                                   struct zt_error *err);
void zt_applier_close(struct zt_applier *applier);

/* Call once the cohort's members or their records have changed, between transactions, with all
 * committed. Does nothing while it is closed. */
ZT_MUST_CHECK bool zt_applier_refresh(struct zt_applier *applier, struct zt_error *err);

/* Stores the next transaction, if there is one. *transaction is then borrowed until the next call,
 * and is otherwise NULL. After an error of the stream, all before it has been committed. */
ZT_MUST_CHECK enum zt_read zt_applier_step(struct zt_applier *applier,
                                           const struct zt_transaction **transaction,
                                           struct zt_error *err);
/* After a transaction: whether a table must be scanned right here. Marks those. */
bool zt_applier_finds_due(struct zt_applier *applier);

/* Where it stands, committed or not. */
const struct zt_position *zt_applier_position(const struct zt_applier *applier);
ZT_MUST_CHECK bool zt_applier_commit(struct zt_applier *applier, bool sync, struct zt_error *err);

#endif
