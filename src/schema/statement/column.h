/* A column's definition. */
#ifndef ZT_SCHEMA_STATEMENT_COLUMN_H
#define ZT_SCHEMA_STATEMENT_COLUMN_H

#include "schema/statement/parser.h"

/* Reads from the type to the clause's end. Adds `clause` in any case, for the sake of its names,
 * and after it one for each key that the column declares. */
ZT_MUST_CHECK bool zt_column_read(struct zt_parser *parser, struct zt_clause clause);

/* Reads one element of a CREATE TABLE's list: a column, a key or a check. */
ZT_MUST_CHECK bool zt_element_read(struct zt_parser *parser);

#endif
