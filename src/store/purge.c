#include "store/purge.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/log.h"
#include "base/stop.h"
#include "store/bookmarks.h"
#include "store/discard.h"
#include "store/handle.h"
#include "store/records.h"

#define POLL (ZT_SECOND / 20)
#define QUIET_WAIT (5 * ZT_SECOND)

struct span {
    struct zt_bytes from, end;
};

struct purge {
    struct zt_store *store;
    zt_purge_patience *may_wait;
    void *context;
    struct zt_arena arena;
    struct span *spans;
    size_t span_count;
    struct zt_batch *unmarking;
    int64_t tells_at;
};

static void add_span(struct purge *purge, struct zt_bytes from, struct zt_bytes end)
{
    struct zt_arena *arena = &purge->arena;
    *ZT_APPEND(arena, purge->spans, purge->span_count) =
        (struct span){zt_bytes_of(zt_arena_copy(arena, from.data, from.size), from.size),
                      zt_bytes_of(zt_arena_copy(arena, end.data, end.size), end.size)};
}

static bool read_marks(struct purge *purge, struct zt_error *err)
{
    ZT_SCOPED(zt_range_close)
    struct zt_range *marks =
        zt_range_open(purge->store->db, ZT_NAME(zt_family_name(ZT_PURGES + 1)));
    zt_range_seek(marks, ZT_NAME(zt_family_name(ZT_PURGES)));
    struct zt_record record;
    enum zt_step step;
    while ((step = zt_range_peek(marks, &record, err)) == ZT_STEP_ITEM) {
        struct zt_reader in = zt_reader_of(record.value);
        struct zt_bytes from = zt_read_sized(&in);
        add_span(purge, from, zt_read_rest(&in));
        zt_batch_delete(purge->unmarking, record.key);
        zt_range_advance(marks);
    }
    return step == ZT_STEP_END;
}

/* All tables share them, so this is done once for however many were pruned. */
static bool mark_labels(struct purge *purge, struct zt_error *err)
{
    struct zt_view *view = zt_view_open(purge->store, err);
    bool ok = view && zt_discard_spare_labels(purge->store->db, zt_view_state(view), err);
    zt_view_close(view);
    purge->span_count = 0;
    return ok && read_marks(purge, err);
}

static bool wait_for(struct purge *purge, const char *what, struct zt_error *err)
{
    if (zt_monotonic_now() >= purge->tells_at) {
        zt_log_progress("purging the store's files: waiting for %s", what);
    }
    return (!purge->may_wait || purge->may_wait(purge->context) ||
            ZT_FAIL(err, ZT_STOPPED, "the purge was put off")) &&
           zt_pause(POLL, err);
}

/* A compaction keeps whatever a snapshot can see. */
static bool outwait_views(struct purge *purge, struct zt_error *err)
{
    struct zt_db *db = purge->store->db;
    for (uint64_t now = zt_db_version(db); zt_db_has_snapshot_before(db, now);) {
        if (!wait_for(purge, "an export or a scan that began earlier", err)) {
            return false;
        }
    }
    return true;
}

static int compare_spans(const void *a, const void *b)
{
    return zt_bytes_compare(((const struct span *)a)->from, ((const struct span *)b)->from);
}

static bool compact(struct purge *purge, struct zt_error *err)
{
    /* Earlier versions of the tables' records, and transactions that were parked. */
    add_span(purge, ZT_NAME(zt_family_name(ZT_PARTS)), ZT_NAME(zt_family_name(ZT_STATE + 1)));
    /* Or each purge would leave a small file, with the deletions of its marks. */
    add_span(purge, ZT_NAME(zt_family_name(ZT_PURGES)), ZT_NAME(zt_family_name(ZT_FAMILY_END)));
    qsort(purge->spans, purge->span_count, sizeof *purge->spans, compare_spans);
    for (size_t i = 0; i < purge->span_count;) {
        struct span joined = purge->spans[i];
        while (++i < purge->span_count && zt_bytes_compare(purge->spans[i].from, joined.end) <= 0) {
            if (zt_bytes_compare(purge->spans[i].end, joined.end) > 0) {
                joined.end = purge->spans[i].end;
            }
        }
        if (!zt_keep_going(err) || !zt_db_compact(purge->store->db, joined.from, joined.end, err)) {
            return false;
        }
    }
    return true;
}

/* An open cursor keeps the files that it began with. */
static bool outwait_old_files(struct purge *purge, struct zt_error *err)
{
    struct zt_store *store = purge->store;
    const char **names = zt_folder_list(&purge->arena, store->data_path);
    if (!names) {
        return zt_file_failure("read", store->data_path, err);
    }
    if (!zt_db_start_new_files(store->db, ZT_NAME(zt_family_name(ZT_PURGES + 1)), err)) {
        return false;
    }
    while (zt_db_keeps_old_file(store->db, store->data_path, names)) {
        if (!wait_for(purge, "an export or a scan that reads the old ones", err)) {
            return false;
        }
    }
    return true;
}

static bool outwait_copies(struct purge *purge, struct zt_error *err)
{
    struct zt_store *store = purge->store;
    const char **own = zt_folder_list(&purge->arena, store->work.path);
    for (; own && *own; own++) {
        const char *path = zt_arena_printf(&purge->arena, "%s/%s", store->work.path, *own);
        while (strncmp(*own, ZT_CHECKPOINT_PREFIX, strlen(ZT_CHECKPOINT_PREFIX)) == 0 &&
               zt_store_folder_lingers(path)) {
            if (!wait_for(purge, "a command that is opening the store", err)) {
                return false;
            }
        }
    }
    for (const char **name = zt_folder_list(&purge->arena, store->folder); name && *name; name++) {
        while (zt_work_folder_is_anothers(store->folder, *name)) {
            if (!wait_for(purge, "another ziptail command, which has files in the store", err)) {
                return false;
            }
        }
    }
    return true;
}

/* Or a power cut would bring the old files back, or a checkpoint's links to them. */
static bool sync_deletions(const struct zt_store *store, struct zt_error *err)
{
    return zt_store_path_sync(store->data_path, err) && zt_store_path_sync(store->work.path, err) &&
           zt_store_path_sync(store->folder, err);
}

bool zt_store_purge(struct zt_store *store, zt_purge_patience *may_wait, void *context,
                    struct zt_error *err)
{
    struct purge purge = {store, may_wait, context, .unmarking = zt_batch_open(),
                          .tells_at = zt_monotonic_now() + QUIET_WAIT};
    bool ok = read_marks(&purge, err);
    if (ok && purge.span_count > 0) {
        unlink(zt_arena_printf(&purge.arena, "%s/" ZT_BOOKMARKS_FILE, store->data_path));
        ok = mark_labels(&purge, err) && outwait_views(&purge, err) &&
             zt_db_flush(store->db, err) && compact(&purge, err) &&
             outwait_old_files(&purge, err) && outwait_copies(&purge, err) &&
             sync_deletions(store, err) && zt_db_write(store->db, purge.unmarking, err) &&
             zt_db_sync(store->db, err);
    }
    zt_batch_close(&purge.unmarking);
    zt_arena_free(&purge.arena);
    return ok;
}

void zt_store_interrupt_purges(struct zt_store *store, bool interrupts)
{
    zt_db_interrupt_compactions(store->db, interrupts);
}
