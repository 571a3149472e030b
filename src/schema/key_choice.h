/* Which unique index keys a table's chains. */
#ifndef ZT_SCHEMA_KEY_CHOICE_H
#define ZT_SCHEMA_KEY_CHOICE_H

#include "base/error.h"
#include "model/definition.h"
#include "model/table.h"

enum zt_key_rule {
    ZT_KEY_CONFIGURED,
    /* Failing that, the stored one, if it has an index: the log may yet bring the other's. */
    ZT_KEY_CONFIGURED_SO_FAR,
    ZT_KEY_STORED, /* with or without an index */
};

/* Sets the key of `schema`, which is the live one with ids, in `arena`. Fails with ZT_NEEDS_FIX
 * if no index suits. */
ZT_MUST_CHECK bool zt_key_choose(struct zt_arena *arena, const struct zt_table *table,
                                 const struct zt_capture_rules *rules, enum zt_key_rule rule,
                                 const struct zt_definition *live, struct zt_schema *schema,
                                 struct zt_error *err);

/* Gives all of the table's schemas the key of the newest. One that lacks a column of it gets that,
 * so no row of such a schema may be read afterwards. Edits the array in place. */
void zt_key_impose(struct zt_arena *arena, struct zt_table *table);

/* Whether `key` lists the columns that the table's chains are filed by, in any order. */
bool zt_key_is_listed(const struct zt_table *table, const struct zt_names *listed);

/* The key's columns, as `key` would list them. In `arena`. */
const char *zt_key_text(struct zt_arena *arena, const struct zt_schema *schema);

/* Fails with the reason if a pattern with these rules has no key for a new table. */
ZT_MUST_CHECK bool zt_key_is_usable(const struct zt_capture_rules *rules,
                                    const struct zt_definition *live, struct zt_error *err);

#endif
