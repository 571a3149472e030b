#include "cli/typed_key.h"

#include <strings.h>

#include "base/charset.h"
#include "base/text.h"
#include "cli/when.h"
#include "files/heading.h"
#include "model/key.h"
#include "model/value_text.h"
#include "schema/key_choice.h"
#include "store/shards.h"

static bool put_text(struct zt_buf *row, const struct zt_column *column, const char *typed)
{
    ZT_LOCAL_BUF(stored);
    struct zt_bytes text = zt_bytes_text(typed);
    while (column->type == ZT_TYPE_CHAR && text.size > 0 && text.data[text.size - 1] == ' ') {
        text.size--;
    }
    return zt_charset_from_utf8(&stored, column->charset, text) &&
           zt_put_from_text(row, column, zt_buf_bytes(&stored));
}

static bool put_binary(struct zt_buf *row, const struct zt_column *column, const char *typed)
{
    ZT_LOCAL_BUF(stored);
    if (strncasecmp(typed, "0x", 2) != 0) {
        zt_buf_add_text(&stored, typed);
    } else if (!zt_buf_add_unhex(&stored, zt_bytes_text(typed + 2))) {
        return false;
    }
    while (column->type == ZT_TYPE_BINARY && stored.size < column->length) {
        zt_buf_add_byte(&stored, 0);
    }
    return zt_put_from_text(row, column, zt_buf_bytes(&stored));
}

static bool put_time(struct zt_buf *row, const struct zt_column *column, const char *typed,
                     struct zt_error *err)
{
    struct zt_when when;
    int64_t instant = 0;
    if (!zt_when_parse(typed, &when, err)) {
        /* MySQL also has zero dates and 31 February. */
        return zt_put_from_text(row, column, zt_bytes_text(typed));
    }
    if (column->type != ZT_TYPE_TIMESTAMP) {
        struct zt_civil civil = zt_civil_from_micros(when.wall);
        zt_put_datetime(row, &civil);
        return !when.has_offset ||
               ZT_FAIL(err, ZT_USAGE, "the column has no zone, so leave out the offset");
    }
    bool ok = zt_when_instant(typed, when, &instant, err);
    zt_put_timestamp(row, instant);
    return ok;
}

/* Spaces around a number mean nothing. */
static bool put_plain(struct zt_buf *row, const struct zt_column *column, const char *typed)
{
    ZT_LOCAL_ARENA(arena);
    return column->type != ZT_TYPE_JSON &&
           zt_put_from_text(row, column, zt_bytes_text(zt_text_trim(&arena, typed)));
}

bool zt_typed_value_put(struct zt_buf *row, const struct zt_column *column, const char *typed,
                        struct zt_error *err)
{
    enum zt_family family = zt_family_of(column);
    if (family == ZT_FAMILY_DATETIME || family == ZT_FAMILY_TIMESTAMP) {
        ZT_LOCAL_ARENA(arena);
        return put_time(row, column, zt_text_trim(&arena, typed), err);
    }
    bool fits = zt_column_is_text(column)    ? put_text(row, column, typed)
                : family == ZT_FAMILY_BINARY ? put_binary(row, column, typed)
                                             : put_plain(row, column, typed);
    return fits || ZT_FAIL(err, ZT_USAGE, "'%s' is no value of type %s", typed, column->sql_type);
}

/* The column of each operand. `key` may list the index's columns in another order. */
static size_t operand_column(const struct zt_table *table, const struct zt_names *listed,
                             size_t operand)
{
    const struct zt_schema *schema = zt_table_schema(table);
    size_t column = operand < listed->count && zt_key_is_listed(table, listed)
                        ? zt_schema_find_id(schema, zt_table_resolve(table, listed->items[operand]))
                        : ZT_NOT_FOUND;
    return column == ZT_NOT_FOUND ? schema->key[operand].column : column;
}

struct zt_names zt_typed_key_columns(struct zt_arena *arena, const struct zt_table *table,
                                     const struct zt_names *listed)
{
    const struct zt_schema *schema = zt_table_schema(table);
    struct zt_names names = {0};
    for (size_t i = 0; i < schema->key_count; i++) {
        *ZT_APPEND(arena, names.items, names.count) =
            schema->columns[operand_column(table, listed, i)].name;
    }
    return names;
}

bool zt_typed_key_check_count(const struct zt_table *table, const struct zt_names *listed,
                              size_t count, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(table);
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < schema->key_count; i++) {
        zt_buf_printf(&names, "%s%s", i ? ", " : "",
                      schema->columns[operand_column(table, listed, i)].name);
    }
    return count == schema->key_count ||
           ZT_FAIL(err, ZT_USAGE,
                   "the key of %s.%s is (%s): give one value for each column, in that order",
                   table->database, table->name, zt_buf_text(&names));
}

static bool put_row(const struct zt_table *table, const struct zt_names *listed,
                    const char *const *values, struct zt_buf *row, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(table);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        size_t part = 0;
        while (part < schema->key_count && operand_column(table, listed, part) != i) {
            part++;
        }
        if (part < schema->key_count) {
            if (!zt_typed_value_put(row, column, values[part], err)) {
                return ZT_FAIL_IN(err, "key column %s", column->name);
            }
        } else if (!column->is_excluded) {
            zt_put_null(row);
        }
    }
    return true;
}

/* Shards may file one value in different ways, so it is read as the shard that it names has it. */
bool zt_typed_key_read(const struct zt_table *table, const struct zt_names *listed,
                       const char *const *values, struct zt_buf *key, struct zt_buf *text,
                       struct zt_error *err)
{
    static const struct zt_names in_index_order = {0};
    const struct zt_shard *shard = NULL;
    for (size_t i = 0; zt_table_part_prefix(table, 0).size > 0 && i < table->shards->count; i++) {
        shard =
            strcmp(table->shards->items[i].name, values[0]) == 0 ? &table->shards->items[i] : shard;
    }
    if (!shard && zt_table_part_prefix(table, 0).size > 0) {
        return ZT_FAIL(err, ZT_USAGE, "'%s' is no shard of %s.%s: the key begins with one, like %s",
                       values[0], table->database, table->name, table->shards->items->name);
    }
    table = shard ? shard->table : table;
    ZT_LOCAL_BUF(row);
    ZT_LOCAL_BUF(own);
    if (!put_row(table, shard ? &in_index_order : listed, values + (shard != NULL), &row, err)) {
        return false;
    }
    zt_key_of_row(&own, zt_table_schema(table), zt_buf_bytes(&row));
    zt_buf_set(key, shard ? shard->prefix : (struct zt_bytes){0});
    zt_buf_add_bytes(key, zt_buf_bytes(&own));
    if (text) {
        zt_row_add_key_text(text, zt_table_schema(table), zt_buf_bytes(&row));
    }
    return true;
}
