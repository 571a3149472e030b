#include "sql/query.h"

#include <mysqld_error.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/watchdog.h"
#include "sql/failure.h"
#include "sql/handle.h"
#include "sql/quote.h"

static MYSQL_ROW fetch_row(MYSQL_RES *result)
{
    zt_watchdog_wait();
    MYSQL_ROW row = mysql_fetch_row(result);
    zt_watchdog_beat();
    return row;
}

/* Without names, the result's columns in their order. */
static bool find_columns(MYSQL_RES *result, const char *const *names, size_t count, size_t *places,
                         struct zt_error *err)
{
    const MYSQL_FIELD *fields = mysql_fetch_fields(result);
    size_t field_count = mysql_num_fields(result);
    for (size_t i = 0; i < count; i++) {
        size_t place = names ? 0 : i;
        while (names && place < field_count && strcmp(fields[place].name, names[i]) != 0) {
            place++;
        }
        if (names && place == field_count) {
            zt_error_set(err, ZT_FAILED, "the server's result has no column %s", names[i]);
            err->sql_code = ER_BAD_FIELD_ERROR;
            return false;
        }
        places[i] = place;
    }
    return true;
}

static bool visit_rows(MYSQL_RES *result, const char *const *names, size_t count,
                       zt_row_visitor *visit, void *context, struct zt_error *err)
{
    struct zt_bytes *cells = zt_alloc(count, sizeof *cells);
    size_t *places = zt_alloc(count, sizeof *places);
    bool ok = find_columns(result, names, count, places, err);
    for (MYSQL_ROW row; ok && (row = fetch_row(result));) {
        const unsigned long *sizes = mysql_fetch_lengths(result);
        for (size_t i = 0; i < count; i++) {
            cells[i] = zt_bytes_of(row[places[i]], sizes[places[i]]);
        }
        ok = !visit || visit(context, cells, err);
    }
    free(places);
    free(cells);
    return ok;
}

bool zt_sql_each_row_by_name(struct zt_sql *sql, struct zt_bytes statement,
                             const char *const *names, size_t count, zt_row_visitor *visit,
                             void *context, struct zt_error *err)
{
    MYSQL *mysql = sql->mysql;
    zt_watchdog_wait();
    int failure = mysql_real_query(mysql, (const char *)statement.data, statement.size);
    zt_watchdog_beat();
    if (failure != 0) {
        return zt_sql_fail(sql, err);
    }
    if (mysql_field_count(mysql) == 0) {
        return true;
    }
    MYSQL_RES *result = mysql_use_result(mysql);
    if (!result) {
        return zt_sql_fail(sql, err);
    }
    /* The rows end the same way when the link breaks, so ask. */
    bool ok =
        visit_rows(result, names, names ? count : mysql_num_fields(result), visit, context, err) &&
        (mysql_errno(mysql) == 0 || zt_sql_fail(sql, err));
    mysql_free_result(result);
    return ok;
}

bool zt_sql_each_row(struct zt_sql *sql, struct zt_bytes statement, zt_row_visitor *visit,
                     void *context, struct zt_error *err)
{
    return zt_sql_each_row_by_name(sql, statement, NULL, 0, visit, context, err);
}

bool zt_sql_run(struct zt_sql *sql, struct zt_bytes statement, struct zt_error *err)
{
    return zt_sql_each_row(sql, statement, NULL, NULL, err);
}

bool zt_sql_runf(struct zt_sql *sql, struct zt_error *err, const char *format, ...)
{
    ZT_LOCAL_BUF(statement);
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&statement, format, args);
    va_end(args);
    return zt_sql_run(sql, zt_buf_bytes(&statement), err);
}

uint64_t zt_sql_affected_rows(const struct zt_sql *sql)
{
    return mysql_affected_rows(sql->mysql);
}

unsigned zt_sql_warnings(const struct zt_sql *sql)
{
    return mysql_warning_count(sql->mysql);
}

struct collector {
    MYSQL *mysql;
    struct zt_arena *arena;
    struct zt_result *result;
};

static bool collect_row(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    (void)err;
    struct collector *collector = context;
    struct zt_result *result = collector->result;
    result->column_count = mysql_field_count(collector->mysql);
    size_t count = result->row_count++ * result->column_count;
    for (size_t i = 0; i < result->column_count; i++) {
        const char *copy =
            cells[i].data ? zt_arena_copy(collector->arena, cells[i].data, cells[i].size) : NULL;
        *ZT_APPEND(collector->arena, result->cells, count) = zt_bytes_of(copy, cells[i].size);
    }
    return true;
}

bool zt_sql_queryf(struct zt_sql *sql, struct zt_arena *arena, struct zt_result *result,
                   struct zt_error *err, const char *format, ...)
{
    ZT_LOCAL_BUF(statement);
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&statement, format, args);
    va_end(args);
    *result = (struct zt_result){0};
    struct collector collector = {sql->mysql, arena, result};
    return zt_sql_each_row(sql, zt_buf_bytes(&statement), collect_row, &collector, err);
}

struct answer {
    struct zt_result result;
    struct zt_error failure; /* if its kind is set */
};

bool zt_sql_recallf(struct zt_sql *sql, struct zt_result *result, struct zt_error *err,
                    const char *format, ...)
{
    ZT_LOCAL_BUF(statement);
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&statement, format, args);
    va_end(args);
    const char *question = zt_buf_text(&statement);
    struct answer *answer = zt_index_get(&sql->answers, question);
    if (!answer) {
        answer = zt_arena_alloc(&sql->arena, 1, sizeof *answer);
        if (zt_sql_queryf(sql, &sql->arena, &answer->result, &answer->failure, "%s", question) ||
            answer->failure.kind == ZT_FAILED) {
            zt_index_put(&sql->answers, question, answer);
        }
    }
    *result = answer->result;
    if (answer->failure.kind) {
        *err = answer->failure;
    }
    return !answer->failure.kind;
}

const char *zt_result_text(const struct zt_result *result, size_t row, size_t column)
{
    if (row >= result->row_count || column >= result->column_count) {
        return "";
    }
    const uint8_t *text = result->cells[row * result->column_count + column].data;
    return text ? (const char *)text : "";
}

uint64_t zt_result_number(const struct zt_result *result, size_t row, size_t column)
{
    uint64_t number = 0;
    return zt_text_to_number(zt_bytes_text(zt_result_text(result, row, column)), &number) ? number
                                                                                          : 0;
}
