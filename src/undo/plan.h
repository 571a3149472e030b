/* What an undo has to do to each table, found by a first walk over all its rows. Every refusal
 * comes from here or before, so that a script is printed whole or not at all. */
#ifndef ZT_UNDO_PLAN_H
#define ZT_UNDO_PLAN_H

#include "diff/net.h"

/* To a row of the source. */
enum zt_undo_action {
    ZT_UNDO_NOTHING,
    ZT_UNDO_INSERT,
    ZT_UNDO_UPDATE,
    ZT_UNDO_DELETE,
    ZT_UNDO_ACTIONS,
};

struct zt_undo_column {
    const struct zt_column *today;
    struct zt_column_traits traits;
    uint32_t id;         /* 0 if no schema has it yet */
    size_t slot;         /* in the shape; ZT_NOT_FOUND if it is not stored */
    bool is_indexed;     /* so a constraint may be on it */
    bool is_updated;     /* in some row */
    bool is_converted;   /* some value to restore may come out as another */
    bool is_constrained; /* the script checks a constraint on it */
    /* A deleted row has no value for it if it has none for this many columns, or more. */
    size_t least_lack;
};

struct zt_undo_table {
    const struct zt_scope_table *source;
    const struct zt_table *record;
    struct zt_undo_column *columns; /* as in its definition */
    size_t column_count;
    struct zt_key_part *key; /* of those columns */
    size_t key_count;
    uint64_t rows[ZT_UNDO_ACTIONS];
    bool *has_lack; /* by their number: whether a deleted row lacks that many columns */

    /* Quoted names: its own, and those of the script's temporary tables. */
    const char *name;
    const char *restored; /* the rows, with the values to put back */
    const char *written;  /* the values that the transactions left */
    const char *moved;    /* whole rows on their way past a unique index; NULL if none can be */
};

struct zt_undo_plan {
    const struct zt_scope *scope;
    struct zt_undo_table *tables; /* those with anything to do */
    size_t table_count;
    uint64_t rows;
    struct zt_names warnings; /* of what it may not put back as it was */
};

/* Fails unless the undo can be exact. The plan lives in the scope's arena. */
ZT_MUST_CHECK bool zt_undo_plan_make(const struct zt_scope *scope, struct zt_undo_plan *plan,
                                     struct zt_error *err);

/* One row, in today's columns. A cell without a column is a value that the script leaves out. */
struct zt_undo_row {
    enum zt_undo_action action;
    struct zt_cell *key, *restored, *written;
    size_t changes; /* the columns to set; 1 for a whole row */
    size_t lack;    /* of a deleted row: the columns that came later, and that the server fills */
};

/* The row is borrowed for the call. False stops the walk. */
typedef bool zt_undo_row_visitor(void *context, const struct zt_undo_row *row,
                                 struct zt_error *err);

ZT_MUST_CHECK bool zt_undo_walk(const struct zt_scope *scope, const struct zt_undo_table *table,
                                zt_undo_row_visitor *visit, void *context, struct zt_error *err);

#endif
