/* A partitioned folder's record of what it holds, in its file _ziptail.json. */
#ifndef ZT_FILES_MANIFEST_H
#define ZT_FILES_MANIFEST_H

#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/time.h"

struct zt_manifest {
    /* Whose rows they are. A folder takes no others. */
    const char *store;
    const char *source;
    const char *rows; /* "versions" or "changes" */
    const char *partition_column;
    const char *format; /* "jsonl" or "parquet" */
    int64_t table_id;
    const char *shards; /* their ids, if that table is a merged one; or NULL */

    int64_t revision;
    const char *form; /* differs if anything else does that shapes a finished day's rows */
    /* The partitions show every change up to this complete day; or ZT_NO_DAY. */
    int64_t complete_through;
    int64_t last_gap_end;  /* of the gaps that the store had then; 0 for none */
    int64_t last_repair;   /* likewise */
    int64_t retained_from; /* no partition has rows from before this day; or ZT_NO_DAY */
};

/* `store` is NULL if the folder has none. The text lives in `arena`. */
ZT_MUST_CHECK bool zt_manifest_read(struct zt_arena *arena, const char *folder,
                                    struct zt_manifest *manifest, struct zt_error *err);
ZT_MUST_CHECK bool zt_manifest_write(const char *folder, const struct zt_manifest *manifest,
                                     struct zt_error *err);

#endif
