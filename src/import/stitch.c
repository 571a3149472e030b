#include "import/stitch.h"

#include "model/value_text.h"

#define MOST_NAMED_KEYS 10

struct stitcher {
    struct zt_stitching *job;
    /* The key's last period. Its end is written only once the next one is known. */
    struct zt_buf key, row;
    struct zt_moment start, end;
    bool has_period, is_live, was_deletion;
    bool ends_softly; /* `row` is the deleted image */

    bool is_conflicted; /* this key */
    uint64_t conflicts;
    bool has_twins;
    struct zt_buf conflict_text;
};

static bool write_operation(struct stitcher *stitcher, enum zt_operation_kind kind,
                            struct zt_moment time, struct zt_bytes row, struct zt_error *err)
{
    struct zt_stitching *job = stitcher->job;
    struct zt_import_summary *summary = job->summary;
    struct zt_operation operation = {
        .kind = kind,
        .origin = ZT_ORIGIN_IMPORT,
        .time = time,
        .row = kind == ZT_OP_CLOSE ? (struct zt_bytes){0} : row,
    };
    int64_t instant = zt_moment_instant(time);
    job->first = instant < summary->first ? time : job->first;
    summary->first = ZT_MIN(summary->first, instant);
    summary->last = ZT_MAX(summary->last, instant);
    stitcher->is_live = kind == ZT_OP_OPEN;
    if (!job->writer || stitcher->conflicts > 0) {
        return true;
    }
    if (!zt_writer_put(job->writer, job->table, zt_buf_bytes(&stitcher->key), &operation, err)) {
        return false;
    }
    zt_writer_end(job->writer, (struct zt_bytes){0});
    return true;
}

static bool write_end(struct stitcher *stitcher, struct zt_error *err)
{
    return !stitcher->is_live || stitcher->end.micros == INT64_MAX ||
           write_operation(stitcher, stitcher->ends_softly ? ZT_OP_SOFT_DELETE : ZT_OP_CLOSE,
                           stitcher->end, zt_buf_bytes(&stitcher->row), err);
}

static void note_conflict(struct stitcher *stitcher, const struct zt_imported_period *period)
{
    struct zt_buf *text = &stitcher->conflict_text;
    bool is_new = !stitcher->is_conflicted;
    stitcher->is_conflicted = true;
    if (is_new && stitcher->conflicts++ < MOST_NAMED_KEYS) {
        zt_buf_add_text(text, text->size ? "; " : "");
        zt_row_add_key_text(text, stitcher->job->schema, period->row);
        zt_buf_printf(text, " on %s",
                      zt_day_text(zt_day_of(zt_moment_instant(period->start))).text);
    }
}

static void check_overlap(struct stitcher *stitcher, const struct zt_imported_period *period)
{
    const struct zt_import_request *request = stitcher->job->request;
    int64_t start = zt_moment_instant(period->start);
    bool is_same_period = start == zt_moment_instant(stitcher->start) &&
                          zt_moment_instant(period->end) == zt_moment_instant(stitcher->end);
    if (is_same_period && (!zt_bytes_equal(period->row, zt_buf_bytes(&stitcher->row)) ||
                           period->is_deletion != stitcher->was_deletion)) {
        stitcher->has_twins = true;
        note_conflict(stitcher, period);
    } else if (!request->day_column && start < zt_moment_instant(stitcher->end)) {
        stitcher->job->summary->trimmed++;
        if (!request->trims_overlaps) {
            note_conflict(stitcher, period);
        }
    }
}

static bool take_period(struct stitcher *stitcher, const struct zt_imported_period *period,
                        struct zt_error *err)
{
    struct zt_stitching *job = stitcher->job;
    int64_t start = zt_moment_instant(period->start);
    bool is_deleted = zt_is_soft_deleted(job->soft_delete, period->row);
    if (start == zt_moment_instant(period->end)) {
        /* `keep: both` writes the deleted image like this. */
        bool is_image =
            is_deleted && stitcher->is_live && start == zt_moment_instant(stitcher->end);
        job->summary->empty += !is_image;
        return !is_image ||
               write_operation(stitcher, ZT_OP_SOFT_DELETE, period->start, period->row, err);
    }
    if (stitcher->has_period) {
        check_overlap(stitcher, period);
        if (zt_moment_instant(stitcher->end) < start && !write_end(stitcher, err)) {
            return false;
        }
    }
    /* `keep: deleted` shows the deleted image for the time in which the row was last live. */
    stitcher->ends_softly = is_deleted && job->request->mapping->keep == ZT_KEEP_DELETED &&
                            period->end.micros != INT64_MAX;
    stitcher->has_period = true;
    stitcher->start = period->start;
    stitcher->end = period->end;
    stitcher->was_deletion = period->is_deletion;
    zt_buf_set(&stitcher->row, period->row);
    enum zt_operation_kind kind = is_deleted && !stitcher->ends_softly ? ZT_OP_SOFT_DELETE
                                  : period->is_deletion                ? ZT_OP_CLOSE
                                                                       : ZT_OP_OPEN;
    return write_operation(stitcher, kind, period->start, period->row, err);
}

static bool end_key(struct stitcher *stitcher, struct zt_error *err)
{
    bool ok = write_end(stitcher, err);
    stitcher->job->summary->keys += stitcher->has_period;
    stitcher->job->summary->open_keys += stitcher->is_live;
    stitcher->has_period = stitcher->is_live = stitcher->is_conflicted = false;
    return ok;
}

static bool stitch(struct stitcher *stitcher, struct zt_error *err)
{
    struct zt_imported_period period;
    enum zt_step step;
    while ((step = zt_periods_next(stitcher->job->periods, &period, err)) == ZT_STEP_ITEM) {
        if (!zt_bytes_equal(period.key, zt_buf_bytes(&stitcher->key))) {
            if (!end_key(stitcher, err)) {
                return false;
            }
            zt_buf_set(&stitcher->key, period.key);
        }
        if (!take_period(stitcher, &period, err)) {
            return false;
        }
    }
    if (step == ZT_STEP_ERROR || !end_key(stitcher, err)) {
        return false;
    }
    return stitcher->conflicts == 0 ||
           ZT_FAIL(
               err, ZT_NEEDS_FIX, "rows overlap for %llu keys: %.1500s%s. %s",
               (unsigned long long)stitcher->conflicts, zt_buf_text(&stitcher->conflict_text),
               stitcher->conflicts > MOST_NAMED_KEYS ? "; and more" : "",
               stitcher->has_twins
                   ? "Some differ for the very same time: keep one of each, in a view if need be"
                   : "Check --interval, mend them, or give --on-overlap trim to end each row "
                     "where the next starts");
}

bool zt_stitch(struct zt_stitching *stitching, struct zt_error *err)
{
    struct stitcher stitcher = {.job = stitching};
    stitching->summary->first = INT64_MAX;
    stitching->summary->last = INT64_MIN;
    bool ok = stitch(&stitcher, err);
    zt_buf_free(&stitcher.key);
    zt_buf_free(&stitcher.row);
    zt_buf_free(&stitcher.conflict_text);
    return ok;
}
