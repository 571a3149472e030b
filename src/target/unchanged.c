#include "target/unchanged.h"

#include <stdlib.h>

#include "base/index.h"
#include "sql/quote.h"
#include "target/balance.h"
#include "target/claim.h"
#include "target/ddl.h"
#include "target/readback.h"

struct zt_candidate {
    int64_t day; /* first, to be compared as one */
    struct zt_balance balance;
    uint64_t row_count; /* that it should have */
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

/* By table name, for all of the mapping's tables. */
static bool digest_definitions(struct zt_job *job, struct zt_index *by_name, struct zt_error *err)
{
    ZT_LOCAL_BUF(filter);
    zt_inventory_add_filter(&filter, job->target, "table_name");
    struct zt_result digests;
    if (!zt_sql_queryf(
            job->target->sql, &job->arena, &digests, err,
            "SELECT table_name, SUM(CRC32(CONCAT_WS(' ', ordinal_position, HEX(column_name), "
            "HEX(column_type), collation_name, HEX(column_comment), is_nullable, "
            "column_key = 'PRI', extra, engine))) FROM information_schema.columns "
            "JOIN information_schema.tables USING (table_schema, table_name) "
            "WHERE table_schema = %Q AND (%s) GROUP BY 1",
            zt_inventory_fold(&job->arena, job->target->sql, job->target->database),
            zt_buf_text(&filter))) {
        return false;
    }
    for (size_t i = 0; i < digests.row_count; i++) {
        zt_index_put(by_name, zt_result_text(&digests, i, 0),
                     zt_arena_text(&job->arena, zt_result_text(&digests, i, 1)));
    }
    return true;
}

static struct zt_candidate *find_candidate(const struct zt_comparison *comparison,
                                           struct zt_place place)
{
    return find_day(place, comparison->candidates, comparison->count,
                    sizeof *comparison->candidates);
}

static bool take_read_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    (void)err;
    struct zt_comparison *comparison = context;
    zt_balance_enter(&comparison->candidates[comparison->count - 1].balance,
                     zt_sql_server(comparison->job->target->sql), row, true, &comparison->scratch);
    return true;
}

static bool add_candidate(struct zt_comparison *comparison, const struct zt_item *table,
                          struct zt_error *err)
{
    struct zt_job *job = comparison->job;
    *ZT_APPEND(&job->arena, comparison->candidates, comparison->count) =
        (struct zt_candidate){.day = table->place.day};
    if (zt_ddl_announce_copy(job, table->name, err) &&
        zt_readback(job->target, table, &job->layout.forms[ZT_PLACE_EXPIRED], take_read_row,
                    comparison, err)) {
        return true;
    }
    comparison->count--;
    return err->kind == ZT_FAILED; /* a damaged table is replaced */
}

bool zt_comparison_begin(struct zt_comparison *comparison, struct zt_job *job, struct zt_error *err)
{
    *comparison = (struct zt_comparison){.job = job};
    const char *model = zt_ddl_work_name(job);
    ZT_LOCAL_INDEX(digests);
    if (!zt_ddl_create_table(job, model, (struct zt_place){ZT_PLACE_EXPIRED, 0}, err) ||
        !digest_definitions(job, &digests, err)) {
        return false;
    }
    const char *origin = zt_claim_origin(&job->arena, &job->next);
    const char *wanted = zt_index_get(&digests, model);
    for (size_t i = 0; wanted && i < job->inventory.count; i++) {
        const struct zt_item *table = &job->inventory.entries[i];
        const char *digest = zt_index_get(&digests, table->name);
        if (zt_item_is_published(table) && table->place.kind == ZT_PLACE_EXPIRED && digest &&
            strcmp(digest, wanted) == 0 && strcmp(table->origin, origin) == 0 &&
            !add_candidate(comparison, table, err)) {
            return false;
        }
    }
    return true;
}

void zt_comparison_free(struct zt_comparison *comparison)
{
    zt_buf_free(&comparison->scratch);
}

bool zt_comparison_has(const struct zt_comparison *comparison, struct zt_place place)
{
    return find_candidate(comparison, place);
}

bool zt_comparison_expect(struct zt_comparison *comparison, const struct zt_target_row *row)
{
    struct zt_candidate *candidate = find_candidate(comparison, row->place);
    if (candidate) {
        zt_balance_enter(&candidate->balance, zt_sql_server(comparison->job->target->sql), row,
                         false, &comparison->scratch);
        candidate->row_count++;
    }
    return candidate;
}

bool zt_comparison_judge(const struct zt_comparison *comparison, struct zt_unchanged *unchanged)
{
    bool has_all = true;
    for (size_t i = 0; i < comparison->count; i++) {
        const struct zt_candidate *candidate = &comparison->candidates[i];
        if (candidate->row_count == 0) { /* it is to go */
            continue;
        }
        if (zt_balance_is_zero(&candidate->balance)) {
            *ZT_APPEND(&comparison->job->arena, unchanged->days, unchanged->count) = candidate->day;
            unchanged->row_count += candidate->row_count;
        } else {
            has_all = false;
        }
    }
    return has_all;
}
