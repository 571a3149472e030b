/* Copies of the store. Each appears whole or not at all, private to the user: making one sets
 * the process's umask to 077. */
#ifndef ZT_STORE_BACKUP_H
#define ZT_STORE_BACKUP_H

#include "store/erasures.h"

/* Copies a store that is open for reading into a folder that is missing or empty. The copy
 * shares no file with it. */
ZT_MUST_CHECK bool zt_store_backup(struct zt_store *store, const char *backup_folder,
                                   struct zt_error *err);

/* Adds to the list those that were recorded elsewhere for the store with that id. */
typedef void zt_erasure_finder(void *context, const char *store_id, struct zt_erasures *erasures);

/* Verifies a backup and copies it to a folder that holds no store. The backup is not altered.
 * Root gives the store to the folder's owner; a missing folder, to its parent's or else the
 * backup's. Before all else, the store's file of erasures gets those of the list, of the backup,
 * and of `find` unless that is NULL. */
ZT_MUST_CHECK bool zt_store_restore(const char *backup_folder, const char *folder,
                                    struct zt_erasures *erasures, zt_erasure_finder *find,
                                    void *context, struct zt_error *err);

#endif
