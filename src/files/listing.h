/* Rows under headings: what every format writes, wherever the rows come from. */
#ifndef ZT_FILES_LISTING_H
#define ZT_FILES_LISTING_H

#include "rows/walk.h"

enum zt_format {
    ZT_FORMAT_TABLE,
    ZT_FORMAT_CSV,
    ZT_FORMAT_TSV,
    ZT_FORMAT_JSONL,
    ZT_FORMAT_PARQUET,
    ZT_FORMAT_SPREADSHEET, /* CSV that a spreadsheet opens unharmed */
};

/* Sees one value for each heading, borrowed for the call, and the day that the row is filed
 * under. False stops the walk. */
typedef bool zt_listed_row_visitor(void *context, const struct zt_typed_value *row, int64_t day,
                                   struct zt_error *err);

struct zt_listing {
    const char *name; /* of its rows, for messages */
    struct zt_column *headings;
    size_t heading_count;
    const bool *is_key; /* for each heading; NULL if none is */
    /* Gives the same rows each time. */
    bool (*walk)(const struct zt_listing *listing, zt_listed_row_visitor *visit, void *context,
                 struct zt_error *err);
    const void *source; /* for `walk` */
};

#endif
