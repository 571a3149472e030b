/* What differs between target servers. */
#ifndef ZT_TARGET_DIALECT_H
#define ZT_TARGET_DIALECT_H

#include "model/schema.h"
#include "sql/connection.h"

bool zt_dialect_is_mysql_57(const struct zt_server *server);

/* Sets up a connection for making and writing our tables. */
ZT_MUST_CHECK bool zt_dialect_prepare(struct zt_sql *sql, struct zt_error *err);

struct zt_innodb {
    size_t page_size, max_key_size;
    bool is_strict; /* it refuses a table whose rows may not fit a page */
};

ZT_MUST_CHECK bool zt_dialect_read_innodb(struct zt_sql *sql, struct zt_innodb *innodb,
                                          struct zt_error *err);

/* What to declare of a key column, so that a TIMESTAMP does not get ON UPDATE by itself. */
const char *zt_dialect_not_null(const struct zt_server *server, const struct zt_column *column);

/* Replaces a type, character set or collation that the server lacks with one that holds the same
 * values. A key's new collation is binary, so that it keeps apart all that the old one did. */
ZT_MUST_CHECK bool zt_dialect_adapt(struct zt_sql *sql, struct zt_arena *arena,
                                    struct zt_column *column, bool is_key, struct zt_error *err);

#endif
