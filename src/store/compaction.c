/* The part of store/database.h that takes deleted records off the disk. */
#include <fnmatch.h>
#include <unistd.h>

#include "base/index.h"
#include "base/memory.h"
#include "store/rocks.h"

/* RocksDB's kForceOptimized: the last level too, but for what this compaction has written. */
#define TO_THE_BOTTOM 3

static uint64_t property(struct zt_db *db, const char *name)
{
    uint64_t value = 0;
    rocksdb_property_int(db->rocks, name, &value);
    return value;
}

uint64_t zt_db_version(struct zt_db *db)
{
    return rocksdb_get_latest_sequence_number(db->rocks);
}

bool zt_db_has_snapshot_before(struct zt_db *db, uint64_t version)
{
    uint64_t oldest = property(db, "rocksdb.oldest-snapshot-sequence");
    return oldest != 0 && oldest < version;
}

bool zt_db_compact(struct zt_db *db, struct zt_bytes from, struct zt_bytes end,
                   struct zt_error *err)
{
    /* The call returns no result. */
    uint64_t failures = property(db, "rocksdb.background-errors");
    rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
    rocksdb_compactoptions_set_exclusive_manual_compaction(options, 0);
    rocksdb_compactoptions_set_bottommost_level_compaction(options, TO_THE_BOTTOM);
    rocksdb_compact_range_opt(db->rocks, options, zt_chars(from), from.size, zt_chars(end),
                              end.size);
    rocksdb_compactoptions_destroy(options);
    if (atomic_load(&db->is_interrupted)) {
        return ZT_FAIL(err, ZT_STOPPED, "the purge was cut short");
    }
    return zt_db_flush(db, err) &&
           (property(db, "rocksdb.background-errors") == failures ||
            ZT_FAIL(err, ZT_FAILED,
                    "the files of the store in %s could not be rewritten: its disk needs room for "
                    "a second copy of the table",
                    db->folder));
}

void zt_db_interrupt_compactions(struct zt_db *db, bool interrupts)
{
    atomic_store(&db->is_interrupted, interrupts);
    (interrupts ? rocksdb_disable_manual_compaction : rocksdb_enable_manual_compaction)(db->rocks);
}

/* Each flush does, as long as there is something to flush. */
bool zt_db_start_new_files(struct zt_db *db, struct zt_bytes spare_key, struct zt_error *err)
{
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_batch_delete(batch, spare_key);
    return zt_db_write(db, batch, err) && zt_db_flush(db, err);
}

bool zt_db_keeps_old_file(struct zt_db *db, const char *path, const char *const *names)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_INDEX(in_use);
    const rocksdb_livefiles_t *files = rocksdb_livefiles(db->rocks);
    for (int i = 0; i < rocksdb_livefiles_count(files); i++) {
        zt_index_put(&in_use, strrchr(rocksdb_livefiles_name(files, i), '/') + 1, db);
    }
    rocksdb_livefiles_destroy(files);
    for (; *names; names++) {
        if (fnmatch("@(*.sst|*.log|MANIFEST-*)", *names, FNM_EXTMATCH) == 0 &&
            !zt_index_get(&in_use, *names) &&
            access(zt_arena_printf(&arena, "%s/%s", path, *names), F_OK) == 0) {
            return true;
        }
    }
    return false;
}
