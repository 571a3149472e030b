/* Writing one cohort's tables. A writer is used by one thread at a time; those of different cohorts
 * may work at once. store/cohorts.h opens them.
 *
 * Nothing is seen, by a view or after a crash, before zt_writer_commit(), and then all of it is:
 * operations, table records, parked transactions and the progress. Memory stays bounded however
 * much comes between two commits. After any failure, close the writer.
 *
 * Among a table's keys none may be a prefix of another, as model/key.h ensures. */
#ifndef ZT_STORE_WRITER_H
#define ZT_STORE_WRITER_H

#include "store/store.h"

struct zt_writer;

/* Closing does not commit. Close it before the store. */
void zt_writer_close(struct zt_writer *writer); /* accepts NULL */
/* Gives back the memory that it keeps for gathering. All must be committed. */
void zt_writer_trim(struct zt_writer *writer);

/* The state to be committed: the cohort's own tables, and its `progress`, which the caller edits in
 * place but for the sequence. A table keeps its address until it is dropped. */
struct zt_store_state *zt_writer_state(struct zt_writer *writer);

/* Hears of each commit, on the committing thread. */
struct zt_commit_observer {
    void (*on_commit)(void *context, uint32_t cohort, const struct zt_store_state *state,
                      bool has_edited_tables);
    void *context;
};
/* Tells it of the state now, which must be committed. Writers split off this one have it too. */
void zt_writer_observe(struct zt_writer *writer, struct zt_commit_observer observer);

/* An unloaded table, with an id that this store has never used. */
struct zt_table *zt_writer_add_table(struct zt_writer *writer, const char *database,
                                     const char *name);
/* Has the next commit write the table's record, as it is then. Returns the arena for what the
 * record points to. */
struct zt_arena *zt_writer_save_table(struct zt_writer *writer, struct zt_table *table);
/* The same for the state's `discovery`, in the main cohort's writer. */
struct zt_arena *zt_writer_save_discovery(struct zt_writer *writer);
/* Removes its chains, and makes it as if just added, but for its hold, its arrival and what it was
 * told of renames and `retain`. Its old texts are freed. */
void zt_writer_renew_table(struct zt_writer *writer, struct zt_table *table);
/* Makes it as if just added, and leaves its record and chains to another table, which it returns
 * and the caller must rename. Its old texts are freed. */
struct zt_table *zt_writer_set_table_aside(struct zt_writer *writer, struct zt_table *table);
/* Removes its record and its chains, and frees it. */
void zt_writer_drop_table(struct zt_writer *writer, struct zt_table *table);

/* Adds an operation to the current transaction, and replaces any that the transaction already
 * has for the key. The operation's sequence is ignored. All bytes are copied. */
ZT_MUST_CHECK bool zt_writer_put(struct zt_writer *writer, const struct zt_table *table,
                                 struct zt_bytes key, const struct zt_operation *operation,
                                 struct zt_error *err);
/* The current transaction's sequence, which it then takes even with no operation. */
uint64_t zt_writer_keep_sequence(struct zt_writer *writer);
/* Ends the current transaction. If it has operations it takes a sequence above the last, and keeps
 * the label: its GTID or position as text, or nothing. */
void zt_writer_end(struct zt_writer *writer, struct zt_bytes label);
/* Takes back the current transaction's operations. */
ZT_MUST_CHECK bool zt_writer_rollback(struct zt_writer *writer, struct zt_error *err);

/* Sets the first load's operation for a key of an unloaded table; NULL removes it. The later
 * call wins. Unlike all else, some may outlive a crash before their commit. Fastest in key order.
 */
ZT_MUST_CHECK bool zt_writer_put_loaded(struct zt_writer *writer, const struct zt_table *table,
                                        struct zt_bytes key, const struct zt_operation *operation,
                                        struct zt_error *err);

/* A prepared XA transaction waits under its id, as opaque parts for each table, for its verdict.
 * This appends one. Table 0, with no bytes, says that the prepare was seen, and comes first. */
ZT_MUST_CHECK bool zt_writer_park(struct zt_writer *writer, const char *xid, uint32_t table,
                                  struct zt_bytes part, struct zt_error *err);
/* Notes that the table was not watched when the waiting transactions were prepared. */
void zt_writer_miss_parked(struct zt_writer *writer, const struct zt_table *table);
/* The same for those that hold rows of the table, which it deletes. */
void zt_writer_give_up_parked(struct zt_writer *writer, const struct zt_table *table);
/* Visits each table's parts in order, uncommitted ones too. The visitor may put operations. */
ZT_MUST_CHECK bool zt_writer_read_parked(struct zt_writer *writer, const char *xid,
                                         zt_part_visitor *visit, void *context, bool *is_parked,
                                         struct zt_error *err);
/* NULL: all of them. The id may be parked again at once. */
void zt_writer_unpark(struct zt_writer *writer, const char *xid);

/* Between transactions only. Once it returns, a crash of the process loses nothing. A power cut
 * may take back the commits since the last sync, whole. A commit syncs if `sync` is set or the
 * last one that did is a second old. */
ZT_MUST_CHECK bool zt_writer_commit(struct zt_writer *writer, bool sync, struct zt_error *err);

#endif
