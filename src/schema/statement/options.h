/* The options of a table or a database, and partitioning. */
#ifndef ZT_SCHEMA_STATEMENT_OPTIONS_H
#define ZT_SCHEMA_STATEMENT_OPTIONS_H

#include "schema/statement/parser.h"

/* Reads into the action as many as follow each other without a comma. */
ZT_MUST_CHECK bool zt_options_read(struct zt_parser *parser);

/* Reads any PARTITION BY or REMOVE PARTITIONING, which ends a statement. Stops short at what
 * would fill a new table or version it. */
void zt_partitioning_read(struct zt_parser *parser);

#endif
