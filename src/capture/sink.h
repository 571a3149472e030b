/* What hears of a transaction's changes. A table is given by its index in the watch. */
#ifndef ZT_CAPTURE_SINK_H
#define ZT_CAPTURE_SINK_H

#include "base/error.h"
#include "capture/entry.h"

/* A statement, and what it does to one table's name. */
struct zt_table_ddl {
    const struct zt_ddl_entry *entry;
    const struct zt_statement *statement;
    const struct zt_touch *touch; /* NULL if it is about other tables */
    bool may_move_foreign_keys;   /* whose cascades are not logged */
};

struct zt_change_sink {
    /* An insert has no `before`, and a delete no `after`. Both are borrowed for the call. */
    bool (*row)(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                struct zt_error *err);
    /* The same, for a row that a foreign key has changed with no event. */
    bool (*cascaded_row)(void *context, size_t table, struct zt_bytes before, struct zt_bytes after,
                         struct zt_error *err);
    /* Cosmetic only if it drops the key's index, or the table is keyless. */
    bool (*ddl)(void *context, size_t table, const struct zt_touch *touch, struct zt_error *err);
    /* Rows have changed, and the log does not say how. Unless `rows_still_fit`, the schema is in
     * doubt too. The cause is borrowed for the call. */
    void (*unclear)(void *context, size_t table, bool rows_still_fit, const char *cause);
    /* A foreign key may have changed rows, and it is not known which. */
    void (*cascade)(void *context, size_t table);
    /* May be NULL. Sees all DDL first, on other tables too. If it sets *is_read, it has taken up
     * the new definition and what became of the values, and `ddl` is not called. */
    bool (*evolve)(void *context, size_t table, const struct zt_table_ddl *ddl, bool *is_read,
                   struct zt_error *err);
    void *context;
};

#endif
