#include "import/import.h"

#include <stdio.h>

#include "import/old_table.h"
#include "import/stitch.h"
#include "model/table_state.h"
#include "reconcile/survey.h"
#include "schema/identity.h"
#include "store/cohorts.h"

struct importer {
    const struct zt_import_request *request;
    struct zt_store *store; /* NULL for a dry run with no store yet */
    struct zt_writers writers;
    struct zt_writer *writer; /* the table's, among them */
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
    if (!importer->store || !zt_writers_open(importer->store, &importer->writers, err)) {
        return false;
    }
    importer->writer = importer->writers.items[0];
    struct zt_table *known =
        zt_writers_find_table(&importer->writers, name->database, name->name, &importer->writer);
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
    importer->table->renaming = name->renaming;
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
    return (zt_survey_preview(&importer->survey, err) ||
            ZT_FAIL_IN(err, "%s.%s", importer->blank.database, importer->blank.name)) &&
           (!importer->table ||
            zt_identity_adopt(zt_writer_save_table(importer->writer, importer->table),
                              importer->table, settings, &importer->survey.live, 0, &has_changed,
                              err));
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
    zt_table_detach(zt_writer_save_table(importer->writer, table), table, known_until,
                    "the imported history ends before the first run");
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
    if (!importer->periods ||
        !zt_old_table_read(request, schema, importer->periods, summary, err) ||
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
                                .blank = {.database = rules->database,
                                          .name = rules->table,
                                          .renaming.from = rules->renamed_from}};
    *summary = (struct zt_import_summary){0};
    bool ok = import(&importer, summary, err);
    zt_periods_close(importer.periods);
    zt_survey_end(&importer.survey);
    zt_source_close(&importer.source);
    zt_writers_close(&importer.writers);
    zt_store_close(importer.store);
    return ok;
}
