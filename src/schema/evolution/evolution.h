/* A table's definition and a statement give its next definition, and what became of its values.
 * A pure function: no I/O, and any statement is safe. Whatever it cannot prove it calls unknown.
 *
 * The statement must have succeeded, and not on a temporary table. */
#ifndef ZT_SCHEMA_EVOLUTION_EVOLUTION_H
#define ZT_SCHEMA_EVOLUTION_EVOLUTION_H

#include "model/ddl_settings.h"
#include "model/definition.h"
#include "schema/statement/statement.h"

/* A table that would have more is unknown. */
#define ZT_MAX_COLUMNS 4096
#define ZT_MAX_INDEXES 256
#define ZT_MAX_FOREIGN_KEYS 256

/* The lookups tell how things stood just before the statement, or give NULL for "not known". What
 * they return is borrowed for the call alone. */
struct zt_evolution_context {
    const struct zt_server_settings *server;
    struct zt_session_settings session;
    const struct zt_definition *(*find_table)(void *owner, struct zt_table_name name);
    const char *(*find_database_collation)(void *owner, const char *database);
    void *owner;
};

/* What each row holds in one column of the new definition. */
enum zt_column_values {
    ZT_COLUMN_SAME,      /* the very encoding that it had */
    ZT_COLUMN_CONSTANT,  /* it is new, and holds `constant` */
    ZT_COLUMN_CONVERTED, /* the same text, in the bytes of its new character set */
    ZT_COLUMN_UNKNOWN,
};

struct zt_column_origin {
    size_t before; /* its index among the old columns, or ZT_NOT_FOUND */
    enum zt_column_values values;
    struct zt_bytes constant; /* one value of model/value.h, which may be NULL's */
};

enum zt_values {
    ZT_VALUES_UNKNOWN, /* only the server knows */
    ZT_VALUES_KEPT,    /* the rows are those of `origin`, and no column is ZT_COLUMN_UNKNOWN */
    ZT_VALUES_NONE,    /* it has no rows: truncated, created, dropped or renamed away */
};

/* What a statement leaves under one name. */
struct zt_evolution {
    /* Each is without a table if there is none. They differ from the name only by a rename. */
    struct zt_table_name origin;    /* what the table that is there now was called */
    struct zt_table_name successor; /* what the table that was there is called now */

    bool is_known; /* the next two are set, so later row events can be read */
    struct zt_definition definition;
    struct zt_column_origin *columns; /* one for each column */

    enum zt_values values;
    /* Where those are unknown, the rows may still be the old ones, or some of them. */
    bool adds_no_row, removes_no_row;
    const char *cause; /* why the definition, or else the values, are unknown; NULL if neither */
};

/* Any name may be asked for: one that the statement does not touch keeps its definition, but for
 * foreign keys, which follow a renamed parent or parent's column. The result lives in `arena`,
 * and borrows nothing. */
struct zt_evolution zt_evolve_table(struct zt_arena *arena, const struct zt_statement *statement,
                                    const struct zt_evolution_context *context,
                                    struct zt_table_name name);

/* The successor alone, which needs no definition. It borrows from the name or the statement. */
struct zt_table_name zt_evolve_name(const struct zt_statement *statement, struct zt_table_name name,
                                    bool folds_names);

/* The database's default collation after the statement, in `arena`. NULL if it is unknown. */
const char *zt_evolve_database(struct zt_arena *arena, const struct zt_statement *statement,
                               const struct zt_evolution_context *context, const char *database);

#endif
