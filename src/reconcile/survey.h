/* Finding out what a table held at one position: its definition, a scan, and the rewind that
 * takes back what was written since. First loads, rescans and `verify` all stand on it. */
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
    const struct zt_position *position;
    struct zt_view *view; /* as for a rewind */
    bool minds_cascades;
    bool tolerates_unlogged_rows;
    const char *activity; /* for progress: "loading" */

    struct zt_catalog_table live;
    struct zt_table draft; /* the table under its live definition */
    bool has_changed;      /* so it differs from `table` */
    struct zt_soft_delete soft_delete;
    struct zt_rewind *rewind;
    uint64_t rows, expected_rows;
    struct zt_arena arena;
};

/* Reads the definition alone, and fills in the draft if the table exists. */
ZT_MUST_CHECK bool zt_survey_define(struct zt_survey *survey, struct zt_error *err);

/* The same, and then reads the log so far. A definition that does not suit is no error if DDL
 * after the position may be why: the survey is spoilt instead. */
ZT_MUST_CHECK bool zt_survey_begin(struct zt_survey *survey, struct zt_error *err);

/* Unless the survey is spoilt: scans, and reads the log past the scan's end. `scan` needs only its
 * bookmark and visitors; under NULL the rows go to the rewind. */
ZT_MUST_CHECK bool zt_survey_scan(struct zt_survey *survey, const struct zt_scan *scan,
                                  struct zt_error *err);

/* Whether the position cannot be reached from here. The rewind's disruption says why. */
bool zt_survey_is_spoilt(const struct zt_survey *survey);

/* Also after a failure. */
void zt_survey_end(struct zt_survey *survey);

#endif
