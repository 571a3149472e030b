/* The tables that a DML statement names as its targets. What triggers, views and stored functions
 * add to those is not in the text. No I/O; any input is safe. */
#ifndef ZT_SCHEMA_STATEMENT_DML_H
#define ZT_SCHEMA_STATEMENT_DML_H

#include "schema/statement/statement.h"

enum zt_dml_kind {
    ZT_DML_UNKNOWN,
    ZT_DML_WRITE,      /* INSERT, REPLACE, UPDATE, DELETE or LOAD DATA */
    ZT_DML_DELETE_ALL, /* DELETE FROM a table, and no word more */
    ZT_DML_CALL,       /* the SELECT that stands for a stored function's writes; no targets */
};

struct zt_dml_target {
    const char *database, *table; /* UTF-8 */
};

struct zt_dml {
    enum zt_dml_kind kind;
    /* Never too few: a column without its table makes a target of all that are joined. */
    struct zt_dml_target *targets;
    size_t target_count;
};

/* The result lives in `arena`. */
struct zt_dml zt_dml_read(struct zt_arena *arena, const struct zt_statement_input *input);

#endif
