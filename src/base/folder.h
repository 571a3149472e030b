/* Folders. Each function that can fail does so with errno set. */
#ifndef ZT_BASE_FOLDER_H
#define ZT_BASE_FOLDER_H

#include "base/file.h"

/* Creates it and its parents, where they are missing, durably. */
ZT_MUST_CHECK bool zt_folder_create(const char *path, mode_t mode);

/* The names in it, without . and .., and then NULL. They live in `arena`. NULL for a failure. */
const char **zt_folder_list(struct zt_arena *arena, const char *path);

/* Removes it with all that is in it, as far as possible. Links are removed, never followed. */
bool zt_folder_remove(const char *path);
/* The same, but the folder stays, and so does the plain file `kept` in it. */
ZT_MUST_CHECK bool zt_folder_clear(const char *path, const char *kept);

/* The size of all files under it, less their holes. */
uint64_t zt_folder_size(const char *path);

/* flock()s it, and returns the descriptor that holds the lock until it is closed; or -1. */
int zt_folder_lock(const char *path, int operation);

#endif
