/* The store: every table's chains and the source positions that they stand at, in RocksDB. No
 * RocksDB type leaves store/. Write through store/writer.h and read through store/view.h. */
#ifndef ZT_STORE_STORE_H
#define ZT_STORE_STORE_H

#include "model/discovery.h"
#include "model/position.h"
#include "model/table.h"

/* Tables that stand at one position form a cohort. Most are in the main one, which follows the
 * source; the others are for tables that are being scanned, catch up, or are held. */
#define ZT_MAIN_COHORT 0

/* How far a cohort has come. It is committed together with its tables' operations. */
struct zt_progress {
    uint64_t sequence; /* of the last transaction that changed anything; later ones are unseen */
    bool has_position;
    struct zt_position position;
    int64_t position_time;  /* the source's clock when it was at that position, at the least */
    int64_t complete_until; /* all that the source had committed before this instant is stored */
    int64_t caught_up_at;   /* our own clock when we last knew that; 0 for never */
};

/* The instant from which the lag counts, or 0. During the first load nothing is caught up yet. */
static inline int64_t zt_progress_lag_since(const struct zt_progress *progress)
{
    return progress->caught_up_at ? progress->caught_up_at : progress->position_time;
}

/* The instant at which its last complete day ends. */
static inline int64_t zt_end_of_complete_days(const struct zt_progress *progress)
{
    return progress->complete_until ? zt_day_start(zt_day_of(progress->complete_until)) : INT64_MIN;
}

struct zt_cohort_progress {
    uint32_t cohort;
    struct zt_progress progress;
};

/* Everything but the chains. */
struct zt_store_state {
    const char *id;              /* random, and fixed for the store's life */
    uint32_t server_id;          /* likewise: the default for source.server_id */
    uint32_t epoch;              /* random, and new after each restore */
    struct zt_progress progress; /* the main cohort's */
    struct zt_cohort_progress *others;
    size_t other_count;
    struct zt_table **tables;
    size_t table_count;
    struct zt_discovery discovery; /* empty in a view of one table, and in other cohorts' writers */
    struct zt_arena arena;
};

/* By its mapped name. NULL if the store has never heard of it. */
struct zt_table *zt_store_find_table(const struct zt_store_state *state, const char *database,
                                     const char *name);

/* The same, but NULL while `renamed_from` has yet to bring the mapping its history. */
struct zt_table *zt_store_find_mapped(const struct zt_store_state *state,
                                      const struct zt_capture_rules *rules);

/* How far one table has come. The table may be NULL. */
const struct zt_progress *zt_table_progress(const struct zt_store_state *state,
                                            const struct zt_table *table);

/* A piece of a prepared XA transaction. */
struct zt_parked_part {
    uint32_t table; /* 0: any table's, as format 1 has it */
    bool is_missed; /* the table was not watched at the prepare, so there are no bytes */
    struct zt_bytes bytes;
};

/* The part is borrowed for the call. */
typedef bool zt_part_visitor(void *context, const struct zt_parked_part *part,
                             struct zt_error *err);

struct zt_store;

/* Opens the store in a folder for writing, and creates it if it is missing. One process at a
 * time; a second is refused. The caller closes it. Sets the process's umask to 077. */
struct zt_store *zt_store_open(const char *folder, struct zt_error *err);

/* Opens it for reading, as it stands now. *store is NULL, with no error, while another process
 * has it open for writing: ask that one for a checkpoint. A writer that starts later neither
 * waits for the reader nor disturbs it. */
ZT_MUST_CHECK bool zt_store_open_idle(const char *folder, struct zt_store **store,
                                      struct zt_error *err);
bool zt_store_exists(const char *folder);

/* Links the synced store into a new folder inside its own, from any thread, and puts that
 * folder's name in `name`. Remove it as soon as the reader has opened it. */
ZT_MUST_CHECK bool zt_store_checkpoint(struct zt_store *store, struct zt_buf *name,
                                       struct zt_error *err);
void zt_store_remove_checkpoint(struct zt_store *store, const char *name);
struct zt_store *zt_store_open_checkpoint(const char *folder, const char *name,
                                          struct zt_error *err);

/* Reads a store under its writer's hands, where there is no room for a checkpoint. It may show
 * commits that are not synced, so nothing may be published from it. */
struct zt_store *zt_store_peek(const char *folder, struct zt_error *err);

/* A store of its own inside `folder`, for sorting rows in bounded memory. It is never synced,
 * and closing it removes it. Any process may have some; those of dead ones are cleared away. */
struct zt_store *zt_store_open_scratch(const char *folder, struct zt_error *err);

/* The size of the files under a store's folder, and the room left on its disk. */
void zt_store_measure(const char *folder, uint64_t *used_bytes, uint64_t *free_bytes);

void zt_store_close(struct zt_store *store); /* accepts NULL */

#endif
