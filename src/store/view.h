/* Reading the store: everything as it stood at one commit. One thread per cursor; threads may share
 * a view. */
#ifndef ZT_STORE_VIEW_H
#define ZT_STORE_VIEW_H

#include "store/store.h"

struct zt_view;

/* Syncs first, so that nothing is published that a power cut could take back. The caller closes
 * the view before the store. */
struct zt_view *zt_view_open(struct zt_store *store, struct zt_error *err);
/* The same, at a cost that does not grow with the number of tables: its state has just the table
 * with that id, or none if that is gone. */
struct zt_view *zt_view_open_table(struct zt_store *store, uint32_t table, struct zt_error *err);
void zt_view_close(struct zt_view *view); /* accepts NULL */

/* Borrowed until the view is closed. */
const struct zt_store_state *zt_view_state(const struct zt_view *view);

/* Walks one table's chains in key order, and each chain oldest first. */
struct zt_cursor;

/* Before the first key. The caller closes the cursor before the view. */
struct zt_cursor *zt_cursor_open(struct zt_view *view, const struct zt_table *table);
void zt_cursor_close(struct zt_cursor *cursor); /* accepts NULL */

/* Moves to the next chain. The key is borrowed until the cursor moves to another. */
ZT_MUST_CHECK enum zt_step zt_cursor_next_key(struct zt_cursor *cursor, struct zt_bytes *key,
                                              struct zt_error *err);
/* Moves to this key's chain, which may be empty. Cheapest with keys in order. */
void zt_cursor_seek(struct zt_cursor *cursor, struct zt_bytes key);
/* The chain's next operation. Its row is borrowed until the next call on the cursor. */
ZT_MUST_CHECK enum zt_step zt_cursor_next(struct zt_cursor *cursor, struct zt_operation *operation,
                                          struct zt_error *err);

/* Distinct keys, in order. The owner frees them with zt_key_list_free(). */
struct zt_key_list {
    struct zt_bytes *keys;
    size_t count;
    bool is_cut_short; /* there were too many, and the list is empty */
    struct zt_buf storage;
};

/* The keys that may have an operation after `sequence`, within about `max_bytes` of memory. It
 * costs what changed, not what is stored. */
ZT_MUST_CHECK bool zt_view_changed_keys(struct zt_view *view, const struct zt_table *table,
                                        uint64_t sequence, size_t max_bytes,
                                        struct zt_key_list *list, struct zt_error *err);
/* The same for the keys that may have an operation, other than the first load's, with a time in
 * [from, to). A shard's first load does count. */
ZT_MUST_CHECK bool zt_view_keys_between(struct zt_view *view, const struct zt_table *table,
                                        int64_t from, int64_t to, size_t max_bytes,
                                        struct zt_key_list *list, struct zt_error *err);
void zt_key_list_free(struct zt_key_list *list);

/* Appends the label that zt_writer_end() gave the transaction with this sequence. */
ZT_MUST_CHECK bool zt_view_add_label(struct zt_view *view, uint64_t sequence, struct zt_buf *out,
                                     struct zt_error *err);

/* All of the table's gaps, each shard's oldest first. They last as long as both the arena and the
 * view. */
ZT_MUST_CHECK bool zt_view_read_gaps(struct zt_view *view, const struct zt_table *table,
                                     struct zt_arena *arena, struct zt_gap **gaps, size_t *count,
                                     struct zt_error *err);

/* As zt_writer_read_parked(). */
ZT_MUST_CHECK bool zt_view_read_parked(struct zt_view *view, uint32_t cohort, const char *xid,
                                       zt_part_visitor *visit, void *context, bool *is_parked,
                                       struct zt_error *err);

/* Whether a transaction that format 1 has parked is still undecided. */
ZT_MUST_CHECK bool zt_view_has_parked_events(struct zt_view *view, bool *has_any,
                                             struct zt_error *err);

#endif
