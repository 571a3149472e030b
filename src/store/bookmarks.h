/* A cache beside the store's records, in which readers note how far they have folded long chains.
 *
 * Any number of threads and processes may use it at once, with no lock. It promises only that what
 * comes out under a name was once put in under it. It has a fixed size, and forgets the lightest
 * entries first. Nothing here fails: a cache that is damaged, full or out of reach costs only time.
 */
#ifndef ZT_STORE_BOOKMARKS_H
#define ZT_STORE_BOOKMARKS_H

#include "store/view.h"

#define ZT_BOOKMARKS_FILE "BOOKMARKS"

struct zt_bookmarks;

/* Those of the view's store. Of a backup, or of another user's store, it changes nothing. The
 * caller closes it. One thread per handle. */
struct zt_bookmarks *zt_bookmarks_open(const struct zt_view *view);
void zt_bookmarks_close(struct zt_bookmarks *bookmarks); /* accepts NULL */

/* Empty if there is none. Borrowed until the next call. */
struct zt_bytes zt_bookmarks_get(struct zt_bookmarks *bookmarks, struct zt_bytes name);
/* Only a hash of the name is stored. */
void zt_bookmarks_put(struct zt_bookmarks *bookmarks, struct zt_bytes name, uint64_t weight,
                      struct zt_bytes value);

#endif
