/* Constants. An expression is only stepped over. */
#ifndef ZT_SCHEMA_STATEMENT_LITERAL_H
#define ZT_SCHEMA_STATEMENT_LITERAL_H

#include "schema/statement/parser.h"

/* A string, with any that stand right after it, or bytes in hex or in bits. False, without
 * moving, if none comes next. */
ZT_MUST_CHECK bool zt_literal_read_string(struct zt_parser *parser, struct zt_literal *literal);

/* What follows DEFAULT or ON UPDATE. */
ZT_MUST_CHECK bool zt_literal_read(struct zt_parser *parser, struct zt_literal *literal);

#endif
