/* Publishing the store as zipper tables in MySQL.
 * After a failure of the kind ZT_UNREACHABLE, close the connection. */
#ifndef ZT_TARGET_TARGET_H
#define ZT_TARGET_TARGET_H

#include <stdatomic.h>

#include "model/settings.h"
#include "sql/connection.h"
#include "store/view.h"

/* The target hangs up on a session of ours that is silent for this long, and so frees its locks. */
#define ZT_TARGET_SILENCE_SECONDS 90

enum zt_pin_action {
    ZT_PIN_KEEP, /* a pinned mapping stays as it stood on its day */
    ZT_PIN_SET,
    ZT_PIN_LIFT,
};

struct zt_export_options {
    bool full;  /* rebuild */
    bool force; /* even over another store's tables, or history that this store lacks */
    enum zt_pin_action pin;
    int64_t pin_day;
};

struct zt_export_result {
    bool is_unloaded; /* so there is nothing to publish yet */
    bool was_rebuilt;
    bool is_pinned;
    bool stands_still;                   /* its shards stand apart */
    uint64_t rows_written, rows_removed; /* a rebuild counts those of the tables that stay too */
};

/* How an export shares the process with others. A refusal ends it with ZT_STOPPED, and leaves
 * readers a whole state. Any of the export's threads may ask, but one at a time. */
struct zt_export_control {
    uint32_t table;           /* the source table's id in the store, or 0 to look at all */
    const char *folder;       /* for a large increment's rows */
    uint64_t lost_connection; /* the last export's, if its link was cut: it may be killed */
    bool is_audited; /* its tables were found in order, so an increment need not list them; only
                        without options */
    const atomic_bool *is_stopping;
    /* Asked once the export has proved large. Until then it takes little time and memory. */
    bool (*may_grow)(void *context, bool is_rebuild);
    /* Asked about once a second while another session is in the way. The cause has the fix. */
    bool (*may_wait)(void *context, const char *cause);
    void *context;
};

/* One mapping's tables on a target server. It borrows everything. */
struct zt_target {
    struct zt_sql *sql;
    const char *database;
    const struct zt_mapping *mapping;
    const struct zt_export_control *control; /* for zt_target_export() alone */
};

/* Gives the store as it stood at `since`, on the monotonic clock, or later. NULL on failure. The
 * store stays the caller's, and must stay open until the next call, or until the work returns. */
typedef struct zt_store *zt_store_getter(void *context, int64_t since, struct zt_error *err);

/* Sets up a session for exports. One that gives way waits a second for another's lock. */
ZT_MUST_CHECK bool zt_target_prepare(struct zt_sql *sql, bool gives_way, struct zt_error *err);

/* Appends the session's user@host, or nothing if it has ended or the account may not see it. */
ZT_MUST_CHECK bool zt_target_find_session(struct zt_sql *sql, uint64_t id, struct zt_buf *client,
                                          struct zt_error *err);

/* Brings the tables up to the store, over a session that is prepared to give way. It does nothing
 * for a table that is not loaded yet. It waits for any other export of the mapping, and then gets a
 * store from after that one, so that it never publishes an older state over a newer one. */
ZT_MUST_CHECK bool zt_target_export(const struct zt_target *target, zt_store_getter *get_store,
                                    void *context, struct zt_export_options options,
                                    struct zt_export_result *result, struct zt_error *err);

/* Reports all that would keep this mapping from being published or read: privileges, limits on
 * names, keys and rows, tables that are not ours or hold history that `table` lacks, and a view
 * that cannot be read. Writes nothing. `table` has at least one schema; `view` is NULL if there is
 * no store yet. */
void zt_target_check(const struct zt_target *target, struct zt_view *view,
                     const struct zt_table *table, struct zt_findings *findings);

#endif
