/* The expired tables that already are what a rebuild would make of them. Most are, most times:
 * a day's table is final. */
#ifndef ZT_TARGET_UNCHANGED_H
#define ZT_TARGET_UNCHANGED_H

#include "target/job.h"
#include "target/rows.h"

struct zt_unchanged {
    int64_t *days; /* in order */
    size_t count;
    uint64_t row_count;
};

bool zt_unchanged_has(const struct zt_unchanged *unchanged, struct zt_place place);

/* Holds tables against the rows of one walk. {0} has no candidates. */
struct zt_comparison {
    struct zt_job *job;
    struct zt_candidate *candidates; /* by day */
    size_t count;
    struct zt_buf scratch;
};

/* Reads the candidates: the tables that are defined as a new one would be. To see how that is, it
 * makes an empty work table. Free the comparison whatever the result. */
ZT_MUST_CHECK bool zt_comparison_begin(struct zt_comparison *comparison, struct zt_job *job,
                                       struct zt_error *err);
void zt_comparison_free(struct zt_comparison *comparison);

bool zt_comparison_has(const struct zt_comparison *comparison, struct zt_place place);
/* Notes that a candidate should have this row. False if its place is not a candidate's. */
bool zt_comparison_expect(struct zt_comparison *comparison, const struct zt_target_row *row);

/* After the walk: adds the candidates that are right to `unchanged`, in the job's arena. False if
 * there is another that should have rows. */
bool zt_comparison_judge(const struct zt_comparison *comparison, struct zt_unchanged *unchanged);

#endif
