/* The other tables whose definitions a table's record keeps up with their DDL: the copies in which
 * tools such as pt-online-schema-change prepare a change, to rename them into its place, and the
 * ancestors whose changes cascade into it. */
#ifndef ZT_CAPTURE_RELATIVES_H
#define ZT_CAPTURE_RELATIVES_H

#include "capture/sink.h"
#include "model/table.h"
#include "schema/evolution/evolution.h"

/* A table and one statement. It borrows all of these. */
struct zt_family {
    const struct zt_table *table;
    const struct zt_server_settings *server;
    const struct zt_table_ddl *ddl;
};

/* Whether the statement is about a relative, or makes a copy. */
bool zt_family_is_touched(const struct zt_table *table, const struct zt_statement *statement,
                          bool folds_names);

bool zt_family_has_ancestor_in(const struct zt_family *family);
/* Takes away the presumed definitions that a statement at this place disproves, by replacing the
 * record's array. Returns the earliest instant from which one was relied on, or 0. */
int64_t zt_family_disprove(struct zt_arena *arena, struct zt_table *table,
                           const struct zt_statement *statement, const struct zt_log_place *place,
                           bool folds_names);

bool zt_family_is_own_name(const struct zt_family *family, struct zt_table_name name);
/* NULL if it has none of that name. */
const struct zt_relative *zt_family_find(const struct zt_family *family, struct zt_table_name name);
/* Whether a tool made it that fills it with the table's rows, and with nothing else. */
bool zt_family_is_working_copy(const struct zt_family *family, const struct zt_relative *relative);

/* What the statement leaves under a name, by the definitions that the record has. */
struct zt_evolution zt_family_evolve(struct zt_arena *arena, const struct zt_family *family,
                                     struct zt_table_name name);

/* How each column of that result stands to the table, if it came from this copy. In `arena`. */
struct zt_lineage *zt_lineages_follow(struct zt_arena *arena, const struct zt_relative *copy,
                                      const struct zt_evolution *evolution);

/* The relatives after the statement, in `arena`. One whose definition is lost is left out. */
struct zt_relative *zt_family_follow(struct zt_arena *arena, const struct zt_family *family,
                                     size_t *count);

#endif
