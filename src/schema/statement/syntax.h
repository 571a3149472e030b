/* What DDL says about tables, as plain data: read, but not yet held against any definition. All
 * names are UTF-8, and NULL where the statement gives none. For schema/ and the catalog. */
#ifndef ZT_SCHEMA_STATEMENT_SYNTAX_H
#define ZT_SCHEMA_STATEMENT_SYNTAX_H

#include "model/definition.h"
#include "schema/statement/statement.h"

#define ZT_UNKNOWN_CLAUSE "a clause that ziptail does not know"

enum zt_literal_kind {
    ZT_LITERAL_NONE,
    ZT_LITERAL_NULL,
    ZT_LITERAL_NUMBER,     /* as typed, after any minus sign. TRUE is 1 */
    ZT_LITERAL_STRING,     /* unescaped */
    ZT_LITERAL_BINARY,     /* 0x41 or b'1000001', as bytes */
    ZT_LITERAL_HEX_STRING, /* x'41', likewise */
    ZT_LITERAL_DATE,       /* the string of DATE '…' or TIMESTAMP '…' */
    ZT_LITERAL_TIME,
    ZT_LITERAL_EXPRESSION, /* anything else */
};

struct zt_literal {
    enum zt_literal_kind kind;
    struct zt_bytes bytes;
    const char *charset; /* a string's: the client's, unless it has an introducer */
    bool has_introducer;
    bool is_in_brackets;
};

/* In lower case. The keyword DEFAULT is "default". */
struct zt_charset_syntax {
    const char *charset, *collation;
    bool is_binary; /* the attribute that picks the _bin collation */
};

enum zt_nullability {
    ZT_NULL_UNSAID,
    ZT_NULL_ALLOWED,
    ZT_NULL_REFUSED,
};

struct zt_column_syntax {
    const char *type; /* the catalog's name for it, or "real" */
    uint32_t arguments[2];
    size_t argument_count;
    struct zt_literal *labels;
    size_t label_count;
    bool is_unsigned, is_zerofill;
    struct zt_charset_syntax text;
    enum zt_nullability nullability;
    struct zt_literal default_value, comment;
    struct zt_column_traits traits;
    bool has_srid;
    uint32_t srid;
    bool has_keys; /* clauses for them follow the column's */
};

struct zt_part_syntax {
    const char *column; /* NULL for an expression */
    uint32_t prefix;
    bool is_descending;
};

/* An index, or a foreign key. */
struct zt_key_syntax {
    const char *constraint;
    bool is_unique;
    bool is_special; /* FULLTEXT, SPATIAL or VECTOR */
    struct zt_part_syntax *parts;
    size_t part_count;
    struct zt_table_name parent; /* without a database, it is in the child's */
    struct zt_part_syntax *parent_parts;
    size_t parent_part_count;
    enum zt_referential_action on_delete, on_update;
    bool is_inline; /* a column's REFERENCES, which some servers ignore */
};

/* Each with the members that it sets. */
enum zt_clause_kind {
    ZT_CLAUSE_ADD_COLUMN,       /* new_name, column, place */
    ZT_CLAUSE_CHANGE_COLUMN,    /* name, new_name; column and place unless it only renames */
    ZT_CLAUSE_DROP_COLUMN,      /* name */
    ZT_CLAUSE_CHANGE_DEFAULT,   /* name */
    ZT_CLAUSE_SET_VISIBLE,      /* name */
    ZT_CLAUSE_SET_INVISIBLE,    /* name */
    ZT_CLAUSE_ADD_INDEX,        /* key; any name */
    ZT_CLAUSE_RENAME_INDEX,     /* name, new_name */
    ZT_CLAUSE_DROP_INDEX,       /* name */
    ZT_CLAUSE_ADD_FOREIGN_KEY,  /* key; any name of its index */
    ZT_CLAUSE_DROP_FOREIGN_KEY, /* name */
    ZT_CLAUSE_DROP_CONSTRAINT,  /* name: of a foreign key, a unique index or a check */
};

struct zt_clause {
    enum zt_clause_kind kind;
    bool is_conditional; /* IF EXISTS, or IF NOT EXISTS */
    const char *name, *new_name;
    const struct zt_column_syntax *column; /* NULL also in an action that has a doubt */
    const struct zt_key_syntax *key;
    bool is_first;     /* the place is this, */
    const char *after; /* or this */
};

enum zt_action_kind {
    ZT_ACTION_CREATE, /* its columns and keys are clauses that add them */
    ZT_ACTION_CREATE_LIKE,
    ZT_ACTION_ALTER, /* CREATE INDEX, DROP INDEX and REPAIR too */
    ZT_ACTION_RENAME,
    ZT_ACTION_TRUNCATE,
    ZT_ACTION_DROP, /* of a table or a database */
    ZT_ACTION_CREATE_DATABASE,
    ZT_ACTION_ALTER_DATABASE,
};

/* What a statement does to one table, or to a database if the name has no table. */
struct zt_action {
    enum zt_action_kind kind;
    struct zt_table_name name;
    struct zt_table_name other; /* the table that it is like, or its new name */
    bool is_conditional;        /* IF NOT EXISTS */
    const char *doubt;          /* why the rest is not all that the statement says */
    const char *changes_rows;   /* why it may add, drop or change any row */
    bool only_drops_rows;       /* that is all that it may do to them */

    struct zt_clause *clauses;
    size_t clause_count;
    const char *engine;
    struct zt_charset_syntax defaults;
    struct zt_charset_syntax conversion; /* CONVERT TO CHARACTER SET */
    bool adds_partitioning, removes_partitioning;
    bool redefines;    /* it does more than rename the table, or switch its keys on or off */
    bool forbids_copy; /* by its ALGORITHM */
};

/* Whether `other` is the table's new name. */
static inline bool zt_action_renames(const struct zt_action *action)
{
    return action->other.table && action->kind != ZT_ACTION_CREATE_LIKE;
}

#endif
