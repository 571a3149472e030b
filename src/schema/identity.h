/* Which column is which, over a table's life. Each function edits the table's record by replacing
 * its arrays with new ones in `arena`, so a shallow copy of the record serves as a draft. */
#ifndef ZT_SCHEMA_IDENTITY_H
#define ZT_SCHEMA_IDENTITY_H

#include "base/error.h"
#include "model/definition.h"
#include "model/table.h"
#include "schema/key_choice.h"
#include "schema/statement/statement.h"

/* Takes note of the columns that a statement renames or drops. */
void zt_identity_follow(struct zt_arena *arena, struct zt_table *table,
                        const struct zt_touch *touch);

/* Ties each column name that the table's mappings list to a column, unless it is tied already,
 * and forgets the names that they no longer list. */
void zt_identity_bind(struct zt_arena *arena, struct zt_table *table,
                      const struct zt_settings *settings);

/* Makes the live definition the table's newest schema, from the instant `since`, under the
 * configured key, stored columns and soft delete. *has_changed says whether any of that is new.
 * Fails with ZT_NEEDS_FIX, and then the record is not to be used, if a listed column is gone or
 * no index suits. A mapping of the table must be configured. Unless zt_key_continues() holds of
 * the newest schemas before and after, the result does not describe the stored chains. */
ZT_MUST_CHECK bool zt_identity_adopt(struct zt_arena *arena, struct zt_table *table,
                                     const struct zt_settings *settings,
                                     const struct zt_definition *live, int64_t since,
                                     bool *has_changed, struct zt_error *err);

/* The same, under another rule for the key. */
ZT_MUST_CHECK bool zt_identity_adopt_by(struct zt_arena *arena, struct zt_table *table,
                                        const struct zt_settings *settings, enum zt_key_rule rule,
                                        const struct zt_definition *live, int64_t since,
                                        bool *has_changed, struct zt_error *err);

/* The rules of the table's mappings, or NULL if it has none. */
const struct zt_capture_rules *zt_rules_of(const struct zt_settings *settings,
                                           const struct zt_table *table);

#endif
