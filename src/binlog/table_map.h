/* A table map's columns, matched with a schema's. */
#ifndef ZT_BINLOG_TABLE_MAP_H
#define ZT_BINLOG_TABLE_MAP_H

#include "binlog/event.h"
#include "binlog/logged_column.h"

/* The fields, which the caller frees, or NULL as zt_row_format_new() says. */
struct zt_logged_column *zt_table_map_fields(const struct zt_table_map_event *map,
                                             const struct zt_schema *schema, size_t *count,
                                             struct zt_error *err);

#endif
