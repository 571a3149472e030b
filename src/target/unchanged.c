#include "target/unchanged.h"

#include <stdlib.h>

#include "sql/quote.h"
#include "target/balance.h"
#include "target/claim.h"
#include "target/readback.h"
#include "target/ties.h"

struct candidate {
    int64_t day; /* first, to be compared as one */
    const struct zt_item *table;
    struct zt_balance balance;
    bool has_rows;
};

struct comparison {
    struct zt_job *job;
    struct zt_index ties;
    struct candidate *candidates; /* by day, as the inventory is by name */
    size_t count;
    bool is_reading_back;
    struct zt_buf scratch;
};

static int compare_days(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

static void *find_day(struct zt_place place, void *items, size_t count, size_t size)
{
    return place.kind == ZT_PLACE_EXPIRED && count > 0
               ? bsearch(&place.day, items, count, size, compare_days)
               : NULL;
}

bool zt_unchanged_has(const struct zt_unchanged *unchanged, struct zt_place place)
{
    return find_day(place, unchanged->days, unchanged->count, sizeof *unchanged->days);
}

/* Those that have the model's columns, and the comment that a new one would get. */
static bool find_candidates(struct comparison *comparison, const char *model, struct zt_error *err)
{
    struct zt_job *job = comparison->job;
    const char *origin = zt_claim_origin(&job->arena, &job->next);
    ZT_LOCAL_BUF(filter);
    zt_inventory_add_filter(&filter, job->target, "table_name");
    struct zt_result digests;
    if (!zt_sql_queryf(
            job->target->sql, &job->arena, &digests, err,
            "SELECT table_name, SUM(CRC32(CONCAT_WS(' ', ordinal_position, "
            "HEX(column_name), HEX(column_type), collation_name, HEX(column_comment)))) "
            "FROM information_schema.columns WHERE table_schema = %Q AND (%s) GROUP BY 1",
            zt_inventory_fold(&job->arena, job->target->sql, job->target->database),
            zt_buf_text(&filter))) {
        return false;
    }
    ZT_LOCAL_INDEX(by_name);
    for (size_t i = 0; i < digests.row_count; i++) {
        zt_index_put(&by_name, zt_result_text(&digests, i, 0),
                     zt_arena_text(&job->arena, zt_result_text(&digests, i, 1)));
    }
    const char *wanted = zt_index_get(&by_name, model);
    for (size_t i = 0; wanted && i < job->inventory.count; i++) {
        const struct zt_item *table = &job->inventory.entries[i];
        const char *digest = zt_index_get(&by_name, table->name);
        if (zt_item_is_published(table) && table->place.kind == ZT_PLACE_EXPIRED && digest &&
            strcmp(digest, wanted) == 0 && strcmp(table->origin, origin) == 0) {
            *ZT_APPEND(&job->arena, comparison->candidates, comparison->count) =
                (struct candidate){.day = table->place.day, .table = table};
        }
    }
    return true;
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct comparison *comparison = context;
    struct candidate *candidate =
        find_day(row->place, comparison->candidates, comparison->count, sizeof *candidate);
    bool is_read_back = comparison->is_reading_back;
    if (candidate && (is_read_back || zt_tie_of(&comparison->ties, row) != ZT_TIE_HIDDEN)) {
        zt_balance_enter(&candidate->balance, zt_sql_server(comparison->job->target->sql), row,
                         is_read_back, &comparison->scratch);
        candidate->has_rows = true;
    }
    return is_read_back || zt_job_advance(comparison->job, true, 0, err);
}

bool zt_unchanged_find(struct zt_job *job, const char *model, struct zt_unchanged *unchanged,
                       struct zt_error *err)
{
    struct comparison comparison = {.job = job};
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, take_row, &comparison};
    zt_ties_index(&comparison.ties, job->next.ties);
    bool ok = find_candidates(&comparison, model, err) &&
              (comparison.count == 0 || zt_target_rows_of_all(&rows, UINT64_MAX, err));
    comparison.is_reading_back = true;
    *unchanged = (struct zt_unchanged){0};
    for (size_t i = 0; ok && i < comparison.count; i++) {
        struct candidate *candidate = &comparison.candidates[i];
        if (!candidate->has_rows) { /* it is to go */
            continue;
        }
        if (!zt_readback(job->target, candidate->table, &job->layout.forms[ZT_PLACE_EXPIRED],
                         take_row, &comparison, err)) {
            ok = err->kind == ZT_FAILED; /* a damaged table is replaced */
        } else if (zt_balance_is_zero(&candidate->balance)) {
            *ZT_APPEND(&job->arena, unchanged->days, unchanged->count) = candidate->day;
        }
    }
    zt_index_free(&comparison.ties);
    zt_buf_free(&comparison.scratch);
    return ok;
}
