/* Takes what has been deleted out of the store's files.
 *
 * A deletion only hides a record: it stays in RocksDB's log and table files, and its key may stay
 * in the manifest. So whatever removes history marks its ranges in the same commit, and the marks
 * stay until a purge has finished. A purge may be cut short and run again. */
#ifndef ZT_STORE_PURGE_H
#define ZT_STORE_PURGE_H

#include "store/store.h"

/* Asked several times a second while a purge waits for readers. False ends it as ZT_STOPPED. */
typedef bool zt_purge_patience(void *context);

/* Once it returns, nothing that was marked before it began is in any file under the store's folder.
 * It rewrites the marked tables whole, and waits for each view, checkpoint and other process's work
 * folder that is older than itself, so the caller may have none. Writers go on meanwhile. One at a
 * time; `may_wait` may be NULL. */
ZT_MUST_CHECK bool zt_store_purge(struct zt_store *store, zt_purge_patience *may_wait,
                                  void *context, struct zt_error *err);
/* From any thread: while it is set, a purge fails as soon as it can. */
void zt_store_interrupt_purges(struct zt_store *store, bool interrupts);

#endif
