/* What binlog_row_metadata adds to a table map. */
#ifndef ZT_BINLOG_METADATA_H
#define ZT_BINLOG_METADATA_H

#include "binlog/event.h"
#include "binlog/logged_column.h"

/* Checks the signs, names and labels that `metadata` has against the fields' columns. */
ZT_MUST_CHECK bool zt_metadata_check(const struct zt_table_map_event *map, struct zt_bytes metadata,
                                     const struct zt_logged_column *fields, size_t count,
                                     struct zt_error *err);

#endif
