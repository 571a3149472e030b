#include "store/work_folder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

static void remove_abandoned(const char *parent)
{
    ZT_LOCAL_ARENA(arena);
    for (const char **name = zt_folder_list(&arena, parent); name && *name; name++) {
        const char *path = zt_arena_printf(&arena, "%s/%s", parent, *name);
        ZT_SCOPED(zt_file_close)
        int lock = zt_is_work_folder(*name) ? zt_folder_lock(path, LOCK_EX | LOCK_NB) : -1;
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
    char *path = zt_arena_printf(arena, "%s/" ZT_WORK_PREFIX "%d-XXXXXX", parent, (int)getpid());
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
    const char *own = zt_arena_printf(&arena, ZT_WORK_PREFIX "%d-", (int)getpid());
    if (!zt_is_work_folder(name) || strncmp(name, own, strlen(own)) == 0) {
        return false;
    }
    ZT_SCOPED(zt_file_close) int gate = zt_folder_lock(parent, LOCK_EX);
    remove_abandoned(parent);
    return zt_store_folder_lingers(zt_arena_printf(&arena, "%s/%s", parent, name));
}
