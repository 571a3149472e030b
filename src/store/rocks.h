/* What the files that call RocksDB share: database.c, compaction.c and ingestion.c. */
#ifndef ZT_STORE_ROCKS_H
#define ZT_STORE_ROCKS_H

#include <pthread.h>
#include <rocksdb/c.h>
#include <stdatomic.h>

#include "store/database.h"

struct zt_db {
    rocksdb_t *rocks;
    const char *folder;
    enum zt_db_mode mode;
    const rocksdb_snapshot_t *snapshot; /* if set, the rest belongs to another handle */
    rocksdb_options_t *options;
    rocksdb_writeoptions_t *writing;
    atomic_size_t file_count; /* names new table files, so that ingestions can share a folder */
    /* A checkpoint lists the table files first and the log later. An ingestion between the two
     * would leave it a commit without that commit's files. */
    pthread_mutex_t files_lock;
    /* Debian's RocksDB 7.8 ends the process if its log is synced after a write to it has failed.
     * So writes and syncs take turns, and the first failure answers for all later ones. */
    pthread_mutex_t log_lock;
    bool has_log_failed;
    struct zt_error log_error;
    atomic_bool is_interrupted; /* compactions on request are */
};

/* Takes RocksDB's error text, which is NULL for success. */
bool zt_rocks_ok(const struct zt_db *db, char *problem, struct zt_error *err);

static inline const char *zt_chars(struct zt_bytes bytes)
{
    return bytes.data ? (const char *)bytes.data : "";
}

#endif
