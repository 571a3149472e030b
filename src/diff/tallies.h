/* Counts of changed keys for each transaction and table, gathered in any order and in bounded
 * memory. */
#ifndef ZT_DIFF_TALLIES_H
#define ZT_DIFF_TALLIES_H

#include "store/scratch.h"
#include "zipper/zipper.h"

#define ZT_CHANGE_TYPES (ZT_CHANGE_DELETE + 1)

struct zt_tally {
    int64_t time;
    uint64_t sequence;
    uint32_t table;
    uint64_t keys[ZT_CHANGE_TYPES];
};

/* Set the first two and zero the rest. The owner frees it with zt_tallies_free(). */
struct zt_tallies {
    const char *folder; /* for a scratch store, if they do not fit */
    size_t limit;       /* how many may be in memory */
    struct zt_tally *items;
    size_t count;
    struct zt_scratch scratch;
};

void zt_tallies_free(struct zt_tallies *tallies);

ZT_MUST_CHECK bool zt_tallies_add(struct zt_tallies *tallies, const struct zt_tally *tally,
                                  struct zt_error *err);

typedef bool zt_tally_visitor(void *context, const struct zt_tally *tally, struct zt_error *err);

/* The sums, by time, sequence and table. It can be repeated, but nothing can be added after it. */
ZT_MUST_CHECK bool zt_tallies_visit(struct zt_tallies *tallies, zt_tally_visitor *visit,
                                    void *context, struct zt_error *err);

#endif
