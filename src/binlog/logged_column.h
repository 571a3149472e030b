/* One column of a row image. */
#ifndef ZT_BINLOG_LOGGED_COLUMN_H
#define ZT_BINLOG_LOGGED_COLUMN_H

#include "binlog/column_code.h"
#include "model/schema.h"

/* It takes `size` bytes, or as many as a `prefix` of bytes says. */
struct zt_logged_column {
    enum zt_column_code code;
    uint8_t size;
    uint8_t prefix;
    bool is_stored;
    const struct zt_column *column; /* NULL for one that the server hides */
};

#define ZT_UUID_SIZE 16

#endif
