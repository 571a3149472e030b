#include "import/old_table.h"

#include <strings.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "import/convert.h"
#include "model/value.h"
#include "source/catalog.h"
#include "sql/quote.h"

#define MOST_QUOTED_BYTES 80

struct reader {
    const struct zt_import_request *request;
    const struct zt_schema *schema;
    struct zt_periods *periods;
    struct zt_import_summary *summary;
    int64_t now;

    /* Each of these is an index into the imported table's columns, or ZT_NOT_FOUND. */
    struct zt_schema theirs;
    size_t *origins; /* by the source's column */
    size_t start, end, change_type;

    const struct zt_bytes *cells;
    struct zt_buf row;
};

static bool find_column(const struct reader *reader, const char *name, const char *option,
                        size_t *index, struct zt_error *err)
{
    *index = zt_schema_find_name(&reader->theirs, name);
    return *index != ZT_NOT_FOUND ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "it has no column %s: name the right one with %s", name,
                   option);
}

static bool find_time_columns(struct reader *reader, struct zt_error *err)
{
    const struct zt_import_request *request = reader->request;
    reader->end = reader->change_type = ZT_NOT_FOUND;
    if (!request->day_column) {
        return find_column(reader, request->start_column, "--start-column", &reader->start, err) &&
               find_column(reader, request->end_column, "--end-column", &reader->end, err);
    }
    if (zt_schema_find_name(reader->schema, "change_type") == ZT_NOT_FOUND) {
        reader->change_type = zt_schema_find_name(&reader->theirs, "change_type");
    }
    return find_column(reader, request->day_column, "--day-column", &reader->start, err);
}

static bool is_typed_as_mask(const struct zt_column *column)
{
    return zt_column_is_text(column) && column->length == ZT_MASK_LENGTH &&
           strcmp(column->charset, "ascii") == 0;
}

/* As a table that ziptail published does. They would be masked a second time. */
static bool holds_masks(const struct reader *reader, size_t index)
{
    const struct zt_column *column = &reader->schema->columns[index];
    const struct zt_names *masked = &reader->request->mapping->mask;
    size_t origin = reader->origins[index];
    for (size_t i = 0; origin != ZT_NOT_FOUND && i < masked->count; i++) {
        if (zt_text_same_name(masked->items[i], column->name)) {
            return is_typed_as_mask(&reader->theirs.columns[origin]) && !is_typed_as_mask(column);
        }
    }
    return false;
}

static bool match_columns(struct reader *reader, struct zt_error *err)
{
    const struct zt_schema *schema = reader->schema;
    const struct zt_import_request *request = reader->request;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        reader->origins[i] = zt_schema_find_name(&reader->theirs, column->name);
        if (reader->origins[i] == ZT_NOT_FOUND && zt_schema_is_key(schema, i)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "it lacks the key column %s: import a view that gives it that name",
                           column->name);
        }
        if (holds_masks(reader, i)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "its column %s holds masks, which `mask` would mask again: import a "
                           "view that has the clear values, or lacks that column",
                           column->name);
        }
        if (reader->origins[i] == ZT_NOT_FOUND && !column->is_excluded) {
            zt_log_warning("%s.%s is missing the column %s: it is NULL in the imported history",
                           request->database, request->table, column->name);
        }
    }
    for (size_t i = 0; i < reader->theirs.column_count; i++) {
        const char *name = reader->theirs.columns[i].name;
        if (i != reader->start && i != reader->end && i != reader->change_type &&
            zt_schema_find_name(schema, name) == ZT_NOT_FOUND) {
            zt_log_warning("the source is missing the column %s of %s.%s: it is not imported", name,
                           request->database, request->table);
        }
    }
    return true;
}

static void add_cell(struct zt_buf *out, const struct reader *reader, size_t index)
{
    struct zt_bytes cell = reader->cells[index];
    zt_buf_printf(out, "%s=", reader->theirs.columns[index].name);
    zt_text_add_printable(out, cell.data
                                   ? zt_bytes_of(cell.data, ZT_MIN(cell.size, MOST_QUOTED_BYTES))
                                   : zt_bytes_text("NULL"));
}

static bool fail_on_cell(const struct reader *reader, size_t index, const char *why,
                         struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    for (size_t i = 0; i < reader->schema->key_count; i++) {
        zt_buf_add_text(&text, i ? ", " : "");
        add_cell(&text, reader, reader->origins[reader->schema->key[i].column]);
    }
    zt_buf_add_text(&text, " has ");
    add_cell(&text, reader, index);
    return ZT_FAIL(err, ZT_NEEDS_FIX, "a row with %s, which %s", zt_buf_text(&text), why);
}

static bool convert_row(struct reader *reader, struct zt_error *err)
{
    const struct zt_schema *schema = reader->schema;
    reader->row.size = 0;
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        size_t origin = reader->origins[i];
        if (column->is_excluded) {
            continue;
        }
        if (origin == ZT_NOT_FOUND) {
            zt_put_null(&reader->row);
            continue;
        }
        if (!zt_convert(&reader->row, &reader->theirs.columns[origin], column,
                        reader->cells[origin]) ||
            (zt_schema_is_key(schema, i) &&
             zt_bytes_equal(zt_row_cell(schema, zt_buf_bytes(&reader->row), i),
                            zt_null_encoding()))) {
            ZT_LOCAL_BUF(why);
            zt_buf_printf(&why,
                          "the source's %s column cannot hold: mend the row, or import a view "
                          "that converts the column",
                          column->sql_type);
            return fail_on_cell(reader, origin, zt_buf_text(&why), err);
        }
    }
    return true;
}

static bool read_moment(const struct reader *reader, size_t index, struct zt_moment *moment,
                        struct zt_error *err)
{
    return zt_convert_moment(&reader->theirs.columns[index], reader->cells[index], moment) ||
           fail_on_cell(reader, index,
                        "is no date with the year first: mend the row, or import a view that "
                        "converts the column",
                        err);
}

/* At grain instant, a DATETIME is at the mapping's offset and not in the time zone. */
static struct zt_moment in_its_zone(const struct reader *reader, size_t index,
                                    struct zt_moment moment)
{
    const struct zt_mapping *mapping = reader->request->mapping;
    bool is_at_offset = mapping->is_instant && !reader->request->day_column &&
                        reader->theirs.columns[index].type == ZT_TYPE_DATETIME;
    return is_at_offset ? (struct zt_moment){moment.micros - mapping->instant_offset, false}
                        : moment;
}

static bool read_end(const struct reader *reader, struct zt_imported_period *period,
                     struct zt_error *err)
{
    const struct zt_import_request *request = reader->request;
    struct zt_moment end;
    if (reader->end == ZT_NOT_FOUND || reader->cells[reader->end].size == 0) {
        return true;
    }
    if (!read_moment(reader, reader->end, &end, err)) {
        return false;
    }
    int64_t wall = end.is_wall ? end.micros : zt_wall_of(end.micros);
    int64_t day = zt_whole_days(wall);
    if (day == request->open_end || (day > request->open_end && wall > zt_wall_of(reader->now))) {
        return true;
    }
    if (request->is_closed) {
        end.micros += wall % ZT_DAY == 0 ? ZT_DAY : wall % ZT_SECOND == 0 ? ZT_SECOND : 1;
    }
    period->end = in_its_zone(reader, reader->end, end);
    int64_t instant = zt_moment_instant(period->end);
    if (instant > reader->now) {
        return fail_on_cell(reader, reader->end,
                            "ends in the future: if that marks open rows, give it as --open-end",
                            err);
    }
    return instant >= zt_moment_instant(period->start) ||
           fail_on_cell(reader, reader->end,
                        "is before its start: mend the row, or check --interval", err);
}

static bool take_row(void *context, const struct zt_bytes *cells, struct zt_error *err)
{
    struct reader *reader = context;
    struct zt_imported_period period = {.end = ZT_NO_END};
    reader->cells = cells;
    if (!zt_keep_going(err) || !convert_row(reader, err) ||
        !read_moment(reader, reader->start, &period.start, err)) {
        return false;
    }
    period.start = in_its_zone(reader, reader->start, period.start);
    if (zt_moment_instant(period.start) > reader->now) {
        return fail_on_cell(reader, reader->start, "is in the future: mend the row", err);
    }
    const uint8_t *change =
        reader->change_type == ZT_NOT_FOUND ? NULL : cells[reader->change_type].data;
    period.is_deletion = change && strcasecmp((const char *)change, "delete") == 0;
    period.row = zt_buf_bytes(&reader->row);
    if (++reader->summary->rows % 10000 == 0) {
        zt_log_progress("importing: %llu rows read", (unsigned long long)reader->summary->rows);
    }
    return read_end(reader, &period, err) && zt_periods_add(reader->periods, &period, err);
}

static bool read_rows(struct zt_sql *sql, struct reader *reader, struct zt_error *err)
{
    ZT_LOCAL_BUF(query);
    for (size_t i = 0; i < reader->theirs.column_count; i++) {
        zt_buf_add_text(&query, i ? ", " : "SELECT ");
        zt_convert_add_selection(&query, &reader->theirs.columns[i]);
    }
    zt_sql_format(&query, " FROM %N.%N", reader->request->database, reader->request->table);
    return zt_sql_each_row(sql, zt_buf_bytes(&query), take_row, reader, err);
}

bool zt_old_table_read(const struct zt_import_request *request, const struct zt_schema *schema,
                       struct zt_periods *periods, struct zt_import_summary *summary,
                       struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct reader reader = {
        .request = request,
        .schema = schema,
        .periods = periods,
        .summary = summary,
        .now = zt_clock_now(),
        .origins = zt_arena_alloc(&arena, schema->column_count, sizeof(size_t)),
    };
    struct zt_sql *sql = zt_sql_connect(&request->settings->target, 0, err);
    bool ok =
        sql &&
        zt_catalog_read_columns(sql, &arena, request->database, request->table, &reader.theirs,
                                err) &&
        (reader.theirs.column_count > 0 ||
         ZT_FAIL(err, ZT_NEEDS_FIX,
                 "the target server has no such table or view that target.user may read: check "
                 "--from, or GRANT SELECT on it")) &&
        find_time_columns(&reader, err) && match_columns(&reader, err) &&
        read_rows(sql, &reader, err);
    zt_sql_close(sql);
    zt_buf_free(&reader.row);
    return ok;
}
