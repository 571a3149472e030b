/* The keys that `erase` is asked for, and what each has in the store. */
#ifndef ZT_CLI_ERASE_SUBJECTS_H
#define ZT_CLI_ERASE_SUBJECTS_H

#include "cli/reading.h"

struct zt_subject {
    struct zt_bytes key; /* first, to be compared as one */
    const char *text;    /* for a person */
    /* The source takes some keys for one, though their text differs. */
    const char *same_as;    /* the typed key by which it was found; or NULL */
    bool is_respelt;        /* another was found by it */
    const char *looks_like; /* a stored key that is not the same; or NULL */
    uint64_t operations;
    bool has_past; /* more than the row that an erasure has left */
    size_t *parts; /* of the table, that have any; see store/shards.h */
    size_t part_count;
    bool is_live;
    /* If it is: the part with the latest write, and that write's time and sequence. */
    size_t shown;
    int64_t written_at;
    uint64_t written_in;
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

enum zt_presence {
    ZT_ABSENT,
    ZT_PRESENT,
    ZT_UNKNOWN, /* it goes by other columns */
};

/* Looks for them in another record, which has some of the past of a part of their table. */
ZT_MUST_CHECK bool zt_subjects_find_earlier(struct zt_invocation *call,
                                            const struct zt_reading *reading,
                                            const struct zt_subjects *subjects, size_t part,
                                            const struct zt_table *earlier,
                                            enum zt_presence *presence, struct zt_error *err);

#endif
