/* One table in a scratch store: write it in any order, and then read it in key order. */
#ifndef ZT_STORE_SCRATCH_H
#define ZT_STORE_SCRATCH_H

#include "store/view.h"
#include "store/writer.h"

/* {0} is closed, and reads as empty. */
struct zt_scratch {
    struct zt_store *store;
    struct zt_writer *writer;
    struct zt_table *table;
    struct zt_view *view;
    struct zt_cursor *cursor;
};

/* Does nothing if it is open. Close it even if this fails. */
ZT_MUST_CHECK bool zt_scratch_open(struct zt_scratch *scratch, const char *folder,
                                   struct zt_error *err);
void zt_scratch_close(struct zt_scratch *scratch);

/* Moves the cursor to the next chain. The first call ends the writing. */
ZT_MUST_CHECK enum zt_step zt_scratch_next_key(struct zt_scratch *scratch, struct zt_bytes *key,
                                               struct zt_error *err);

/* Has the next chain be the first again. */
void zt_scratch_rewind(struct zt_scratch *scratch);

#endif
