/* Compares a mapping's tables, exactly, with what the store says they held at the last export. */
#ifndef ZT_TARGET_VERIFY_H
#define ZT_TARGET_VERIFY_H

#include "target/target.h"

struct zt_target_verdict {
    struct zt_names faults; /* what is wrong beside rows, each with its fix */
    struct zt_names keys;   /* the first hundred that differ */
    uint64_t differences;   /* all faults and keys, at the least */
};

/* No export runs meanwhile. The verdict lives in `arena`. */
ZT_MUST_CHECK bool zt_target_verify(const struct zt_target *target, zt_store_getter *get_store,
                                    void *context, struct zt_arena *arena,
                                    struct zt_target_verdict *verdict, struct zt_error *err);

#endif
