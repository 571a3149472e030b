/* A copy is made record by record, not file by file. That checks every block on the way, and
 * needs no file to keep its name meanwhile. */
#include "store/backup.h"

#include <unistd.h>

#include "base/stop.h"
#include "store/handle.h"
#include "store/ingestion.h"
#include "store/state.h"

static bool copy_records(void *context, struct zt_db *to, const char *work_folder,
                         struct zt_error *err)
{
    const struct zt_store *from = context;
    ZT_SCOPED(zt_ingestion_close) struct zt_ingestion *copy = zt_ingestion_open(to, work_folder);
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(from->db, ZT_NAME(zt_family_name(ZT_FAMILY_END)));
    zt_range_seek(range, (struct zt_bytes){0});
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(range, &record, err)) == ZT_STEP_ITEM) {
        if (!zt_keep_going(err)) {
            return false;
        }
        zt_ingestion_put(copy, record.key, record.value);
        zt_range_advance(range);
    }
    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    struct zt_counters counters;
    return step == ZT_STEP_END && zt_db_sync(from->db, err) && zt_ingestion_finish(copy, err) &&
           zt_stored_state_read(to, 0, &state, &counters, err);
}

struct backup {
    struct zt_store *store;
    const char *folder;
};

/* The erasures are in place before the database is, which makes the folder a backup. */
static bool back_up_records(void *context, struct zt_db *to, const char *work_folder,
                            struct zt_error *err)
{
    const struct backup *backup = context;
    ZT_LOCAL_ERASURES(erasures);
    return copy_records(backup->store, to, work_folder, err) &&
           zt_erasures_read(&erasures, backup->store->folder, err) &&
           zt_erasures_save(backup->folder, erasures.lines, erasures.count, err);
}

static bool restore_records(void *context, struct zt_db *to, const char *work_folder,
                            struct zt_error *err)
{
    return copy_records(context, to, work_folder, err) && zt_stored_state_renew_epoch(to, err);
}

bool zt_store_backup(struct zt_store *store, const char *backup_folder, struct zt_error *err)
{
    bool is_new = access(backup_folder, F_OK) != 0;
    if (!zt_store_folder_make(backup_folder, err)) {
        return false;
    }
    if (!zt_store_folder_is_vacant(backup_folder)) {
        return ZT_FAIL(err, ZT_FAILED, "%s is not empty; back up into a new or empty folder",
                       backup_folder);
    }
    struct backup backup = {store, backup_folder};
    if (zt_store_build(backup_folder, ZT_STORE_BACKUP, back_up_records, &backup, err)) {
        return true;
    }
    if (!zt_store_exists(backup_folder)) {
        ZT_LOCAL_ARENA(arena);
        unlink(zt_arena_printf(&arena, "%s/" ZT_ERASURES_FILE, backup_folder));
    }
    if (is_new) {
        rmdir(backup_folder);
    }
    return false;
}

/* A backup is private, so its owner is the user that ran the daemon, unless root made it. */
static bool make_folder_for_service(const char *folder, const char *backup_folder,
                                    struct zt_error *err)
{
    struct zt_owner owner;
    return !(zt_find_other_owner(folder, &owner) || zt_find_other_owner(backup_folder, &owner)) ||
           zt_store_folder_make_for(folder, owner, err);
}

static bool gather_erasures(struct zt_store *backup, struct zt_erasures *erasures,
                            zt_erasure_finder *find, void *context, struct zt_error *err)
{
    ZT_SCOPED(zt_stored_state_free) struct zt_store_state state = {0};
    struct zt_counters counters;
    bool ok = zt_stored_state_read(backup->db, 0, &state, &counters, err) &&
              zt_erasures_read(erasures, backup->folder, err);
    if (ok && find) {
        find(context, state.id, erasures);
    }
    return ok;
}

bool zt_store_restore(const char *backup_folder, const char *folder, struct zt_erasures *erasures,
                      zt_erasure_finder *find, void *context, struct zt_error *err)
{
    if (!zt_store_exists(backup_folder)) {
        return ZT_FAIL(err, ZT_FAILED,
                       "there is no backup in %s; name a folder that `ziptail backup` wrote",
                       backup_folder);
    }
    if (zt_store_exists(folder)) {
        return ZT_FAIL(err, ZT_FAILED,
                       "%s holds a store already; move it aside, or set store.path to an empty "
                       "folder",
                       folder);
    }
    struct zt_store *backup = NULL;
    if (!zt_store_open_idle(backup_folder, &backup, err)) {
        return false;
    }
    bool ok = backup ? gather_erasures(backup, erasures, find, context, err) &&
                           make_folder_for_service(folder, backup_folder, err) &&
                           zt_store_folder_make(folder, err) &&
                           zt_erasures_save(folder, erasures->lines, erasures->count, err) &&
                           zt_store_build(folder, ZT_STORE_RESTORED, restore_records, backup, err)
                     : ZT_FAIL(err, ZT_FAILED,
                               "%s is a store in use, not a backup; copy it with `ziptail backup`",
                               backup_folder);
    zt_store_close(backup);
    return ok;
}
