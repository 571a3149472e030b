#include "target/tally.h"

#include <stdlib.h>

#include "base/stop.h"
#include "model/retention.h"
#include "sql/codes.h"
#include "sql/query.h"
#include "store/shards.h"
#include "target/expiry.h"
#include "zipper/chain.h"

/* Days that are this far apart share their counts. */
#define DAYS 65536

/* How many more rows each day may have. */
struct allowance {
    int64_t starts[DAYS], ends[DAYS], changes[DAYS];
    int64_t retained_from;
    int64_t first_day; /* that counts the starts before it too, since their operations are gone */
};

static int64_t *on(int64_t *counts, int64_t day)
{
    return &counts[(uint64_t)day % DAYS];
}

/* The date that a start or end column shows for it. */
static int64_t published_day(const struct zt_mapping *mapping, struct zt_chain *chain, int64_t time)
{
    return zt_whole_days(mapping->is_instant ? time + mapping->instant_offset
                                             : zt_calendar_wall(chain->calendar, time));
}

static void allow(struct allowance *allowance, const struct zt_mapping *mapping,
                  struct zt_chain *chain, const struct zt_link *link)
{
    bool ends_two = link->kind == ZT_OP_SOFT_DELETE && mapping->keep == ZT_KEEP_BOTH;
    int64_t changed = zt_calendar_wall(chain->calendar, ZT_MAX(link->time, chain->load_time));
    int64_t start = published_day(mapping, chain, link->born);
    *on(allowance->starts, ZT_MAX(start, allowance->first_day)) += 1;
    *on(allowance->ends, published_day(mapping, chain, link->time) - mapping->is_closed) +=
        1 + ends_two;
    *on(allowance->changes, zt_whole_days(changed)) += 1;
}

static bool count_operations(struct allowance *allowance, struct zt_job *job,
                             const struct zt_table *table, struct zt_error *err)
{
    struct zt_cursor *cursor = zt_cursor_open(job->view, table);
    struct zt_chain chain;
    zt_chain_init(&chain, table, NULL, INT64_MAX);
    struct zt_bytes key;
    enum zt_step step = ZT_STEP_END;
    while (step == ZT_STEP_END && (step = zt_cursor_next_key(cursor, &key, err)) == ZT_STEP_ITEM) {
        zt_chain_reset(&chain);
        struct zt_operation operation;
        while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM) {
            struct zt_link link;
            if (zt_chain_judge(&chain, &operation, &link)) {
                allow(allowance, job->target->mapping, &chain, &link);
                zt_chain_add(&chain, &link);
            }
        }
        if (step == ZT_STEP_END && !(zt_keep_going(err) && zt_job_advance(job, true, 0, err))) {
            step = ZT_STEP_ERROR;
        }
    }
    zt_chain_free(&chain);
    zt_cursor_close(cursor);
    return step == ZT_STEP_END;
}

/* Takes a result of days and counts from the allowance. False if that runs out. */
static bool spend(int64_t *counts, const struct zt_result *result, int64_t first_day,
                  int64_t free_day)
{
    bool suffices = true;
    for (size_t i = 0; i < result->row_count; i++) {
        struct zt_civil date;
        if (zt_civil_parse(zt_bytes_text(zt_result_text(result, i, 0)), &date) &&
            zt_civil_is_real(&date)) {
            int64_t day = ZT_MAX(zt_whole_days(zt_civil_to_micros(&date)), first_day);
            *on(counts, day) -= (int64_t)zt_result_number(result, i, 1);
            suffices &= day == free_day || *on(counts, day) >= 0;
        }
    }
    return suffices;
}

static bool count_rows(struct allowance *allowance, const struct zt_target *target,
                       const struct zt_item *table, bool *is_explained, struct zt_error *err)
{
    static const char by_day[] =
        "SELECT DATE(%N), COUNT(*) FROM %N.%N WHERE (%s) IS NOT TRUE GROUP BY 1";
    const struct zt_mapping *mapping = target->mapping;
    ZT_LOCAL_ARENA(arena);
    if (table->has_place &&
        zt_expiry_takes_table(mapping, table->place, allowance->retained_from)) {
        return true;
    }
    if (table->has_place && table->place.kind == ZT_PLACE_CHANGES) {
        struct zt_result rows;
        bool ok = zt_sql_queryf(target->sql, &arena, &rows, err, "SELECT %Q, COUNT(*) FROM %N.%N",
                                zt_day_text(table->place.day).text, target->database, table->name);
        *is_explained = ok && spend(allowance->changes, &rows, ZT_NO_DAY, ZT_NO_DAY);
        return ok;
    }
    const char *is_gone = zt_expiry_condition(&arena, mapping, allowance->retained_from);
    struct zt_result starts;
    struct zt_result ends;
    if (!zt_sql_queryf(target->sql, &arena, &starts, err, by_day, mapping->start_column,
                       target->database, table->name, is_gone) ||
        !zt_sql_queryf(target->sql, &arena, &ends, err, by_day, mapping->end_column,
                       target->database, table->name, is_gone)) {
        /* One with no place is a changes table under an earlier name. */
        *is_explained = !table->has_place;
        return err->sql_code == ZT_SQL_UNKNOWN_COLUMN;
    }
    int64_t open_end = mapping->is_instant ? zt_whole_days(mapping->open_end) : mapping->open_end;
    *is_explained = spend(allowance->starts, &starts, allowance->first_day, ZT_NO_DAY) &&
                    spend(allowance->ends, &ends, ZT_NO_DAY, open_end);
    return true;
}

bool zt_tally_rows(struct zt_job *job, bool only_adopted, const struct zt_item **unexplained,
                   struct zt_error *err)
{
    struct allowance *allowance = zt_alloc(1, sizeof *allowance);
    const struct zt_mapping *mapping = job->target->mapping;
    allowance->first_day = allowance->retained_from = zt_retained_from(job->table);
    if (mapping->is_instant && allowance->retained_from != ZT_NO_DAY) {
        allowance->first_day =
            zt_whole_days(zt_retention_first_end(mapping, allowance->retained_from));
    }
    bool ok = true;
    for (size_t i = 0; ok && i < zt_table_part_count(job->table); i++) {
        ok = count_operations(allowance, job, zt_table_part(job->table, i), err);
    }
    *unexplained = NULL;
    for (size_t i = 0; ok && !*unexplained && i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        bool is_explained = true;
        ok = !entry->origin || (only_adopted && !entry->is_adopted) ||
             count_rows(allowance, job->target, entry, &is_explained, err);
        *unexplained = is_explained ? NULL : entry;
    }
    free(allowance);
    return ok;
}
