/* A finished survey against the store's open chains, key by key. */
#ifndef ZT_RECONCILE_COMPARE_H
#define ZT_RECONCILE_COMPARE_H

#include "reconcile/survey.h"
#include "zipper/image.h"

/* All of it is borrowed for the call. */
struct zt_difference {
    struct zt_bytes key;
    enum zt_operation_kind mend;   /* the operation that would make the store agree */
    struct zt_bytes row;           /* the source's, in the draft's newest schema; or empty */
    const struct zt_image *stored; /* NULL if the key is not live in the store */
};

typedef bool zt_difference_visitor(void *context, const struct zt_difference *difference,
                                   struct zt_error *err);

/* Visits the differences in key order, and notes in the survey if there may be others. */
ZT_MUST_CHECK bool zt_compare(struct zt_survey *survey, struct zt_view *view,
                              zt_difference_visitor *visit, void *context, struct zt_error *err);

#endif
