/* Finding out what a table held at one position: its definition, a scan, and the rewind that
 * takes back what was written since. First loads, rescans and `verify` all stand on it.
 *
 * Several surveys share a rewind: begin each, settle the rewind, scan each, and advance it. */
#ifndef ZT_RECONCILE_SURVEY_H
#define ZT_RECONCILE_SURVEY_H

#include "reconcile/rewind.h"
#include "schema/soft_delete.h"
#include "source/catalog.h"
#include "source/scan.h"

struct zt_survey {
    /* The caller sets these, which are borrowed: */
    struct zt_source *source;
    const struct zt_table *table;
    bool tolerates_unlogged_rows;
    bool follows_ddl;       /* after the position, from the definition that the record has */
    const char *activity;   /* for progress: "loading" */
    uint64_t expected_rows; /* likewise */

    struct zt_definition live;
    struct zt_table draft; /* the table under its live definition */
    bool has_changed;      /* so it differs from `table` */
    bool finds_next_name;  /* it awaits a rename, and the catalog has a table of the new name */
    struct zt_soft_delete soft_delete;
    struct zt_rewind *rewind;
    size_t index; /* in the rewind */
    struct zt_drift *drift;
    uint32_t scan_stage; /* the drift's when the catalog was held against it */
    bool is_refuted;     /* by the catalog */
    bool is_blurred;     /* a comparison has met keys whose state it could not tell */
    uint64_t rows;
    /* What is wrong with this table alone, unless its kind is 0. If the survey is spoilt too, the
     * later DDL may be why. */
    struct zt_error problem;
    /* It is not loaded, and no table for its pattern after all. If it is skipped, that is worth
     * telling, and the problem says why. */
    bool is_passed_over, is_skipped;
    struct zt_arena arena;
};

/* Reads the definition alone, and fills in the draft if the table exists. Fails with ZT_NEEDS_FIX
 * if it cannot be captured as configured, or was never loaded and could not be published. */
ZT_MUST_CHECK bool zt_survey_define(struct zt_survey *survey, struct zt_error *err);
/* The same, and also if a loaded table could not be published. */
ZT_MUST_CHECK bool zt_survey_preview(struct zt_survey *survey, struct zt_error *err);
/* Whether a defined survey has found anything other than what the record says. */
bool zt_survey_differs(const struct zt_survey *survey);
/* The same for foreign keys whose cascades are not logged. */
bool zt_survey_has_other_keys(const struct zt_survey *survey);
/* Whether the stored chains must be refiled before they can be held against its rows. */
bool zt_survey_finds_new_key(const struct zt_survey *survey);

/* Whether a failure of a statement on a table is that table's, and not the connection's. */
bool zt_is_table_problem(const struct zt_error *err);

/* Defines it, and adds it to the rewind as its `index`th table. These two note the table's own
 * problem, and fail only for others. */
ZT_MUST_CHECK bool zt_survey_begin(struct zt_survey *survey, struct zt_rewind *rewind, size_t index,
                                   struct zt_error *err);
/* For one that follows DDL, once the rewind is settled: makes it stand on the record's definition,
 * if the catalog is ahead of that. False if the record's is wrong; then begin again without it. */
ZT_MUST_CHECK bool zt_survey_look_ahead(struct zt_survey *survey);
/* Does nothing unless it is sound. `scan` needs only its bookmark and visitors; under NULL the rows
 * go to the rewind. */
ZT_MUST_CHECK bool zt_survey_scan(struct zt_survey *survey, const struct zt_scan *scan,
                                  struct zt_error *err);

const struct zt_disruption *zt_survey_disruption(const struct zt_survey *survey);
/* Whether it has only met DDL that it can follow, but too late. Another try may do. */
bool zt_survey_is_overtaken(const struct zt_survey *survey);
/* Whether the position cannot be reached from here. The disruption says why. */
bool zt_survey_is_spoilt(const struct zt_survey *survey);
/* Not spoilt, and with no problem. */
bool zt_survey_is_sound(const struct zt_survey *survey);

/* Also after a failure. */
void zt_survey_end(struct zt_survey *survey);

#endif
