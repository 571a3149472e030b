#include "source/scan_rows.h"

#include "model/value.h"
#include "source/json_scan.h"
#include "source/scan_query.h"
#include "sql/quote.h"

#define MAX_HELD_BYTES (8 * ZT_MIB)

/* A JSON value that waits, with its row, for the connection to be free. */
struct zt_scan_doubt {
    size_t row; /* an index into the held rows */
    size_t column;
    struct zt_bytes text;
    struct zt_buf document;
};

static struct zt_bytes hold(struct zt_scan_rows *rows, struct zt_bytes bytes)
{
    rows->held_bytes += bytes.size + sizeof(struct zt_scan_doubt);
    return zt_bytes_of(zt_arena_copy(&rows->arena, bytes.data, bytes.size), bytes.size);
}

static bool put_json(struct zt_scan_rows *rows, size_t column, struct zt_bytes text,
                     struct zt_error *err)
{
    bool is_sure = false;
    rows->scratch.size = 0;
    if (!zt_json_scan_text(zt_sql_server(rows->sql), &rows->scratch, text, &is_sure, err)) {
        return false;
    }
    zt_put_json(&rows->last, zt_buf_bytes(&rows->scratch));
    if (!is_sure) {
        struct zt_scan_doubt doubt = {rows->held_count, column, hold(rows, text), {0}};
        *ZT_APPEND(&rows->arena, rows->doubts, rows->doubt_count) = doubt;
    }
    return true;
}

static bool put_cell(struct zt_scan_rows *rows, size_t index, struct zt_bytes text,
                     struct zt_error *err)
{
    const struct zt_column *column = &rows->scan->schema->columns[index];
    if (!text.data) {
        zt_put_null(&rows->last);
        return true;
    }
    if (column->type == ZT_TYPE_JSON) {
        return put_json(rows, index, text, err);
    }
    bool fits = rows->plan->method == ZT_SCAN_BY_HANDLER
                    ? zt_put_printed(&rows->last, column, text)
                    : zt_put_selected(&rows->last, column, text);
    return fits || ZT_FAIL(err, ZT_FAILED, "column %s gave a value that is no %s", column->name,
                           column->sql_type);
}

bool zt_scan_rows_take(struct zt_scan_rows *rows, const struct zt_bytes *cells,
                       struct zt_error *err)
{
    const struct zt_scan *scan = rows->scan;
    size_t earlier_doubts = rows->doubt_count;
    rows->last.size = 0;
    for (size_t i = 0; i < scan->schema->column_count; i++) {
        if (!scan->schema->columns[i].is_excluded && !put_cell(rows, i, *cells++, err)) {
            return false;
        }
    }
    if (rows->doubt_count == earlier_doubts) {
        return scan->row(scan->context, zt_buf_bytes(&rows->last), err);
    }
    struct zt_bytes row = hold(rows, zt_buf_bytes(&rows->last));
    *ZT_APPEND(&rows->arena, rows->held, rows->held_count) = row;
    return true;
}

static bool settle_doubts(struct zt_scan_rows *rows, struct zt_error *err)
{
    const struct zt_schema *schema = &rows->plan->order;
    struct zt_json_doubt *questions =
        zt_arena_alloc(&rows->arena, rows->doubt_count, sizeof *questions);
    for (size_t i = 0; i < rows->doubt_count; i++) {
        struct zt_scan_doubt *doubt = &rows->doubts[i];
        ZT_LOCAL_BUF(name);
        ZT_LOCAL_BUF(key);
        ZT_LOCAL_BUF(where);
        zt_sql_add_name(&name, schema->columns[doubt->column].name);
        zt_scan_key_of_row(&key, schema, rows->held[doubt->row]);
        zt_scan_add_match(&where, schema, zt_buf_bytes(&key));
        questions[i] = (struct zt_json_doubt){doubt->text, hold(rows, zt_buf_bytes(&name)),
                                              hold(rows, zt_buf_bytes(&where)), &doubt->document};
    }
    return zt_json_scan_exact(rows->sql, rows->plan->table, questions, rows->doubt_count, err);
}

static bool release_held_rows(struct zt_scan_rows *rows, struct zt_error *err)
{
    const struct zt_scan *scan = rows->scan;
    size_t next = 0;
    ZT_LOCAL_BUF(row);
    for (size_t held = 0; held < rows->held_count; held++) {
        struct zt_reader in = zt_reader_of(rows->held[held]);
        row.size = 0;
        for (size_t i = 0; i < scan->schema->column_count; i++) {
            if (scan->schema->columns[i].is_excluded) {
                continue;
            }
            struct zt_bytes cell = zt_value_skip(&in);
            if (next < rows->doubt_count && rows->doubts[next].row == held &&
                rows->doubts[next].column == i) {
                zt_put_json(&row, zt_buf_bytes(&rows->doubts[next++].document));
            } else {
                zt_buf_add_bytes(&row, cell);
            }
        }
        if (!scan->row(scan->context, zt_buf_bytes(&row), err)) {
            return false;
        }
    }
    return true;
}

bool zt_scan_rows_are_full(const struct zt_scan_rows *rows)
{
    return rows->held_bytes > MAX_HELD_BYTES;
}

bool zt_scan_rows_release(struct zt_scan_rows *rows, struct zt_error *err)
{
    bool ok = rows->doubt_count == 0 || (settle_doubts(rows, err) && release_held_rows(rows, err));
    zt_scan_rows_drop(rows);
    return ok;
}

void zt_scan_rows_drop(struct zt_scan_rows *rows)
{
    for (size_t i = 0; i < rows->doubt_count; i++) {
        zt_buf_free(&rows->doubts[i].document);
    }
    zt_arena_free(&rows->arena);
    rows->held = NULL;
    rows->doubts = NULL;
    rows->held_count = rows->held_bytes = rows->doubt_count = 0;
}

void zt_scan_rows_free(struct zt_scan_rows *rows)
{
    zt_scan_rows_drop(rows);
    zt_buf_free(&rows->last);
    zt_buf_free(&rows->scratch);
}
