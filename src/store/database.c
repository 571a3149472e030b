#include "store/database.h"

#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "store/files.h"
#include "store/rocks.h"

static const char tuning[] =
    /* A reader keeps every file open, so that a writer may delete them. The indexes go through
     * the cache, in parts, so memory does not grow with the store. */
    "max_open_files=-1; max_file_opening_threads=1; skip_stats_update_on_db_open=true;"
    "block_based_table_factory={format_version=5; block_size=16384; block_restart_interval=32;"
    "  index_type=kTwoLevelIndexSearch; cache_index_and_filter_blocks=true;"
    "  block_cache={capacity=8M; num_shard_bits=1}};"
    "write_buffer_size=16M; max_write_buffer_number=2; allow_concurrent_memtable_write=false;"
    /* Fresh records are written in a hurry and soon rewritten. The last level has the rest. */
    "compression=kLZ4Compression; bottommost_compression=kZSTD;"
    "bottommost_compression_opts={level=1; enabled=true};"
    "level_compaction_dynamic_level_bytes=true; max_bytes_for_level_base=64M;"
    "level0_file_num_compaction_trigger=12; level0_slowdown_writes_trigger=32;"
    "level0_stop_writes_trigger=48; max_background_jobs=2;"
    /* A power cut may tear the log anywhere after its last sync. */
    "wal_recovery_mode=kPointInTimeRecovery; avoid_flush_during_shutdown=true;"
    /* A manifest names the first and last key of each file that it has ever listed. */
    "allow_fallocate=false; max_manifest_file_size=1;"
    /* A purge waits for an earlier run's log to go, which RocksDB finds only by listing. */
    "delete_obsolete_files_period_micros=0;"
    /* At this level Debian's RocksDB 7.8 writes nothing to its LOG file. It keeps its assertions,
     * and one of them ends the process when that file is written again after the disk was full. */
    "info_log_level=HEADER_LEVEL; keep_log_file_num=1;"
    "stats_dump_period_sec=0; stats_persist_period_sec=0";

/* Up to this much log, a checkpoint copies it rather than make a tiny table file. */
#define CHECKPOINT_LOG_BYTES (256 * ZT_KIB)

bool zt_blame_damage(const char *folder, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the store in %s is damaged: %s; move it aside and restore a backup", folder,
                   err->message);
}

bool zt_db_bad_record(const struct zt_db *db, const char *what, struct zt_error *err)
{
    zt_error_set(err, ZT_NEEDS_FIX, "%s is missing or cannot be read", what);
    return zt_blame_damage(db->folder, err);
}

bool zt_rocks_ok(const struct zt_db *db, char *problem, struct zt_error *err)
{
    if (!problem) {
        return true;
    }
    if (zt_file_explain(problem, err)) {
        zt_error_prefix(err, "the store in %s", db->folder);
    } else if (strstr(problem, "Corruption") || strstr(problem, "does not exist") ||
               strstr(problem, strerror(ENOENT))) {
        zt_error_set(err, ZT_NEEDS_FIX, "%s", problem);
        zt_blame_damage(db->folder, err);
    } else {
        zt_error_set(err, ZT_FAILED, "the store in %s: %s", db->folder, problem);
    }
    rocksdb_free(problem);
    return false;
}

/* Later releases of RocksDB choose its size themselves; earlier ones refuse this setting. */
static void keep_manifest_short(rocksdb_options_t **options)
{
    char *problem = NULL;
    rocksdb_options_t *tuned = rocksdb_options_create();
    rocksdb_get_options_from_string(*options, "max_manifest_space_amp_pct=0", tuned, &problem);
    rocksdb_options_destroy(problem ? tuned : *options);
    *options = problem ? *options : tuned;
    rocksdb_free(problem);
}

static void allow_many_open_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

/* RocksDB leaves one behind whenever it fails to write its OPTIONS file, and never removes it. */
static void remove_option_drafts(const char *path)
{
    ZT_LOCAL_ARENA(arena);
    for (const char **name = zt_folder_list(&arena, path); name && *name; name++) {
        if (fnmatch("OPTIONS-*.dbtmp", *name, 0) == 0) {
            unlink(zt_arena_printf(&arena, "%s/%s", path, *name));
        }
    }
}

/* The plain call opens every file twice: first in the hope that the store is fully compacted. */
static rocksdb_t *open_for_reading(const rocksdb_options_t *options, const char *path,
                                   char **problem)
{
    const char *name = "default";
    rocksdb_column_family_handle_t *family = NULL;
    rocksdb_t *rocks = rocksdb_open_for_read_only_column_families(options, path, 1, &name, &options,
                                                                  &family, 0, problem);
    if (rocks) {
        rocksdb_column_family_handle_destroy(family);
    }
    return rocks;
}

struct zt_db *zt_db_open(const char *path, const char *folder, enum zt_db_mode mode,
                         struct zt_error *err)
{
    struct zt_db *db = zt_alloc(1, sizeof *db);
    db->folder = folder;
    db->mode = mode;
    pthread_mutex_init(&db->files_lock, NULL);
    pthread_mutex_init(&db->log_lock, NULL);
    db->writing = rocksdb_writeoptions_create();
    rocksdb_writeoptions_disable_WAL(db->writing, mode == ZT_DB_SCRATCH);

    char *problem = NULL;
    rocksdb_options_t *defaults = rocksdb_options_create();
    rocksdb_options_set_create_if_missing(defaults, mode == ZT_DB_CREATE || mode == ZT_DB_SCRATCH);
    db->options = rocksdb_options_create();
    rocksdb_get_options_from_string(defaults, tuning, db->options, &problem);
    rocksdb_options_destroy(defaults);
    keep_manifest_short(&db->options);

    allow_many_open_files();
    if (mode == ZT_DB_WRITE) {
        remove_option_drafts(path);
    }
    if (!problem) {
        db->rocks = mode == ZT_DB_READ ? open_for_reading(db->options, path, &problem)
                                       : rocksdb_open(db->options, path, &problem);
    }
    if (!zt_rocks_ok(db, problem, err)) {
        zt_db_close(db);
        return NULL;
    }
    return db;
}

struct zt_db *zt_db_snapshot(struct zt_db *db)
{
    struct zt_db *fixed = zt_alloc(1, sizeof *fixed);
    fixed->rocks = db->rocks;
    fixed->folder = db->folder;
    fixed->mode = ZT_DB_READ;
    fixed->snapshot = rocksdb_create_snapshot(db->rocks);
    return fixed;
}

void zt_db_close(struct zt_db *db)
{
    if (db && db->snapshot) {
        rocksdb_release_snapshot(db->rocks, db->snapshot);
    } else if (db) {
        if (db->rocks) {
            rocksdb_close(db->rocks);
        }
        rocksdb_options_destroy(db->options);
        rocksdb_writeoptions_destroy(db->writing);
        pthread_mutex_destroy(&db->files_lock);
        pthread_mutex_destroy(&db->log_lock);
    }
    free(db);
}

const char *zt_db_folder(const struct zt_db *db)
{
    return db->folder;
}

/* Writes `edits`, or syncs if there are none. */
static bool use_log(struct zt_db *db, rocksdb_writebatch_t *edits, struct zt_error *err)
{
    pthread_mutex_lock(&db->log_lock);
    if (!db->has_log_failed) {
        char *problem = NULL;
        if (edits) {
            rocksdb_write(db->rocks, db->writing, edits, &problem);
        } else {
            rocksdb_flush_wal(db->rocks, 1, &problem);
        }
        db->has_log_failed = !zt_rocks_ok(db, problem, &db->log_error);
    }
    bool ok = !db->has_log_failed;
    if (!ok) {
        *err = db->log_error;
    }
    pthread_mutex_unlock(&db->log_lock);
    return ok;
}

bool zt_db_sync(struct zt_db *db, struct zt_error *err)
{
    return (db->mode != ZT_DB_WRITE && db->mode != ZT_DB_CREATE) || use_log(db, NULL, err);
}

bool zt_db_flush(struct zt_db *db, struct zt_error *err)
{
    char *problem = NULL;
    rocksdb_flushoptions_t *options = rocksdb_flushoptions_create();
    rocksdb_flush(db->rocks, options, &problem);
    rocksdb_flushoptions_destroy(options);
    return zt_rocks_ok(db, problem, err);
}

bool zt_db_checkpoint(struct zt_db *db, const char *path, struct zt_error *err)
{
    char *problem = NULL;
    rocksdb_checkpoint_t *checkpoint = rocksdb_checkpoint_object_create(db->rocks, &problem);
    if (checkpoint) {
        pthread_mutex_lock(&db->files_lock);
        rocksdb_checkpoint_create(checkpoint, path, CHECKPOINT_LOG_BYTES, &problem);
        pthread_mutex_unlock(&db->files_lock);
        rocksdb_checkpoint_object_destroy(checkpoint);
    }
    return zt_rocks_ok(db, problem, err) && zt_db_sync(db, err);
}

static rocksdb_readoptions_t *reading_options(const struct zt_db *db)
{
    rocksdb_readoptions_t *options = rocksdb_readoptions_create();
    rocksdb_readoptions_set_snapshot(options, db->snapshot);
    return options;
}

enum zt_step zt_db_get(struct zt_db *db, struct zt_bytes key, struct zt_buf *value,
                       struct zt_error *err)
{
    char *problem = NULL;
    size_t size = 0;
    rocksdb_readoptions_t *options = reading_options(db);
    char *found = rocksdb_get(db->rocks, options, zt_chars(key), key.size, &size, &problem);
    rocksdb_readoptions_destroy(options);
    if (!found) {
        return zt_rocks_ok(db, problem, err) ? ZT_STEP_END : ZT_STEP_ERROR;
    }
    zt_buf_set(value, zt_bytes_of(found, size));
    rocksdb_free(found);
    return ZT_STEP_ITEM;
}

struct zt_range {
    const struct zt_db *db;
    struct zt_buf end;
    rocksdb_readoptions_t *options;
    rocksdb_iterator_t *iterator;
};

struct zt_range *zt_range_open(struct zt_db *db, struct zt_bytes end)
{
    struct zt_range *range = zt_alloc(1, sizeof *range);
    /* RocksDB counts each step of this thread's iterators unless it is told not to. */
    rocksdb_set_perf_level(rocksdb_disable);
    range->db = db;
    zt_buf_set(&range->end, end);
    range->options = reading_options(db);
    rocksdb_readoptions_set_iterate_upper_bound(range->options, zt_buf_text(&range->end), end.size);
    range->iterator = rocksdb_create_iterator(db->rocks, range->options);
    return range;
}

void zt_range_close(struct zt_range **range)
{
    rocksdb_iter_destroy((*range)->iterator);
    rocksdb_readoptions_destroy((*range)->options);
    zt_buf_free(&(*range)->end);
    free(*range);
}

void zt_range_seek(struct zt_range *range, struct zt_bytes key)
{
    rocksdb_iter_seek(range->iterator, zt_chars(key), key.size);
}

void zt_range_seek_back(struct zt_range *range, struct zt_bytes key)
{
    rocksdb_iter_seek_for_prev(range->iterator, zt_chars(key), key.size);
}

enum zt_step zt_range_peek(struct zt_range *range, struct zt_record *record, struct zt_error *err)
{
    if (!rocksdb_iter_valid(range->iterator)) {
        char *problem = NULL;
        rocksdb_iter_get_error(range->iterator, &problem);
        return zt_rocks_ok(range->db, problem, err) ? ZT_STEP_END : ZT_STEP_ERROR;
    }
    record->key.data = (const uint8_t *)rocksdb_iter_key(range->iterator, &record->key.size);
    record->value.data = (const uint8_t *)rocksdb_iter_value(range->iterator, &record->value.size);
    return ZT_STEP_ITEM;
}

void zt_range_advance(struct zt_range *range)
{
    rocksdb_iter_next(range->iterator);
}

struct zt_batch {
    rocksdb_writebatch_t *edits;
};

struct zt_batch *zt_batch_open(void)
{
    struct zt_batch *batch = zt_alloc(1, sizeof *batch);
    batch->edits = rocksdb_writebatch_create();
    return batch;
}

void zt_batch_close(struct zt_batch **batch)
{
    rocksdb_writebatch_destroy((*batch)->edits);
    free(*batch);
}

void zt_batch_put(struct zt_batch *batch, struct zt_bytes key, struct zt_bytes value)
{
    rocksdb_writebatch_put(batch->edits, zt_chars(key), key.size, zt_chars(value), value.size);
}

void zt_batch_delete(struct zt_batch *batch, struct zt_bytes key)
{
    rocksdb_writebatch_delete(batch->edits, zt_chars(key), key.size);
}

void zt_batch_delete_range(struct zt_batch *batch, struct zt_bytes from, struct zt_bytes end)
{
    rocksdb_writebatch_delete_range(batch->edits, zt_chars(from), from.size, zt_chars(end),
                                    end.size);
}

size_t zt_batch_size(struct zt_batch *batch)
{
    size_t size = 0;
    rocksdb_writebatch_data(batch->edits, &size);
    return size;
}

bool zt_db_write(struct zt_db *db, struct zt_batch *batch, struct zt_error *err)
{
    if (rocksdb_writebatch_count(batch->edits) == 0) {
        return true;
    }
    bool ok = use_log(db, batch->edits, err);
    /* Clearing it would keep the memory of its largest contents. */
    rocksdb_writebatch_destroy(batch->edits);
    batch->edits = rocksdb_writebatch_create();
    return ok;
}
