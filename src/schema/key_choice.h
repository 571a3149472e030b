/* Which unique index keys a table's chains. */
#ifndef ZT_SCHEMA_KEY_CHOICE_H
#define ZT_SCHEMA_KEY_CHOICE_H

#include "base/error.h"
#include "model/definition.h"
#include "model/table.h"

/* Sets the key of `schema`, which is the live one with ids, in `arena`. Fails with ZT_NEEDS_FIX
 * if no index suits, or if the table has chains that could not go on under it. */
ZT_MUST_CHECK bool zt_key_choose(struct zt_arena *arena, const struct zt_table *table,
                                 const struct zt_capture_rules *rules,
                                 const struct zt_definition *live, struct zt_schema *schema,
                                 struct zt_error *err);

/* Fails likewise if `key` lists other columns than the table's chains have. A name that the table
 * never had passes: its rename may be ahead in the log, and zt_key_choose() judges it then. */
ZT_MUST_CHECK bool zt_key_check_setting(const struct zt_table *table,
                                        const struct zt_capture_rules *rules, struct zt_error *err);

#endif
