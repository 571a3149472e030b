#include "files/create_table.h"

#include "base/text.h"
#include "files/heading.h"
#include "sql/quote.h"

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

static void add_type(struct zt_buf *out, const struct zt_column *column, enum zt_dialect dialect,
                     enum zt_format format)
{
    static const char *const names[] = {
        [ZT_PARQUET_INT32] = "INT",
        [ZT_PARQUET_INT64] = "BIGINT",
        [ZT_PARQUET_FLOAT] = "FLOAT",
        [ZT_PARQUET_DOUBLE] = "DOUBLE",
        [ZT_PARQUET_DATE] = "DATE",
        [ZT_PARQUET_INSTANT] = "TIMESTAMP",
        [ZT_PARQUET_LOCAL_TIME] = "TIMESTAMP_NTZ",
        [ZT_PARQUET_STRING] = "STRING",
        [ZT_PARQUET_BYTES] = "BINARY",
    };
    struct zt_parquet_column shown = zt_warehouse_column(column);
    bool is_hive = dialect == ZT_DIALECT_HIVE;
    if (shown.type == ZT_PARQUET_DECIMAL) {
        zt_buf_printf(out, "DECIMAL(%u,%u)", shown.precision, shown.scale);
    } else if (is_hive && shown.type == ZT_PARQUET_LOCAL_TIME) {
        zt_buf_add_text(out, "TIMESTAMP");
    } else if (is_hive && shown.type == ZT_PARQUET_BYTES && format == ZT_FORMAT_JSONL) {
        /* Only Spark's reader decodes base64. */
        zt_buf_add_text(out, "STRING");
    } else {
        zt_buf_add_text(out, names[shown.type]);
    }
}

static void add_comment(struct zt_buf *out, const struct zt_column *column)
{
    if (column->comment[0]) {
        zt_buf_add_text(out, " COMMENT ");
        add_string(out, "", column->comment);
    }
}

static void add_columns(struct zt_buf *out, const struct zt_external_table *table,
                        enum zt_dialect dialect)
{
    const struct zt_listing *listing = table->listing;
    for (size_t i = 0; i < listing->heading_count; i++) {
        const struct zt_column *column = &listing->headings[i];
        zt_sql_format(out, "%s\n  %N ", i ? "," : "", column->name);
        add_type(out, column, dialect, table->format);
        add_comment(out, column);
    }
}

static void add_location(struct zt_buf *out, const char *name, const char *folder)
{
    zt_buf_add_text(out, "LOCATION ");
    add_string(out, "file://", folder);
    zt_sql_format(out, ";\nMSCK REPAIR TABLE %N SYNC PARTITIONS;\n", name);
}

static void add_spark_table(struct zt_buf *out, const struct zt_external_table *table)
{
    zt_sql_format(out, "CREATE TABLE IF NOT EXISTS %N (", table->name);
    add_columns(out, table, ZT_DIALECT_SPARK);
    zt_sql_format(out, ",\n  %N STRING\n)\n", table->partition_column);
    if (table->format == ZT_FORMAT_PARQUET) {
        /* Spark 3 refuses early dates from other writers, unless it is told their calendar. */
        zt_buf_add_text(out, "USING parquet\nOPTIONS (datetimeRebaseMode 'CORRECTED'");
    } else {
        zt_buf_add_text(out, "USING json\nOPTIONS (timeZone ");
        add_string(out, "", table->time_zone);
    }
    zt_sql_format(out, ")\nPARTITIONED BY (%N)\n", table->partition_column);
    add_location(out, table->name, table->folder);
}

static void add_hive_table(struct zt_buf *out, const struct zt_external_table *table)
{
    zt_sql_format(out, "CREATE EXTERNAL TABLE IF NOT EXISTS %N (", table->name);
    add_columns(out, table, ZT_DIALECT_HIVE);
    zt_sql_format(out, "\n)\nPARTITIONED BY (%N STRING)\n", table->partition_column);
    zt_buf_add_text(out, table->format == ZT_FORMAT_PARQUET
                             ? "STORED AS PARQUET\n"
                             : "ROW FORMAT SERDE 'org.apache.hive.hcatalog.data.JsonSerDe'\n"
                               "STORED AS TEXTFILE\n");
    add_location(out, table->name, table->folder);
}

/* No column type makes HCatalog's JsonSerDe read any JSON value: as a STRING, it takes an object's
 * members for the row's. So these rows are lines of text, which a view takes apart. The view fails
 * on a table of its name, where IF NOT EXISTS would leave that to be read wrongly. */
static void add_hive_view(struct zt_buf *out, const struct zt_external_table *table)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_listing *listing = table->listing;
    const char *partition = table->partition_column;
    const char *lines = zt_arena_printf(&arena, "%s_jsonl", table->name);
    const char *line = zt_text_same_name(partition, "line") ? "json_line" : "line";
    zt_sql_format(out,
                  "CREATE EXTERNAL TABLE IF NOT EXISTS %N (%N STRING)\n"
                  "PARTITIONED BY (%N STRING)\nSTORED AS TEXTFILE\n",
                  lines, line, partition);
    add_location(out, lines, table->folder);

    zt_sql_format(out, "CREATE OR REPLACE VIEW %N (", table->name);
    for (size_t i = 0; i < listing->heading_count; i++) {
        zt_sql_format(out, "\n  %N", listing->headings[i].name);
        add_comment(out, &listing->headings[i]);
        zt_buf_add_byte(out, ',');
    }
    zt_sql_format(out, "\n  %N\n) AS SELECT", partition);
    for (size_t i = 0; i < listing->heading_count; i++) {
        zt_buf_printf(out, "\n  CAST(j.c%zu AS ", i);
        add_type(out, &listing->headings[i], ZT_DIALECT_HIVE, table->format);
        zt_buf_printf(out, ") AS c%zu,", i);
    }
    zt_sql_format(out, "\n  t.%N AS p\nFROM %N t LATERAL VIEW json_tuple(t.%N", partition, lines,
                  line);
    for (size_t i = 0; i < listing->heading_count; i++) {
        zt_buf_add_text(out, ",\n  ");
        add_string(out, "", listing->headings[i].name);
    }
    zt_buf_add_text(out, ") j AS ");
    for (size_t i = 0; i < listing->heading_count; i++) {
        zt_buf_printf(out, "%sc%zu", i ? ", " : "", i);
    }
    zt_buf_add_text(out, ";\n");
}

static bool embeds_json(const struct zt_listing *listing)
{
    for (size_t i = 0; i < listing->heading_count; i++) {
        if (zt_family_of(&listing->headings[i]) == ZT_FAMILY_JSON) {
            return true;
        }
    }
    return false;
}

void zt_create_table_add(struct zt_buf *out, const struct zt_external_table *table,
                         enum zt_dialect dialect)
{
    bool is_spark = dialect == ZT_DIALECT_SPARK;
    ZT_LOCAL_BUF(statements);
    if (is_spark) {
        add_spark_table(&statements, table);
    } else if (table->format == ZT_FORMAT_JSONL && embeds_json(table->listing)) {
        add_hive_view(&statements, table);
    } else {
        add_hive_table(&statements, table);
    }
    /* A quoted name has no escapes. */
    if (strstr(zt_buf_text(&statements), "${")) {
        zt_buf_printf(out, "SET %s.variable.substitute=false;\n", is_spark ? "spark.sql" : "hive");
    }
    zt_buf_add_bytes(out, zt_buf_bytes(&statements));
}
