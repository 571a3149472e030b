/* Holding `renamed_from` against the catalog. See model/renaming.h. */
#ifndef ZT_RECONCILE_RENAMED_H
#define ZT_RECONCILE_RENAMED_H

#include "reconcile/job.h"

/* Sets `finds_next_name`. Fails with ZT_NEEDS_FIX if the setting could not be applied. */
ZT_MUST_CHECK bool zt_renamed_look_up(struct zt_survey *survey, struct zt_error *err);
/* Whether the new name is there already, which only a rename further on in the log explains. */
bool zt_renamed_is_doubted(const struct zt_survey *survey);
/* Once the log is read: makes that the survey's problem, unless such DDL has come. */
void zt_renamed_judge(struct zt_survey *survey);

/* A table that is cut off from the log will never see its rename. This gives it the new name if
 * nothing speaks against that, and then returns true: the survey must begin again. */
bool zt_renamed_take_on_trust(struct zt_scan_job *job, int64_t time);

#endif
