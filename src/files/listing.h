/* Rows under headings: what every format prints, wherever the rows come from. */
#ifndef ZT_FILES_LISTING_H
#define ZT_FILES_LISTING_H

#include "files/field.h"

/* Sees one field for each heading, borrowed for the call, and the day that the row is filed
 * under. False stops the walk. */
typedef bool zt_listed_row_visitor(void *context, const struct zt_printed_cell *row, int64_t day,
                                   struct zt_error *err);

struct zt_listing {
    struct zt_column *headings;
    size_t heading_count;
    /* Gives the same rows each time. */
    bool (*walk)(const struct zt_listing *listing, zt_listed_row_visitor *visit, void *context,
                 struct zt_error *err);
    const void *source; /* for `walk` */
};

#endif
