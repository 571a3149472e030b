#include "files/field.h"

#include <stdlib.h>
#include <unistr.h>

#include "base/charset.h"
#include "files/heading.h"
#include "model/value_text.h"
#include "zipper/calendar.h"

#define DATE_SIZE (sizeof "2020-06-22" - 1)
#define DATETIME_SIZE (sizeof "2020-06-22 10:30:00" - 1)
#define REMEMBERED_DATES 4096

/* How one column's values are written. Most rows share a schema, so it is seldom made again. */
struct plan {
    const struct zt_column *heading;
    const struct zt_column *made_for;
    const struct zt_column *print_as;
    enum zt_printed_cell_kind kind;
    const char *charset; /* NULL: the text is UTF-8, but for codes that MySQL lets in */
    bool is_as_stored;   /* a value's bytes are its text */
    struct zt_buf text, converted;
    /* The number that `text` shows, if any. A period's days, above all, repeat from row to row. */
    enum zt_value_kind shown_kind;
    uint64_t shown;
};

struct zt_cell_printer {
    struct zt_calendar calendar;
    struct date {
        int64_t day;
        uint8_t text[DATE_SIZE];
    } dates[REMEMBERED_DATES];
    size_t count;
    struct plan plans[];
};

struct zt_cell_printer *zt_cell_printer_new(const struct zt_column *headings, size_t count)
{
    struct zt_cell_printer *printer = zt_alloc(1, sizeof *printer + count * sizeof(struct plan));
    printer->count = count;
    for (size_t i = 0; i < count; i++) {
        printer->plans[i].heading = &headings[i];
    }
    return printer;
}

void zt_cell_printer_free(struct zt_cell_printer *printer)
{
    for (size_t i = 0; i < printer->count; i++) {
        zt_buf_free(&printer->plans[i].text);
        zt_buf_free(&printer->plans[i].converted);
    }
    free(printer);
}

static enum zt_printed_cell_kind kind_of(const struct zt_column *column)
{
    switch (zt_family_of(column)) {
    case ZT_FAMILY_EXACT:
        return column->type == ZT_TYPE_DECIMAL ? ZT_PRINTED_DECIMAL : ZT_PRINTED_INTEGER;
    case ZT_FAMILY_REAL:
        return ZT_PRINTED_REAL;
    case ZT_FAMILY_TEXT:
        return ZT_PRINTED_TEXT;
    case ZT_FAMILY_JSON:
        return ZT_PRINTED_JSON;
    case ZT_FAMILY_BINARY:
        return ZT_PRINTED_BINARY;
    default:
        return ZT_PRINTED_TEMPORAL;
    }
}

/* Whether the heading shows a value of its family with more digits, or as many. */
static bool is_wider(const struct zt_column *heading, const struct zt_column *column)
{
    switch (heading->type) {
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_FLOAT:
        return true;
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return heading->scale >= column->scale;
    default:
        return false;
    }
}

static void make_plan(struct plan *plan, const struct zt_column *column)
{
    const struct zt_column *heading = plan->heading;
    enum zt_family family = zt_family_of(heading);
    enum zt_family own = zt_family_of(column);
    bool is_kin =
        family == own || (heading->type == ZT_TYPE_DATETIME && own == ZT_FAMILY_TIMESTAMP);
    plan->made_for = column;
    plan->shown_kind = ZT_VALUE_NULL;
    plan->print_as = is_kin && is_wider(heading, column) ? heading : column;
    if (is_kin || family == ZT_FAMILY_BINARY ||
        (family == ZT_FAMILY_REAL && own == ZT_FAMILY_EXACT)) {
        plan->kind = kind_of(heading);
    } else {
        plan->kind = ZT_PRINTED_TEXT;
    }
    const struct zt_column *coded = own == ZT_FAMILY_BINARY ? heading : column;
    plan->charset = zt_column_is_text(coded) && !zt_column_is_utf8(coded) ? coded->charset : NULL;
    plan->is_as_stored = column->type != ZT_TYPE_UUID && column->type != ZT_TYPE_INET;
}

static void put_two_digits(uint8_t *at, unsigned number)
{
    at[0] = (uint8_t)('0' + number / 10);
    at[1] = (uint8_t)('0' + number % 10);
}

static void put_time_of_day(uint8_t *at, unsigned seconds)
{
    at[0] = ' ';
    put_two_digits(at + 1, seconds / 3600);
    at[3] = ':';
    put_two_digits(at + 4, seconds / 60 % 60);
    at[6] = ':';
    put_two_digits(at + 7, seconds % 60);
}

/* After a date, with room for the time. */
static void end_datetime(struct zt_buf *out, const struct zt_column *column, uint64_t micros)
{
    if (column->type == ZT_TYPE_DATE) {
        out->size = DATE_SIZE;
        return;
    }
    put_time_of_day(out->data + DATE_SIZE, (unsigned)(micros / ZT_SECOND));
    out->size = DATETIME_SIZE;
    if (column->scale > 0) {
        zt_add_fraction(out, (unsigned)(micros % ZT_SECOND), column->scale);
    }
}

/* These two fill an empty buffer as zt_civil_add_datetime() would, at a fraction of its cost. */
static void add_wall(struct zt_cell_printer *printer, struct zt_buf *out,
                     const struct zt_column *column, int64_t wall)
{
    int64_t day = zt_whole_days(wall);
    struct date *date = &printer->dates[(uint64_t)day % REMEMBERED_DATES];
    if (date->day != day || !date->text[0]) {
        date->day = day;
        memcpy(date->text, zt_day_text(day).text, DATE_SIZE);
    }
    memcpy(zt_buf_reserve(out, DATETIME_SIZE), date->text, DATE_SIZE);
    end_datetime(out, column, (uint64_t)(wall - day * ZT_DAY));
}

static void add_datetime(struct zt_buf *out, const struct zt_column *column, uint64_t packed)
{
    struct zt_civil civil = zt_datetime_fields(packed);
    uint8_t *date = zt_buf_reserve(out, DATETIME_SIZE);
    date[4] = date[7] = '-';
    put_two_digits(date, civil.year / 100 % 100);
    put_two_digits(date + 2, civil.year % 100);
    put_two_digits(date + 5, civil.month);
    put_two_digits(date + 8, civil.day);
    end_datetime(out, column, packed % ZT_DAY);
}

static void make_text(struct zt_cell_printer *printer, struct plan *plan,
                      const struct zt_value *value)
{
    plan->shown_kind = zt_kind_has_bytes(value->kind) ? ZT_VALUE_NULL : value->kind;
    plan->shown = value->number;
    plan->text.size = 0;
    if (value->kind == ZT_VALUE_TIMESTAMP && value->integer != 0) {
        add_wall(printer, &plan->text, plan->print_as,
                 zt_calendar_wall(&printer->calendar, value->integer));
    } else if (value->kind == ZT_VALUE_DATETIME) {
        add_datetime(&plan->text, plan->print_as, value->number);
    } else {
        zt_value_add_text(&plan->text, plan->print_as, value);
    }
}

static bool is_ascii(struct zt_bytes text)
{
    uint64_t seen = 0;
    if (text.size < sizeof seen) {
        for (size_t at = 0; at < text.size; at++) {
            seen |= text.data[at];
        }
    } else {
        memcpy(&seen, text.data + text.size - sizeof seen, sizeof seen);
    }
    for (uint64_t at = 0, word; at + sizeof word < text.size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        seen |= word;
    }
    return (seen & UINT64_C(0x8080808080808080)) == 0;
}

static struct zt_bytes as_utf8(struct plan *plan, struct zt_bytes text)
{
    if (!plan->charset && (is_ascii(text) || !u8_check(text.data, text.size))) {
        return text;
    }
    plan->converted.size = 0;
    zt_charset_to_utf8(&plan->converted, plan->charset ? plan->charset : "utf8mb4", text);
    return zt_buf_bytes(&plan->converted);
}

void zt_printed_cell_of_value(struct zt_cell_printer *printer, size_t column,
                              const struct zt_typed_value *typed, struct zt_printed_cell *field)
{
    const struct zt_value *value = &typed->value;
    if (value->kind == ZT_VALUE_NULL) {
        *field = (struct zt_printed_cell){.kind = ZT_PRINTED_NULL};
        return;
    }
    struct plan *plan = &printer->plans[column];
    if (plan->made_for != typed->column) {
        make_plan(plan, typed->column);
    }
    struct zt_bytes text;
    if (value->kind == ZT_VALUE_BYTES && plan->is_as_stored) {
        text = value->bytes;
    } else {
        if (value->kind != plan->shown_kind || value->number != plan->shown) {
            make_text(printer, plan, value);
        }
        text = zt_buf_bytes(&plan->text);
    }
    bool is_unicode = plan->kind == ZT_PRINTED_TEXT || plan->kind == ZT_PRINTED_JSON;
    *field = (struct zt_printed_cell){plan->kind, is_unicode ? as_utf8(plan, text) : text};
}
