#include "undo/undo.h"

#include "undo/constraints.h"
#include "undo/phrases.h"
#include "undo/staging.h"

static void describe(struct zt_script *script, const struct zt_undo_plan *plan)
{
    zt_script_comment(script, "An undo by ziptail. Run it on the source with the mysql client.");
    for (size_t t = 0; t < plan->table_count; t++) {
        const struct zt_undo_table *table = &plan->tables[t];
        zt_script_comment(
            script, zt_script_text(script, "%s: rows to insert %U, to update %U, to delete %U",
                                   table->source->name, table->rows[ZT_UNDO_INSERT],
                                   table->rows[ZT_UNDO_UPDATE], table->rows[ZT_UNDO_DELETE]));
        for (size_t i = 0; i < table->source->commit_count; i++) {
            const struct zt_commit *commit = &table->source->commits[i];
            zt_script_comment(script, zt_script_text(script, "  of %s at %s", commit->label,
                                                     zt_instant_text(commit->time).text));
        }
    }
    for (size_t i = 0; i < plan->warnings.count; i++) {
        zt_script_comment(script, zt_script_text(script, "Warning: %s", plan->warnings.items[i]));
    }
}

/* The columns of a row that lacks that many, each after `updated` or else after `others`. */
static void add_columns(struct zt_script *script, const struct zt_undo_table *table, size_t lack,
                        bool is_whole, const char *updated, const char *others)
{
    const char *comma = "";
    for (size_t i = 0; i < table->column_count; i++) {
        const struct zt_undo_column *column = &table->columns[i];
        if (!column->traits.is_generated && (is_whole || lack < column->least_lack)) {
            zt_script_add(script, "%s%s%N", comma, column->is_updated ? updated : others,
                          column->today->name);
            comma = ", ";
        }
    }
}

static void begin_insert(struct zt_script *script, const struct zt_undo_table *table, size_t lack,
                         bool is_whole)
{
    zt_script_add(script, "INSERT INTO %s (", table->name);
    add_columns(script, table, lack, is_whole, "", "");
    zt_script_add(script, ")\n  SELECT ");
    add_columns(script, table, lack, is_whole, "", "");
}

static void update_rows(struct zt_script *script, const struct zt_undo_table *table)
{
    const char *comma = "\n  SET ";
    zt_script_add(script, "UPDATE ");
    zt_undo_add_rows(script, table, "STRAIGHT_JOIN");
    for (size_t i = 0; i < table->column_count; i++) {
        const struct zt_undo_column *column = &table->columns[i];
        /* Set to itself, a column with ON UPDATE stays. Any TIMESTAMP may have got that unseen. */
        bool is_held = column->traits.has_on_update || column->today->type == ZT_TYPE_TIMESTAMP;
        if (!column->traits.is_generated && (column->is_updated || is_held)) {
            zt_script_add(script, "%st.%N = %s.%N", comma, column->today->name,
                          column->is_updated ? "r" : "t", column->today->name);
            comma = ", ";
        }
    }
    zt_script_run(script, "\n  WHERE r.ziptail_action = 'update'");
}

/* Each step frees unique values before the next needs them. */
static void write_table(struct zt_script *script, const struct zt_undo_table *table)
{
    if (table->moved) {
        zt_script_add(script, "INSERT INTO %s SELECT r.ziptail_row, ", table->moved);
        add_columns(script, table, 0, true, "r.", "t.");
        zt_script_add(script, "\n  FROM ");
        zt_undo_add_rows(script, table, "STRAIGHT_JOIN");
        zt_script_run(script, " WHERE r.ziptail_action = 'move'");
    }
    if (table->moved || table->rows[ZT_UNDO_DELETE] > 0) {
        /* To delete by an alias, the session would need a default database. */
        zt_script_add(script, "DELETE %s FROM %s ziptail_r\n  STRAIGHT_JOIN %s ON ", table->name,
                      table->restored, table->name);
        zt_undo_add_key_match(script, table, table->name, "ziptail_r");
        zt_script_run(script, "\n  WHERE ziptail_r.ziptail_action IN ('delete', 'move')");
    }
    if (table->rows[ZT_UNDO_UPDATE] > 0) {
        update_rows(script, table);
    }
    if (table->moved) {
        begin_insert(script, table, 0, true);
        zt_script_run(script, " FROM %s", table->moved);
    }
    for (size_t lack = 0; lack <= table->column_count; lack++) {
        if (table->has_lack[lack]) {
            begin_insert(script, table, lack, false);
            zt_script_run(script,
                          " FROM %s\n  WHERE ziptail_action = 'insert' AND ziptail_lack = %U",
                          table->restored, (uint64_t)lack);
        }
    }
    zt_script_run(
        script,
        "SELECT @ziptail_rows + COUNT(*), @ziptail_partly + COUNT(NULLIF(ziptail_missed, 0))"
        "\n  INTO @ziptail_rows, @ziptail_partly FROM %s",
        table->restored);
}

static bool write_script(struct zt_script *script, struct zt_undo_plan *plan, struct zt_error *err)
{
    describe(script, plan);
    zt_script_set_up(script);
    for (size_t t = 0; t < plan->table_count; t++) {
        struct zt_undo_table *table = &plan->tables[t];
        table->name = zt_script_text(script, "%N.%N", table->record->database, table->record->name);
    }
    const struct zt_constraints *constraints = zt_constraints_create(script, plan);
    for (size_t t = 0; t < plan->table_count; t++) {
        zt_staging_create(script, &plan->tables[t]);
    }

    zt_script_begin(script);
    zt_script_comment(script, "The values to restore, and those that were written over them.");
    uint64_t number = 0;
    for (size_t t = 0; t < plan->table_count; t++) {
        if (!zt_staging_fill(script, plan->scope, &plan->tables[t], &number, err)) {
            return false;
        }
    }
    zt_script_comment(script, "Leave later edits as they are.");
    for (size_t t = 0; t < plan->table_count; t++) {
        zt_staging_resolve(script, &plan->tables[t]);
    }
    zt_constraints_check(constraints);
    zt_script_comment(script, "Write.");
    zt_script_run(script, "SET @ziptail_rows = 0, @ziptail_partly = 0");
    for (size_t t = 0; t < plan->table_count; t++) {
        write_table(script, &plan->tables[t]);
    }
    zt_script_commit(script);

    zt_script_run(script,
                  "SELECT @ziptail_rows - @ziptail_partly AS restored, @ziptail_partly AS "
                  "partly_restored,\n  %U - @ziptail_rows AS passed_over FROM DUAL WHERE "
                  "@ziptail_failed = 0",
                  plan->rows);
    zt_script_clean_up(script);
    return true;
}

bool zt_undo_write(struct zt_undo_plan *plan, struct zt_output *output, struct zt_error *err)
{
    ZT_SCOPED(zt_script_free) struct zt_script script = {.output = output, .err = err};
    return write_script(&script, plan, err) && !script.has_failed;
}
