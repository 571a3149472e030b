/* The folders and files around RocksDB's. All that is made here is private to the user. */
#ifndef ZT_STORE_FILES_H
#define ZT_STORE_FILES_H

#include "base/folder.h"

/* zt_fail_on_file() for the store's own files, where a missing right is ZT_NEEDS_FIX. */
bool zt_file_failure(const char *verb, const char *path, struct zt_error *err);
/* Reports what RocksDB or the system said, if it is a full disk or a missing right. */
bool zt_file_explain(const char *reason, struct zt_error *err);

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

/* A folder for temporary files, which lasts while its process does. {0} is none. */
struct zt_work_folder {
    const char *path;
    int lock;
};

/* Makes one inside `parent`, and clears away those of dead processes. */
ZT_MUST_CHECK bool zt_work_folder_make(struct zt_work_folder *work, const char *parent,
                                       struct zt_arena *arena, struct zt_error *err);
/* Gives away its folder `name`, with the files in that. */
ZT_MUST_CHECK bool zt_work_folder_give(const struct zt_work_folder *work, const char *name,
                                       struct zt_owner owner, struct zt_error *err);
void zt_work_folder_remove(struct zt_work_folder *work);
/* Whether `name` in `parent` is one of another process. Clears it away if that is dead. */
bool zt_work_folder_is_anothers(const char *parent, const char *name);

#endif
