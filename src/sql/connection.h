/* A connection to MySQL or MariaDB. No type of the client library leaves sql/.
 *
 * Whatever the server's defaults, a session is in UTC and autocommit, sends statements as
 * utf8mb4, gets results in each column's own character set, and has a lenient sql_mode: zero and
 * invalid dates pass, so a writer must look at zt_sql_warnings(). One thread at a time.
 *
 * A failure is ZT_UNREACHABLE if trying again on a new connection may help, ZT_NEEDS_FIX if it
 * is about privileges, and otherwise ZT_FAILED; err->sql_code has the server's number. */
#ifndef ZT_SQL_CONNECTION_H
#define ZT_SQL_CONNECTION_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"
#include "model/settings.h"

struct zt_sql;

struct zt_server {
    bool is_mariadb;
    unsigned version; /* 80402 for 8.4.2 */
    size_t max_packet;
    bool folds_names; /* lower_case_table_names: database and table names match in any case */
};

/* Call once, before starting threads. */
void zt_sql_init(void);

/* The caller closes the result. `endpoint` must outlive it. A server that is silent for
 * `timeout_seconds` counts as lost; 0 waits for as long as TCP keepalives are answered. */
struct zt_sql *zt_sql_connect(const struct zt_endpoint *endpoint, unsigned timeout_seconds,
                              struct zt_error *err);
void zt_sql_close(struct zt_sql *sql); /* accepts NULL */
const struct zt_server *zt_sql_server(const struct zt_sql *sql);
const struct zt_endpoint *zt_sql_endpoint(const struct zt_sql *sql);

/* From any thread: makes the call that `sql` is blocked in, and all later ones, fail. */
void zt_sql_interrupt(struct zt_sql *sql);
/* The same for every open connection of the process. */
void zt_sql_interrupt_all(void);

/* Runs a statement and drops any rows. */
ZT_MUST_CHECK bool zt_sql_run(struct zt_sql *sql, struct zt_bytes statement, struct zt_error *err);
/* The same, with a format of sql/quote.h. */
ZT_MUST_CHECK bool zt_sql_runf(struct zt_sql *sql, struct zt_error *err, const char *format, ...);
/* Of the last statement. */
uint64_t zt_sql_affected_rows(const struct zt_sql *sql);
unsigned zt_sql_warnings(const struct zt_sql *sql);

/* A small result, held whole. */
struct zt_result {
    size_t row_count, column_count;
    struct zt_bytes *cells; /* each ends in a NUL; `data` is NULL for NULL */
};

/* Takes a format of sql/quote.h. The result lives in `arena`. */
ZT_MUST_CHECK bool zt_sql_queryf(struct zt_sql *sql, struct zt_arena *arena,
                                 struct zt_result *result, struct zt_error *err, const char *format,
                                 ...);
/* "" for NULL, or outside the result. */
const char *zt_result_text(const struct zt_result *result, size_t row, size_t column);
/* 0 for anything but digits. */
uint64_t zt_result_number(const struct zt_result *result, size_t row, size_t column);

/* Sees one row; a NULL has NULL `data`. The cells last until it returns. */
typedef bool zt_row_visitor(void *context, const struct zt_bytes *cells, struct zt_error *err);

/* Streams a result of any size. The visitor must not use the connection. */
ZT_MUST_CHECK bool zt_sql_each_row(struct zt_sql *sql, struct zt_bytes statement,
                                   zt_row_visitor *visit, void *context, struct zt_error *err);

#endif
