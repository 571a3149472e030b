#include "reconcile/compare.h"

#include "store/open_rows.h"

struct comparison {
    struct zt_survey *survey;
    struct zt_comparer *plain;
    struct zt_comparer *backfilled; /* NULL if that makes no difference */
};

/* A row must be right however a mapping reads the columns that it lacks. */
static bool has_other_values(const struct comparison *comparison,
                             const struct zt_difference *difference)
{
    uint32_t schema = (uint32_t)comparison->survey->draft.schema_count - 1;
    const struct zt_image *stored = difference->stored;
    return zt_comparer_sees_return(comparison->plain, stored->schema, schema) ||
           zt_comparer_differ(comparison->plain, stored, schema, difference->row, schema) ||
           (comparison->backfilled &&
            zt_comparer_differ(comparison->backfilled, stored, schema, difference->row, schema));
}

/* Fills in `mend`. False if the two agree, or if that cannot be told. */
static bool differs(const struct comparison *comparison, uint32_t stage,
                    struct zt_difference *difference)
{
    struct zt_survey *survey = comparison->survey;
    bool is_live =
        difference->row.size > 0 && !zt_is_soft_deleted(&survey->soft_delete, difference->row);
    if (!is_live && !difference->stored) {
        return false;
    }
    enum zt_sighting sighting =
        stage > 0 ? zt_drift_judge(survey->drift, stage, difference->stored, &difference->row)
                  : ZT_SIGHTING_CLEAR;
    survey->is_blurred |= sighting == ZT_SIGHTING_BLURRED;
    difference->mend = is_live                ? ZT_OP_OPEN
                       : difference->row.size ? ZT_OP_SOFT_DELETE
                                              : ZT_OP_CLOSE;
    return sighting == ZT_SIGHTING_CLEAR &&
           (!is_live || !difference->stored || has_other_values(comparison, difference));
}

bool zt_compare(struct zt_survey *survey, struct zt_view *view, zt_difference_visitor *visit,
                void *context, struct zt_error *err)
{
    struct zt_comparer *backfilled = zt_comparer_new(&survey->draft);
    struct comparison comparison = {survey, zt_comparer_new(&survey->draft),
                                    zt_comparer_backfill(backfilled) ? backfilled : NULL};
    struct zt_open_rows stored = {.cursor = zt_cursor_open(view, survey->table)};
    struct zt_rewound_row found = {0};
    enum zt_step ours = ZT_STEP_ITEM;
    enum zt_step theirs = ZT_STEP_ITEM;
    bool ok = true;
    survey->is_blurred = survey->drift && zt_drift_hides_rows(survey->drift);
    for (int order = 0; ok;) {
        ours = order <= 0 ? zt_open_rows_next(&stored, err) : ours;
        theirs = order >= 0 && ours != ZT_STEP_ERROR
                     ? zt_rewind_next(survey->rewind, survey->index, &found, err)
                     : theirs;
        ok = ours != ZT_STEP_ERROR && theirs != ZT_STEP_ERROR;
        if (!ok || (ours == ZT_STEP_END && theirs == ZT_STEP_END)) {
            break;
        }
        order = ours == ZT_STEP_END     ? 1
                : theirs == ZT_STEP_END ? -1
                                        : zt_bytes_compare(stored.key, found.key);
        struct zt_image image = {true, stored.schema, stored.row};
        struct zt_difference difference = {
            .key = order < 0 ? stored.key : found.key,
            .row = order < 0 ? (struct zt_bytes){0} : found.row,
            .stored = order > 0 ? NULL : &image,
        };
        ok = !differs(&comparison, order < 0 ? survey->scan_stage : found.stage, &difference) ||
             visit(context, &difference, err);
    }
    zt_open_rows_close(&stored);
    zt_comparer_free(comparison.plain);
    zt_comparer_free(backfilled);
    return ok;
}
