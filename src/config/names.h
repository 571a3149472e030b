/* Names of databases, tables and columns, each bare or in backticks as in SQL. The readers
 * behave like those of values.h. */
#ifndef ZT_CONFIG_NAMES_H
#define ZT_CONFIG_NAMES_H

#include "config/reader.h"

/* Reads database.table, or a table alone with a NULL database. False if it is neither. */
ZT_MUST_CHECK bool zt_config_split_name(struct zt_arena *arena, const char *text,
                                        const char **database, const char **table);

const char *zt_config_name(struct zt_config_reader *reader, const struct zt_node *section,
                           const char *key);
/* A name that a dot would make look like database.table. */
const char *zt_config_table_name(struct zt_config_reader *reader, const struct zt_node *section,
                                 const char *key);
/* From database.table. It has both or neither. */
struct zt_table_name zt_config_source_name(struct zt_config_reader *reader,
                                           const struct zt_node *section, const char *key);
/* A list of columns, or one. In the order written, without repeats. */
struct zt_names zt_config_columns(struct zt_config_reader *reader, const struct zt_node *section,
                                  const char *key);

/* Appends one text that is the same for two lists if they name the same columns. */
void zt_config_add_column_set(struct zt_buf *out, struct zt_names columns);

#endif
