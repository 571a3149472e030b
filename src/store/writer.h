/* Writing the store. One writer for each store, on one thread.
 *
 * Nothing is seen, by a view or after a crash, before zt_writer_commit(), and then all of it is:
 * operations, table records, parked transactions and the progress. Memory stays bounded however
 * much comes between two commits. After any failure, close the writer and the store.
 *
 * Among a table's keys none may be a prefix of another, as model/key.h ensures. */
#ifndef ZT_STORE_WRITER_H
#define ZT_STORE_WRITER_H

#include "store/store.h"

struct zt_writer;

/* Starts from the last commit, and discards what was written ahead of it. The caller closes the
 * writer before the store; closing does not commit. */
struct zt_writer *zt_writer_open(struct zt_store *store, struct zt_error *err);
void zt_writer_close(struct zt_writer *writer); /* accepts NULL */

/* The state to be committed, which the caller edits in place, but for `progress.sequence`.
 * Tables keep their addresses; what they point to goes in its arena. */
struct zt_store_state *zt_writer_state(struct zt_writer *writer);
/* An unloaded table, with an id that this store has never used. */
struct zt_table *zt_writer_add_table(struct zt_writer *writer, const char *database,
                                     const char *name);
/* Call after editing a table's record, or the edit is not committed. */
void zt_writer_save_table(struct zt_writer *writer, const struct zt_table *table);
/* Removes the table's record and its chains. Its memory stays valid. */
void zt_writer_drop_table(struct zt_writer *writer, const struct zt_table *table);

/* Adds an operation to the current transaction, and replaces any that the transaction already
 * has for the key. The operation's sequence is ignored. All bytes are copied. */
ZT_MUST_CHECK bool zt_writer_put(struct zt_writer *writer, const struct zt_table *table,
                                 struct zt_bytes key, const struct zt_operation *operation,
                                 struct zt_error *err);
/* Ends the current transaction. If it has operations it takes the next sequence, and keeps the
 * label: its GTID or position as text, or nothing. */
void zt_writer_end(struct zt_writer *writer, struct zt_bytes label);
/* Takes back the current transaction's operations. */
ZT_MUST_CHECK bool zt_writer_rollback(struct zt_writer *writer, struct zt_error *err);

/* Sets the first load's operation for a key of an unloaded table; NULL removes it. The later
 * call wins. Unlike all else, some may outlive a crash before their commit. Fastest in key order.
 */
ZT_MUST_CHECK bool zt_writer_put_loaded(struct zt_writer *writer, const struct zt_table *table,
                                        struct zt_bytes key, const struct zt_operation *operation,
                                        struct zt_error *err);

/* A prepared XA transaction waits under its id, as opaque parts, for its verdict. This appends
 * one part, which may be empty. */
ZT_MUST_CHECK bool zt_writer_park(struct zt_writer *writer, const char *xid, struct zt_bytes part,
                                  struct zt_error *err);
/* Visits the parts in order, uncommitted ones too. The visitor may use the writer. */
ZT_MUST_CHECK bool zt_writer_read_parked(struct zt_writer *writer, const char *xid,
                                         zt_part_visitor *visit, void *context, bool *is_parked,
                                         struct zt_error *err);
/* NULL: all of them. The id may be parked again at once. */
void zt_writer_unpark(struct zt_writer *writer, const char *xid);

/* Whether enough has gathered that a commit at the next chance is cheaper than going on. */
bool zt_writer_is_full(const struct zt_writer *writer);

/* Between transactions only. Once it returns, a crash of the process loses nothing. A power cut
 * may take back the commits since the last sync, whole. A commit syncs if `sync` is set or the
 * last one that did is a second old. */
ZT_MUST_CHECK bool zt_writer_commit(struct zt_writer *writer, bool sync, struct zt_error *err);

#endif
