/* The small file that says what a store is, and is read before RocksDB touches anything. */
#ifndef ZT_STORE_STAMP_H
#define ZT_STORE_STAMP_H

#include "base/buffer.h"
#include "base/error.h"

#define ZT_STAMP_FILE "ZIPTAIL"
#define ZT_STORE_FORMAT 2

struct zt_stamp {
    bool is_backup;
    /* The store has had at least this many. RocksDB takes a log or manifest that was cut short for
     * a crash's doing, and quietly opens an earlier state. */
    uint64_t commits;
    bool is_outdated; /* it names an earlier format; writing it names the present one */
};

/* Refuses a newer format. Messages call it the store in `folder`. */
ZT_MUST_CHECK bool zt_stamp_parse(struct zt_bytes text, const char *folder, struct zt_stamp *stamp,
                                  struct zt_error *err);
/* `path` is RocksDB's folder. */
ZT_MUST_CHECK bool zt_stamp_read(const char *path, const char *folder, struct zt_stamp *stamp,
                                 struct zt_error *err);
ZT_MUST_CHECK bool zt_stamp_write(const char *path, struct zt_stamp stamp, struct zt_error *err);

#endif
