/* The columns of a mapping's rows: the source's, then those that we add. */
#ifndef ZT_ROWS_COLUMNS_H
#define ZT_ROWS_COLUMNS_H

#include "zipper/shape.h"

/* A column that we add. Its text is UTF-8, and its times have microseconds. */
struct zt_column zt_added_column(const char *name, enum zt_type type);

/* Of zipper rows, or of changes. Each of the source's has a type that holds the values of all the
 * shape's schemas. They live in `arena` and the shape. */
struct zt_column *zt_row_columns(struct zt_arena *arena, const struct zt_shape *shape,
                                 bool is_changes, size_t *count);

/* Just the added ones: start, end, and any id and current column; or the change's type. Returns
 * their count. */
#define ZT_MOST_ADDED_COLUMNS 4
size_t zt_added_columns(const struct zt_mapping *mapping, bool is_changes,
                        struct zt_column columns[ZT_MOST_ADDED_COLUMNS]);

#endif
