#include "store/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define WORK_PREFIX "ziptail-work-"

bool zt_file_explain(const char *reason, struct zt_error *err)
{
    static const struct {
        int code;
        bool is_full;
    } known[] = {{ENOSPC, true}, {EDQUOT, true}, {EFBIG, true},   {EACCES, false},
                 {EPERM, false}, {EROFS, false}, {ENOTDIR, false}};

    for (size_t i = 0; i < ZT_COUNT(known); i++) {
        if (!strstr(reason, strerror(known[i].code))) {
            continue;
        }
        if (known[i].is_full) {
            zt_error_set(err, ZT_DISK_FULL, "%s; make room on that disk", reason);
        } else {
            zt_error_set(err, ZT_NEEDS_FIX,
                         "%s; it must be a folder that this user may read and write", reason);
        }
        return true;
    }
    return false;
}

bool zt_file_failure(const char *verb, const char *path, struct zt_error *err)
{
    const char *reason = strerror(errno);
    if (!zt_file_explain(reason, err)) {
        zt_error_set(err, ZT_FAILED, "%s", reason);
    }
    return ZT_FAIL_IN(err, "cannot %s %s", verb, path);
}

static bool sync_path(const char *path, struct zt_error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    /* Read-only media have nothing to sync, and some say so with an error. */
    bool ok = (fd >= 0 && (fsync(fd) == 0 || errno == EROFS || errno == EINVAL)) ||
              zt_file_failure("sync", path, err);
    zt_file_close(&fd);
    return ok;
}

static bool is_work_folder(const char *name)
{
    return strncmp(name, WORK_PREFIX, strlen(WORK_PREFIX)) == 0;
}

static void close_listing(DIR **listing)
{
    if (*listing) {
        closedir(*listing);
    }
}

static const char *next_name(DIR *listing)
{
    const struct dirent *entry = listing ? readdir(listing) : NULL;
    if (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)) {
        return next_name(listing);
    }
    return entry ? entry->d_name : NULL;
}

bool zt_folder_is_empty(const char *path)
{
    ZT_SCOPED(close_listing) DIR *listing = opendir(path);
    if (!listing) {
        return errno == ENOENT;
    }
    for (const char *name; (name = next_name(listing));) {
        if (!is_work_folder(name) && strcmp(name, "lost+found") != 0) {
            return false;
        }
    }
    return true;
}

static bool make_one(const char *path, struct zt_error *err)
{
    struct stat status;
    if (stat(path, &status) == 0) {
        errno = ENOTDIR;
        return S_ISDIR(status.st_mode) || zt_file_failure("use", path, err);
    }
    if (mkdir(path, S_IRWXU) != 0) {
        return errno == EEXIST || zt_file_failure("create", path, err);
    }
    ZT_LOCAL_ARENA(arena);
    return sync_path(zt_arena_printf(&arena, "%s/..", path), err);
}

bool zt_folder_make(const char *path, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    for (const char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        if (!make_one(zt_arena_copy(&arena, path, (size_t)(slash - path)), err)) {
            return false;
        }
    }
    if (!make_one(path, err)) {
        return false;
    }
    if (zt_folder_is_empty(path)) {
        /* This fails on another user's mount point; what we put inside is private all the same. */
        (void)chmod(path, S_IRWXU);
    }
    return true;
}

/* Visits files, and each folder after its contents. */
static void walk(const char *path, int options, void (*visit)(const FTSENT *, void *),
                 void *context)
{
    ZT_LOCAL_ARENA(arena);
    char *roots[] = {zt_arena_text(&arena, path), NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | options, NULL);
    if (!tree) {
        return;
    }
    for (const FTSENT *entry; (entry = fts_read(tree));) {
        if (entry->fts_info != FTS_D) {
            visit(entry, context);
        }
    }
    fts_close(tree);
}

static void remove_entry(const FTSENT *entry, void *context)
{
    (void)context;
    remove(entry->fts_path);
}

void zt_folder_remove(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    const char *aside = zt_arena_printf(&arena, "%s.gone", path);
    walk(rename(path, aside) == 0 ? aside : path, 0, remove_entry, NULL);
}

static void add_size(const FTSENT *entry, void *total)
{
    if (entry->fts_info == FTS_F) {
        *(uint64_t *)total += (uint64_t)entry->fts_statp->st_size;
    }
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

void zt_file_close(const int *fd)
{
    int code = errno;
    if (*fd >= 0) {
        close(*fd);
    }
    errno = code;
}

static const char *next_ending_in(DIR *listing, const char *ending)
{
    for (const char *name; (name = next_name(listing));) {
        const char *dot = strrchr(name, '.');
        if (dot && strcmp(dot, ending) == 0) {
            return name;
        }
    }
    return NULL;
}

bool zt_folder_sync_files(const char *path, const char *ending, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    ZT_SCOPED(close_listing) DIR *listing = opendir(path);
    if (!listing) {
        return zt_file_failure("read", path, err);
    }
    for (const char *name; (name = next_ending_in(listing, ending));) {
        if (!sync_path(zt_arena_printf(&arena, "%s/%s", path, name), err)) {
            return false;
        }
    }
    return true;
}

void zt_folder_remove_files(const char *path, const char *ending)
{
    ZT_LOCAL_ARENA(arena);
    ZT_SCOPED(close_listing) DIR *listing = opendir(path);
    for (const char *name; (name = next_ending_in(listing, ending));) {
        unlink(zt_arena_printf(&arena, "%s/%s", path, name));
    }
}

bool zt_file_move(const char *from, const char *folder, const char *name, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *to = zt_arena_printf(&arena, "%s/%s", folder, name);
    return rename(from, to) == 0 ? sync_path(folder, err) : zt_file_failure("create", to, err);
}

bool zt_file_replace(const char *folder, const char *name, struct zt_bytes contents,
                     struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *draft = zt_arena_printf(&arena, "%s/%s.new", folder, name);
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    errno = fd < 0 ? errno : ENOSPC; /* a short write sets none */
    bool ok = (fd >= 0 && write(fd, contents.data, contents.size) == (ssize_t)contents.size &&
               fsync(fd) == 0) ||
              zt_file_failure("write", draft, err);
    zt_file_close(&fd);
    return ok && zt_file_move(draft, folder, name, err);
}

static void remove_abandoned(const char *parent)
{
    ZT_LOCAL_ARENA(arena);
    ZT_SCOPED(close_listing) DIR *listing = opendir(parent);
    for (const char *name; (name = next_name(listing));) {
        if (is_work_folder(name)) {
            const char *path = zt_arena_printf(&arena, "%s/%s", parent, name);
            int lock = zt_folder_lock(path, LOCK_EX | LOCK_NB);
            if (lock >= 0) {
                zt_folder_remove(path);
            }
            zt_file_close(&lock);
        }
    }
}

bool zt_work_folder_make(struct zt_work_folder *work, const char *parent, struct zt_arena *arena,
                         struct zt_error *err)
{
    /* Or another process could find the new folder before it is locked. */
    ZT_SCOPED(zt_file_close) int gate = zt_folder_lock(parent, LOCK_EX);
    if (gate < 0) {
        return zt_file_failure("open", parent, err);
    }
    remove_abandoned(parent);
    char *path = zt_arena_printf(arena, "%s/" WORK_PREFIX "XXXXXX", parent);
    int lock = mkdtemp(path) ? zt_folder_lock(path, LOCK_EX) : -1;
    if (lock < 0) {
        return zt_file_failure("write in", parent, err);
    }
    *work = (struct zt_work_folder){path, lock};
    return true;
}

void zt_work_folder_remove(struct zt_work_folder *work)
{
    if (work->path) {
        zt_folder_remove(work->path);
        zt_file_close(&work->lock);
        work->path = NULL;
    }
}
