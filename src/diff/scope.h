/* The part of history that a question is about: some tables, and a time or some transactions. */
#ifndef ZT_DIFF_SCOPE_H
#define ZT_DIFF_SCOPE_H

#include "store/view.h"
#include "zipper/shape.h"

/* A transaction, as one table has it. */
struct zt_commit {
    const char *label;
    uint64_t sequence;
    int64_t time;
};

struct zt_scope_table {
    const char *name;          /* DATABASE.TABLE */
    struct zt_shape shape;     /* under its mapping, but with nothing masked */
    const bool *is_masked;     /* for each of the shape's columns */
    struct zt_commit *commits; /* those of the scope that wrote to it, by sequence */
    size_t commit_count;
};

struct zt_scope {
    struct zt_arena *arena; /* that it lives in */
    struct zt_view *view;   /* borrowed */
    struct zt_scope_table *tables;
    size_t table_count;
    int64_t from, until; /* the commits in [from, until), unless it has labels */
    const char **labels; /* GTIDs or positions */
    size_t label_count;
};

/* The table must have been loaded. Borrows it. */
ZT_MUST_CHECK bool zt_scope_add_table(struct zt_scope *scope, const struct zt_table *table,
                                      const struct zt_mapping *mapping, struct zt_error *err);

/* Gives each table its commits. Fails for a label that the store lacks, or whose rows it may have
 * lost. After a reset of the log a label can recur: then it warns, and takes the latest. */
ZT_MUST_CHECK bool zt_scope_find_commits(struct zt_scope *scope, struct zt_error *err);
/* NULL if that is none of the table's commits. */
const struct zt_commit *zt_scope_commit(const struct zt_scope_table *table, uint64_t sequence);

/* The cursor stands before a chain. ZT_STEP_ITEM asks for the next, and ZT_STEP_END for no more. */
typedef enum zt_step zt_chain_visitor(void *context, struct zt_cursor *cursor,
                                      struct zt_error *err);

/* Each chain that may have an operation in the scope, once and in key order. */
ZT_MUST_CHECK bool zt_scope_visit(const struct zt_scope *scope, const struct zt_scope_table *table,
                                  zt_chain_visitor *visit, void *context, struct zt_error *err);

#endif
