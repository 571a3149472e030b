/* What a statement's actions do to each name, as far as that shows without a definition. */
#ifndef ZT_SCHEMA_STATEMENT_TOUCHES_H
#define ZT_SCHEMA_STATEMENT_TOUCHES_H

#include "schema/statement/syntax.h"

/* Fills the statement's touches from its actions. */
void zt_touches_gather(struct zt_arena *arena, struct zt_statement *statement);

#endif
