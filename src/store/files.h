/* The folders and files around RocksDB's. All that is made here is private to the user. */
#ifndef ZT_STORE_FILES_H
#define ZT_STORE_FILES_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

/* Reports errno as "cannot VERB PATH", of the kind that it deserves. Always false. */
bool zt_file_failure(const char *verb, const char *path, struct zt_error *err);
/* Reports what RocksDB or the system said, if it is a full disk or a missing right. */
bool zt_file_explain(const char *reason, struct zt_error *err);

/* With its parents. A folder that is there already is made private only if it is empty. */
ZT_MUST_CHECK bool zt_folder_make(const char *path, struct zt_error *err);
/* Whether it is missing, or holds nothing but work folders and lost+found. */
bool zt_folder_is_empty(const char *path);
/* With all that is in it, as far as possible. Its name goes first. */
void zt_folder_remove(const char *path);
uint64_t zt_folder_size(const char *path);

/* flock()s a folder, and returns the descriptor that holds the lock; or -1, with errno. */
int zt_folder_lock(const char *path, int operation);
/* Which releases its lock. Accepts -1, keeps errno, and suits ZT_SCOPED. */
void zt_file_close(const int *fd);

/* These two act on the files in a folder whose names end so. */
void zt_folder_remove_files(const char *path, const char *ending);
ZT_MUST_CHECK bool zt_folder_sync_files(const char *path, const char *ending, struct zt_error *err);

/* Renames `from` to `name` in `folder`, durably. A folder that is in the way stays. */
ZT_MUST_CHECK bool zt_file_move(const char *from, const char *folder, const char *name,
                                struct zt_error *err);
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
void zt_work_folder_remove(struct zt_work_folder *work);

#endif
