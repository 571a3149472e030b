/* ALTER TABLE. */
#ifndef ZT_SCHEMA_STATEMENT_ALTER_H
#define ZT_SCHEMA_STATEMENT_ALTER_H

#include "schema/statement/parser.h"

/* Reads from the table's name to the end. `ignores` is for ALTER IGNORE. False if a table's name
 * cannot be read. */
ZT_MUST_CHECK bool zt_alter_read(struct zt_parser *parser, bool ignores);

#endif
