#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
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

static bool is_work_folder(const char *name)
{
    return strncmp(name, WORK_PREFIX, strlen(WORK_PREFIX)) == 0;
}

bool zt_store_folder_is_vacant(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    const char **name = zt_folder_list(&arena, path);
    if (!name) {
        return errno == ENOENT;
    }
    while (*name && (is_work_folder(*name) || strcmp(*name, "lost+found") == 0)) {
        name++;
    }
    return !*name;
}

bool zt_store_folder_make(const char *path, struct zt_error *err)
{
    if (!zt_folder_create(path, S_IRWXU)) {
        return zt_file_failure("create", path, err);
    }
    if (zt_store_folder_is_vacant(path)) {
        /* This fails on another user's mount point; what we put inside is private all the same. */
        (void)chmod(path, S_IRWXU);
    }
    return true;
}

bool zt_find_other_owner(const char *path, struct zt_owner *owner)
{
    ZT_LOCAL_ARENA(arena);
    struct stat status;
    if (geteuid() != 0 || stat(zt_path_nearest(&arena, path), &status) != 0 || status.st_uid == 0) {
        return false;
    }
    *owner = (struct zt_owner){status.st_uid, status.st_gid};
    return true;
}

bool zt_store_folder_make_for(const char *path, struct zt_owner owner, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *nearest = zt_path_nearest(&arena, path);
    bool ok = zt_store_folder_make(path, err);
    for (; ok && strcmp(path, nearest) != 0; path = zt_path_parent(&arena, path)) {
        ok = lchown(path, owner.user, owner.group) == 0 ||
             zt_fail_on_file(err, "change the owner of", path);
    }
    return ok;
}

void zt_store_folder_withdraw(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    const char *aside = zt_arena_printf(&arena, "%s.gone", path);
    zt_folder_remove(rename(path, aside) == 0 ? aside : path);
}

bool zt_store_folder_lingers(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    const char *dot = strchr(strrchr(path, '/'), '.');
    const char *stem = dot ? zt_arena_copy(&arena, path, (size_t)(dot - path)) : path;
    /* In the order in which it has them. The first is RocksDB's, for a checkpoint in the making. */
    static const char *const endings[] = {".tmp", "", ".gone"};
    for (size_t i = 0; i < ZT_COUNT(endings); i++) {
        if (access(zt_arena_printf(&arena, "%s%s", stem, endings[i]), F_OK) == 0) {
            return true;
        }
    }
    return false;
}

bool zt_store_path_sync(const char *path, struct zt_error *err)
{
    return zt_path_sync(path) || zt_file_failure("sync", path, err);
}

bool zt_folder_sync_files(const char *path, const char *ending, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char **name = zt_folder_list(&arena, path);
    if (!name) {
        return zt_file_failure("read", path, err);
    }
    for (; *name; name++) {
        const char *dot = strrchr(*name, '.');
        const char *file = zt_arena_printf(&arena, "%s/%s", path, *name);
        if (dot && strcmp(dot, ending) == 0 && !zt_store_path_sync(file, err)) {
            return false;
        }
    }
    return true;
}

/* The draft has a fixed name, so that one left by a crash is used again. */
bool zt_file_replace(const char *folder, const char *name, struct zt_bytes contents,
                     struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *path = zt_arena_printf(&arena, "%s/%s", folder, name);
    const char *draft = zt_arena_printf(&arena, "%s.new", path);
    ZT_SCOPED(zt_file_close)
    int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return (fd >= 0 && zt_write_all(fd, contents) && fsync(fd) == 0 && zt_path_move(draft, path)) ||
           zt_file_failure("write", path, err);
}

static void remove_abandoned(const char *parent)
{
    ZT_LOCAL_ARENA(arena);
    for (const char **name = zt_folder_list(&arena, parent); name && *name; name++) {
        const char *path = zt_arena_printf(&arena, "%s/%s", parent, *name);
        ZT_SCOPED(zt_file_close)
        int lock = is_work_folder(*name) ? zt_folder_lock(path, LOCK_EX | LOCK_NB) : -1;
        if (lock >= 0) {
            zt_store_folder_withdraw(path);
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
    char *path = zt_arena_printf(arena, "%s/" WORK_PREFIX "%d-XXXXXX", parent, (int)getpid());
    int lock = mkdtemp(path) ? zt_folder_lock(path, LOCK_EX) : -1;
    if (lock < 0) {
        return zt_file_failure("write in", parent, err);
    }
    *work = (struct zt_work_folder){path, lock};
    return true;
}

/* By descriptor, since the parent's owner could put a link in the work folder's place. */
bool zt_work_folder_give(const struct zt_work_folder *work, const char *name, struct zt_owner owner,
                         struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *path = zt_arena_printf(&arena, "%s/%s", work->path, name);
    ZT_SCOPED(zt_file_close)
    int folder = openat(work->lock, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    const char **file = folder < 0 ? NULL : zt_folder_list(&arena, path);
    while (file && *file &&
           fchownat(folder, *file, owner.user, owner.group, AT_SYMLINK_NOFOLLOW) == 0) {
        file++;
    }
    return (file && !*file && fchown(folder, owner.user, owner.group) == 0 && fsync(folder) == 0) ||
           zt_fail_on_file(err, "change the owner of", path);
}

void zt_work_folder_remove(struct zt_work_folder *work)
{
    if (work->path) {
        zt_store_folder_withdraw(work->path);
        zt_file_close(&work->lock);
        work->path = NULL;
    }
}

bool zt_work_folder_is_anothers(const char *parent, const char *name)
{
    ZT_LOCAL_ARENA(arena);
    const char *own = zt_arena_printf(&arena, WORK_PREFIX "%d-", (int)getpid());
    if (!is_work_folder(name) || strncmp(name, own, strlen(own)) == 0) {
        return false;
    }
    ZT_SCOPED(zt_file_close) int gate = zt_folder_lock(parent, LOCK_EX);
    remove_abandoned(parent);
    return zt_store_folder_lingers(zt_arena_printf(&arena, "%s/%s", parent, name));
}
