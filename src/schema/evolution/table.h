/* One CREATE or ALTER, applied to one definition. */
#ifndef ZT_SCHEMA_EVOLUTION_TABLE_H
#define ZT_SCHEMA_EVOLUTION_TABLE_H

#include "schema/evolution/work.h"

/* Sets the result's definition, columns, values and any cause of unknown values. The definition
 * may borrow from the old one and from the action. For a CREATE, the old one has no columns, and
 * the collation that the table would inherit, or "". */
ZT_MUST_CHECK bool zt_table_revise(struct zt_work *work, const struct zt_action *action,
                                   const struct zt_definition *old, struct zt_evolution *result);

/* Whether it is one that keeps the rows that it is given, and no others. */
bool zt_engine_is_known(const struct zt_work *work, const char *name);

#endif
