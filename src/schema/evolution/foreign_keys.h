/* A table's foreign keys, through a statement on that table or on a parent. */
#ifndef ZT_SCHEMA_EVOLUTION_FOREIGN_KEYS_H
#define ZT_SCHEMA_EVOLUTION_FOREIGN_KEYS_H

#include "schema/evolution/columns.h"

/* NULL if it has none of that name. */
const struct zt_foreign_key *zt_foreign_key_find(const struct zt_definition *definition,
                                                 const char *name);

/* Whether the clause declares a foreign key that the server heeds, if only to make its index. */
bool zt_adds_foreign_key(const struct zt_revision *revision, const struct zt_clause *clause);

/* Sets the new foreign keys, once the columns, the indexes and the engine are set. */
ZT_MUST_CHECK bool zt_foreign_keys_revise(struct zt_revision *revision);

/* The next two edit the definition's foreign keys in place. */

/* Follows the columns that the statement renames in their parents. */
void zt_foreign_keys_follow_columns(struct zt_work *work, const struct zt_statement *statement,
                                    struct zt_definition *definition);
/* Follows the parents that it renames, and the child itself, which was `from` and is `to`. */
ZT_MUST_CHECK bool zt_foreign_keys_follow_tables(struct zt_work *work,
                                                 const struct zt_statement *statement,
                                                 struct zt_definition *definition,
                                                 struct zt_table_name from,
                                                 struct zt_table_name to);

#endif
