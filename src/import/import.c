#include "import/import.h"

#include <stdio.h>

#include "capture/ledger.h"
#include "import/intake.h"
#include "import/stitch.h"
#include "reconcile/preview.h"
#include "schema/identity.h"

struct importer {
    const struct zt_import_request *request;
    struct zt_store *store; /* NULL for a dry run with no store yet */
    struct zt_writer *writer;
    struct zt_table *table;
    struct zt_table blank;
    struct zt_source source;
    struct zt_survey survey;
    struct zt_periods *periods;
};

static bool claim_table(struct importer *importer, struct zt_error *err)
{
    const struct zt_table *name = &importer->blank;
    const char *folder = importer->request->settings->store_path;
    if (importer->request->is_dry_run && !zt_store_exists(folder)) {
        return true;
    }
    importer->store = zt_store_open(folder, err);
    importer->writer = importer->store ? zt_writer_open(importer->store, err) : NULL;
    if (!importer->writer) {
        return false;
    }
    const struct zt_table *known =
        zt_store_find_table(zt_writer_state(importer->writer), name->database, name->name);
    if (known && known->state != ZT_TABLE_UNLOADED) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the store already has history of %s.%s, and an import must come first: "
                       "`ziptail forget --yes` deletes that history",
                       name->database, name->name);
    }
    if (known) {
        zt_writer_drop_table(importer->writer, known);
    }
    importer->table = zt_writer_add_table(importer->writer, name->database, name->name);
    return true;
}

static bool define_table(struct importer *importer, struct zt_error *err)
{
    bool has_changed = false;
    const struct zt_settings *settings = importer->request->settings;
    if (!zt_source_open(&importer->source, settings, err)) {
        return false;
    }
    importer->survey = (struct zt_survey){.source = &importer->source, .table = &importer->blank};
    return (zt_preview(&importer->survey, err) ||
            ZT_FAIL_IN(err, "%s.%s", importer->blank.database, importer->blank.name)) &&
           (!importer->table ||
            zt_identity_adopt(&zt_writer_state(importer->writer)->arena, importer->table, settings,
                              &importer->survey.live, 0, &has_changed, err));
}

static bool commit(struct importer *importer, const struct zt_stitching *stitching,
                   struct zt_error *err)
{
    struct zt_table *table = importer->table;
    const struct zt_import_summary *summary = stitching->summary;
    int64_t now = zt_clock_now();
    table->load_time = stitching->first;
    table->schemas[0].since = summary->first;
    table->first_run = now;
    table->load_position = "";
    table->loaded_rows = summary->rows;
    /* A table of days vouches for its last day as a whole. */
    int64_t known_until = importer->request->mapping->is_instant
                              ? summary->last
                              : ZT_MIN(zt_day_start(zt_day_of(summary->last) + 1), now);
    zt_ledger_suspend(
        importer->writer, table,
        (struct zt_suspension){.since = known_until,
                               .cause = "the imported history ends before the first run",
                               .transaction = "",
                               .has_gap = true});
    return zt_writer_commit(importer->writer, true, err);
}

static bool import(struct importer *importer, struct zt_import_summary *summary,
                   struct zt_error *err)
{
    const struct zt_import_request *request = importer->request;
    if (!claim_table(importer, err) || !define_table(importer, err)) {
        return false;
    }
    const struct zt_schema *schema = zt_table_schema(&importer->survey.draft);
    importer->periods =
        zt_periods_open(importer->store ? request->settings->store_path : P_tmpdir, schema, err);
    struct zt_stitching stitching = {
        .request = request,
        .periods = importer->periods,
        .schema = schema,
        .soft_delete = &importer->survey.soft_delete,
        .writer = request->is_dry_run ? NULL : importer->writer,
        .table = importer->table,
        .summary = summary,
    };
    if (!importer->periods || !zt_intake_read(request, schema, importer->periods, summary, err) ||
        !zt_stitch(&stitching, err) ||
        !(summary->keys > 0 || ZT_FAIL(err, ZT_NEEDS_FIX, "it holds no history: check --from"))) {
        return ZT_FAIL_IN(err, "nothing was imported from %s.%s", request->database,
                          request->table);
    }
    return request->is_dry_run || commit(importer, &stitching, err);
}

bool zt_import(const struct zt_import_request *request, struct zt_import_summary *summary,
               struct zt_error *err)
{
    const struct zt_capture_rules *rules = &request->mapping->source;
    struct importer importer = {.request = request,
                                .blank = {.database = rules->database, .name = rules->table}};
    *summary = (struct zt_import_summary){0};
    bool ok = import(&importer, summary, err);
    zt_periods_close(importer.periods);
    zt_survey_end(&importer.survey);
    zt_source_close(&importer.source);
    zt_writer_close(importer.writer);
    zt_store_close(importer.store);
    return ok;
}
