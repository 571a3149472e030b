/* Taking over the history in an existing table on the target server. */
#ifndef ZT_IMPORT_IMPORT_H
#define ZT_IMPORT_IMPORT_H

#include "base/error.h"
#include "model/settings.h"

/* It borrows all of these. */
struct zt_import_request {
    const struct zt_settings *settings;
    const struct zt_mapping *mapping;
    const char *database, *table;
    const char *day_column; /* if set, the rows are daily increments and have no periods */
    const char *start_column, *end_column;
    bool is_closed;
    int64_t open_end; /* a day: an end on or after it is no end */
    bool trims_overlaps;
    bool is_dry_run;
};

struct zt_import_summary {
    uint64_t rows, keys, open_keys;
    uint64_t trimmed, empty; /* periods cut short, and those valid at no time */
    int64_t first, last;     /* instants */
};

/* All or nothing. The table is left suspended, so that the next run joins it to the live one.
 * Missing and unused columns are logged. */
ZT_MUST_CHECK bool zt_import(const struct zt_import_request *request,
                             struct zt_import_summary *summary, struct zt_error *err);

#endif
