#include "undo/staging.h"

#include "model/json/print.h"
#include "sql/portable.h"
#include "sql/quote.h"
#include "undo/fit.h"
#include "undo/phrases.h"
#include "zipper/types.h"

/* Of literals, which hex may yet double. The least default max_allowed_packet is 4 MB. */
#define BATCH_BYTES (256 * ZT_KIB)
#define SMALL_BYTES 256

static bool is_restored(const struct zt_undo_table *table, const struct zt_undo_column *column)
{
    return column->is_updated || column->is_constrained ||
           (table->rows[ZT_UNDO_INSERT] > 0 && !column->traits.is_generated);
}

static bool guards_deletes(const struct zt_undo_column *column)
{
    return column->slot != ZT_NOT_FOUND && !column->traits.is_generated;
}

static bool is_written(const struct zt_undo_table *table, const struct zt_undo_column *column)
{
    return column->is_updated || (table->rows[ZT_UNDO_DELETE] > 0 && guards_deletes(column));
}

typedef bool column_test(const struct zt_undo_table *table, const struct zt_undo_column *column);

static const bool *choose(struct zt_script *script, const struct zt_undo_table *table,
                          column_test *test)
{
    bool *is_chosen = zt_arena_alloc(&script->arena, table->column_count, sizeof *is_chosen);
    for (size_t i = 0; i < table->column_count; i++) {
        is_chosen[i] = test(table, &table->columns[i]);
    }
    return is_chosen;
}

void zt_staging_create(struct zt_script *script, struct zt_undo_table *table)
{
    table->restored = zt_script_create(script, table->record->database, "restored");
    zt_script_add(script, "(ziptail_row BIGINT DEFAULT 0 PRIMARY KEY,\n"
                          "  ziptail_action CHAR(6) CHARACTER SET ascii, ziptail_changes INT, "
                          "ziptail_missed INT, ziptail_lack INT)");
    zt_undo_end_create(script, table, true, choose(script, table, is_restored));
    if (table->rows[ZT_UNDO_UPDATE] + table->rows[ZT_UNDO_DELETE] > 0) {
        table->written = zt_script_create(script, table->record->database, "written");
        zt_script_add(script, "(ziptail_row BIGINT DEFAULT 0 PRIMARY KEY)");
        zt_undo_end_create(script, table, false, choose(script, table, is_written));
    }
}

/* A column of a temporary table that takes the source's values. */
struct field {
    const char *name;
    const struct zt_column *today;
    size_t index; /* of its cell in a row, or in its key */
    /* The numbers of the batch's rows with the invalid ENUM value. Only IGNORE stores that, and in
     * the INSERT it would also let the server cut any other value to fit. */
    struct zt_buf invalid;
};

/* An INSERT of many rows. */
struct batch {
    const char *into;
    const char *own_columns; /* which come before the fields */
    struct field *fields;
    size_t field_count;
    bool is_lenient; /* for values that are only compared, and may no longer fit */
    struct zt_buf rows;
};

/* One that goes into its row afterwards, in pieces. */
struct large_value {
    const struct batch *batch;
    const struct field *field;
    struct zt_cell cell;
};

struct filler {
    struct zt_script *script;
    const struct zt_undo_table *table;
    uint64_t number;
    struct batch restored, written;
    struct large_value *large; /* of the row at hand */
    size_t large_count;
};

static void flush(struct zt_script *script, struct batch *batch)
{
    if (batch->rows.size == 0) {
        return;
    }
    zt_script_add(script, "INSERT %sINTO %s (%s", batch->is_lenient ? "IGNORE " : "", batch->into,
                  batch->own_columns);
    for (size_t i = 0; i < batch->field_count; i++) {
        zt_script_add(script, ", %N", batch->fields[i].name);
    }
    zt_script_add(script, ") VALUES");
    zt_buf_add_bytes(&script->sql, zt_buf_bytes(&batch->rows));
    zt_script_run(script, "");
    batch->rows.size = 0;
    for (size_t i = 0; i < batch->field_count; i++) {
        struct field *field = &batch->fields[i];
        if (field->invalid.size > 0) {
            zt_script_run(script, "UPDATE IGNORE %s SET %N = 0 WHERE ziptail_row IN (%s)",
                          batch->into, field->name, zt_buf_text(&field->invalid));
            zt_buf_free(&field->invalid);
        }
    }
}

static void set_variable(struct zt_script *script, struct zt_bytes bytes)
{
    zt_script_run(script, "SET @ziptail_value = X''");
    for (struct zt_reader in = zt_reader_of(bytes); in.left > 0;) {
        zt_script_add(script, "SET @ziptail_value = CONCAT(@ziptail_value, ");
        zt_sql_add_hex(&script->sql, zt_read_bytes(&in, ZT_MIN(in.left, BATCH_BYTES)));
        zt_script_run(script, ")");
    }
    /* CONCAT only warns. This fails, and quotes the words. */
    zt_script_run(script,
                  "SET sql_mode = IF(LENGTH(@ziptail_value) = %U, @@sql_mode, "
                  "'a value needs a larger max_allowed_packet')",
                  (uint64_t)bytes.size);
}

static void send_large(struct filler *filler, const struct large_value *large)
{
    struct zt_script *script = filler->script;
    const struct zt_column *then = large->cell.column;
    struct zt_value value = zt_value_of(large->cell.value);
    const char *charset = zt_column_is_text(then) ? then->charset : "binary";
    ZT_LOCAL_BUF(literal);
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_BUF(update);
    zt_sql_format(&update, "UPDATE %s%s SET %N = ", large->batch->is_lenient ? "IGNORE " : "",
                  large->batch->into, large->field->name);
    if (value.kind == ZT_VALUE_JSON) {
        zt_undo_add_literal(&literal, large->field->today, large->cell);
        charset = "utf8mb4";
    }
    /* A document with typed scalars is an expression, so the statement itself goes in pieces. */
    if (literal.size > 0 && literal.data[0] != '\'') {
        zt_buf_add_bytes(&update, zt_buf_bytes(&literal));
        zt_sql_format(&update, " WHERE ziptail_row = %U", filler->number);
        zt_sql_add_portable(&text, zt_buf_bytes(&update));
        set_variable(script, zt_buf_bytes(&text));
        zt_script_run(script, "SET @ziptail_sql = CONVERT(@ziptail_value USING utf8mb4)");
        zt_script_execute(script);
        return;
    }
    if (value.kind == ZT_VALUE_JSON) {
        zt_json_print(&text, value.bytes);
        value.bytes = zt_buf_bytes(&text);
    }
    set_variable(script, value.bytes);
    zt_script_run(script, "%sCONVERT(@ziptail_value USING %s) WHERE ziptail_row = %U",
                  zt_buf_text(&update), charset, filler->number);
}

static void add_value(struct filler *filler, struct batch *batch, struct field *field,
                      struct zt_cell cell, size_t row_start)
{
    struct zt_buf *rows = &batch->rows;
    zt_buf_add_text(rows, ", ");
    bool is_large = cell.column && cell.value.size > SMALL_BYTES &&
                    !zt_type_has_labels(cell.column) &&
                    rows->size - row_start + cell.value.size > BATCH_BYTES / 4;
    bool is_invalid = cell.column && field->today->type == ZT_TYPE_ENUM &&
                      zt_value_of(cell.value).kind == ZT_VALUE_INVALID_ENUM;
    if (is_large) {
        filler->large[filler->large_count++] = (struct large_value){batch, field, cell};
    } else if (is_invalid) {
        zt_sql_format(&field->invalid, "%s%U", field->invalid.size ? "," : "", filler->number);
    }
    if (is_large || is_invalid || !cell.column) {
        zt_buf_add_text(rows, "NULL");
    } else {
        zt_undo_add_literal(rows, field->today, cell);
    }
}

/* Returns where the row starts. */
static size_t begin_row(struct batch *batch, uint64_t number)
{
    size_t start = batch->rows.size;
    zt_sql_format(&batch->rows, "%s\n(%U", start ? "," : "", number);
    return start;
}

/* Gives the fields from `first` on their cells. */
static void end_row(struct filler *filler, struct batch *batch, size_t first,
                    const struct zt_cell *cells, size_t start)
{
    for (size_t i = first; i < batch->field_count; i++) {
        add_value(filler, batch, &batch->fields[i], cells[batch->fields[i].index], start);
    }
    zt_buf_add_byte(&batch->rows, ')');
    if (batch->rows.size > BATCH_BYTES || filler->large_count > 0) {
        flush(filler->script, batch);
    }
    for (size_t i = 0; i < filler->large_count; i++) {
        send_large(filler, &filler->large[i]);
    }
    filler->large_count = 0;
}

static bool add_row(void *context, const struct zt_undo_row *row,
                    __attribute__((unused)) struct zt_error *err)
{
    static const char *const actions[] = {
        [ZT_UNDO_INSERT] = "insert", [ZT_UNDO_UPDATE] = "update", [ZT_UNDO_DELETE] = "delete"};
    struct filler *filler = context;
    struct batch *restored = &filler->restored;
    size_t start = begin_row(restored, ++filler->number);
    zt_sql_format(&restored->rows, ", %Q, %U, %U", actions[row->action], (uint64_t)row->changes,
                  (uint64_t)row->lack);
    for (size_t i = 0; i < filler->table->key_count; i++) {
        /* No row has a key that no longer fits. Cut to fit, it would be another row's. */
        struct field *field = &restored->fields[i];
        bool may_exist = row->key[i].column && zt_undo_fits(field->today, row->key[i]);
        add_value(filler, restored, field, may_exist ? row->key[i] : (struct zt_cell){0}, start);
    }
    end_row(filler, restored, filler->table->key_count, row->restored, start);
    if (row->action != ZT_UNDO_INSERT) {
        end_row(filler, &filler->written, 0, row->written,
                begin_row(&filler->written, filler->number));
    }
    return !filler->script->has_failed;
}

static void add_fields(struct filler *filler, struct batch *batch, column_test *test)
{
    const struct zt_undo_table *table = filler->table;
    for (size_t i = 0; i < table->column_count; i++) {
        const struct zt_column *today = table->columns[i].today;
        if (test(table, &table->columns[i])) {
            *ZT_APPEND(&filler->script->arena, batch->fields, batch->field_count) =
                (struct field){today->name, today, .index = i};
        }
    }
}

bool zt_staging_fill(struct zt_script *script, const struct zt_scope *scope,
                     const struct zt_undo_table *table, uint64_t *number, struct zt_error *err)
{
    struct filler filler = {
        script,
        table,
        *number,
        .restored = {table->restored,
                     .own_columns = "ziptail_row, ziptail_action, ziptail_changes, ziptail_lack"},
        .written = {table->written, "ziptail_row", .is_lenient = true},
        .large = zt_arena_alloc(&script->arena, table->key_count + table->column_count,
                                sizeof *filler.large),
    };
    for (size_t i = 0; i < table->key_count; i++) {
        *ZT_APPEND(&script->arena, filler.restored.fields, filler.restored.field_count) =
            (struct field){zt_script_text(script, "ziptail_key_%U", (uint64_t)i),
                           table->columns[table->key[i].column].today, .index = i};
    }
    add_fields(&filler, &filler.restored, is_restored);
    add_fields(&filler, &filler.written, is_written);

    bool ok = zt_undo_walk(scope, table, add_row, &filler, err);
    flush(script, &filler.restored);
    flush(script, &filler.written);
    zt_buf_free(&filler.restored.rows);
    zt_buf_free(&filler.written.rows);
    *number = filler.number;
    return ok;
}

static void begin_update(struct zt_script *script, const struct zt_undo_table *table)
{
    zt_script_add(script,
                  "UPDATE %s r\n  STRAIGHT_JOIN %s w ON w.ziptail_row = r.ziptail_row\n"
                  "  STRAIGHT_JOIN %s t ON ",
                  table->restored, table->written, table->name);
    zt_undo_add_exact_key_match(script, table);
}

/* A column that a row's change left alone is NULL in both temporary tables. */
static void add_is_edited(struct zt_script *script, const struct zt_column *column)
{
    zt_script_add(script, "(NOT ");
    zt_undo_add_same(script, column, "r", "w");
    zt_script_add(script, " AND NOT ");
    zt_undo_add_same(script, column, "t", "w");
    zt_script_add(script, ")");
}

static void count_later_edits(struct zt_script *script, const struct zt_undo_table *table)
{
    if (table->rows[ZT_UNDO_UPDATE] > 0) {
        begin_update(script, table);
        zt_script_add(script, "\n  SET r.ziptail_missed = 0");
        for (size_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].is_updated && !table->columns[i].traits.is_generated) {
                zt_script_add(script, "\n    + ");
                add_is_edited(script, table->columns[i].today);
            }
        }
        zt_script_run(script, "\n  WHERE r.ziptail_action = 'update'");
    }
    if (table->rows[ZT_UNDO_DELETE] > 0) {
        begin_update(script, table);
        zt_script_add(script, "\n  SET r.ziptail_missed = 0 WHERE r.ziptail_action = 'delete'");
        for (size_t i = 0; i < table->column_count; i++) {
            if (guards_deletes(&table->columns[i])) {
                zt_script_add(script, "\n    AND ");
                zt_undo_add_same(script, table->columns[i].today, "t", "w");
            }
        }
        zt_script_run(script, "");
    }
    if (table->rows[ZT_UNDO_INSERT] > 0) {
        zt_script_run(script, "UPDATE %s SET ziptail_missed = 0 WHERE ziptail_action = 'insert'",
                      table->restored);
    }
}

void zt_staging_resolve(struct zt_script *script, const struct zt_undo_table *table)
{
    count_later_edits(script, table);
    zt_script_run(script,
                  "DELETE FROM %s WHERE ziptail_missed IS NULL OR ziptail_missed = ziptail_changes",
                  table->restored);
    /* A statement for each, since a value that passes through IF() may come out as another. */
    for (size_t i = 0; table->rows[ZT_UNDO_UPDATE] > 0 && i < table->column_count; i++) {
        const struct zt_undo_column *column = &table->columns[i];
        if (!column->is_updated && !column->is_constrained) {
            continue;
        }
        begin_update(script, table);
        zt_script_add(script, "\n  SET r.%N = t.%N WHERE r.ziptail_action = 'update'",
                      column->today->name, column->today->name);
        if (column->is_updated) {
            zt_script_add(script, " AND (");
            zt_undo_add_same(script, column->today, "r", "w");
            zt_script_add(script, " OR NOT ");
            zt_undo_add_same(script, column->today, "t", "w");
            zt_script_add(script, ")");
        }
        zt_script_run(script, "");
    }
}
