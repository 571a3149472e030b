/* One table's first load or rescan, at the position of its cohort's writer. */
#ifndef ZT_RECONCILE_JOB_H
#define ZT_RECONCILE_JOB_H

#include "reconcile/survey.h"
#include "store/writer.h"

enum zt_scan_purpose {
    ZT_SCAN_LOAD,
    ZT_SCAN_RESCAN, /* settles the table's suspension and cascades */
    ZT_SCAN_REPAIR,
    ZT_SCAN_REVIEW, /* a rescan only if the definition or the settings are not as stored */
};

enum zt_scan_outcome {
    ZT_SCAN_DONE,
    ZT_SCAN_AGAIN,   /* at once, and where it stands */
    ZT_SCAN_PUT_OFF, /* it is to be run again from `not_before` on */
    ZT_SCAN_REFILE,  /* it is to be run again once the table has been refiled */
    ZT_SCAN_FAILED,  /* for the survey's problem; the table is as it was */
};

struct zt_scan_job {
    /* The caller sets these, and zeroes the rest: */
    struct zt_table *table;
    enum zt_scan_purpose purpose;
    bool is_for_text;  /* its cause is a statement logged as text */
    unsigned setbacks; /* how often in a row it has been put off */
    uint64_t expected_rows;

    struct zt_store *store;
    struct zt_writer *writer;
    struct zt_survey survey;
    bool is_misread; /* the catalog denies the definition that the record has */

    enum zt_scan_outcome outcome;
    struct zt_log_place not_before;
};

/* Gives the job's table the survey's definition. */
ZT_MUST_CHECK bool zt_scan_job_adopt(struct zt_scan_job *job, int64_t since, struct zt_error *err);
void zt_scan_job_add_gap(struct zt_scan_job *job, struct zt_gap gap);
/* Records a gap if the survey has tolerated any: it then saw some of them too early. */
void zt_scan_job_admit_unlogged_rows(struct zt_scan_job *job, int64_t since);
/* Likewise if the catalog, with no DDL since, denies the columns that row events were read by. */
void zt_scan_job_admit_misreading(struct zt_scan_job *job, int64_t time);
/* The instant at which what a rescan finds is dated. */
int64_t zt_scan_job_time(const struct zt_scan_job *job);
/* For a loaded table: leaves its cascades from `since` on to another rescan, if the definition that
 * it has adopted may have later foreign keys. */
void zt_scan_job_doubt_keys(struct zt_scan_job *job, int64_t since);
/* Notes that the rows that it has stored may show cascades after the position. */
void zt_scan_job_admit_cascades(struct zt_scan_job *job);

#endif
