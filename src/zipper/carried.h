/* What a chain's first operation carries over from those that `retain` has removed.
 *
 * A row that was open at the horizon began earlier, by a run that depends on the mapping's grain
 * and tracked columns, and may show columns that were dropped since. So the operation has an entry
 * for each mapping, with that run's start and just the values that its own row lacks.
 * docs/store-format.md has the bytes. */
#ifndef ZT_ZIPPER_CARRIED_H
#define ZT_ZIPPER_CARRIED_H

#include "zipper/chain.h"
#include "zipper/shape.h"

/* The ticks, up to the last settled one, in which a key had equal tracked columns. */
struct zt_tick_run {
    struct zt_link_row first; /* absent: the key was not live */
    int64_t start;
    /* Its last state under each schema, since an ignored column keeps its value when dropped. */
    struct zt_link_row *later; /* with room for one of each of the table's */
    size_t later_count;
};

struct zt_carrier;

/* Borrows the shape. The caller frees the result. */
struct zt_carrier *zt_carrier_new(const struct zt_shape *shape);
void zt_carrier_free(struct zt_carrier *carrier); /* accepts NULL */

/* Appends the shape's entry, for an operation after which the key has this run and live row. */
void zt_carrier_write(struct zt_carrier *carrier, const struct zt_operation *operation,
                      const struct zt_tick_run *run, const struct zt_image *live,
                      struct zt_buf *out);

/* Sets the run, and the link's row, which is borrowed until the next call. Settings that have no
 * entry take one that tracks more, and so starts no earlier than theirs; failing that, no run. */
void zt_carrier_read(struct zt_carrier *carrier, const struct zt_operation *operation,
                     struct zt_tick_run *run, struct zt_link *link);

typedef bool zt_carried_test(void *context, uint64_t schema, uint64_t column_id,
                             struct zt_bytes value);

/* Replaces the contents of `out` with an operation's entries, less the values that fail the test.
 */
void zt_carried_filter(struct zt_bytes carried, zt_carried_test *keeps, void *context,
                       struct zt_buf *out);

#endif
