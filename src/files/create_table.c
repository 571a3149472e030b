#include "files/create_table.h"

#include "files/heading.h"
#include "sql/quote.h"

#define MAX_DECIMAL_DIGITS 38

/* Clients split a script at semicolons and replace ${...} before they parse it. */
static void add_string(struct zt_buf *out, const char *start, const char *text)
{
    zt_buf_printf(out, "'%s", start);
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at < ' ' || strchr("'\\;$", *at)) {
            zt_buf_printf(out, "\\%03o", *at);
        } else {
            zt_buf_add_byte(out, *at);
        }
    }
    zt_buf_add_byte(out, '\'');
}

/* Of an INT, BIT or YEAR column's greatest value. */
static uint32_t magnitude_bits(const struct zt_column *column)
{
    if (column->type == ZT_TYPE_INT) {
        return 8 * column->length - !column->is_unsigned;
    }
    return column->type == ZT_TYPE_BIT ? column->length : 12;
}

static void add_exact_type(struct zt_buf *out, const struct zt_column *column)
{
    if (column->type != ZT_TYPE_DECIMAL) {
        uint32_t bits = magnitude_bits(column);
        zt_buf_add_text(out, bits < 32 ? "INT" : bits < 64 ? "BIGINT" : "DECIMAL(20,0)");
    } else if (column->length <= MAX_DECIMAL_DIGITS) {
        zt_buf_printf(out, "DECIMAL(%u,%u)", column->length, column->scale);
    } else {
        zt_buf_add_text(out, "STRING");
    }
}

static const char *other_type(const struct zt_column *column, bool is_spark)
{
    switch (zt_family_of(column)) {
    case ZT_FAMILY_REAL:
        return column->length == sizeof(float) ? "FLOAT" : "DOUBLE";
    case ZT_FAMILY_DATETIME:
        return column->type == ZT_TYPE_DATE ? "DATE" : is_spark ? "TIMESTAMP_NTZ" : "TIMESTAMP";
    case ZT_FAMILY_TIMESTAMP:
        return "TIMESTAMP";
    case ZT_FAMILY_BINARY:
        /* Only Spark's reader decodes base64. */
        return is_spark ? "BINARY" : "STRING";
    default:
        return "STRING";
    }
}

static void add_columns(struct zt_buf *out, const struct zt_listing *listing, bool is_spark)
{
    for (size_t i = 0; i < listing->heading_count; i++) {
        const struct zt_column *column = &listing->headings[i];
        zt_sql_format(out, "%s\n  %N ", i ? "," : "", column->name);
        if (zt_family_of(column) == ZT_FAMILY_EXACT) {
            add_exact_type(out, column);
        } else {
            zt_buf_add_text(out, other_type(column, is_spark));
        }
        if (column->comment[0]) {
            zt_buf_add_text(out, " COMMENT ");
            add_string(out, "", column->comment);
        }
    }
}

static void add_statements(struct zt_buf *out, const struct zt_external_table *table, bool is_spark)
{
    zt_sql_format(out, "CREATE %sTABLE IF NOT EXISTS %N (", is_spark ? "" : "EXTERNAL ",
                  table->name);
    add_columns(out, table->listing, is_spark);
    if (is_spark) {
        zt_sql_format(out, ",\n  %N STRING\n)\nUSING json\nOPTIONS (timeZone ",
                      table->partition_column);
        add_string(out, "", table->time_zone);
        zt_sql_format(out, ")\nPARTITIONED BY (%N)\n", table->partition_column);
    } else {
        zt_sql_format(out,
                      "\n)\nPARTITIONED BY (%N STRING)\n"
                      "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\n"
                      "STORED AS TEXTFILE\n",
                      table->partition_column);
    }
    zt_buf_add_text(out, "LOCATION ");
    add_string(out, "file://", table->folder);
    zt_sql_format(out, ";\nMSCK REPAIR TABLE %N SYNC PARTITIONS;\n", table->name);
}

void zt_create_table_add(struct zt_buf *out, const struct zt_external_table *table,
                         enum zt_dialect dialect)
{
    bool is_spark = dialect == ZT_DIALECT_SPARK;
    ZT_LOCAL_BUF(statements);
    add_statements(&statements, table, is_spark);
    /* A quoted name has no escapes. */
    if (strstr(zt_buf_text(&statements), "${")) {
        zt_buf_printf(out, "SET %s.variable.substitute=false;\n", is_spark ? "spark.sql" : "hive");
    }
    zt_buf_add_bytes(out, zt_buf_bytes(&statements));
}
