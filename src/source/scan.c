#include "source/scan.h"

#include "base/log.h"
#include "base/stop.h"
#include "model/value.h"
#include "source/scan_query.h"
#include "source/scan_rows.h"
#include "sql/codes.h"

#define CHUNK_TIME (ZT_SECOND / 4)
#define MAX_CHUNK_ROWS 200000
#define FIRST_CHUNK_BYTES (4 * ZT_MIB)
#define MAX_FIRST_CHUNK_ROWS 2000

struct scanner {
    struct zt_source *source;
    const struct zt_scan *scan;
    struct zt_scan_plan plan;
    struct zt_scan_rows rows;
    struct zt_buf after;   /* the last chunk's last values in the plan's index */
    struct zt_sql *stream; /* in one pass: its own connection */
    /* Of the current chunk: */
    uint64_t limit, count;
    int64_t started_at, first_row_at;
    bool is_cut_short;
};

/* A bookmark by the key is its values alone. The others start with a NULL, which no key has. */
static void add_bookmark_head(struct zt_buf *out, enum zt_scan_method method)
{
    if (method != ZT_SCAN_BY_KEY) {
        zt_put_null(out);
        zt_put_unsigned(out, method);
    }
}

/* What came before a bookmark in one order says nothing of another, so that scan starts over. */
static void take_bookmark(struct scanner *scanner, struct zt_bytes bookmark)
{
    ZT_LOCAL_BUF(head);
    add_bookmark_head(&head, scanner->plan.method);
    struct zt_reader in = zt_reader_of(bookmark);
    bool has_head = zt_bytes_equal(zt_read_bytes(&in, head.size), zt_buf_bytes(&head));
    struct zt_bytes values = zt_read_rest(&in);
    if (has_head && zt_value_of(values).kind != ZT_VALUE_NULL) {
        zt_buf_set(&scanner->after, values);
    }
}

static uint64_t widest_value(const struct zt_column *column)
{
    switch (column->type) {
    case ZT_TYPE_TEXT:
    case ZT_TYPE_BLOB:
        return UINT64_C(1) << (8 * column->length);
    case ZT_TYPE_JSON:
    case ZT_TYPE_GEOMETRY:
        return UINT32_MAX;
    case ZT_TYPE_VECTOR:
        return column->length * sizeof(float);
    default:
        return column->octets + 32;
    }
}

/* Until a chunk has been timed, only the types tell how long one may take. */
static uint64_t first_limit(const struct zt_schema *schema)
{
    uint64_t width = 1;
    for (size_t i = 0; i < schema->column_count; i++) {
        width += widest_value(&schema->columns[i]);
    }
    return ZT_MIN(FIRST_CHUNK_BYTES / width, MAX_FIRST_CHUNK_ROWS);
}

/* The time before the first row is left out: a smaller chunk would not shorten it. */
static uint64_t next_limit(const struct scanner *scanner)
{
    uint64_t took = (uint64_t)(zt_monotonic_now() - scanner->first_row_at) + 1;
    uint64_t limit = ZT_MIN(scanner->count * CHUNK_TIME / took, MAX_CHUNK_ROWS);
    return ZT_MIN(limit, scanner->count * (scanner->is_cut_short ? 1 : 8));
}

static void begin_chunk(struct scanner *scanner, uint64_t limit)
{
    uint64_t rate = scanner->source->settings->scan_rows_per_second;
    scanner->limit = ZT_MAX(rate ? ZT_MIN(limit, rate / 4) : limit, 1);
    scanner->count = 0;
    scanner->is_cut_short = false;
    scanner->started_at = zt_monotonic_now();
}

/* The limit is for all of the process's scans together. Returns when this chunk is paid for. */
static int64_t charge_chunk(const struct scanner *scanner)
{
    static atomic_int_least64_t paid_at;
    uint64_t rate =
        scanner->plan.blocks_writers ? 0 : scanner->source->settings->scan_rows_per_second;
    int64_t earlier = atomic_load(&paid_at);
    int64_t due = 0;
    while (rate) {
        due = ZT_MAX(earlier, scanner->started_at) + (int64_t)(scanner->count * ZT_SECOND / rate);
        if (atomic_compare_exchange_weak(&paid_at, &earlier, due)) {
            break;
        }
    }
    return due;
}

static bool keep_to_rate(const struct scanner *scanner, struct zt_error *err)
{
    return zt_pause(charge_chunk(scanner) - zt_monotonic_now(), err);
}

static bool go_to_next_chunk(struct scanner *scanner, struct zt_bytes bookmark,
                             struct zt_error *err)
{
    const struct zt_scan *scan = scanner->scan;
    uint64_t limit = next_limit(scanner);
    if (!scan->chunk(scan->context, bookmark, err) || !keep_to_rate(scanner, err)) {
        return false;
    }
    begin_chunk(scanner, limit);
    return true;
}

static bool take_row(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct scanner *scanner = context;
    if (zt_scan_rows_are_full(&scanner->rows)) {
        scanner->is_cut_short = true; /* the next chunk reads the rest again */
        return true;
    }
    if (scanner->count++ == 0) {
        scanner->first_row_at = zt_monotonic_now();
    }
    return zt_scan_rows_take(&scanner->rows, cells, err);
}

static bool move_bookmark(struct scanner *scanner, struct zt_buf *bookmark, struct zt_error *err)
{
    const struct zt_schema *order = &scanner->plan.order;
    ZT_LOCAL_BUF(last);
    zt_scan_key_of_row(&last, order, zt_buf_bytes(&scanner->rows.last));
    zt_buf_swap(&last, &scanner->after);
    add_bookmark_head(bookmark, scanner->plan.method);
    zt_buf_add_bytes(bookmark, zt_buf_bytes(&scanner->after));
    return !zt_bytes_equal(zt_buf_bytes(&last), zt_buf_bytes(&scanner->after)) ||
           ZT_FAIL(err, ZT_FAILED, "the source does not order the index %s as it compares it",
                   order->key_index);
}

static bool read_in_chunks(struct scanner *scanner, struct zt_error *err)
{
    for (;;) {
        ZT_LOCAL_BUF(bookmark);
        if (!zt_scan_read_chunk(scanner->source->sql, &scanner->plan, zt_buf_bytes(&scanner->after),
                                scanner->limit, take_row, scanner, err) ||
            !zt_scan_rows_release(&scanner->rows, err)) {
            return false;
        }
        if (scanner->count < scanner->limit && !scanner->is_cut_short) {
            return keep_to_rate(scanner, err);
        }
        if (!move_bookmark(scanner, &bookmark, err) ||
            !go_to_next_chunk(scanner, zt_buf_bytes(&bookmark), err)) {
            return false;
        }
    }
}

/* Our statement's metadata lock keeps DDL waiting, and DDL that waits keeps all others out. So we
 * see whether another statement gets in, and fail with a lock timeout if not. */
static bool give_way(const struct scanner *scanner, struct zt_error *err)
{
    struct zt_sql *sql = scanner->source->sql;
    struct zt_error later;
    if (scanner->plan.blocks_writers) {
        return true; /* it would give way to each of them, and never end */
    }
    bool ok = zt_sql_runf(sql, err, "SET lock_wait_timeout = 0") && /* MySQL makes that 1 */
              zt_sql_runf(sql, err, "SELECT 1 FROM %s LIMIT 0", scanner->plan.table.data);
    return zt_sql_runf(sql, ok ? err : &later, "SET lock_wait_timeout = %U",
                       (uint64_t)ZT_SOURCE_LOCK_WAIT_SECONDS) &&
           ok;
}

static bool take_streamed_row(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct scanner *scanner = context;
    bool ok = take_row(scanner, cells, err);
    if (ok && (scanner->count == scanner->limit || zt_scan_rows_are_full(&scanner->rows))) {
        ok = give_way(scanner, err) && zt_scan_rows_release(&scanner->rows, err) &&
             go_to_next_chunk(scanner, (struct zt_bytes){0}, err);
    }
    if (!ok) {
        zt_sql_interrupt(scanner->stream); /* or the rest would be fetched and dropped */
    }
    return ok;
}

static bool read_in_one_pass(struct scanner *scanner, struct zt_error *err)
{
    ZT_LOCAL_BUF(query);
    zt_scan_add_select(&query, scanner->plan.table, scanner->scan->schema);
    scanner->stream = zt_source_connect_again(scanner->source, ZT_SOURCE_TIMEOUT_SECONDS, err);
    bool ok =
        scanner->stream &&
        zt_sql_runf(scanner->stream, err, "SET lock_wait_timeout = %U",
                    (uint64_t)ZT_SOURCE_LOCK_WAIT_SECONDS) &&
        zt_sql_each_row(scanner->stream, zt_buf_bytes(&query), take_streamed_row, scanner, err);
    zt_sql_close(scanner->stream);
    if (!ok && err->sql_code == ZT_SQL_LOCK_WAIT_TIMEOUT) {
        zt_log_warning("%s.%s: the scan gives way to a lock on the table and starts over, for no "
                       "index lets it go on: give the table a primary key on whole columns",
                       scanner->scan->database, scanner->scan->table);
    }
    return ok && zt_scan_rows_release(&scanner->rows, err);
}

/* Whether to try again, as the failure came of DDL. */
static bool wait_out_ddl(struct zt_error *err)
{
    return (err->sql_code == ZT_SQL_LOCK_WAIT_TIMEOUT ||
            err->sql_code == ZT_SQL_DEFINITION_CHANGED) &&
           zt_pause(CHUNK_TIME, err);
}

static bool read_table(struct scanner *scanner, struct zt_arena *arena, struct zt_error *err)
{
    const struct zt_scan *scan = scanner->scan;
    while (!zt_scan_plan(scanner->source->sql, arena, scan->database, scan->table, scan->schema,
                         &scanner->plan, err)) {
        if (!wait_out_ddl(err)) {
            return false;
        }
    }
    take_bookmark(scanner, scan->bookmark);
    do {
        zt_scan_rows_drop(&scanner->rows);
        begin_chunk(scanner, first_limit(scan->schema));
        if (scanner->plan.method == ZT_SCAN_IN_ONE_PASS ? read_in_one_pass(scanner, err)
                                                        : read_in_chunks(scanner, err)) {
            return true;
        }
    } while (wait_out_ddl(err));
    return false;
}

bool zt_scan_run(struct zt_source *source, const struct zt_scan *scan, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct scanner scanner = {.source = source, .scan = scan};
    scanner.rows = (struct zt_scan_rows){.sql = source->sql, .scan = scan, .plan = &scanner.plan};
    bool ok = read_table(&scanner, &arena, err);
    zt_scan_rows_free(&scanner.rows);
    zt_buf_free(&scanner.after);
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
