/* What a logged statement means for transactions and tables. It has the grammar of DDL on tables,
 * but not of expressions, and where it is unsure it reports the larger effect. No I/O; any input
 * is safe, and takes time in proportion to its size. */
#ifndef ZT_SCHEMA_STATEMENT_STATEMENT_H
#define ZT_SCHEMA_STATEMENT_STATEMENT_H

#include "base/buffer.h"
#include "model/table_name.h"

/* Past these, a CREATE or ALTER is read only for its touches. The depth is that of brackets. */
#define ZT_STATEMENT_MAX_SIZE ZT_MIB
#define ZT_STATEMENT_MAX_DEPTH 64

struct zt_statement_input {
    struct zt_bytes text;
    struct zt_bytes database; /* the session's default; UTF-8 */
    const char *charset;      /* the text's, by MySQL's name */
    bool ansi_quotes, no_backslash_escapes;
    bool is_mysql; /* which skips the comments that only MariaDB runs */
};

enum zt_statement_kind {
    ZT_STATEMENT_HARMLESS, /* changes no table's rows or columns: GRANT, CREATE VIEW, ANALYZE… */
    ZT_STATEMENT_BEGIN,    /* XA START too */
    ZT_STATEMENT_COMMIT,
    ZT_STATEMENT_ROLLBACK,
    ZT_STATEMENT_SAVEPOINT,   /* name */
    ZT_STATEMENT_ROLLBACK_TO, /* name */
    ZT_STATEMENT_XA_COMMIT,   /* name: the xid, as zt_xid_add_text() spells it */
    ZT_STATEMENT_XA_ROLLBACK, /* likewise */
    ZT_STATEMENT_DDL,         /* touches */
    /* Statement-format DML, or not understood: through views and triggers it may have changed
     * any table's rows. */
    ZT_STATEMENT_OPAQUE,
};

enum zt_effect {
    /* Rows and columns are as they were: a secondary index, a foreign key, a default, the table's
     * comment. It may still list dropped indexes. */
    ZT_EFFECT_COSMETIC,
    ZT_EFFECT_EMPTIED, /* TRUNCATE */
    ZT_EFFECT_DROPPED, /* nothing has that name after the statement */
    /* Rows or columns may be anything now: altered, created, or renamed into place. */
    ZT_EFFECT_CHANGED,
};

struct zt_rename {
    const char *from, *to;
};

/* A statement's net effect on one name. All names are UTF-8. */
struct zt_touch {
    const char *database;
    const char *table; /* NULL: every table in the database */
    enum zt_effect effect;
    bool is_conditional; /* CREATE … IF NOT EXISTS: no effect on a table that was there */
    /* These name the columns as they were before the statement, and all happen at once. */
    struct zt_rename *renamed_columns;
    size_t renamed_column_count;
    const char **dropped_columns;
    size_t dropped_column_count;
    const char **dropped_indexes; /* renamed ones too; the primary key is "PRIMARY" */
    size_t dropped_index_count;
};

struct zt_statement {
    enum zt_statement_kind kind;
    const char *name;
    /* Temporary tables are left out. Names are compared as bytes: if the server takes two for
     * one, the later touch holds. */
    struct zt_touch *touches;
    size_t touch_count;
    /* A table filled by a query, whose functions MariaDB lets change any other table's rows. */
    bool has_side_effects;
    /* All that it says, for schema/evolution/. A harmless one may have some about databases. */
    const struct zt_action *actions;
    size_t action_count;
};

/* The result lives in `arena`. BEGIN and COMMIT allocate nothing. */
struct zt_statement zt_statement_read(struct zt_arena *arena,
                                      const struct zt_statement_input *input);

/* The one spelling of an XA transaction's id. */
void zt_xid_add_text(struct zt_buf *out, uint32_t format_id, struct zt_bytes gtrid,
                     struct zt_bytes bqual);

#endif
