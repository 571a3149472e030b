/* The columns that one mapping publishes, over all the schemas that its table has had. */
#ifndef ZT_ZIPPER_SHAPE_H
#define ZT_ZIPPER_SHAPE_H

#include "model/settings.h"
#include "model/table.h"

struct zt_cell {
    const struct zt_column *column; /* the type that the value had; NULL if there was no column */
    struct zt_bytes value;          /* encoded as in model/value.h */
};

struct zt_shape_column {
    uint32_t id;
    const char *name; /* its newest; a dropped column's gets a suffix if another took it */
    bool is_ignored;
    bool is_masked; /* then each of its versions is the CHAR(64) that is published */
    /* The column in each of the table's schemas; NULL where it was absent or excluded. Those past
     * the shape's count are there too: a commit can be stamped earlier than the DDL before it. */
    const struct zt_column **versions;
    const struct zt_column *newest; /* of those within the shape's count */
    /* What a row of each schema shows if it lacks the column: NULL, or a backfilled default that is
     * not yet masked. */
    struct zt_cell *absent;
};

struct zt_shape {
    const struct zt_table *table;
    const struct zt_mapping *mapping;
    int64_t until;       /* history from this instant on is left out; INT64_MAX for none */
    size_t schema_count; /* of the table's schemas, those before `until` */
    /* In the source's order, each dropped column after the one that it followed. */
    struct zt_shape_column *columns;
    size_t column_count;
    size_t *key; /* indexes into `columns` */
    size_t key_count;
    /* For each schema: where in `columns` each value of its rows belongs, or ZT_NOT_FOUND. */
    struct zt_placement {
        size_t *slots;
        const struct zt_column **sources; /* each value's column, never masked */
        size_t count;
    } * placements;
};

/* Fails if the mapping lists a column that the table never had, if a published column has
 * the name of one that we add, or if its shards cannot be merged. The shape lives in `arena` and
 * borrows the table, which must have a schema, and the mapping. */
ZT_MUST_CHECK bool zt_shape_make(struct zt_arena *arena, const struct zt_table *table,
                                 const struct zt_mapping *mapping, int64_t until,
                                 struct zt_shape *shape, struct zt_error *err);

bool zt_shape_has_column(const struct zt_shape *shape, uint32_t id);

#endif
