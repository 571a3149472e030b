#include "reconcile/verify.h"

#include <stdio.h>

#include "base/text.h"
#include "model/value_text.h"
#include "reconcile/compare.h"

#define MAX_NAMED_KEYS 100

struct reporter {
    const struct zt_table *table;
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
    ZT_LOCAL_BUF(printable);
    zt_buf_printf(&line, "%s.%s: key ", table->database, table->name);
    zt_row_add_key_text(&line, schema, row);
    zt_buf_add_text(&line, !stored                          ? " is live in the source alone"
                           : difference->mend == ZT_OP_OPEN ? " has other values in the source"
                                                            : " is live in the store alone");
    zt_text_add_printable(&printable, zt_buf_bytes(&line));
    puts(zt_buf_text(&printable));
    return true;
}

static const char *obstacle_in(const struct zt_table *table)
{
    if (table->state == ZT_TABLE_UNLOADED) {
        return "its first load is not done";
    }
    return table->state == ZT_TABLE_SUSPENDED || table->cascaded_since ? "it waits for a rescan"
                                                                       : "";
}

bool zt_verify_table(struct zt_source *source, struct zt_view *view, const struct zt_table *table,
                     struct zt_verdict *verdict, struct zt_error *err)
{
    *verdict = (struct zt_verdict){0};
    snprintf(verdict->obstacle, sizeof verdict->obstacle, "%s", obstacle_in(table));
    if (verdict->obstacle[0]) {
        return true;
    }
    struct zt_survey survey = {
        .source = source,
        .table = table,
        .position = &zt_view_state(view)->progress.position,
        .view = view,
        .minds_cascades = true,
        .activity = "verifying",
    };
    struct reporter reporter = {&survey.draft, verdict};
    bool ok = zt_survey_begin(&survey, err) && zt_survey_scan(&survey, NULL, err);
    if (ok && zt_survey_is_spoilt(&survey)) {
        snprintf(verdict->obstacle, sizeof verdict->obstacle,
                 "after the store's position the log has %s",
                 zt_rewind_disruption(survey.rewind)->cause);
    } else {
        ok = ok && zt_compare(&survey, report, &reporter, err);
    }
    verdict->rows = survey.rows;
    zt_survey_end(&survey);
    return ok;
}
