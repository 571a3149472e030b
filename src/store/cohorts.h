/* A writer for each of the store's cohorts, and moving tables between them. */
#ifndef ZT_STORE_COHORTS_H
#define ZT_STORE_COHORTS_H

#include "store/writer.h"

/* The main cohort's is first. The owner may take one by leaving NULL in its place. */
struct zt_writers {
    struct zt_writer **items;
    size_t count;
};

/* Starts from the last commits, and discards what was written ahead of them. No other writer may
 * be open. Close the result even if this fails. */
ZT_MUST_CHECK bool zt_writers_open(struct zt_store *store, struct zt_writers *writers,
                                   struct zt_error *err);
void zt_writers_close(struct zt_writers *writers);
/* The same, for the main cohort's writer alone. */
struct zt_writer *zt_writer_open(struct zt_store *store, struct zt_error *err);

/* NULL if the store has never heard of the table; otherwise *writer is its cohort's. */
struct zt_table *zt_writers_find_table(const struct zt_writers *writers, const char *database,
                                       const char *name, struct zt_writer **writer);

/* Closes a writer whose work has failed, and returns one that stands at its last commit. The other
 * cohorts' writers go on meanwhile. */
struct zt_writer *zt_writer_reopen(struct zt_writer *writer, struct zt_error *err);

/* Commits, and in the same step moves these of its tables to a new cohort at the same position.
 * The tables keep their addresses, but not what they point to. The caller closes the result. */
struct zt_writer *zt_writer_split(struct zt_writer *writer, struct zt_table *const *tables,
                                  size_t count, struct zt_error *err);

/* Commits both, and in the same step moves all tables of `other`, whose cohort ends. They stand at
 * this writer's position from then on. Closes `other`, even after a failure. */
ZT_MUST_CHECK bool zt_writer_absorb(struct zt_writer *writer, struct zt_writer *other,
                                    struct zt_error *err);

#endif
