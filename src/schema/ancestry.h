/* A table's ancestors: those whose changes can reach it through foreign keys. Its record has their
 * definitions among its relatives. What keeps such a cascade from being worked out exactly is an
 * obstacle, which is given in words. No I/O. */
#ifndef ZT_SCHEMA_ANCESTRY_H
#define ZT_SCHEMA_ANCESTRY_H

#include "model/table.h"

/* Whether it changes the child's rows, on a delete or on an update. */
bool zt_foreign_key_acts(const struct zt_foreign_key *key);
bool zt_definition_has_acting_key(const struct zt_definition *definition);
bool zt_foreign_key_is_to(const struct zt_foreign_key *key, const char *database, const char *table,
                          bool folds_names);

/* A foreign key on the way to the table, and which of its parent's changes get that far. */
struct zt_route {
    const struct zt_foreign_key *key;
    /* The table's own, or a relative's. NULL if the record has none, and absent if the source has
     * no such table or hides it. */
    const struct zt_definition *parent;
    bool on_delete, on_update;
};

struct zt_routes {
    struct zt_route *items;
    size_t count;
    bool is_whole; /* every parent's definition is known */
};

/* Those through one of the table's keys, which comes first, or through all under NULL. They live
 * in `arena`, and borrow from the record. */
struct zt_routes zt_routes_find(struct zt_arena *arena, const struct zt_table *table,
                                const struct zt_foreign_key *key, bool folds_names);

/* Whether the record tells of all that can cascade into the table at its position. */
bool zt_ancestry_is_known(const struct zt_table *table, bool folds_names);
/* Has the ancestors' definitions read again. */
void zt_ancestry_forget(struct zt_arena *arena, struct zt_table *table);

/* To finding the rows that refer to a parent's row of that schema. NULL if there is none. */
const char *zt_obstacle_to_matching(struct zt_arena *arena, const struct zt_table *table,
                                    const struct zt_foreign_key *key,
                                    const struct zt_schema *parent);
/* To giving those rows a new value or NULL. Likewise. */
const char *zt_obstacle_to_setting(struct zt_arena *arena, const struct zt_table *table,
                                   const struct zt_foreign_key *key);
/* The same on MySQL 5.7, which may fail to delete a row that one cascade also sets to NULL. */
const char *zt_obstacle_in_mysql_5(const struct zt_table *table, const struct zt_foreign_key *key,
                                   bool folds_names);

#endif
