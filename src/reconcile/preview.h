/* Whether a table, as the source defines it now, can be captured and published as configured. */
#ifndef ZT_RECONCILE_PREVIEW_H
#define ZT_RECONCILE_PREVIEW_H

#include "reconcile/survey.h"

/* Defines the survey, which needs only its source and table, and fails with ZT_NEEDS_FIX if not.
 * Reads no rows and no log. */
ZT_MUST_CHECK bool zt_preview(struct zt_survey *survey, struct zt_error *err);

#endif
