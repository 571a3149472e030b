/* Two folders are locked. A writer holds RocksDB's for as long as it has the store open. The
 * store's own is a gate, held only while opening, so that no writer deletes a file that a reader
 * is about to open. */
#include "store/store.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/log.h"
#include "store/handle.h"
#include "store/state.h"

static const struct zt_write_limits store_limits = {2 * ZT_MIB, 64 * ZT_MIB};
static const struct zt_write_limits side_limits = {2 * ZT_MIB, 28 * ZT_MIB};
static const struct zt_write_limits scratch_limits = {2 * ZT_MIB, 16 * ZT_MIB};

static struct zt_store *new_store(const char *folder, enum zt_db_mode mode)
{
    struct zt_store *store = zt_alloc(1, sizeof *store);
    store->folder = zt_arena_text(&store->arena, folder);
    store->data_path = zt_arena_printf(&store->arena, "%s/" ZT_DATA_FOLDER, folder);
    store->mode = mode;
    store->lock = -1;
    store->limits = mode == ZT_DB_SCRATCH ? scratch_limits : store_limits;
    store->side_limits = side_limits;
    return store;
}

static struct zt_store *kept_if(bool ok, struct zt_store *store)
{
    if (!ok) {
        zt_store_close(store);
    }
    return ok ? store : NULL;
}

bool zt_store_exists(const char *folder)
{
    ZT_LOCAL_ARENA(arena);
    /* When we may not look, opening it will say so. */
    return access(zt_arena_printf(&arena, "%s/" ZT_DATA_FOLDER, folder), F_OK) == 0 ||
           (errno != ENOENT && errno != ENOTDIR);
}

/* RocksDB has no setting for its files' modes. */
static void make_new_files_private(void)
{
    umask(S_IRWXG | S_IRWXO);
}

bool zt_store_build(const char *folder, enum zt_store_kind kind, zt_store_filler *fill,
                    void *context, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    ZT_SCOPED(zt_work_folder_remove) struct zt_work_folder work = {0};
    make_new_files_private();
    if (!zt_store_folder_make(folder, err) || !zt_work_folder_make(&work, folder, &arena, err)) {
        return false;
    }
    const char *path = zt_arena_printf(&arena, "%s/" ZT_DATA_FOLDER, work.path);
    struct zt_stamp stamp = {.is_backup = kind == ZT_STORE_BACKUP};
    struct zt_db *db = zt_db_open(path, folder, ZT_DB_CREATE, err);
    bool ok = db && fill(context, db, work.path, err) && zt_db_flush(db, err) &&
              zt_stored_state_count_commits(db, &stamp.commits, err);
    zt_db_close(db);
    struct zt_owner owner;
    return ok && zt_stamp_write(path, stamp, err) &&
           (kind != ZT_STORE_RESTORED || !zt_find_other_owner(folder, &owner) ||
            zt_work_folder_give(&work, ZT_DATA_FOLDER, owner, err)) &&
           (zt_path_move(path, zt_arena_printf(&arena, "%s/" ZT_DATA_FOLDER, folder)) ||
            zt_file_failure("create the store in", folder, err));
}

/* Opens the database for reading, if it has all that the stamp promises. */
static struct zt_db *open_checked(struct zt_store *store, const char *path, struct zt_error *err)
{
    if (!zt_stamp_read(store->data_path, store->folder, &store->stamp, err)) {
        return NULL;
    }
    uint64_t commits = 0;
    struct zt_db *db = zt_db_open(path, store->folder, ZT_DB_READ, err);
    if (db && zt_stored_state_count_commits(db, &commits, err)) {
        if (commits >= store->stamp.commits) {
            return db;
        }
        zt_error_set(err, ZT_NEEDS_FIX, "it has lost its latest commits, so a file was cut short");
        zt_blame_damage(store->folder, err);
    }
    zt_db_close(db);
    return NULL;
}

static bool fill_new(void *context, struct zt_db *db, const char *work_folder, struct zt_error *err)
{
    (void)context;
    (void)work_folder;
    return zt_stored_state_create(db, err);
}

static bool create_if_missing(const char *folder, struct zt_error *err)
{
    if (zt_store_exists(folder)) {
        return true;
    }
    struct zt_owner owner;
    if (zt_find_other_owner(folder, &owner)) {
        zt_log_warning("%s, or the folder that it goes in, belongs to user %u, who cannot open the "
                       "store that root makes there; if the service runs as that user, give it the "
                       "store with `chown -R`",
                       folder, (unsigned)owner.user);
    }
    /* Another process may win the race to create it. */
    return zt_store_build(folder, ZT_STORE_NEW, fill_new, NULL, err) || zt_store_exists(folder);
}

static bool lock_for_writing(struct zt_store *store, struct zt_error *err)
{
    ZT_SCOPED(zt_file_close) int gate = zt_folder_lock(store->folder, LOCK_EX);
    store->lock = gate < 0 ? -1 : zt_folder_lock(store->data_path, LOCK_EX | LOCK_NB);
    if (store->lock < 0 && errno == EWOULDBLOCK) {
        return ZT_FAIL(err, ZT_FAILED,
                       "the store in %s is in use: another ziptail is running; stop that one first",
                       store->folder);
    }
    struct stat status;
    if (store->lock < 0 || fstat(store->lock, &status) != 0) {
        return zt_file_failure("open the store in", store->folder, err);
    }
    return status.st_uid == geteuid() ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the store in %s belongs to user %u, who could not read what this user adds; "
                   "run ziptail as that user",
                   store->folder, (unsigned)status.st_uid);
}

/* Opening for writing deletes the files that RocksDB has lost track of, so look first. */
static bool is_fit_for_writing(struct zt_store *store, struct zt_error *err)
{
    struct zt_db *db = open_checked(store, store->data_path, err);
    if (!db) {
        return false;
    }
    zt_db_close(db);
    return !store->stamp.is_backup ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "%s holds a backup; set store.path to another folder and run `ziptail restore`",
                   store->folder);
}

/* Whoever made the folder, or moved the store into it, may not have synced that. */
static bool sync_names(struct zt_store *store, struct zt_error *err)
{
    return zt_store_path_sync(store->folder, err) &&
           zt_store_path_sync(zt_arena_printf(&store->arena, "%s/..", store->folder), err);
}

struct zt_store *zt_store_open(const char *folder, struct zt_error *err)
{
    struct zt_store *store = new_store(folder, ZT_DB_WRITE);
    make_new_files_private();
    if (create_if_missing(folder, err) && lock_for_writing(store, err) &&
        is_fit_for_writing(store, err) && sync_names(store, err) &&
        (!store->stamp.is_outdated || zt_stamp_write(store->data_path, store->stamp, err)) &&
        zt_work_folder_make(&store->work, folder, &store->arena, err)) {
        store->db = zt_db_open(store->data_path, store->folder, ZT_DB_WRITE, err);
    }
    return kept_if(store->db, store);
}

bool zt_store_open_idle(const char *folder, struct zt_store **store, struct zt_error *err)
{
    *store = NULL;
    if (!zt_store_exists(folder)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "there is no store in %s; check store.path, or start `ziptail run` first",
                       folder);
    }
    struct zt_store *opened = new_store(folder, ZT_DB_READ);
    ZT_SCOPED(zt_file_close) int gate = zt_folder_lock(folder, LOCK_SH);
    ZT_SCOPED(zt_file_close)
    int lock = gate < 0 ? -1 : zt_folder_lock(opened->data_path, LOCK_SH | LOCK_NB);
    bool is_busy = lock < 0 && errno == EWOULDBLOCK;
    if (lock >= 0) {
        /* A writer that was killed may have left commits that are not on the disk yet. */
        if (zt_folder_sync_files(opened->data_path, ".log", err)) {
            opened->db = open_checked(opened, opened->data_path, err);
        }
    } else if (!is_busy) {
        zt_file_failure("open the store in", folder, err);
    }
    *store = kept_if(opened->db, opened);
    return *store || is_busy;
}

/* A checkpoint lies in the writer's work folder, so none outlives the writer for long. */
static const char *work_name(const struct zt_store *store)
{
    return strrchr(store->work.path, '/') + 1;
}

bool zt_store_checkpoint(struct zt_store *store, struct zt_buf *name, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    name->size = 0;
    zt_buf_printf(name, "%s/" ZT_CHECKPOINT_PREFIX "%u", work_name(store),
                  atomic_fetch_add(&store->checkpoints, 1));
    return zt_db_checkpoint(
        store->db, zt_arena_printf(&arena, "%s/%s", store->folder, zt_buf_text(name)), err);
}

void zt_store_remove_checkpoint(struct zt_store *store, const char *name)
{
    ZT_LOCAL_ARENA(arena);
    const char *start = zt_arena_printf(&arena, "%s/" ZT_CHECKPOINT_PREFIX, work_name(store));
    if (strncmp(name, start, strlen(start)) == 0 && !strchr(name + strlen(start), '/')) {
        zt_store_folder_withdraw(zt_arena_printf(&arena, "%s/%s", store->folder, name));
    }
}

struct zt_store *zt_store_open_checkpoint(const char *folder, const char *name,
                                          struct zt_error *err)
{
    struct zt_store *store = new_store(folder, ZT_DB_READ);
    const char *path = zt_arena_printf(&store->arena, "%s/%s", folder, name);
    store->db = open_checked(store, path, err);
    /* If it was being removed meanwhile, RocksDB may have found only a part of it. */
    if (access(path, F_OK) != 0 && errno == ENOENT) {
        zt_error_set(err, ZT_FAILED,
                     "the daemon stopped while its store was being read; try again");
        return kept_if(false, store);
    }
    return kept_if(store->db, store);
}

struct zt_store *zt_store_peek(const char *folder, struct zt_error *err)
{
    return zt_store_open_checkpoint(folder, ZT_DATA_FOLDER, err);
}

struct zt_store *zt_store_open_scratch(const char *folder, struct zt_error *err)
{
    struct zt_store *store = new_store(folder, ZT_DB_SCRATCH);
    if (zt_store_folder_make(folder, err) &&
        zt_work_folder_make(&store->work, folder, &store->arena, err)) {
        store->data_path = zt_arena_printf(&store->arena, "%s/" ZT_DATA_FOLDER, store->work.path);
        store->db = zt_db_open(store->data_path, store->folder, ZT_DB_SCRATCH, err);
    }
    return kept_if(store->db && zt_stored_state_create(store->db, err), store);
}

void zt_store_measure(const char *folder, uint64_t *used_bytes, uint64_t *free_bytes)
{
    struct statvfs disk;
    *used_bytes = zt_folder_size(folder);
    *free_bytes = statvfs(folder, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

/* Makes the next opening quick and strict. If it fails, the log still has every commit. */
static bool tidy_up(struct zt_store *store, struct zt_error *err)
{
    struct zt_stamp stamp = store->stamp;
    return zt_db_flush(store->db, err) &&
           zt_stored_state_count_commits(store->db, &stamp.commits, err) &&
           (stamp.commits == store->stamp.commits || zt_stamp_write(store->data_path, stamp, err));
}

void zt_store_close(struct zt_store *store)
{
    if (!store) {
        return;
    }
    if (store->db && store->mode == ZT_DB_WRITE) {
        struct zt_error ignored;
        tidy_up(store, &ignored);
    }
    zt_db_close(store->db);
    zt_work_folder_remove(&store->work);
    zt_file_close(&store->lock);
    zt_arena_free(&store->arena);
    free(store);
}
