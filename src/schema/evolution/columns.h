/* A table's columns, through one statement's clauses. */
#ifndef ZT_SCHEMA_EVOLUTION_COLUMNS_H
#define ZT_SCHEMA_EVOLUTION_COLUMNS_H

#include "base/index.h"
#include "schema/evolution/work.h"

/* What the statement says of one new column. */
struct zt_column_source {
    size_t before;                       /* as in struct zt_column_origin */
    const struct zt_column_syntax *said; /* NULL unless the statement defines it */
    bool has_other_default;              /* by ALTER COLUMN */
};

/* One table on its way through a CREATE or an ALTER. The owner frees `by_name`. */
struct zt_revision {
    struct zt_work *work;
    const struct zt_action *action;
    const struct zt_definition *old;
    struct zt_definition new;
    struct zt_column_source *sources; /* for each new column */
    size_t *successors;               /* for each old column: its new index, or ZT_NOT_FOUND */
    struct zt_index by_name;
};

/* Sets the new columns with their traits, and the members after them. The new collation and engine
 * must be set; `conversion` is that of any CONVERT TO CHARACTER SET. */
ZT_MUST_CHECK bool zt_columns_revise(struct zt_revision *revision,
                                     const struct zt_collation *conversion);

/* The new column's index. ZT_NOT_FOUND on giving up. */
size_t zt_revision_find_column(const struct zt_revision *revision, const char *name);

#endif
