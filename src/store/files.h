/* The folders and files around RocksDB's. All that is made here is private to the user. */
#ifndef ZT_STORE_FILES_H
#define ZT_STORE_FILES_H

#include "base/folder.h"

/* zt_fail_on_file() for the store's own files, where a missing right is ZT_NEEDS_FIX. */
bool zt_file_failure(const char *verb, const char *path, struct zt_error *err);
/* Reports what RocksDB or the system said, if it is a full disk or a missing right. */
bool zt_file_explain(const char *reason, struct zt_error *err);

#define ZT_WORK_PREFIX "ziptail-work-" /* of a name; see store/work_folder.h */
bool zt_is_work_folder(const char *name);

/* With its parents. A folder that is there already is made private only if it is vacant. */
ZT_MUST_CHECK bool zt_store_folder_make(const char *path, struct zt_error *err);
/* Whether it is missing, or holds nothing but work folders and lost+found. */
bool zt_store_folder_is_vacant(const char *path);
/* Removes it, its name first, so that a reader can tell that it may have seen only a part. */
void zt_store_folder_withdraw(const char *path);
/* Whether any of it is there, under that name or one that it has while it comes or goes. */
bool zt_store_folder_lingers(const char *path);

/* Root can write anywhere, and what it makes is closed to the user whose place that is. */
struct zt_owner {
    uid_t user;
    gid_t group;
};
/* True if we are root, and the path, or else its nearest parent that exists, is another user's. */
bool zt_find_other_owner(const char *path, struct zt_owner *owner);
/* zt_store_folder_make(), giving away each folder that it creates. */
ZT_MUST_CHECK bool zt_store_folder_make_for(const char *path, struct zt_owner owner,
                                            struct zt_error *err);

ZT_MUST_CHECK bool zt_store_path_sync(const char *path, struct zt_error *err);
/* Syncs the files in a folder whose names end so. */
ZT_MUST_CHECK bool zt_folder_sync_files(const char *path, const char *ending, struct zt_error *err);

/* Replaces a file durably, whole or not at all. */
ZT_MUST_CHECK bool zt_file_replace(const char *folder, const char *name, struct zt_bytes contents,
                                   struct zt_error *err);

#endif
