/* What a writer is made of. For store/ alone. */
#ifndef ZT_STORE_WRITER_HANDLE_H
#define ZT_STORE_WRITER_HANDLE_H

#include "store/parking.h"
#include "store/table_records.h"
#include "store/write_behind.h"
#include "store/writer.h"

struct zt_writer {
    struct zt_store *store;
    uint32_t cohort;
    struct zt_store_state state; /* it owns the tables and their list */
    struct zt_table_records records;
    bool has_edited_discovery;
    struct zt_parking parking;
    struct zt_commit_observer observer;

    struct zt_spiller spiller;
    struct zt_batch *batch;
    struct zt_lot lot;
    struct zt_write_behind behind;
    uint64_t current;        /* that transaction's sequence; 0 until it needs one */
    bool is_current_spilled; /* part of it is in the database */
    bool is_current_kept;    /* it takes its sequence even with no operation */
    uint64_t committed;      /* the last commit's sequence */
    uint64_t generation;     /* rises whenever records leave the lot */
    bool is_taken_back;      /* its table has withdrawn operations above the head */

    struct zt_buf labels; /* the record being filled */
    struct zt_buf last_label;
    struct zt_buf key, head;
    int64_t synced_at;
};

/* With no tables, and copies of the identity and the progress. */
struct zt_writer *zt_writer_new(struct zt_store *store, uint32_t cohort,
                                const struct zt_store_state *identity,
                                const struct zt_progress *progress);
/* Lists a record of store/table_records.h, and takes it over. */
void zt_writer_list_table(struct zt_writer *writer, struct zt_table *table);
/* Hands it back. */
void zt_writer_unlist_table(struct zt_writer *writer, const struct zt_table *table);

/* The steps of a commit, for one that spans two writers. The first writes the operations ahead,
 * the second adds the records that make them seen to a batch, and the third writes the writer's. */
ZT_MUST_CHECK bool zt_writer_flush(struct zt_writer *writer, struct zt_error *err);
void zt_writer_stage(struct zt_writer *writer, struct zt_batch *batch);
ZT_MUST_CHECK bool zt_writer_conclude(struct zt_writer *writer, bool sync, struct zt_error *err);

#endif
