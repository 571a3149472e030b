/* Publishing the store as zipper tables in MySQL. After a failure, close the connection. */
#ifndef ZT_TARGET_TARGET_H
#define ZT_TARGET_TARGET_H

#include "model/settings.h"
#include "sql/connection.h"
#include "store/store.h"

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
    uint64_t rows_written, rows_removed;
};

/* One mapping's tables on a target server. It borrows everything. */
struct zt_target {
    struct zt_sql *sql;
    const char *database;
    const struct zt_mapping *mapping;
};

/* Gives the exporter the store, once it is the exporter's turn. NULL on failure. The store stays
 * the caller's, and must stay open until the export returns. */
typedef struct zt_store *zt_store_getter(void *context, struct zt_error *err);

/* Brings the tables up to the store, and does nothing for a table that is not loaded yet. It
 * waits for any other export of the mapping, and only then gets the store, so that it never
 * publishes an older state over a newer one. */
ZT_MUST_CHECK bool zt_target_export(const struct zt_target *target, zt_store_getter *get_store,
                                    void *context, struct zt_export_options options,
                                    struct zt_export_result *result, struct zt_error *err);

/* Compares the tables, exactly, with what the store says they held at their last export, and
 * prints each differing key (the first hundred) on standard output. No export runs meanwhile. */
ZT_MUST_CHECK bool zt_target_verify(const struct zt_target *target, zt_store_getter *get_store,
                                    void *context, uint64_t *differences, struct zt_error *err);

ZT_MUST_CHECK bool zt_target_read_pin(const struct zt_target *target, bool *is_pinned, int64_t *day,
                                      struct zt_error *err);

/* Reports all that would keep this mapping from being published: privileges, limits on names,
 * keys and rows, and tables that are not ours. Writes nothing. `table` has at least one schema;
 * `state` is NULL if there is no store yet. */
void zt_target_check(const struct zt_target *target, const struct zt_store_state *state,
                     const struct zt_table *table, struct zt_findings *findings);

#endif
