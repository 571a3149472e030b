/* Follows tables through the DDL in a server's binlog, and holds each answer against the server.
 *
 * usage: evolve PORT USER PASSWORD BINLOG_FILE
 *
 * A command is a line of fields between tabs. The answer is a line of JSON for each table that it
 * bore on, and then an empty line.
 *
 *   read DATABASE TABLE   takes the table's definition and rows from the server
 *   rows DATABASE TABLE   takes only its rows
 *   step                  applies the statements that were logged since the last step
 *
 * Rows are told apart by the unique index by_n, and are not read where there is none. */
#include <stdio.h>
#include <stdlib.h>

#include "base/charset.h"
#include "base/text.h"
#include "binlog/query.h"
#include "model/value_text.h"
#include "schema/evolution/evolution.h"
#include "source/catalog.h"
#include "source/ddl_settings.h"
#include "source/scan.h"
#include "store/state_fields.h"
#include "zipper/image.h"

#define MAX_TABLES 16

struct table {
    struct zt_table_name name;
    struct zt_definition definition; /* ours, where we know it */
    struct zt_definition live;
    const char *database_collation;
    bool is_unreadable; /* by ziptail, which is no fault of the DDL reader */
    size_t key;         /* the column of by_n, or ZT_NOT_FOUND */
    struct zt_bytes *rows;
    size_t row_count;
};

static struct zt_arena arena;
static struct zt_error err;
static struct zt_source source;
static struct zt_server_settings server;
static struct table tables[MAX_TABLES];
static size_t table_count;

static void require(bool ok)
{
    if (!ok) {
        fprintf(stderr, "evolve: %s\n", err.message);
        _Exit(1);
    }
}

static struct table *find(struct zt_table_name name)
{
    for (size_t i = 0; name.table && i < table_count; i++) {
        if (strcmp(tables[i].name.database, name.database) == 0 &&
            strcmp(tables[i].name.table, name.table) == 0) {
            return &tables[i];
        }
    }
    return NULL;
}

static const struct zt_definition *find_table(void *owner, struct zt_table_name name)
{
    (void)owner;
    return find(name) ? &find(name)->definition : NULL;
}

static const char *find_database_collation(void *owner, const char *database)
{
    (void)owner;
    for (size_t i = 0; i < table_count; i++) {
        if (strcmp(tables[i].name.database, database) == 0) {
            return tables[i].database_collation;
        }
    }
    return NULL;
}

static bool keep_row(void *context, struct zt_bytes row, struct zt_error *unused)
{
    (void)unused;
    struct table *table = context;
    *ZT_APPEND(&arena, table->rows, table->row_count) =
        zt_bytes_of(zt_arena_copy(&arena, row.data, row.size), row.size);
    return true;
}

static bool go_on(void *context, struct zt_bytes bookmark, struct zt_error *unused)
{
    (void)context, (void)bookmark, (void)unused;
    return true;
}

static int by_key(const void *a, const void *b, void *context)
{
    const struct table *table = context;
    return zt_bytes_compare(
        zt_row_cell(&table->live.schema, *(const struct zt_bytes *)a, table->key),
        zt_row_cell(&table->live.schema, *(const struct zt_bytes *)b, table->key));
}

static bool read_rows(struct table *table)
{
    table->key = ZT_NOT_FOUND;
    table->rows = NULL;
    table->row_count = 0;
    for (size_t i = 0; i < table->live.index_count; i++) {
        const struct zt_table_index *index = &table->live.indexes[i];
        if (strcmp(index->name, "by_n") == 0) {
            struct zt_schema schema = table->live.schema;
            schema.key = index->parts;
            schema.key_count = index->part_count;
            schema.key_index = index->name;
            struct zt_scan scan = {table->name.database, table->name.table, &schema,
                                   .row = keep_row,      .chunk = go_on,    .context = table};
            table->key = index->parts[0].column;
            if (!zt_scan_run(&source, &scan, &err)) {
                return false;
            }
        }
    }
    if (table->row_count > 0) {
        qsort_r(table->rows, table->row_count, sizeof *table->rows, by_key, table);
    }
    return true;
}

static void read_table(struct table *table)
{
    table->is_unreadable = !zt_catalog_read(source.sql, &arena, table->name.database,
                                            table->name.table, &table->live, &err) ||
                           !read_rows(table);
    if (table->is_unreadable) {
        require(err.kind != ZT_UNREACHABLE);
        table->live = zt_definition_absent();
    }
    table->definition = table->live;
}

static const char *read_database_collation(const char *database)
{
    struct zt_result found;
    require(zt_sql_queryf(source.sql, &arena, &found, &err,
                          "SELECT default_collation_name FROM information_schema.schemata "
                          "WHERE schema_name = %Q",
                          database));
    return found.row_count ? zt_charset_modern_name(&arena, zt_result_text(&found, 0, 0)) : NULL;
}

static bool holds(const struct zt_column_origin *origin, const struct table *old,
                  struct zt_bytes old_row, const struct zt_column *column, struct zt_bytes value)
{
    if (origin->values == ZT_COLUMN_UNKNOWN || origin->values == ZT_COLUMN_CONSTANT) {
        return origin->values == ZT_COLUMN_UNKNOWN || zt_bytes_equal(origin->constant, value);
    }
    const struct zt_column *before = &old->live.schema.columns[origin->before];
    struct zt_bytes was = zt_row_cell(&old->live.schema, old_row, origin->before);
    if (origin->values == ZT_COLUMN_SAME || zt_value_of(was).kind == ZT_VALUE_NULL ||
        zt_value_of(value).kind == ZT_VALUE_NULL) {
        return zt_bytes_equal(was, value) && zt_values_equal(before, was, column, value);
    }
    ZT_LOCAL_BUF(old_text);
    ZT_LOCAL_BUF(new_text);
    zt_charset_to_utf8(&old_text, before->charset, zt_value_of(was).bytes);
    zt_charset_to_utf8(&new_text, column->charset, zt_value_of(value).bytes);
    return zt_bytes_equal(zt_buf_bytes(&old_text), zt_buf_bytes(&new_text));
}

static const char *describe_value(const struct zt_column *column, struct zt_bytes encoded)
{
    ZT_LOCAL_BUF(text);
    struct zt_value value = zt_value_of(encoded);
    zt_value_add_labelled(&text, column, &value);
    zt_buf_add_text(&text, " encoded as ");
    zt_buf_add_hex(&text, zt_bytes_of(encoded.data, ZT_MIN(encoded.size, 40)));
    return zt_arena_text(&arena, zt_buf_text(&text));
}

static const char *check_values(const struct zt_evolution *claim, const struct table *now)
{
    const struct table *old = find(claim->origin);
    if (!old || old->key == ZT_NOT_FOUND || now->key == ZT_NOT_FOUND ||
        claim->values == ZT_VALUES_NONE || claim->columns[now->key].values != ZT_COLUMN_SAME) {
        return NULL;
    }
    if (old->row_count != now->row_count) {
        bool is_denied =
            now->row_count > old->row_count ? claim->adds_no_row : claim->removes_no_row;
        return is_denied ? "the number of rows has changed" : NULL;
    }
    const struct zt_schema *schema = &now->live.schema;
    for (size_t row = 0; row < now->row_count; row++) {
        for (size_t i = 0; i < schema->column_count; i++) {
            const struct zt_column_origin *origin = &claim->columns[i];
            struct zt_bytes value = zt_row_cell(schema, now->rows[row], i);
            if (holds(origin, old, old->rows[row], &schema->columns[i], value)) {
                continue;
            }
            const char *claimed = origin->values == ZT_COLUMN_CONSTANT
                                      ? describe_value(&schema->columns[i], origin->constant)
                                      : describe_value(&old->live.schema.columns[origin->before],
                                                       zt_row_cell(&old->live.schema,
                                                                   old->rows[row], origin->before));
            return zt_arena_printf(&arena, "we claim %s, and it has %s", claimed,
                                   describe_value(&schema->columns[i], value));
        }
    }
    return NULL;
}

static bool has_index(const struct zt_definition *definition, const char *name)
{
    const struct zt_table_index *index = NULL;
    for (size_t i = 0; (index = zt_definition_index(definition, i)); i++) {
        if (zt_text_same_name(index->name, name)) {
            return true;
        }
    }
    return false;
}

/* Ours must have every name that is taken, and be sure of none that is free. */
static const char *check_index_names(const struct zt_definition *ours,
                                     const struct zt_definition *live)
{
    const struct zt_table_index *index = NULL;
    for (size_t i = 0; (index = zt_definition_index(live, i)); i++) {
        if (!has_index(ours, index->name)) {
            return zt_arena_printf(&arena, "we lack the index %s", index->name);
        }
    }
    for (size_t i = 0; (index = zt_definition_index(ours, i)); i++) {
        if (!index->is_in_doubt && !has_index(live, index->name)) {
            return zt_arena_printf(&arena, "it lacks the index %s", index->name);
        }
    }
    return NULL;
}

static const char *check(const struct zt_evolution *claim, const struct table *now)
{
    if (!claim->is_known || now->is_unreadable) {
        return NULL;
    }
    const char *fault = zt_definition_difference(&arena, &claim->definition, &now->live);
    fault = fault ? fault : check_index_names(&claim->definition, &now->live);
    return fault ? fault : check_values(claim, now);
}

struct report {
    const char *database, *table, *cause, *fault;
    bool is_known, is_unreadable;
    enum zt_values values;
    uint64_t rows;
    struct zt_definition definition, live;
};

static void print(const struct table *table, struct report report)
{
    static const char *const values[] = {"unknown", "kept", "none", NULL};
    static const struct zt_field fields[] = {
        {ZT_FIELD_AT(report, database), .kind = ZT_FIELD_TEXT},
        {ZT_FIELD_AT(report, table), .kind = ZT_FIELD_TEXT},
        {ZT_FIELD_AT(report, cause), .kind = ZT_FIELD_TEXT},
        {ZT_FIELD_AT(report, fault), .kind = ZT_FIELD_TEXT},
        {ZT_FIELD_AT(report, is_known), .kind = ZT_FIELD_BOOL},
        {ZT_FIELD_AT(report, is_unreadable), .kind = ZT_FIELD_BOOL},
        {ZT_FIELD_AT(report, values), .kind = ZT_FIELD_ENUM, .choices = values},
        {ZT_FIELD_AT(report, rows), .kind = ZT_FIELD_NUMBER},
        {ZT_FIELD_AT(report, definition), .kind = ZT_FIELD_STRUCT, .inner = zt_definition_fields},
        {ZT_FIELD_AT(report, live), .kind = ZT_FIELD_STRUCT, .inner = zt_definition_fields},
        {0},
    };
    ZT_LOCAL_BUF(json);
    report.database = table->name.database;
    report.table = table->name.table;
    report.is_unreadable = table->is_unreadable;
    report.rows = table->row_count;
    report.live = table->live;
    zt_fields_write(&json, fields, &report);
    puts(zt_buf_text(&json));
}

static struct zt_definition through_json(const struct zt_definition *definition)
{
    ZT_LOCAL_BUF(json);
    struct zt_definition read = {0};
    zt_fields_write(&json, zt_definition_fields, definition);
    require(zt_fields_read(zt_buf_bytes(&json), zt_definition_fields, &read, &arena, &err));
    return read;
}

static bool is_touched(const struct zt_statement *statement, struct zt_table_name name)
{
    for (size_t i = 0; i < statement->touch_count; i++) {
        const struct zt_touch *touch = &statement->touches[i];
        if (strcmp(touch->database, name.database) == 0 &&
            (!touch->table || strcmp(touch->table, name.table) == 0)) {
            return true;
        }
    }
    return false;
}

static void evolve(const struct zt_statement *statement, const struct zt_evolution_context *context,
                   struct table *table)
{
    const char *database = table->name.database;
    if (statement->kind != ZT_STATEMENT_DDL || !statement->touches[0].table) {
        const char *ours = zt_evolve_database(&arena, statement, context, database);
        table->database_collation = read_database_collation(database);
        if (table->database_collation && (!ours || strcmp(ours, table->database_collation) != 0)) {
            print(table, (struct report){.fault = "the database's collation"});
        }
    }
    if (!is_touched(statement, table->name) && table->definition.foreign_key_count == 0) {
        return;
    }
    struct zt_evolution claim = zt_evolve_table(&arena, statement, context, table->name);
    struct table before = *table;
    read_table(table);
    /* A server may log one DROP as several, and the catalog is past them all. */
    if (!table->live.exists && !is_touched(statement, table->name)) {
        *table = before;
        return;
    }
    const char *fault = check(&claim, table);
    if (claim.is_known && !fault) {
        table->definition = through_json(&claim.definition);
    }
    if (fault || table->is_unreadable || is_touched(statement, table->name)) {
        print(table, (struct report){.cause = claim.cause,
                                     .fault = fault,
                                     .is_known = claim.is_known,
                                     .values = claim.values,
                                     .definition = claim.definition});
    }
}

static void take_query(const struct zt_query_event *query)
{
    struct zt_statement_input input = {
        query->text,
        query->database,
        zt_source_charset(&source, query->client_collation),
        query->ansi_quotes,
        query->no_backslash_escapes,
        !server.is_mariadb,
    };
    struct zt_statement statement = zt_statement_read(&arena, &input);
    struct zt_evolution_context context = {&server, zt_query_settings(query->status), find_table,
                                           find_database_collation, NULL};
    struct table after[MAX_TABLES];
    memcpy(after, tables, sizeof after);
    for (size_t i = 0; statement.action_count > 0 && i < table_count; i++) {
        evolve(&statement, &context, &after[i]);
    }
    memcpy(tables, after, sizeof after);
}

static void step(FILE *log, struct zt_decoder *decoder)
{
    enum {
        HEADER_SIZE = 19,
        SIZE_AT = 9
    };
    ZT_LOCAL_BUF(raw);
    enum zt_alter_phase phase = ZT_ALTER_WHOLE;
    clearerr(log);
    while (raw.size = 0, fread(zt_buf_reserve(&raw, HEADER_SIZE), HEADER_SIZE, 1, log) == 1) {
        struct zt_reader header = zt_reader_of(zt_bytes_of(raw.data + SIZE_AT, 4));
        size_t rest = zt_read_le(&header, 4) - HEADER_SIZE;
        raw.size = HEADER_SIZE;
        raw.size += fread(zt_buf_reserve(&raw, rest), 1, rest, log);
        struct zt_event event;
        require(zt_decoder_read(decoder, zt_buf_bytes(&raw), &event, &err));
        if (event.kind == ZT_EVENT_GROUP) {
            phase = event.group.alter_phase;
        } else if (event.kind == ZT_EVENT_QUERY &&
                   (phase == ZT_ALTER_WHOLE || phase == ZT_ALTER_COMMIT)) {
            take_query(&event.query);
        }
    }
}

static void take_table(char *line)
{
    const char *command = strsep(&line, "\t");
    struct zt_table_name name = {.database = zt_arena_text(&arena, strsep(&line, "\t"))};
    name.table = zt_arena_text(&arena, line);
    struct table *table = find(name);
    if (!table) {
        require(table_count < MAX_TABLES || ZT_FAIL(&err, ZT_USAGE, "too many tables"));
        table = &tables[table_count++];
        *table = (struct table){name, .database_collation = read_database_collation(name.database)};
    }
    struct zt_definition ours = table->definition;
    read_table(table);
    if (strcmp(command, "rows") == 0) {
        table->definition = ours;
    }
    print(table, (struct report){0});
}

int main(int argc, char **argv)
{
    require(argc == 5 || ZT_FAIL(&err, ZT_USAGE, "usage: evolve PORT USER PASSWORD BINLOG_FILE"));
    static struct zt_settings settings;
    settings.source = (struct zt_endpoint){.section = "source",
                                           .host = "127.0.0.1",
                                           .port = (unsigned)strtoul(argv[1], NULL, 10),
                                           .user = argv[2],
                                           .password = argv[3]};
    zt_sql_init();
    require(zt_source_open(&source, &settings, &err) &&
            zt_server_settings_read(source.sql, &arena, &server, &err));
    FILE *log = fopen(argv[4], "rbe");
    require((log && fseek(log, ZT_LOG_FIRST_OFFSET, SEEK_SET) == 0) ||
            ZT_FAIL(&err, ZT_FAILED, "cannot read %s", argv[4]));
    struct zt_decoder *decoder = zt_decoder_new(true);
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        line[strcspn(line, "\n")] = '\0';
        if (strchr(line, '\t')) {
            take_table(line);
        } else {
            step(log, decoder);
        }
        puts("");
        fflush(stdout);
    }
    zt_decoder_free(decoder);
    fclose(log);
    zt_source_close(&source);
    return 0;
}
