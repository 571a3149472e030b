/* A mapping's row of ziptail_state: what its tables hold. */
#ifndef ZT_TARGET_STATE_H
#define ZT_TARGET_STATE_H

#include "base/time.h"
#include "target/inventory.h"

/* Text is never NULL, but for `gtids`. */
struct zt_target_state {
    bool exists;

    /* For schedulers. Days may be ZT_NO_DAY. */
    int64_t complete_through, pinned_to;
    uint64_t revision;
    const char *revision_digest; /* of what that revision stands for */

    /* Whose history the tables hold, and how much of it. */
    const char *store_id;
    uint64_t store_epoch;
    const char *history; /* one table's, from its first load until it is forgotten */
    uint64_t sequence;
    const char *transaction; /* that sequence's label */
    const char *log_file;
    uint64_t log_offset;
    const char *gtids;
    uint64_t last_gap_end;

    /* In what form. */
    bool is_rebuilding; /* the tables may be the old ones or the new */
    uint64_t schema_count;
    const char *columns_digest, *form_digest;
    const char *inventory_digest;
    const char *ties; /* as target/ties.h lists them */
};

/* The text lives in `arena`. */
ZT_MUST_CHECK bool zt_state_read(const struct zt_target *target,
                                 const struct zt_inventory *inventory, struct zt_arena *arena,
                                 struct zt_target_state *state, struct zt_error *err);

/* Makes the database and the state table. */
ZT_MUST_CHECK bool zt_state_create_table(const struct zt_target *target, struct zt_error *err);

/* One statement. While `is_rebuilding`, an existing row keeps what schedulers read. */
ZT_MUST_CHECK bool zt_state_write(const struct zt_target *target,
                                  const struct zt_target_state *state, struct zt_error *err);

#endif
