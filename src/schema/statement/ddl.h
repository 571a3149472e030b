/* The statements that make, change and remove things. */
#ifndef ZT_SCHEMA_STATEMENT_DDL_H
#define ZT_SCHEMA_STATEMENT_DDL_H

#include "schema/statement/parser.h"

/* Reads from the statement's first word. One about anything but tables, their indexes and
 * databases adds no action. False if it is no such statement, or a name cannot be read. */
ZT_MUST_CHECK bool zt_ddl_read(struct zt_parser *parser);

#endif
