/* Publishing one mapping's rows as a file, or as a folder of daily partitions. */
#ifndef ZT_FILES_EXPORT_H
#define ZT_FILES_EXPORT_H

#include "files/manifest.h"
#include "files/printer.h"
#include "store/view.h"

enum zt_part {
    ZT_PART_ALL,
    ZT_PART_OPEN,
    ZT_PART_EXPIRED,
    ZT_PART_CHANGES,
};

/* A day that is not given is ZT_NO_DAY. */
struct zt_file_request {
    const struct zt_mapping *mapping;
    const char *time_zone;
    enum zt_format format;
    enum zt_part part;
    int64_t day; /* for expired rows; needed for changes */
    int64_t through;
    const char *path; /* as zt_output_open() takes it, or the folder */

    const char *partition_column; /* NULL: one file */
    int64_t since;                /* for all rows */
};

/* Fails, with ZT_INCOMPLETE, if a day that is not complete could change the rows that `day` and
 * `through` ask for. `table` is NULL if the store has never heard of it. */
ZT_MUST_CHECK bool zt_files_check_complete(const struct zt_view *view, const struct zt_table *table,
                                           const struct zt_file_request *request,
                                           struct zt_error *err);

/* The table must have been loaded. */
ZT_MUST_CHECK bool zt_files_export(struct zt_view *view, const struct zt_table *table,
                                   const struct zt_file_request *request, struct zt_error *err);

#endif
