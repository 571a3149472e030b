#include "store/files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool zt_is_work_folder(const char *name)
{
    return strncmp(name, ZT_WORK_PREFIX, strlen(ZT_WORK_PREFIX)) == 0;
}

bool zt_store_folder_is_vacant(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    const char **name = zt_folder_list(&arena, path);
    if (!name) {
        return errno == ENOENT;
    }
    while (*name && (zt_is_work_folder(*name) || strcmp(*name, "lost+found") == 0)) {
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
