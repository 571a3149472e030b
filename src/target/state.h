/* A mapping's row of ziptail_state: what its tables hold. */
#ifndef ZT_TARGET_STATE_H
#define ZT_TARGET_STATE_H

#include "base/time.h"
#include "target/inventory.h"
#include "target/round.h"

/* Text is never NULL, but for `gtids`. */
struct zt_target_state {
    bool exists;
    int64_t age; /* the row had not been written for this long when it was read */

    /* For schedulers. Days may be ZT_NO_DAY. */
    int64_t complete_through, pinned_to;
    uint64_t revision;
    const char *revision_digest; /* of what that revision stands for */

    /* Whose history the tables hold, and how much of it. */
    const char *source; /* as it was read; it is written from the mapping */
    const char *store_id;
    uint64_t store_epoch;
    const char *history; /* one table's, from its first load until it is forgotten */
    const char *shards;  /* their ids, if that table is a merged one */
    uint64_t sequence;
    const char *transaction; /* that sequence's label */
    const char *log_file;
    uint64_t log_offset;
    const char *gtids;
    uint64_t last_gap_end;
    int64_t last_repair;   /* or 0 */
    int64_t retained_from; /* a day, or ZT_NO_DAY */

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

/* The states of all the round's mappings, in its order and in `arena`, by one statement. Where
 * that fails, none exists. */
ZT_MUST_CHECK bool zt_state_read_all(const struct zt_round *round, struct zt_arena *arena,
                                     struct zt_target_state **states, struct zt_error *err);

/* Makes the database and the state table. */
ZT_MUST_CHECK bool zt_state_create_table(const struct zt_target *target, struct zt_error *err);

/* One statement. While `is_rebuilding`, an existing row keeps what schedulers read. */
void zt_state_add_write(struct zt_buf *out, const struct zt_target *target,
                        const struct zt_target_state *state);
/* Runs that, outside any transaction. */
ZT_MUST_CHECK bool zt_state_write(const struct zt_target *target,
                                  const struct zt_target_state *state, struct zt_error *err);

/* The same for `inventory_digest` alone. */
ZT_MUST_CHECK bool zt_state_write_inventory(const struct zt_target *target, const char *digest,
                                            struct zt_error *err);

/* An export that found no change. */
struct zt_state_stamp {
    const struct zt_mapping *mapping;
    const struct zt_target_state *published;
    const char *assignments; /* from zt_state_describe_stamp() */
};

/* What such an export writes: the time, and only with a new complete day all that goes with it. */
const char *zt_state_describe_stamp(struct zt_arena *arena, const struct zt_mapping *mapping,
                                    const struct zt_target_state *published,
                                    const struct zt_target_state *next);

/* Writes them in few statements, and sorts the array. It needs no mapping's lock: it passes over a
 * row that another export has moved on. */
ZT_MUST_CHECK bool zt_state_stamp(const struct zt_round *round, struct zt_state_stamp *stamps,
                                  size_t count, struct zt_error *err);

#endif
