/* Statements on an open connection, and their results.
 *
 * A failure is ZT_UNREACHABLE if trying again on a new connection may help, ZT_NEEDS_FIX if it
 * is about privileges, and otherwise ZT_FAILED; err->sql_code has the server's number. */
#ifndef ZT_SQL_QUERY_H
#define ZT_SQL_QUERY_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

struct zt_sql;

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
/* The same for a question whose answer cannot change, which is asked once for each connection. The
 * result lives as long as that. A failure of the kind ZT_FAILED is an answer too. */
ZT_MUST_CHECK bool zt_sql_recallf(struct zt_sql *sql, struct zt_result *result,
                                  struct zt_error *err, const char *format, ...);
/* "" for NULL, or outside the result. */
const char *zt_result_text(const struct zt_result *result, size_t row, size_t column);
/* 0 for anything but digits. */
uint64_t zt_result_number(const struct zt_result *result, size_t row, size_t column);

/* Sees one row; a NULL has NULL `data`. The cells last until it returns. */
typedef bool zt_row_visitor(void *context, const struct zt_bytes *cells, struct zt_error *err);

/* Streams a result of any size. The visitor must not use the connection. */
ZT_MUST_CHECK bool zt_sql_each_row(struct zt_sql *sql, struct zt_bytes statement,
                                   zt_row_visitor *visit, void *context, struct zt_error *err);
/* The same, with just the named columns for cells, in that order. Fails as the server does for an
 * unknown column if the result lacks one. */
ZT_MUST_CHECK bool zt_sql_each_row_by_name(struct zt_sql *sql, struct zt_bytes statement,
                                           const char *const *names, size_t count,
                                           zt_row_visitor *visit, void *context,
                                           struct zt_error *err);

#endif
