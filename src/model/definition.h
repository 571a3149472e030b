/* A table as its server defines it, before we have given it column ids and a key. Plain data,
 * owned by the arena that it was made in. No text in it is NULL. */
#ifndef ZT_MODEL_DEFINITION_H
#define ZT_MODEL_DEFINITION_H

#include "model/schema.h"

#define ZT_PRIMARY "PRIMARY" /* the primary key's name */

/* What a column has besides its type. */
struct zt_column_traits {
    bool is_generated;
    bool is_auto_increment;
    bool has_on_update;
    bool is_invisible;
};

struct zt_table_index {
    const char *name;
    struct zt_key_part *parts; /* those that are columns */
    size_t part_count;
    bool is_unique;
    bool has_expression;
    /* The server silently drops an index that it made for a foreign key once another can serve,
     * and never shows which it made. So a plain index in doubt may be gone, and any index in
     * doubt may bear a name that was freed that way. None that the catalog gave is in doubt. */
    bool is_in_doubt;
};

enum zt_referential_action {
    ZT_FK_RESTRICT, /* NO ACTION too */
    ZT_FK_CASCADE,
    ZT_FK_SET_NULL,
    ZT_FK_SET_DEFAULT,
};

struct zt_reference {
    size_t column; /* an index into the child's columns */
    const char *parent_column;
};

struct zt_foreign_key {
    const char *name;
    const char *parent_database, *parent_table;
    struct zt_reference *references;
    size_t reference_count;
    enum zt_referential_action on_delete, on_update;
};

struct zt_definition {
    bool exists; /* if not, the rest is empty */
    /* Columns alone: they have no ids yet, and no key is chosen. */
    struct zt_schema schema;
    struct zt_column_traits *traits; /* one for each column */
    size_t trait_count;
    /* Those that can be a key: unique, and on NOT NULL columns only. */
    struct zt_table_index *indexes;
    size_t index_count;
    struct zt_table_index *other_indexes;
    size_t other_index_count;
    struct zt_foreign_key *foreign_keys;
    size_t foreign_key_count;
    const char *collation; /* the default for new columns */
    const char *engine;
    bool is_partitioned;
};

/* That of a table that does not exist. */
struct zt_definition zt_definition_absent(void);

/* Files the indexes in the two lists, by name. The columns must be in place. Borrows the names
 * and the parts. */
void zt_definition_set_indexes(struct zt_arena *arena, struct zt_definition *definition,
                               const struct zt_table_index *indexes, size_t count);
/* Counts through both lists. NULL past the end. */
const struct zt_table_index *zt_definition_index(const struct zt_definition *definition,
                                                 size_t number);

struct zt_definition zt_definition_copy(struct zt_arena *arena,
                                        const struct zt_definition *definition);

bool zt_definitions_share_foreign_keys(const struct zt_definition *a,
                                       const struct zt_definition *b);

/* NULL if the two can be of one table, or else the first thing that differs, in words. Plain
 * indexes, names that are in doubt and unconfirmed labels do not count. Nor does ON UPDATE on a
 * first TIMESTAMP that is NOT NULL, which any ALTER may add by a setting that is not logged. */
const char *zt_definition_difference(struct zt_arena *arena, const struct zt_definition *a,
                                     const struct zt_definition *b);

#endif
