#include "zipper/image.h"

#include <stdlib.h>

#include "base/charset.h"
#include "model/value.h"

struct side {
    const struct zt_column *column;
    struct zt_bytes value;
};

struct zt_comparer {
    const struct zt_table *table;
    struct zt_schema every; /* of a merged table: just the id of each column */
    bool leaves_any_out;
    struct {
        uint32_t before, schema;
        bool answer;
    } last_return; /* the last such question */
    struct pair {
        bool is_left_out;
        struct side sides[2];
        struct side backfill; /* for a row of a schema before `added_in` */
        size_t added_in;
    } by_id[];
};

size_t zt_column_id_limit(const struct zt_table *table)
{
    uint32_t highest = 0;
    for (size_t s = 0; s < table->schema_count; s++) {
        for (size_t i = 0; i < table->schemas[s].column_count; i++) {
            highest = ZT_MAX(highest, table->schemas[s].columns[i].id);
        }
    }
    return (size_t)highest + 1;
}

uint32_t zt_schema_in_force(const struct zt_table *table, uint32_t at_least, int64_t end)
{
    uint32_t schema = (uint32_t)table->schema_count - 1;
    while (schema > at_least && table->schemas[schema].since >= end) {
        schema--;
    }
    return schema;
}

struct zt_comparer *zt_comparer_new(const struct zt_table *table)
{
    struct zt_comparer *comparer =
        zt_alloc(1, sizeof *comparer + zt_column_id_limit(table) * sizeof(struct pair));
    comparer->table = table;
    if (table->shards) {
        struct zt_schema *every = &comparer->every;
        every->column_count = zt_column_id_limit(table);
        every->columns = zt_alloc(every->column_count, sizeof *every->columns);
        for (uint32_t id = 0; id < every->column_count; id++) {
            every->columns[id].id = id;
        }
    }
    return comparer;
}

void zt_comparer_free(struct zt_comparer *comparer)
{
    if (comparer) {
        free(comparer->every.columns);
    }
    free(comparer);
}

void zt_comparer_leave_out(struct zt_comparer *comparer, uint32_t column_id)
{
    comparer->by_id[column_id].is_left_out = true;
    comparer->leaves_any_out = true;
}

bool zt_comparer_backfill(struct zt_comparer *comparer)
{
    const struct zt_table *table = comparer->table;
    bool has_any = false;
    for (size_t s = 0; s < table->schema_count; s++) {
        const struct zt_schema *schema = &table->schemas[s];
        for (size_t i = 0; i < schema->default_count; i++) {
            const struct zt_default *given = &schema->defaults[i];
            struct pair *pair = &comparer->by_id[given->column_id];
            size_t first = 0;
            if (zt_table_first_default(table, given->column_id, &first) == given) {
                pair->backfill = (struct side){
                    &schema->columns[zt_schema_find_id(schema, given->column_id)], given->value};
                pair->added_in = s;
                has_any = true;
            }
        }
    }
    return has_any;
}

static bool stores(const struct zt_schema *schema, uint32_t column_id)
{
    size_t index = zt_schema_find_id(schema, column_id);
    return index != ZT_NOT_FOUND && !schema->columns[index].is_excluded;
}

static bool has_returned(const struct zt_schema *schemas, uint32_t before, uint32_t schema)
{
    for (size_t i = 0; i < schemas[schema].column_count; i++) {
        const struct zt_column *column = &schemas[schema].columns[i];
        if (column->is_excluded || stores(&schemas[before], column->id)) {
            continue;
        }
        for (uint32_t earlier = 0; earlier < before; earlier++) {
            if (stores(&schemas[earlier], column->id)) {
                return true;
            }
        }
    }
    return false;
}

bool zt_comparer_sees_return(struct zt_comparer *comparer, uint32_t before, uint32_t schema)
{
    const struct zt_schema *schemas = comparer->table->schemas;
    for (size_t i = 0; i < schemas[before].dropped_count; i++) {
        if (stores(&schemas[schema], schemas[before].dropped[i])) {
            return true;
        }
    }
    if (before >= schema || comparer->table->shards) {
        return false;
    }
    if (comparer->last_return.before != before || comparer->last_return.schema != schema) {
        comparer->last_return.before = before;
        comparer->last_return.schema = schema;
        comparer->last_return.answer = has_returned(schemas, before, schema);
    }
    return comparer->last_return.answer;
}

bool zt_values_equal(const struct zt_column *a_column, struct zt_bytes a,
                     const struct zt_column *b_column, struct zt_bytes b)
{
    bool has_same_bytes = zt_bytes_equal(a, b);
    if (a_column == b_column || !a_column || !b_column || !zt_column_is_text(a_column) ||
        !zt_column_is_text(b_column) || strcmp(a_column->charset, b_column->charset) == 0) {
        return has_same_bytes;
    }
    /* A column can change its character set and keep its bytes, which then spell other text. */
    struct zt_value a_value = zt_value_of(a);
    struct zt_value b_value = zt_value_of(b);
    if (a_value.kind != ZT_VALUE_BYTES || b_value.kind != ZT_VALUE_BYTES) {
        return has_same_bytes;
    }
    ZT_LOCAL_BUF(a_text);
    ZT_LOCAL_BUF(b_text);
    bool is_exact = zt_charset_to_utf8(&a_text, a_column->charset, a_value.bytes);
    is_exact &= zt_charset_to_utf8(&b_text, b_column->charset, b_value.bytes);
    /* Format 1 has a version at each conversion, and those stay. */
    return (has_same_bytes || (is_exact && (a_column->is_converted || b_column->is_converted))) &&
           zt_bytes_equal(zt_buf_bytes(&a_text), zt_buf_bytes(&b_text));
}

static void split(struct zt_comparer *comparer, size_t side, uint32_t schema_index,
                  struct zt_bytes row)
{
    const struct zt_schema *schema = &comparer->table->schemas[schema_index];
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        if (!column->is_excluded) {
            comparer->by_id[column->id].sides[side] = (struct side){column, zt_value_skip(&in)};
        }
    }
}

bool zt_comparer_differ(struct zt_comparer *comparer, const struct zt_image *before,
                        uint32_t schema, struct zt_bytes row, uint32_t in_force)
{
    if (before->schema == schema) {
        bool differ = !zt_bytes_equal(zt_buf_bytes(&before->row), row);
        if (!differ || (schema == in_force && !comparer->leaves_any_out)) {
            return differ;
        }
    }
    const struct zt_table *table = comparer->table;
    const struct zt_schema *columns = table->shards ? &comparer->every : &table->schemas[in_force];
    const struct side absent = {NULL, zt_null_encoding()};
    for (size_t i = 0; i < columns->column_count; i++) {
        struct pair *pair = &comparer->by_id[columns->columns[i].id];
        pair->sides[0] = before->schema < pair->added_in ? pair->backfill : absent;
        pair->sides[1] = schema < pair->added_in ? pair->backfill : absent;
    }
    split(comparer, 0, before->schema, zt_buf_bytes(&before->row));
    split(comparer, 1, schema, row);
    for (size_t i = 0; i < table->schemas[schema].dropped_count; i++) {
        comparer->by_id[table->schemas[schema].dropped[i]].sides[0] = absent;
    }
    for (size_t i = 0; i < columns->column_count; i++) {
        const struct pair *pair = &comparer->by_id[columns->columns[i].id];
        if (!pair->is_left_out && !columns->columns[i].is_excluded &&
            !zt_values_equal(pair->sides[0].column, pair->sides[0].value, pair->sides[1].column,
                             pair->sides[1].value)) {
            return true;
        }
    }
    return false;
}
