/* Sorted periods to chains. */
#ifndef ZT_IMPORT_STITCH_H
#define ZT_IMPORT_STITCH_H

#include "import/import.h"
#include "import/periods.h"
#include "schema/soft_delete.h"
#include "store/writer.h"

/* It borrows all of these. */
struct zt_stitching {
    const struct zt_import_request *request;
    struct zt_periods *periods;
    const struct zt_schema *schema;
    const struct zt_soft_delete *soft_delete;
    struct zt_writer *writer; /* NULL for a dry run */
    const struct zt_table *table;
    struct zt_import_summary *summary;
    struct zt_moment first; /* set to the earliest start */
};

/* Fails with ZT_NEEDS_FIX, naming keys, for overlaps that it may not or cannot trim. Does not
 * commit. */
ZT_MUST_CHECK bool zt_stitch(struct zt_stitching *stitching, struct zt_error *err);

#endif
