/* What a store and a view are made of. For store/ and its tests. */
#ifndef ZT_STORE_HANDLE_H
#define ZT_STORE_HANDLE_H

#include <stdatomic.h>

#include "store/database.h"
#include "store/stamp.h"
#include "store/store.h"
#include "store/work_folder.h"

/* RocksDB's folder inside a store's. The store exists once this does. */
#define ZT_DATA_FOLDER "rocksdb"
/* How the name of a checkpoint begins, in the writer's work folder. */
#define ZT_CHECKPOINT_PREFIX "checkpoint-"

/* In bytes of the writer's memory. */
struct zt_write_limits {
    size_t ingest; /* from here on, table files beat a batch */
    size_t memory; /* for all of its lots together */
};

/* The last numbers that any of the writers has taken. */
struct zt_numbering {
    atomic_uint_least64_t commit, sequence, parking;
    atomic_uint_least32_t table, cohort;
};

struct zt_store {
    const char *folder;
    const char *data_path;
    enum zt_db_mode mode;
    struct zt_db *db;
    struct zt_stamp stamp;
    int lock; /* the writer's, or -1 */
    struct zt_work_folder work;
    struct zt_write_limits limits, side_limits; /* of the main cohort's writer, and the others' */
    struct zt_numbering numbering;
    atomic_uint checkpoints;
    struct zt_arena arena;
};

struct zt_view {
    struct zt_db *db; /* a snapshot */
    struct zt_store_state state;
};

enum zt_store_kind {
    ZT_STORE_NEW,
    ZT_STORE_BACKUP,
    ZT_STORE_RESTORED, /* root gives it to the folder's owner */
};

/* Fills a new database. It may use the work folder. */
typedef bool zt_store_filler(void *context, struct zt_db *db, const char *work_folder,
                             struct zt_error *err);

/* Builds a store aside, and moves it into the folder once it is whole and synced. Sets the umask
 * as zt_store_open() does. */
ZT_MUST_CHECK bool zt_store_build(const char *folder, enum zt_store_kind kind,
                                  zt_store_filler *fill, void *context, struct zt_error *err);

#endif
