#include "source/scan.h"

#include "base/stop.h"
#include "base/text.h"
#include "model/value_text.h"
#include "source/json_scan.h"
#include "source/scan_query.h"
#include "sql/quote.h"

#define CHUNK_TIME (ZT_SECOND / 4)
#define MAX_CHUNK_ROWS 200000
#define MAX_HELD_BYTES (8 * ZT_MIB)

enum {
    LOCK_WAIT_TIMEOUT = 1205,
    DEFINITION_CHANGED = 1412
};

/* A JSON value that waits, with its row, for the connection to be free. */
struct doubt {
    size_t row; /* an index into the held rows */
    size_t column;
    struct zt_bytes text;
    struct zt_buf document;
};

struct scanner {
    struct zt_sql *sql;
    const struct zt_scan *scan;
    struct zt_buf table, row, document, bookmark;
    /* Of the current chunk: */
    uint64_t rows;
    int64_t first_row_at;
    bool is_cut_short;
    struct zt_arena arena;
    struct zt_bytes *held;
    size_t held_count, held_bytes;
    struct doubt *doubts;
    size_t doubt_count;
};

static struct zt_bytes hold(struct scanner *scanner, struct zt_bytes bytes)
{
    scanner->held_bytes += bytes.size + sizeof(struct doubt);
    return zt_bytes_of(zt_arena_copy(&scanner->arena, bytes.data, bytes.size), bytes.size);
}

static bool put_json(struct scanner *scanner, size_t column, struct zt_bytes text,
                     struct zt_error *err)
{
    bool is_sure = false;
    scanner->document.size = 0;
    if (!zt_json_scan_text(zt_sql_server(scanner->sql), &scanner->document, text, &is_sure, err)) {
        return false;
    }
    zt_put_json(&scanner->row, zt_buf_bytes(&scanner->document));
    if (!is_sure) {
        struct doubt doubt = {scanner->held_count, column, hold(scanner, text), {0}};
        *ZT_APPEND(&scanner->arena, scanner->doubts, scanner->doubt_count) = doubt;
    }
    return true;
}

static bool put_cell(struct scanner *scanner, size_t index, struct zt_bytes text,
                     struct zt_error *err)
{
    const struct zt_column *column = &scanner->scan->schema->columns[index];
    uint64_t number = 0;
    if (!text.data) {
        zt_put_null(&scanner->row);
        return true;
    }
    if (column->type == ZT_TYPE_JSON) {
        return put_json(scanner, index, text, err);
    }
    bool fits = column->label_count > 0 ? zt_text_to_number(text, &number) &&
                                              zt_put_choice(&scanner->row, column, number)
                                        : zt_put_from_text(&scanner->row, column, text);
    return fits || ZT_FAIL(err, ZT_FAILED, "column %s gave a value that is no %s", column->name,
                           column->sql_type);
}

static bool take_row(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct scanner *scanner = context;
    const struct zt_scan *scan = scanner->scan;
    if (scanner->held_bytes > MAX_HELD_BYTES) {
        scanner->is_cut_short = true; /* the next chunk reads the rest again */
        return true;
    }
    if (scanner->rows++ == 0) {
        scanner->first_row_at = zt_monotonic_now();
    }
    size_t earlier_doubts = scanner->doubt_count;
    scanner->row.size = 0;
    for (size_t i = 0; i < scan->schema->column_count; i++) {
        if (!scan->schema->columns[i].is_excluded && !put_cell(scanner, i, *cells++, err)) {
            return false;
        }
    }
    if (scanner->doubt_count == earlier_doubts) {
        return scan->row(scan->context, zt_buf_bytes(&scanner->row), err);
    }
    struct zt_bytes row = hold(scanner, zt_buf_bytes(&scanner->row));
    *ZT_APPEND(&scanner->arena, scanner->held, scanner->held_count) = row;
    return true;
}

static bool settle_doubts(struct scanner *scanner, struct zt_error *err)
{
    const struct zt_schema *schema = scanner->scan->schema;
    struct zt_json_doubt *questions =
        zt_arena_alloc(&scanner->arena, scanner->doubt_count, sizeof *questions);
    for (size_t i = 0; i < scanner->doubt_count; i++) {
        struct doubt *doubt = &scanner->doubts[i];
        ZT_LOCAL_BUF(name);
        ZT_LOCAL_BUF(key);
        ZT_LOCAL_BUF(where);
        zt_sql_add_name(&name, schema->columns[doubt->column].name);
        zt_bookmark_of_row(&key, schema, scanner->held[doubt->row]);
        zt_scan_add_match(&where, schema, zt_buf_bytes(&key));
        questions[i] =
            (struct zt_json_doubt){doubt->text, hold(scanner, zt_buf_bytes(&name)),
                                   hold(scanner, zt_buf_bytes(&where)), &doubt->document};
    }
    return zt_json_scan_exact(scanner->sql, zt_buf_bytes(&scanner->table), questions,
                              scanner->doubt_count, err);
}

static bool release_held_rows(struct scanner *scanner, struct zt_error *err)
{
    const struct zt_scan *scan = scanner->scan;
    size_t next = 0;
    ZT_LOCAL_BUF(row);
    for (size_t held = 0; held < scanner->held_count; held++) {
        struct zt_reader in = zt_reader_of(scanner->held[held]);
        row.size = 0;
        for (size_t i = 0; i < scan->schema->column_count; i++) {
            if (scan->schema->columns[i].is_excluded) {
                continue;
            }
            struct zt_bytes cell = zt_value_skip(&in);
            if (next < scanner->doubt_count && scanner->doubts[next].row == held &&
                scanner->doubts[next].column == i) {
                zt_put_json(&row, zt_buf_bytes(&scanner->doubts[next++].document));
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

static bool read_chunk(struct scanner *scanner, uint64_t limit, struct zt_error *err)
{
    ZT_LOCAL_BUF(query);
    zt_scan_add_select(&query, zt_buf_bytes(&scanner->table), scanner->scan->schema,
                       zt_buf_bytes(&scanner->bookmark), limit);
    scanner->rows = 0;
    scanner->is_cut_short = false;
    bool ok = zt_sql_each_row(scanner->sql, zt_buf_bytes(&query), take_row, scanner, err) &&
              (scanner->doubt_count == 0 ||
               (settle_doubts(scanner, err) && release_held_rows(scanner, err)));
    for (size_t i = 0; i < scanner->doubt_count; i++) {
        zt_buf_free(&scanner->doubts[i].document);
    }
    zt_arena_free(&scanner->arena);
    scanner->held = NULL;
    scanner->doubts = NULL;
    scanner->held_count = scanner->held_bytes = scanner->doubt_count = 0;
    return ok;
}

static bool move_bookmark(struct scanner *scanner, struct zt_error *err)
{
    const struct zt_scan *scan = scanner->scan;
    ZT_LOCAL_BUF(last);
    zt_bookmark_of_row(&last, scan->schema, zt_buf_bytes(&scanner->row));
    zt_buf_swap(&last, &scanner->bookmark);
    if (zt_bytes_equal(zt_buf_bytes(&last), zt_buf_bytes(&scanner->bookmark))) {
        return ZT_FAIL(err, ZT_FAILED, "the source does not order the index %s as it compares it",
                       scan->schema->key_index);
    }
    return scan->chunk(scan->context, zt_buf_bytes(&scanner->bookmark), err);
}

/* The time before the first row is left out: a smaller chunk would not shorten it. */
static uint64_t next_limit(const struct scanner *scanner, uint64_t rate)
{
    uint64_t took = (uint64_t)(zt_monotonic_now() - scanner->first_row_at) + 1;
    uint64_t limit = ZT_MIN(scanner->rows * CHUNK_TIME / took, MAX_CHUNK_ROWS);
    limit = ZT_MIN(limit, scanner->rows * (scanner->is_cut_short ? 1 : 8));
    return ZT_MAX(rate ? ZT_MIN(limit, rate / 4) : limit, 1);
}

static bool read_chunks(struct scanner *scanner, uint64_t rate, struct zt_error *err)
{
    for (uint64_t limit = 1;;) {
        int64_t started = zt_monotonic_now();
        if (!read_chunk(scanner, limit, err)) {
            bool met_ddl =
                err->sql_code == LOCK_WAIT_TIMEOUT || err->sql_code == DEFINITION_CHANGED;
            if (!met_ddl || !zt_pause(CHUNK_TIME, err)) {
                return false;
            }
            continue;
        }
        if (scanner->rows < limit && !scanner->is_cut_short) {
            return true;
        }
        limit = next_limit(scanner, rate);
        int64_t due = rate ? started + (int64_t)(scanner->rows * ZT_SECOND / rate) : 0;
        if (!move_bookmark(scanner, err) || !zt_pause(due - zt_monotonic_now(), err)) {
            return false;
        }
    }
}

bool zt_scan_run(struct zt_source *source, const struct zt_scan *scan, struct zt_error *err)
{
    struct scanner scanner = {.sql = source->sql, .scan = scan};
    zt_sql_format(&scanner.table, "%N.%N", scan->database, scan->table);
    zt_buf_set(&scanner.bookmark, scan->bookmark);
    bool ok = read_chunks(&scanner, source->settings->scan_rows_per_second, err);
    zt_buf_free(&scanner.table);
    zt_buf_free(&scanner.row);
    zt_buf_free(&scanner.document);
    zt_buf_free(&scanner.bookmark);
    return ok;
}

uint64_t zt_scan_estimate(struct zt_source *source, const char *database, const char *table)
{
    enum {
        ROWS = 8
    };
    ZT_LOCAL_ARENA(arena);
    struct zt_result plan;
    struct zt_error err;
    /* The catalog's count can be a day old. MySQL has a `partitions` column before this one. */
    return zt_sql_queryf(source->sql, &arena, &plan, &err,
                         "EXPLAIN FORMAT = TRADITIONAL SELECT * FROM %N.%N", database, table)
               ? zt_result_number(&plan, 0, ROWS + !source->server.is_mariadb)
               : 0;
}
