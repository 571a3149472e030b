#include "target/batch.h"

#include "model/value_text.h"
#include "sql/codes.h"
#include "sql/literal.h"
#include "sql/quote.h"
#include "sql/upload.h"
#include "zipper/types.h"

/* The server tests each row that it deletes against a batch's conditions, one by one. */
#define MOST_CONDITIONS 100
#define MOST_LISTED_KEYS 5000

bool zt_row_batch_choose_kind(struct zt_sql *sql, const struct zt_schema *form,
                              enum zt_row_batch_kind *kind, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result result;
    if (!zt_sql_queryf(sql, &arena, &result, err, "SELECT @@local_infile + 0")) {
        return false;
    }
    *kind = zt_result_number(&result, 0, 0) ? ZT_ROW_BATCH_LOAD : ZT_ROW_BATCH_INSERT;
    for (size_t i = 0; i < form->column_count; i++) {
        enum zt_type type = form->columns[i].type;
        /* These need an expression, or would read some of their texts as raw bytes. */
        if (type == ZT_TYPE_JSON || type == ZT_TYPE_UUID || type == ZT_TYPE_INET) {
            *kind = ZT_ROW_BATCH_INSERT;
        }
    }
    return true;
}

static void add_escaped(struct zt_buf *out, struct zt_bytes bytes)
{
    uint8_t *at = zt_buf_reserve(out, 2 * bytes.size);
    for (size_t i = 0; i < bytes.size; i++) {
        uint8_t byte = bytes.data[i];
        if (byte == '\\' || byte == '\t' || byte == '\n') {
            *at++ = '\\';
        }
        *at++ = byte;
    }
    out->size = (size_t)(at - out->data);
}

static void add_field(struct zt_buf *out, const struct zt_column *column,
                      const struct zt_value *value)
{
    if (value->kind == ZT_VALUE_NULL) {
        zt_buf_add_text(out, "\\N");
    } else if (zt_type_has_labels(column)) {
        zt_sql_add_literal(out, column, value);
    } else if (value->kind == ZT_VALUE_BYTES) {
        add_escaped(out, value->bytes);
    } else if (value->kind == ZT_VALUE_REAL) {
        zt_real_add_text(out, value->real);
    } else {
        zt_value_add_text(out, column, value);
    }
}

/* Text needs no introducer here, and some would bring a warning for each value. */
static void add_literal(struct zt_buf *out, const struct zt_column *column,
                        const struct zt_value *value)
{
    if (value->kind == ZT_VALUE_BYTES && zt_column_is_text(column) && !zt_column_is_utf8(column)) {
        zt_sql_add_hex(out, value->bytes);
    } else {
        zt_sql_add_literal(out, column, value);
    }
}

static bool is_deleted_by_list(const struct zt_schema *form)
{
    return form->key_count == 1 && form->columns[form->key[0].column].type == ZT_TYPE_INT;
}

static void add_condition(struct zt_buf *out, const struct zt_schema *form,
                          const struct zt_value *values)
{
    for (size_t i = 0; i < form->key_count; i++) {
        size_t column = form->key[i].column;
        if (!is_deleted_by_list(form)) {
            zt_sql_format(out, "%s%N = ", i ? " AND " : "", form->columns[column].name);
        }
        zt_sql_add_literal(out, &form->columns[column], &values[column]);
    }
}

void zt_row_batch_set_row(struct zt_row_batch *batch, const struct zt_value *values)
{
    const struct zt_schema *form = batch->form;
    struct zt_buf *out = &batch->text;
    out->size = 0;
    batch->row_count = 1;
    batch->invalid_enums = 0;
    if (batch->kind == ZT_ROW_BATCH_DELETE) {
        add_condition(out, form, values);
        return;
    }
    bool is_load = batch->kind == ZT_ROW_BATCH_LOAD;
    zt_buf_add(out, "(", !is_load);
    for (size_t i = 0; i < form->column_count; i++) {
        (is_load ? add_field : add_literal)(out, &form->columns[i], &values[i]);
        zt_buf_add_byte(out, is_load ? '\t' : ',');
        batch->invalid_enums += values[i].kind == ZT_VALUE_INVALID_ENUM;
    }
    out->data[out->size - 1] = is_load ? '\n' : ')';
}

bool zt_row_batch_has_room(const struct zt_server *server, const struct zt_row_batch *batch,
                           const struct zt_row_batch *more, size_t full_size)
{
    if (batch->kind == ZT_ROW_BATCH_DELETE &&
        batch->row_count >=
            (is_deleted_by_list(batch->form) ? MOST_LISTED_KEYS : MOST_CONDITIONS)) {
        return false;
    }
    /* In the binlog, a row of short numbers or NULLs is several times its text. */
    size_t limit = ZT_MIN(server->max_packet / 2, server->max_transaction / 8);
    return batch->text.size + more->text.size <= ZT_MIN(full_size, limit) &&
           batch->invalid_enums < ZT_MOST_INVALID_ENUMS;
}

void zt_row_batch_append(struct zt_row_batch *batch, const struct zt_row_batch *more)
{
    if (batch->row_count > 0 && batch->kind != ZT_ROW_BATCH_LOAD) {
        bool is_list = batch->kind == ZT_ROW_BATCH_INSERT || is_deleted_by_list(batch->form);
        zt_buf_add_text(&batch->text, is_list ? "," : " OR ");
    }
    zt_buf_add_bytes(&batch->text, zt_buf_bytes(&more->text));
    batch->row_count += more->row_count;
    batch->invalid_enums += more->invalid_enums;
}

static void add_load_columns(struct zt_buf *out, const struct zt_schema *form)
{
    ZT_LOCAL_BUF(assignments);
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        zt_buf_add_text(out, i ? ", " : "(");
        if (zt_type_travels_as_number(column)) {
            zt_buf_printf(out, "@n%zu", i);
            zt_sql_format(&assignments, "%s %N = CAST(@n%U AS UNSIGNED)",
                          assignments.size ? "," : " SET", column->name, (uint64_t)i);
        } else {
            zt_sql_add_name(out, column->name);
        }
    }
    zt_buf_add_byte(out, ')');
    zt_buf_add_bytes(out, zt_buf_bytes(&assignments));
}

static void add_statement(struct zt_buf *out, const char *database, const char *table,
                          const struct zt_row_batch *batch)
{
    const struct zt_schema *form = batch->form;
    if (batch->kind == ZT_ROW_BATCH_LOAD) {
        /* As binary, each field reaches its column byte for byte, in any character set. */
        zt_sql_format(out, "LOAD DATA LOCAL INFILE 'rows' INTO TABLE %N.%N CHARACTER SET binary ",
                      database, table);
        add_load_columns(out, form);
    } else if (batch->kind == ZT_ROW_BATCH_INSERT) {
        zt_sql_format(out, "INSERT INTO %N.%N (", database, table);
        zt_form_add_names(out, form);
        zt_buf_add_text(out, ") VALUES ");
        zt_buf_add_bytes(out, zt_buf_bytes(&batch->text));
    } else {
        /* A rebuilt table's statistics can be those of its first rows. By them, the server would
         * scan and lock all of it. Only MySQL 8.0.20 and later can be told not to. */
        zt_sql_format(out, "DELETE /*+ INDEX(t PRIMARY) */ FROM %N.%N /*!80020 t */ WHERE ",
                      database, table);
        if (is_deleted_by_list(form)) {
            zt_sql_format(out, "%N IN ", form->columns[form->key[0].column].name);
        }
        zt_buf_add_byte(out, '(');
        zt_buf_add_bytes(out, zt_buf_bytes(&batch->text));
        zt_buf_add_byte(out, ')');
    }
}

bool zt_check_warnings(struct zt_sql *sql, unsigned invalid_enums, struct zt_error *err)
{
    unsigned count = zt_sql_warnings(sql);
    if (count == invalid_enums) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_result warnings;
    if (!zt_sql_queryf(sql, &arena, &warnings, err, "SHOW WARNINGS")) {
        return false;
    }
    const char *message = NULL;
    for (size_t i = 0; i < warnings.row_count; i++) {
        uint64_t code = zt_result_number(&warnings, i, 1);
        if (code == ZT_SQL_DEPRECATED_SYNTAX || code == ZT_SQL_DEPRECATED ||
            code == ZT_SQL_UNSAFE_FOR_STATEMENT_LOG) {
            count--;
        } else if (!message || code != ZT_SQL_DATA_TRUNCATED) {
            message = zt_result_text(&warnings, i, 2);
        }
    }
    return count <= invalid_enums ||
           ZT_FAIL(err, ZT_FAILED,
                   "the target would not hold a value exactly, so nothing was published: %s; if "
                   "its table was altered, run `ziptail export --full`",
                   message ? message : "it does not say which");
}

bool zt_row_batch_send(struct zt_sql *sql, const char *database, const char *table,
                       const struct zt_row_batch *batch, struct zt_error *err)
{
    ZT_LOCAL_BUF(statement);
    add_statement(&statement, database, table, batch);
    size_t max_packet = zt_sql_server(sql)->max_packet;
    if (statement.size + 1 >= max_packet) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "a row needs a statement of %zu bytes, and the target's max_allowed_packet "
                       "is %zu; raise it",
                       statement.size, max_packet);
    }
    if (batch->kind != ZT_ROW_BATCH_LOAD) {
        return zt_sql_run(sql, zt_buf_bytes(&statement), err) &&
               (batch->kind == ZT_ROW_BATCH_DELETE ||
                zt_check_warnings(sql, batch->invalid_enums, err));
    }
    if (!zt_sql_upload(sql, zt_buf_bytes(&statement), zt_buf_bytes(&batch->text), err)) {
        return false;
    }
    if (zt_sql_affected_rows(sql) != batch->row_count) {
        zt_error_set(err, ZT_FAILED, "the target skipped a row whose key its table already had");
        err->sql_code = ZT_SQL_DUPLICATE_KEY;
        return false;
    }
    return zt_check_warnings(sql, batch->invalid_enums, err);
}
