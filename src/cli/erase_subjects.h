/* The keys that `erase` is asked for, and what each has in the store. */
#ifndef ZT_CLI_ERASE_SUBJECTS_H
#define ZT_CLI_ERASE_SUBJECTS_H

#include "cli/reading.h"

struct zt_subject {
    struct zt_bytes key; /* first, to be compared as one */
    const char *text;    /* for a person */
    uint64_t operations;
    bool is_live;
};

/* Distinct, and in key order. */
struct zt_subjects {
    struct zt_subject *items;
    size_t count;
};

/* By the operands, --keys-from or --where. They live in the call's arena. */
ZT_MUST_CHECK bool zt_subjects_find(struct zt_invocation *call, const struct zt_reading *reading,
                                    const struct zt_mapping *mapping, struct zt_subjects *subjects,
                                    struct zt_error *err);

#endif
