/* What all mappings need, found in a few statements however many they are. Neither call takes a
 * mapping's lock. Where the target refuses one of their statements, they leave the mappings to
 * zt_target_export(), which names the cause. */
#ifndef ZT_TARGET_ROUND_H
#define ZT_TARGET_ROUND_H

#include "target/target.h"

enum zt_need {
    ZT_NEED_NOTHING,
    ZT_NEED_FIRST_LOAD,
    ZT_NEED_INCREMENT,
    ZT_NEED_REBUILD,
};

struct zt_round_item {
    const struct zt_mapping *mapping;
    bool must_export; /* even if nothing has changed */
    bool is_due;      /* if nothing has, note the export in its state all the same */

    /* Set by zt_round_review(), which may also set `is_due`. */
    enum zt_need need;
    uint32_t table; /* for zt_export_control */
    bool is_pinned, stands_still;
};

/* It borrows everything. */
struct zt_round {
    struct zt_sql *sql;
    const char *database;
    struct zt_round_item *items;
    size_t count;
};

/* Sets `must_export` where the target's tables are not those of the last export. It lists them, so
 * its cost grows with their number. */
ZT_MUST_CHECK bool zt_round_audit(const struct zt_round *round, struct zt_error *err);

/* Holds each mapping's state against the store. For those that need nothing and are due, that is
 * the whole export: it moves `exported_at` and the complete days. */
ZT_MUST_CHECK bool zt_round_review(const struct zt_round *round, zt_store_getter *get_store,
                                   void *context, struct zt_error *err);

#endif
