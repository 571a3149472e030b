#include "files/parquet_rows.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/log.h"
#include "files/field.h"
#include "files/heading.h"
#include "model/value_text.h"
#include "parquet/row.h"
#include "zipper/calendar.h"

#define SRID_SIZE 4
#define REMEMBERED_DATES 4096

enum outcome {
    WRITTEN,
    NO_SUCH_DATE,
    /* Headings hold all of a history's values. But `as-of` has the types of one moment, and in a
     * gap its rows can be older than those. */
    MISFIT,
};

struct zt_parquet_rows {
    struct zt_arena arena;
    const struct zt_listing *listing;
    struct zt_parquet_column *columns;
    uint64_t *nulled_dates;
    struct zt_cell_printer *fields;
    struct zt_buf digits;
    struct zt_calendar calendar;
    struct date {
        uint64_t packed_day; /* all zeros is right: the zero date */
        bool is_real;
        int32_t day;
    } dates[REMEMBERED_DATES];
};

struct zt_parquet_rows *zt_parquet_rows_new(const struct zt_listing *listing)
{
    size_t count = listing->heading_count;
    struct zt_parquet_rows *rows = zt_alloc(1, sizeof *rows);
    rows->listing = listing;
    rows->columns = zt_arena_alloc(&rows->arena, count, sizeof *rows->columns);
    rows->nulled_dates = zt_arena_alloc(&rows->arena, count, sizeof *rows->nulled_dates);
    rows->fields = zt_cell_printer_new(listing->headings, count);
    for (size_t i = 0; i < count; i++) {
        rows->columns[i] = zt_warehouse_column(&listing->headings[i]);
    }
    return rows;
}

void zt_parquet_rows_free(struct zt_parquet_rows *rows)
{
    if (rows) {
        zt_cell_printer_free(rows->fields);
        zt_buf_free(&rows->digits);
        zt_arena_free(&rows->arena);
        free(rows);
    }
}

const struct zt_parquet_column *zt_parquet_rows_columns(const struct zt_parquet_rows *rows)
{
    return rows->columns;
}

static bool put_integer(struct zt_buf *out, const struct zt_value *value, size_t size)
{
    uint64_t most = size == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    zt_parquet_put_number(out, value->number, size);
    return (value->kind == ZT_VALUE_UNSIGNED && value->number <= most) ||
           (value->kind == ZT_VALUE_NEGATIVE && ~value->number <= most);
}

static bool put_decimal(struct zt_buf *out, const struct zt_parquet_column *column,
                        const struct zt_value *value)
{
    switch (value->kind) {
    case ZT_VALUE_UNSIGNED:
        return zt_parquet_put_whole(out, column, value->number, false);
    case ZT_VALUE_NEGATIVE:
        return zt_parquet_put_whole(out, column, 0 - value->number, true);
    default:
        return value->kind == ZT_VALUE_DECIMAL && zt_parquet_put_decimal(out, column, value->bytes);
    }
}

static bool put_real(struct zt_parquet_rows *rows, struct zt_buf *out, const struct zt_value *value,
                     bool is_float)
{
    double real = 0;
    switch (value->kind) {
    case ZT_VALUE_REAL:
        real = value->real;
        break;
    case ZT_VALUE_UNSIGNED:
        real = (double)value->number;
        break;
    case ZT_VALUE_NEGATIVE:
        real = (double)value->integer;
        break;
    case ZT_VALUE_DECIMAL:
        zt_buf_set(&rows->digits, value->bytes);
        real = strtod(zt_buf_text(&rows->digits), NULL);
        break;
    default:
        return false;
    }
    if (is_float) {
        zt_parquet_put_number(out, (union zt_float_bits){(float)real}.bits, sizeof(float));
        return (double)(float)real == real || isnan(real);
    }
    zt_parquet_put_number(out, (union zt_double_bits){real}.bits, sizeof real);
    return true;
}

/* The calendar would be much of a row's cost. */
static const struct date *find_date(struct zt_parquet_rows *rows, uint64_t packed_day)
{
    struct date *date = &rows->dates[packed_day % REMEMBERED_DATES];
    if (date->packed_day != packed_day) {
        struct zt_civil civil = zt_datetime_fields(packed_day * ZT_DAY);
        bool is_real = zt_civil_is_real(&civil);
        *date = (struct date){packed_day, is_real,
                              is_real ? (int32_t)(zt_civil_to_micros(&civil) / ZT_DAY) : 0};
    }
    return date;
}

static enum outcome put_time(struct zt_parquet_rows *rows, struct zt_buf *out,
                             enum zt_parquet_type type, const struct zt_value *value)
{
    int64_t micros = value->integer;
    if (value->kind == ZT_VALUE_TIMESTAMP) {
        if (micros == 0) {
            return NO_SUCH_DATE;
        }
        micros = type == ZT_PARQUET_INSTANT ? micros : zt_calendar_wall(&rows->calendar, micros);
    } else if (value->kind == ZT_VALUE_DATETIME && type != ZT_PARQUET_INSTANT) {
        const struct date *date = find_date(rows, value->number / ZT_DAY);
        if (!date->is_real) {
            return NO_SUCH_DATE;
        }
        micros = date->day * ZT_DAY + (int64_t)(value->number % ZT_DAY);
    } else {
        return MISFIT;
    }
    if (type == ZT_PARQUET_DATE) {
        zt_parquet_put_number(out, (uint64_t)(micros / ZT_DAY), sizeof(int32_t));
        return micros % ZT_DAY == 0 ? WRITTEN : MISFIT;
    }
    zt_parquet_put_number(out, (uint64_t)micros, sizeof micros);
    return WRITTEN;
}

/* As the other formats have them, so that text is converted in one place. */
static bool put_bytes(struct zt_parquet_rows *rows, struct zt_buf *out, size_t index,
                      const struct zt_typed_value *typed)
{
    struct zt_printed_cell field;
    zt_printed_cell_of_value(rows->fields, index, typed, &field);
    size_t skipped = rows->listing->headings[index].type == ZT_TYPE_GEOMETRY
                         ? ZT_MIN(field.text.size, SRID_SIZE)
                         : 0;
    if (field.text.size > ZT_PARQUET_MOST_BYTES) {
        return false;
    }
    zt_parquet_put_bytes(out,
                         skipped ? zt_bytes_of(field.text.data + skipped, field.text.size - skipped)
                                 : field.text);
    return true;
}

static enum outcome put_value(struct zt_parquet_rows *rows, struct zt_buf *out, size_t index,
                              const struct zt_typed_value *typed)
{
    const struct zt_parquet_column *column = &rows->columns[index];
    bool fits = false;
    switch (column->type) {
    case ZT_PARQUET_INT32:
        fits = put_integer(out, &typed->value, sizeof(int32_t));
        break;
    case ZT_PARQUET_INT64:
        fits = put_integer(out, &typed->value, sizeof(int64_t));
        break;
    case ZT_PARQUET_DECIMAL:
        fits = put_decimal(out, column, &typed->value);
        break;
    case ZT_PARQUET_FLOAT:
    case ZT_PARQUET_DOUBLE:
        fits = put_real(rows, out, &typed->value, column->type == ZT_PARQUET_FLOAT);
        break;
    case ZT_PARQUET_DATE:
    case ZT_PARQUET_INSTANT:
    case ZT_PARQUET_LOCAL_TIME:
        return put_time(rows, out, column->type, &typed->value);
    case ZT_PARQUET_STRING:
    case ZT_PARQUET_BYTES:
        fits = put_bytes(rows, out, index, typed);
        break;
    }
    return fits ? WRITTEN : MISFIT;
}

static bool refuse(const struct zt_listing *listing, size_t index,
                   const struct zt_typed_value *typed, enum outcome outcome, struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    struct zt_column column = *typed->column;
    column.name = listing->headings[index].name;
    zt_value_add_labelled(&text, &column, &typed->value);
    return ZT_FAIL(err, ZT_NEEDS_FIX, "%s has %s, %s; csv, tsv and jsonl can carry it",
                   listing->name, zt_buf_text(&text),
                   outcome == MISFIT ? "which does not fit the column's type in Parquet"
                                     : "which is no date in Parquet, and a key cannot be NULL");
}

bool zt_parquet_rows_add(struct zt_parquet_rows *rows, struct zt_buf *out,
                         const struct zt_typed_value *row, struct zt_error *err)
{
    const struct zt_listing *listing = rows->listing;
    for (size_t i = 0; i < listing->heading_count; i++) {
        if (row[i].value.kind != ZT_VALUE_NULL) {
            enum outcome outcome = put_value(rows, out, i, &row[i]);
            if (outcome == WRITTEN) {
                continue;
            }
            if (outcome == MISFIT || (listing->is_key && listing->is_key[i])) {
                return refuse(listing, i, &row[i], outcome, err);
            }
            rows->nulled_dates[i]++;
        }
        zt_parquet_put_null(out);
    }
    return true;
}

void zt_parquet_rows_warn(const struct zt_parquet_rows *rows)
{
    for (size_t i = 0; i < rows->listing->heading_count; i++) {
        uint64_t count = rows->nulled_dates[i];
        if (count > 0) {
            zt_log_warning("%s: column '%s' has %" PRIu64
                           " zero or invalid date%s, written to Parquet as NULL",
                           rows->listing->name, rows->columns[i].name, count,
                           count == 1 ? "" : "s");
        }
    }
}
