/* A copy of one stored row, and the comparison of rows that different schemas wrote. */
#ifndef ZT_ZIPPER_IMAGE_H
#define ZT_ZIPPER_IMAGE_H

#include "model/table.h"

/* {0} is no row. The owner frees `row`. */
struct zt_image {
    bool is_present;
    uint32_t schema;
    struct zt_buf row;
};

static inline void zt_image_set(struct zt_image *image, uint32_t schema, struct zt_bytes row)
{
    image->is_present = true;
    image->schema = schema;
    zt_buf_set(&image->row, row);
}

static inline void zt_image_copy(struct zt_image *to, const struct zt_image *from)
{
    to->is_present = false;
    if (from->is_present) {
        zt_image_set(to, from->schema, zt_buf_bytes(&from->row));
    }
}

/* One more than the highest column id in the table's schemas. */
size_t zt_column_id_limit(const struct zt_table *table);

/* The later of `at_least` and the last schema that held from before the instant `end`. */
uint32_t zt_schema_in_force(const struct zt_table *table, uint32_t at_least, int64_t end);

struct zt_comparer;

/* Compares every column until told otherwise. Borrows the table. The caller frees the result. */
struct zt_comparer *zt_comparer_new(const struct zt_table *table);
void zt_comparer_free(struct zt_comparer *comparer);
void zt_comparer_leave_out(struct zt_comparer *comparer, uint32_t column_id);
/* From now on, a row from before a column came has that column's default. False if none has one. */
bool zt_comparer_backfill(struct zt_comparer *comparer);

/* Whether the rows differ in a column of the schema `in_force`. One that a row lacks is NULL.
 * In a merged table no one schema is in force, so all count that the later row's has not dropped.
 */
bool zt_comparer_differ(struct zt_comparer *comparer, const struct zt_image *before,
                        uint32_t schema, struct zt_bytes row, uint32_t in_force);

/* Whether `schema` stores a column that the earlier schema `before` lacks, though one before that
 * had it. A chain's older rows may then hold a value, so a row that lacks it cannot stand for
 * NULL, and the chain needs a new one. */
bool zt_comparer_sees_return(struct zt_comparer *comparer, uint32_t before, uint32_t schema);

/* Whether two encoded values are one. The columns may be NULL. */
bool zt_values_equal(const struct zt_column *a_column, struct zt_bytes a,
                     const struct zt_column *b_column, struct zt_bytes b);

#endif
