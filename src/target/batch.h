/* Rows as the text of statements that write or remove many at once. */
#ifndef ZT_TARGET_BATCH_H
#define ZT_TARGET_BATCH_H

#include "model/value.h"
#include "target/layout.h"

/* The server counts no more than 65,535 warnings. */
#define ZT_MOST_INVALID_ENUMS 30000

enum zt_row_batch_kind {
    ZT_ROW_BATCH_LOAD, /* LOAD DATA LOCAL: about twice as fast as INSERT */
    ZT_ROW_BATCH_INSERT,
    ZT_ROW_BATCH_DELETE, /* by primary key */
};

/* Rows of one table. The owner frees `text`. */
struct zt_row_batch {
    enum zt_row_batch_kind kind;
    struct zt_place place;
    const struct zt_schema *form;
    struct zt_buf text;
    size_t row_count;
    unsigned invalid_enums; /* each is stored exactly, but with a warning */
};

/* The fastest kind that writes such rows exactly, on this server. */
ZT_MUST_CHECK bool zt_row_batch_choose_kind(struct zt_sql *sql, const struct zt_schema *form,
                                            enum zt_row_batch_kind *kind, struct zt_error *err);

/* Makes `batch` hold just this row, which has a value for each of its form's columns. */
void zt_row_batch_set_row(struct zt_row_batch *batch, const struct zt_value *values);
/* Whether one statement should take the rows of both, if it is full with so much text. */
bool zt_row_batch_has_room(const struct zt_server *server, const struct zt_row_batch *batch,
                           const struct zt_row_batch *more, size_t full_size);
void zt_row_batch_append(struct zt_row_batch *batch, const struct zt_row_batch *more);

/* Fails if the server altered a value; with ZT_SQL_DUPLICATE_KEY if the table had a row's key.
 * Whether a delete found its rows is for the caller to ask the connection. */
ZT_MUST_CHECK bool zt_row_batch_send(struct zt_sql *sql, const char *database, const char *table,
                                     const struct zt_row_batch *batch, struct zt_error *err);

/* Fails if the last statement warned of more than storing so many invalid ENUM values. */
ZT_MUST_CHECK bool zt_check_warnings(struct zt_sql *sql, unsigned invalid_enums,
                                     struct zt_error *err);

#endif
