/* What ziptail_state says of every mapping, for people. */
#ifndef ZT_TARGET_SUMMARY_H
#define ZT_TARGET_SUMMARY_H

#include "base/index.h"
#include "sql/connection.h"

struct zt_published {
    const char *pinned_to; /* a day, or NULL */
    int64_t exported_at;   /* an instant, or 0 */
};

/* Fills an empty index, by `target`, with entries in `arena`. */
ZT_MUST_CHECK bool zt_summary_read(struct zt_sql *sql, const char *database, struct zt_arena *arena,
                                   struct zt_index *summary, struct zt_error *err);

#endif
