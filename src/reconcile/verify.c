#include "reconcile/verify.h"

#include <stdio.h>

#include "base/text.h"
#include "model/table_state.h"
#include "model/value_text.h"
#include "reconcile/compare.h"

#define MAX_NAMED_KEYS 100

struct reporter {
    const struct zt_table *table;
    struct zt_arena *arena;
    struct zt_verdict *verdict;
};

static bool report(void *context, const struct zt_difference *difference, struct zt_error *err)
{
    (void)err;
    const struct reporter *reporter = context;
    const struct zt_table *table = reporter->table;
    const struct zt_image *stored = difference->stored;
    if (reporter->verdict->differences++ >= MAX_NAMED_KEYS) {
        return true;
    }
    const struct zt_schema *schema =
        stored ? &table->schemas[stored->schema] : zt_table_schema(table);
    struct zt_bytes row = stored ? zt_buf_bytes(&stored->row) : difference->row;
    ZT_LOCAL_BUF(line);
    zt_buf_printf(&line, "%s.%s: key ", table->database, table->name);
    zt_row_add_key_text(&line, schema, row);
    zt_buf_add_text(&line, !stored                          ? " is live in the source alone"
                           : difference->mend == ZT_OP_OPEN ? " has other values in the source"
                                                            : " is live in the store alone");
    ZT_LOCAL_BUF(printable);
    zt_text_add_printable(&printable, zt_buf_bytes(&line));
    struct zt_names *lines = &reporter->verdict->lines;
    *ZT_APPEND(reporter->arena, lines->items, lines->count) =
        zt_arena_text(reporter->arena, zt_buf_text(&printable));
    return true;
}

static const char *obstacle_in(const struct zt_table *table)
{
    switch (zt_table_status(table)) {
    case ZT_STATUS_WAITING:
    case ZT_STATUS_LOADING:
        return "its first load is not done";
    case ZT_STATUS_RESCANNING:
        return "it waits for a rescan";
    default:
        return "";
    }
}

bool zt_verify_table(struct zt_source *source, struct zt_view *view, const struct zt_table *table,
                     struct zt_arena *arena, struct zt_verdict *verdict, struct zt_error *err)
{
    *verdict = (struct zt_verdict){0};
    if (zt_table_status(table) == ZT_STATUS_HELD) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "it is held: %s", table->hold.problem);
    }
    snprintf(verdict->obstacle, sizeof verdict->obstacle, "%s", obstacle_in(table));
    if (verdict->obstacle[0]) {
        return true;
    }
    struct zt_rewind *rewind = zt_rewind_new((struct zt_rewind_setup){
        .source = source,
        .position = &zt_table_progress(zt_view_state(view), table)->position,
        .view = view,
        .cohort = table->cohort,
        .minds_cascades = true,
    });
    struct zt_survey survey = {
        .source = source,
        .table = table,
        .activity = "verifying",
        .expected_rows = zt_scan_estimate(source, table->database, table->name),
    };
    struct reporter reporter = {&survey.draft, arena, verdict};
    bool ok = zt_survey_begin(&survey, rewind, 0, err) && zt_rewind_settle(rewind, err) &&
              zt_survey_scan(&survey, NULL, err) && zt_rewind_advance(rewind, err);
    if (ok && zt_survey_is_spoilt(&survey)) {
        snprintf(verdict->obstacle, sizeof verdict->obstacle,
                 "after the store's position the log has %s", zt_survey_disruption(&survey)->cause);
    } else if (ok && survey.problem.kind) {
        *err = survey.problem;
        ok = false;
    } else if (ok && zt_survey_finds_new_key(&survey)) {
        snprintf(verdict->obstacle, sizeof verdict->obstacle,
                 "it waits to be refiled under a new key");
    } else {
        ok = ok && zt_compare(&survey, view, report, &reporter, err);
    }
    verdict->rows = survey.rows;
    zt_rewind_free(rewind);
    zt_survey_end(&survey);
    return ok;
}
