/* Transactions to chain operations. What the log does not spell out suspends its table. */
#ifndef ZT_CAPTURE_CAPTURE_H
#define ZT_CAPTURE_CAPTURE_H

#include "capture/assembler.h"
#include "store/writer.h"

/* It borrows all of these. */
struct zt_capture_setup {
    struct zt_source *source; /* is asked for its settings at the first DDL */
    struct zt_store *store;
    struct zt_writer *writer;
    const struct zt_watch *watch;
    struct zt_table *const *tables; /* the writer's, by their index in the watch */
    bool may_defer;                 /* see zt_capture_defers() */
};

struct zt_capture_tally {
    uint64_t operations, late_commits;
    bool needs_rescan; /* a table has a new cause for one */
    bool has_deferred; /* see zt_capture_defers() */
    bool has_stray;    /* see zt_departures_has_stray() */
    bool
        outdates_watch; /* names or foreign keys have changed: go on with a new watch and capture */
};

struct zt_capture;

/* Nothing else may change the tables' states or schemas meanwhile. The caller frees the result. */
struct zt_capture *zt_capture_new(struct zt_capture_setup setup, struct zt_error *err);
void zt_capture_free(struct zt_capture *capture); /* accepts NULL */

/* Call after each commit of the writer. */
void zt_capture_note_commit(struct zt_capture *capture);

/* Writes one transaction, and adds to the tally. Commit the writer before one that has DDL, which
 * reads the store, and not after a failure. */
ZT_MUST_CHECK bool zt_capture_apply(struct zt_capture *capture,
                                    const struct zt_transaction *transaction,
                                    struct zt_capture_tally *tally, struct zt_error *err);
/* Whether that has written nothing, since it would take long for some tables, and this is one. They
 * must leave before the transaction, and the others take it with a new watch and capture. */
bool zt_capture_defers(const struct zt_capture *capture, const struct zt_table *table);

#endif
