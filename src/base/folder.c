#include "base/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

static bool create_one(const char *path, mode_t mode)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode);
    }
    ZT_LOCAL_ARENA(arena);
    return mkdir(path, mode) == 0 ? zt_path_sync(zt_path_parent(&arena, path)) : errno == EEXIST;
}

bool zt_folder_create(const char *path, mode_t mode)
{
    ZT_LOCAL_ARENA(arena);
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        if (!create_one(zt_arena_copy(&arena, path, (size_t)(slash - path)), mode)) {
            return false;
        }
    }
    return create_one(path, mode);
}

static int is_content(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

const char **zt_folder_list(struct zt_arena *arena, const char *path)
{
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_content, NULL);
    if (count < 0) {
        return NULL;
    }
    const char **names = zt_arena_alloc(arena, (size_t)count + 1, sizeof *names);
    for (int i = 0; i < count; i++) {
        names[i] = zt_arena_text(arena, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return names;
}

/* Visits files, and each folder after its contents. Goes on past a failure, and reports the
 * first. */
static bool walk(const char *path, int options, bool (*visit)(const FTSENT *, void *),
                 void *context)
{
    ZT_LOCAL_ARENA(arena);
    char *roots[] = {zt_arena_text(&arena, path), NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | options, NULL);
    if (!tree) {
        return false;
    }
    int failure = 0;
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D && !visit(entry, context) && failure == 0) {
            failure = errno;
        }
    }
    fts_close(tree);
    errno = failure;
    return failure == 0;
}

static bool remove_entry(const FTSENT *entry, void *context)
{
    (void)context;
    return remove(entry->fts_path) == 0;
}

bool zt_folder_remove(const char *path)
{
    return walk(path, 0, remove_entry, NULL);
}

static bool remove_unless_kept(const FTSENT *entry, void *kept)
{
    return entry->fts_level == FTS_ROOTLEVEL ||
           (entry->fts_level == 1 && entry->fts_info == FTS_F &&
            strcmp(entry->fts_name, kept) == 0) ||
           remove_entry(entry, NULL);
}

bool zt_folder_clear(const char *path, const char *kept)
{
    return walk(path, 0, remove_unless_kept, (void *)kept);
}

static bool add_size(const FTSENT *entry, void *total)
{
    if (entry->fts_info == FTS_F) {
        /* A sparse file takes less than its size. */
        const struct stat *status = entry->fts_statp;
        *(uint64_t *)total += (uint64_t)ZT_MIN(status->st_size, status->st_blocks * S_BLKSIZE);
    }
    return true;
}

uint64_t zt_folder_size(const char *path)
{
    uint64_t total = 0;
    walk(path, FTS_COMFOLLOW, add_size, &total);
    return total;
}

int zt_folder_lock(const char *path, int operation)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    while (fd >= 0 && flock(fd, operation) != 0) {
        if (errno != EINTR) {
            zt_file_close(&fd);
            return -1;
        }
    }
    return fd;
}
