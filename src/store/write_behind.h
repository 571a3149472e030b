/* Writes a first load's operations on a thread of its own, so that the scan need not pause. */
#ifndef ZT_STORE_WRITE_BEHIND_H
#define ZT_STORE_WRITE_BEHIND_H

#include <pthread.h>

#include "store/handle.h"
#include "store/sorter.h"

/* {0} is an idle one, and a busy one must keep its address. One thread at a time; a store may have
 * several at work. */
struct zt_write_behind {
    struct zt_store *store;
    struct zt_queue *filled, *emptied; /* of sorters; NULL while it is idle */
    pthread_t thread;
};

/* Waits for the earlier operations, then takes those of `loaded` and leaves it empty. The store's
 * work folder is in use until the next wait. */
ZT_MUST_CHECK bool zt_write_behind_start(struct zt_write_behind *behind, struct zt_store *store,
                                         struct zt_sorter *loaded, struct zt_error *err);
/* Returns once all that it took is in the database, and leaves it idle. */
ZT_MUST_CHECK bool zt_write_behind_wait(struct zt_write_behind *behind, struct zt_error *err);
/* Waits too, for a caller that does not care how it ends. */
void zt_write_behind_free(struct zt_write_behind *behind);

#endif
