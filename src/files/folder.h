/* A folder in Hive's layout: one folder for each day, with one file of JSON lines or Parquet. */
#ifndef ZT_FILES_FOLDER_H
#define ZT_FILES_FOLDER_H

#include "files/rows.h"

/* The members are to be read only. */
struct zt_folder {
    struct zt_arena arena;
    const char *path; /* absolute */
    const char *partition_column;
    enum zt_format format;
    int lock;
    bool has_partitions; /* under any column's name */
    int64_t *days;       /* of the partitions that it had when it was opened */
    size_t day_count;
};

/* Creates it if it is missing, and waits for any other export into it. Close it, also after a
 * failure. */
ZT_MUST_CHECK bool zt_folder_open(struct zt_folder *folder, const char *path,
                                  const char *partition_column, enum zt_format format,
                                  struct zt_error *err);
void zt_folder_close(struct zt_folder *folder);

/* As --format has it, and the files' names. */
const char *zt_folder_format_name(enum zt_format format);

/* A path inside it, which lasts until it is closed. */
const char *zt_folder_path(struct zt_folder *folder, const char *name);

/* Writes or removes _SUCCESS. */
ZT_MUST_CHECK bool zt_folder_mark(struct zt_folder *folder, bool is_whole, struct zt_error *err);

bool zt_folder_has_day(const struct zt_folder *folder, int64_t day);
/* Removes the partitions of all earlier days. */
ZT_MUST_CHECK bool zt_folder_remove_before(struct zt_folder *folder, int64_t day,
                                           struct zt_error *err);

/* Replaces the partitions of the selection's days by the listing's rows, and removes those that
 * are left with none. The open partition stays, even if it is empty. */
ZT_MUST_CHECK bool zt_folder_fill(struct zt_folder *folder, const struct zt_listing *listing,
                                  struct zt_selection selection, struct zt_error *err);

#endif
