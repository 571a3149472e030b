/* What a first load or a rescan works with. It stands at the writer's position, which must be
 * committed, and no stream may move that meanwhile. */
#ifndef ZT_RECONCILE_JOB_H
#define ZT_RECONCILE_JOB_H

#include "capture/watch.h"
#include "reconcile/survey.h"
#include "store/writer.h"

struct zt_reconcile_job {
    struct zt_source *source;
    struct zt_store *store;
    struct zt_writer *writer;
    const struct zt_watch *watch;
    size_t index;           /* the table's, in the watch */
    struct zt_table *table; /* a load that starts over replaces it */
    unsigned setbacks;      /* how often in a row it has been put off */

    /* A job can succeed without doing its work: then it is to be run again from here on. */
    bool is_put_off;
    struct zt_log_place not_before;
};

/* A survey at the job's position, yet to be begun. Ending it with zt_job_end_survey() closes the
 * view that this opens. */
ZT_MUST_CHECK bool zt_job_prepare_survey(const struct zt_reconcile_job *job, const char *activity,
                                         struct zt_survey *survey, struct zt_error *err);
void zt_job_end_survey(struct zt_survey *survey);

/* For a spoilt survey. Fails if waiting has not helped and will not. */
ZT_MUST_CHECK bool zt_job_put_off(struct zt_reconcile_job *job, const struct zt_survey *survey,
                                  struct zt_error *err);

/* Gives the job's table the survey's definition. */
ZT_MUST_CHECK bool zt_job_adopt(struct zt_reconcile_job *job, const struct zt_survey *survey,
                                int64_t since, struct zt_error *err);
/* Records a gap if the survey has tolerated any: it then saw some of them too early. */
void zt_job_admit_unlogged_rows(struct zt_reconcile_job *job, const struct zt_survey *survey,
                                int64_t since);

#endif
