/* Files and paths. A function that takes no `err` fails with errno set. */
#ifndef ZT_BASE_FILE_H
#define ZT_BASE_FILE_H

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

/* Reports errno as "cannot VERB PATH: reason", of the kind ZT_DISK_FULL or else ZT_FAILED. Always
 * false. */
bool zt_fail_on_file(struct zt_error *err, const char *verb, const char *path);

/* Accepts -1, keeps errno, and suits ZT_SCOPED. */
void zt_file_close(const int *fd);

/* Replaces `contents` with a file or pipe, whole. Fails with ZT_NEEDS_FIX, and as soon as it has
 * more than `limit` bytes. */
ZT_MUST_CHECK bool zt_file_read(const char *path, size_t limit, struct zt_buf *contents,
                                struct zt_error *err);

/* Each moves all the bytes, or fails. */
ZT_MUST_CHECK bool zt_write_all(int fd, struct zt_bytes bytes);
ZT_MUST_CHECK bool zt_read_at(int fd, off_t offset, void *to, size_t size);

/* Makes a file, or the names in a folder, outlast a power cut. */
ZT_MUST_CHECK bool zt_path_sync(const char *path);
/* rename(), durably. */
ZT_MUST_CHECK bool zt_path_move(const char *from, const char *to);

/* A relative path starts at the working folder. Links are left as they are. */
ZT_MUST_CHECK bool zt_path_absolute(struct zt_arena *arena, const char *path, const char **absolute,
                                    struct zt_error *err);
/* The folder that holds it, going by the name alone. */
const char *zt_path_parent(struct zt_arena *arena, const char *path);
/* The path itself if it exists, and otherwise the nearest of its parents that does. */
const char *zt_path_nearest(struct zt_arena *arena, const char *path);

#endif
