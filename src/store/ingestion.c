#include "store/ingestion.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/watchdog.h"
#include "store/rocks.h"

#define FILE_BYTES (256 * ZT_MIB) /* before compression */

struct zt_ingestion {
    struct zt_db *db;
    const char *work_folder;
    rocksdb_options_t *options;
    rocksdb_sstfilewriter_t *file; /* NULL between files */
    size_t file_bytes;
    const char **paths;
    size_t path_count;
    char *problem; /* the first */
    struct zt_arena arena;
};

struct zt_ingestion *zt_ingestion_open(struct zt_db *db, const char *work_folder)
{
    struct zt_ingestion *ingestion = zt_alloc(1, sizeof *ingestion);
    ingestion->db = db;
    ingestion->work_folder = work_folder;
    /* RocksDB takes such files for the last level's, but only a copy is made to rest. */
    ingestion->options = rocksdb_options_create_copy(db->options);
    if (db->mode != ZT_DB_CREATE) {
        rocksdb_options_set_bottommost_compression(ingestion->options, rocksdb_lz4_compression);
    }
    return ingestion;
}

void zt_ingestion_close(struct zt_ingestion **ingestion)
{
    struct zt_ingestion *own = *ingestion;
    if (own->file) {
        rocksdb_sstfilewriter_destroy(own->file);
    }
    for (size_t i = 0; i < own->path_count; i++) {
        unlink(own->paths[i]);
    }
    rocksdb_options_destroy(own->options);
    rocksdb_free(own->problem);
    zt_arena_free(&own->arena);
    free(own);
}

void zt_ingestion_cut(struct zt_ingestion *ingestion)
{
    if (ingestion->file && !ingestion->problem) {
        rocksdb_sstfilewriter_finish(ingestion->file, &ingestion->problem);
        rocksdb_sstfilewriter_destroy(ingestion->file);
        ingestion->file = NULL;
        ingestion->file_bytes = 0;
    }
}

static bool has_file_for(struct zt_ingestion *ingestion, size_t size)
{
    if (ingestion->file_bytes >= FILE_BYTES) {
        zt_ingestion_cut(ingestion);
        zt_watchdog_beat();
    }
    if (!ingestion->file && !ingestion->problem) {
        const char *path = zt_arena_printf(&ingestion->arena, "%s/%zu.sst", ingestion->work_folder,
                                           atomic_fetch_add(&ingestion->db->file_count, 1));
        *ZT_APPEND(&ingestion->arena, ingestion->paths, ingestion->path_count) = path;
        rocksdb_envoptions_t *options = rocksdb_envoptions_create();
        ingestion->file = rocksdb_sstfilewriter_create(options, ingestion->options);
        rocksdb_envoptions_destroy(options);
        rocksdb_sstfilewriter_open(ingestion->file, path, &ingestion->problem);
    }
    ingestion->file_bytes += size;
    return !ingestion->problem;
}

void zt_ingestion_put(struct zt_ingestion *ingestion, struct zt_bytes key, struct zt_bytes value)
{
    if (has_file_for(ingestion, key.size + value.size)) {
        rocksdb_sstfilewriter_put(ingestion->file, zt_chars(key), key.size, zt_chars(value),
                                  value.size, &ingestion->problem);
    }
}

void zt_ingestion_delete(struct zt_ingestion *ingestion, struct zt_bytes key)
{
    if (has_file_for(ingestion, key.size)) {
        rocksdb_sstfilewriter_delete(ingestion->file, zt_chars(key), key.size, &ingestion->problem);
    }
}

bool zt_ingestion_finish(struct zt_ingestion *ingestion, struct zt_error *err)
{
    struct zt_db *db = ingestion->db;
    zt_ingestion_cut(ingestion);
    char *problem = ingestion->problem;
    ingestion->problem = NULL;
    if (!zt_rocks_ok(db, problem, err) || !zt_db_sync(db, err)) {
        return false;
    }
    if (ingestion->path_count > 0) {
        rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
        rocksdb_ingestexternalfileoptions_set_move_files(options, 1);
        pthread_mutex_lock(&db->files_lock);
        rocksdb_ingest_external_file(db->rocks, ingestion->paths, ingestion->path_count, options,
                                     &problem);
        pthread_mutex_unlock(&db->files_lock);
        rocksdb_ingestexternalfileoptions_destroy(options);
    }
    return zt_rocks_ok(db, problem, err);
}
