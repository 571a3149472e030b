/* The one type under which a file shows a column whose type has changed over time. */
#ifndef ZT_FILES_HEADING_H
#define ZT_FILES_HEADING_H

#include "zipper/shape.h"

/* Types whose values are written alike. */
enum zt_family {
    ZT_FAMILY_TEXT,
    ZT_FAMILY_EXACT, /* integers and DECIMAL */
    ZT_FAMILY_REAL,
    ZT_FAMILY_DATETIME, /* DATE too */
    ZT_FAMILY_TIMESTAMP,
    ZT_FAMILY_TIME,
    ZT_FAMILY_BINARY,
    ZT_FAMILY_JSON,
};

enum zt_family zt_family_of(const struct zt_column *column);

/* The bits of an INT, BIT or YEAR column's greatest value. */
uint32_t zt_magnitude_bits(const struct zt_column *column);

/* The column under its published name, with a type that holds all its versions' values. It
 * borrows its text from the shape, and its `sql_type` means nothing. */
struct zt_column zt_heading_of(const struct zt_shape *shape, size_t column);

/* A column that we add. Its text is UTF-8, and its times have microseconds. */
struct zt_column zt_heading_added(const char *name, enum zt_type type);

#endif
