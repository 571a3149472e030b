/* RocksDB, as an ordered map of bytes. This knows nothing of what the records mean. */
#ifndef ZT_STORE_DATABASE_H
#define ZT_STORE_DATABASE_H

#include "base/buffer.h"
#include "base/error.h"

enum zt_db_mode {
    ZT_DB_READ, /* writes nothing, and needs no file's name once it is open */
    ZT_DB_WRITE,
    ZT_DB_CREATE,
    ZT_DB_SCRATCH, /* new, and with no log */
};

/* Safe from any thread. Once a write or a sync has failed, so does every later one. */
struct zt_db;

/* Messages call it the store in `folder`. Both strings must outlive it. */
struct zt_db *zt_db_open(const char *path, const char *folder, enum zt_db_mode mode,
                         struct zt_error *err);
/* A handle that reads the database as it stands now. Close it first. */
struct zt_db *zt_db_snapshot(struct zt_db *db);
void zt_db_close(struct zt_db *db);               /* accepts NULL */
const char *zt_db_folder(const struct zt_db *db); /* the store's */

/* Reports that the store in `folder` is damaged, with err's message as the cause. Always false. */
bool zt_blame_damage(const char *folder, struct zt_error *err);
/* The same, for a record that cannot be read: "an operation", say. */
bool zt_db_bad_record(const struct zt_db *db, const char *what, struct zt_error *err);

/* Makes all that was written survive a power cut. */
ZT_MUST_CHECK bool zt_db_sync(struct zt_db *db, struct zt_error *err);
/* The same, and leaves no log for the next opening to replay. */
ZT_MUST_CHECK bool zt_db_flush(struct zt_db *db, struct zt_error *err);
/* Links the synced database into a folder that is missing. */
ZT_MUST_CHECK bool zt_db_checkpoint(struct zt_db *db, const char *path, struct zt_error *err);

/* Replaces the contents of `value`. */
ZT_MUST_CHECK enum zt_step zt_db_get(struct zt_db *db, struct zt_bytes key, struct zt_buf *value,
                                     struct zt_error *err);

struct zt_record {
    struct zt_bytes key, value;
};

/* Walks the records before `end`, as they stood when it was opened. Seek first. */
struct zt_range;

struct zt_range *zt_range_open(struct zt_db *db, struct zt_bytes end);
void zt_range_close(struct zt_range **range); /* suits ZT_SCOPED */
void zt_range_seek(struct zt_range *range, struct zt_bytes key);
/* To the last record that is not past the key. */
void zt_range_seek_back(struct zt_range *range, struct zt_bytes key);
/* The record that it stands on, borrowed until it moves. */
ZT_MUST_CHECK enum zt_step zt_range_peek(struct zt_range *range, struct zt_record *record,
                                         struct zt_error *err);
/* Only from a record. */
void zt_range_advance(struct zt_range *range);

/* Edits that are written together or not at all. */
struct zt_batch;

struct zt_batch *zt_batch_open(void);
void zt_batch_close(struct zt_batch **batch); /* suits ZT_SCOPED */
void zt_batch_put(struct zt_batch *batch, struct zt_bytes key, struct zt_bytes value);
void zt_batch_delete(struct zt_batch *batch, struct zt_bytes key);
void zt_batch_delete_range(struct zt_batch *batch, struct zt_bytes from, struct zt_bytes end);
size_t zt_batch_size(struct zt_batch *batch);
/* Empties the batch. */
ZT_MUST_CHECK bool zt_db_write(struct zt_db *db, struct zt_batch *batch, struct zt_error *err);
/* These serve store/purge.h. */

/* It rises with every edit. */
uint64_t zt_db_version(struct zt_db *db);
bool zt_db_has_snapshot_before(struct zt_db *db, uint64_t version);
/* Rewrites the table files of a range, without what is deleted and no snapshot can see. */
ZT_MUST_CHECK bool zt_db_compact(struct zt_db *db, struct zt_bytes from, struct zt_bytes end,
                                 struct zt_error *err);
/* Set and cleared in turn. */
void zt_db_interrupt_compactions(struct zt_db *db, bool interrupts);
/* Starts a new log, and a manifest that names no table file which is out of use by now. No record
 * may have `spare_key`. */
ZT_MUST_CHECK bool zt_db_start_new_files(struct zt_db *db, struct zt_bytes spare_key,
                                         struct zt_error *err);
/* Whether one of the files that RocksDB's folder had before that is still there, and is a log, a
 * manifest or a table file out of use. NULL ends the names. */
bool zt_db_keeps_old_file(struct zt_db *db, const char *path, const char *const *names);

#endif
