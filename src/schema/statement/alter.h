/* ALTER TABLE. A clause that is not known to be cosmetic changes the table. */
#ifndef ZT_SCHEMA_STATEMENT_ALTER_H
#define ZT_SCHEMA_STATEMENT_ALTER_H

#include "schema/statement/touches.h"

/* Reads from the table's name to the end. `may_drop_rows` is for ALTER IGNORE. False if a table's
 * name cannot be read. */
ZT_MUST_CHECK bool zt_alter_read(struct zt_touches *touches, struct zt_tokens *tokens,
                                 bool may_drop_rows);

#endif
