/* The expired tables that already are what a rebuild would make of them. Most are, most times:
 * a day's table is final. */
#ifndef ZT_TARGET_UNCHANGED_H
#define ZT_TARGET_UNCHANGED_H

#include "target/job.h"

struct zt_unchanged {
    int64_t *days; /* in order */
    size_t count;
};

/* Compares each with the store, row by row, and its columns with those of the table `model`, which
 * has the planned ones. The result lives in the job's arena. */
ZT_MUST_CHECK bool zt_unchanged_find(struct zt_job *job, const char *model,
                                     struct zt_unchanged *unchanged, struct zt_error *err);

bool zt_unchanged_has(const struct zt_unchanged *unchanged, struct zt_place place);

#endif
