#include "reconcile/compare.h"

#include "capture/open_rows.h"

/* Fills in `mend`. False if the two agree. */
static bool differs(const struct zt_survey *survey, struct zt_comparer *comparer,
                    struct zt_difference *difference)
{
    uint32_t schema = (uint32_t)survey->draft.schema_count - 1;
    if (difference->row.size == 0 || zt_is_soft_deleted(&survey->soft_delete, difference->row)) {
        difference->mend = difference->row.size ? ZT_OP_SOFT_DELETE : ZT_OP_CLOSE;
        return difference->stored;
    }
    difference->mend = ZT_OP_OPEN;
    return !difference->stored ||
           zt_comparer_sees_return(comparer, difference->stored->schema, schema) ||
           zt_comparer_differ(comparer, difference->stored, schema, difference->row, schema);
}

bool zt_compare(struct zt_survey *survey, struct zt_view *view, zt_difference_visitor *visit,
                void *context, struct zt_error *err)
{
    struct zt_comparer *comparer = zt_comparer_new(&survey->draft);
    struct zt_open_rows stored = {.cursor = zt_cursor_open(view, survey->table)};
    struct zt_bytes key = {0};
    struct zt_bytes row = {0};
    enum zt_step ours = ZT_STEP_ITEM;
    enum zt_step theirs = ZT_STEP_ITEM;
    bool ok = true;
    for (int order = 0; ok;) {
        ours = order <= 0 ? zt_open_rows_next(&stored, err) : ours;
        theirs = order >= 0 && ours != ZT_STEP_ERROR
                     ? zt_rewind_next(survey->rewind, survey->index, &key, &row, err)
                     : theirs;
        ok = ours != ZT_STEP_ERROR && theirs != ZT_STEP_ERROR;
        if (!ok || (ours == ZT_STEP_END && theirs == ZT_STEP_END)) {
            break;
        }
        order = ours == ZT_STEP_END     ? 1
                : theirs == ZT_STEP_END ? -1
                                        : zt_bytes_compare(stored.key, key);
        struct zt_image image = {true, stored.schema, stored.row};
        struct zt_difference difference = {
            .key = order < 0 ? stored.key : key,
            .row = order < 0 ? (struct zt_bytes){0} : row,
            .stored = order > 0 ? NULL : &image,
        };
        ok = !differs(survey, comparer, &difference) || visit(context, &difference, err);
    }
    zt_open_rows_close(&stored);
    zt_comparer_free(comparer);
    return ok;
}
