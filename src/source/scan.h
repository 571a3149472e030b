/* Reading a live table so that DDL never waits long. A row that does not change meanwhile is seen
 * once; the others may be missed or repeated. After a wait for a lock, or from a bookmark that no
 * longer suits the indexes, any row may be repeated. */
#ifndef ZT_SOURCE_SCAN_H
#define ZT_SOURCE_SCAN_H

#include "model/schema.h"
#include "source/source.h"

struct zt_scan {
    const char *database, *table;
    const struct zt_schema *schema;
    struct zt_bytes bookmark; /* to go on after; empty to start at the beginning */
    /* The row is borrowed for the call, which must not use the source. */
    bool (*row)(void *context, struct zt_bytes row, struct zt_error *err);
    /* After each chunk but the last: all up to the bookmark has been seen. It is empty if the table
     * has no index by which to go on. */
    bool (*chunk)(void *context, struct zt_bytes bookmark, struct zt_error *err);
    void *context;
};

/* All scans together keep to source.scan_rows_per_second. DDL on the table can make it fail with
 * ZT_FAILED. */
ZT_MUST_CHECK bool zt_scan_run(struct zt_source *source, const struct zt_scan *scan,
                               struct zt_error *err);

/* The server's rough count, for showing progress. 0 if it has none. */
uint64_t zt_scan_estimate(struct zt_source *source, const char *database, const char *table);

#endif
