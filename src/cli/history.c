/* `history`: every operation of one key. */
#include "files/history.h"

#include <strings.h>

#include "base/charset.h"
#include "cli/arguments.h"
#include "cli/reading.h"
#include "cli/when.h"
#include "files/heading.h"
#include "model/key.h"
#include "model/value_text.h"
#include "schema/key_choice.h"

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

static bool put_value(struct zt_buf *row, const struct zt_column *column, const char *typed,
                      struct zt_error *err)
{
    enum zt_family family = zt_family_of(column);
    if (family == ZT_FAMILY_DATETIME || family == ZT_FAMILY_TIMESTAMP) {
        return put_time(row, column, typed, err);
    }
    bool fits = zt_column_is_text(column)    ? put_text(row, column, typed)
                : family == ZT_FAMILY_BINARY ? put_binary(row, column, typed)
                                             : zt_put_from_text(row, column, zt_bytes_text(typed));
    return fits || ZT_FAIL(err, ZT_USAGE, "'%s' is no value of type %s", typed, column->sql_type);
}

/* The column of each operand. `key` may list the index's columns in another order. */
static size_t operand_column(const struct zt_table *table, const struct zt_names *listed,
                             size_t operand)
{
    const struct zt_schema *schema = zt_table_schema(table);
    size_t column = zt_key_is_listed(table, listed)
                        ? zt_schema_find_id(schema, zt_table_resolve(table, listed->items[operand]))
                        : ZT_NOT_FOUND;
    return column == ZT_NOT_FOUND ? schema->key[operand].column : column;
}

static bool check_count(const struct zt_invocation *call, const struct zt_table *table,
                        const struct zt_names *listed, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(table);
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < schema->key_count; i++) {
        zt_buf_printf(&names, "%s%s", i ? ", " : "",
                      schema->columns[operand_column(table, listed, i)].name);
    }
    return call->operand_count == schema->key_count ||
           ZT_FAIL(err, ZT_USAGE,
                   "the key of %s.%s is (%s): give one value for each column, in that order",
                   table->database, table->name, zt_buf_text(&names));
}

/* By way of a row that has nothing but its key. */
static bool read_key(const struct zt_invocation *call, const struct zt_table *table,
                     const struct zt_names *listed, struct zt_buf *key, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(table);
    ZT_LOCAL_BUF(row);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        size_t part = 0;
        while (part < schema->key_count && operand_column(table, listed, part) != i) {
            part++;
        }
        if (part < schema->key_count) {
            if (!put_value(&row, column, call->operands[part], err)) {
                return ZT_FAIL_IN(err, "key column %s", column->name);
            }
        } else if (!column->is_excluded) {
            zt_put_null(&row);
        }
    }
    zt_key_of_row(key, schema, zt_buf_bytes(&row));
    return true;
}

static bool print_history(struct zt_invocation *call, struct zt_error *err)
{
    const struct zt_mapping *mapping = zt_one_source(call, err);
    enum zt_format format;
    struct zt_shape shape;
    struct zt_listing listing;
    ZT_LOCAL_READING(reading);
    ZT_LOCAL_BUF(key);
    return mapping && zt_format_option(call, &format, err) &&
           zt_reading_open(&reading, call, mapping, err) &&
           zt_reading_need_rows(&reading, mapping, err) &&
           check_count(call, reading.table, &mapping->source.key, err) &&
           read_key(call, reading.table, &mapping->source.key, &key, err) &&
           zt_shape_make(&call->arena, reading.table, mapping, INT64_MAX, &shape, err) &&
           zt_history_listing(&call->arena, reading.view, &shape, zt_buf_bytes(&key),
                              format == ZT_FORMAT_TABLE, &listing, err) &&
           zt_print_listing(&listing, format, NULL, err);
}

const struct zt_command zt_history_command = {
    .name = "history",
    .summary = "print every operation of one key",
    .help = "usage: ziptail history [-c FILE] [--table T] [--format F] KEY...\n\n"
            "Prints each operation's time, kind, origin and transaction, and what it changed.\n\n"
            "Give one value for each column of the key, in the key's order. Text must match\n"
            "exactly; a binary value is 0x and hex digits. Put -- before a value like -x.\n\n"
            "  --table T       a source or target name; needed if several tables are mapped\n"
            "  --format F      table (the default), csv, tsv or jsonl\n"
            "  --spreadsheet   with csv: add a BOM, and keep text from being evaluated\n\n"
            "examples:\n"
            "  ziptail history 1001\n"
            "  ziptail history --table mall.order_line 20931 2 --format jsonl\n",
    .options = (const char *const[]){"table=", "format=", "spreadsheet", NULL},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = print_history,
};
