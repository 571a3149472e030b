#include "files/lines.h"

#include <stdlib.h>
#include <uniwidth.h>

#include "files/escape.h"
#include "files/heading.h"

/* A longer value is shown whole, but does not widen its column. */
#define MAX_ALIGNED_WIDTH 80

struct zt_lines {
    const struct zt_listing *listing;
    enum zt_format format;
    struct zt_cell_printer *fields;
    struct zt_printed_cell *row;
    struct zt_buf cell;
    struct layout {
        struct zt_buf label; /* jsonl: all that goes before the value */
        size_t width;        /* table */
        bool is_number;
    } columns[];
};

struct zt_lines *zt_lines_new(const struct zt_listing *listing, enum zt_format format)
{
    struct zt_lines *lines =
        zt_alloc(1, sizeof *lines + listing->heading_count * sizeof(struct layout));
    lines->listing = listing;
    lines->format = format;
    lines->fields = zt_cell_printer_new(listing->headings, listing->heading_count);
    lines->row = zt_alloc(listing->heading_count, sizeof *lines->row);
    for (size_t i = 0; i < listing->heading_count; i++) {
        struct layout *column = &lines->columns[i];
        struct zt_printed_cell name = zt_text_cell(listing->headings[i].name);
        zt_buf_add_byte(&column->label, i == 0 ? '{' : ',');
        zt_escape_json(&column->label, &name);
        zt_buf_add_byte(&column->label, ':');
        enum zt_family family = zt_family_of(&listing->headings[i]);
        column->is_number = family == ZT_FAMILY_EXACT || family == ZT_FAMILY_REAL;
    }
    return lines;
}

void zt_lines_free(struct zt_lines *lines)
{
    if (!lines) {
        return;
    }
    for (size_t i = 0; i < lines->listing->heading_count; i++) {
        zt_buf_free(&lines->columns[i].label);
    }
    zt_buf_free(&lines->cell);
    zt_cell_printer_free(lines->fields);
    free(lines->row);
    free(lines);
}

static const struct zt_printed_cell *make_fields(struct zt_lines *lines,
                                                 const struct zt_typed_value *row)
{
    for (size_t i = 0; i < lines->listing->heading_count; i++) {
        zt_printed_cell_of_value(lines->fields, i, &row[i], &lines->row[i]);
    }
    return lines->row;
}

/* Puts the field in `cell`, and returns its width on a terminal. */
static size_t make_cell(struct zt_lines *lines, const struct zt_printed_cell *field)
{
    lines->cell.size = 0;
    zt_escape_for_people(&lines->cell, field);
    return lines->cell.size ? (size_t)u8_width(lines->cell.data, lines->cell.size, "UTF-8") : 0;
}

static void measure(struct zt_lines *lines, const struct zt_printed_cell *row)
{
    for (size_t i = 0; i < lines->listing->heading_count; i++) {
        size_t width = make_cell(lines, &row[i]);
        if (width <= MAX_ALIGNED_WIDTH) {
            lines->columns[i].width = ZT_MAX(lines->columns[i].width, width);
        }
    }
}

static bool measure_row(void *context, const struct zt_typed_value *row, int64_t day,
                        struct zt_error *err)
{
    (void)day;
    (void)err;
    measure(context, make_fields(context, row));
    return true;
}

static void add_repeated(struct zt_buf *out, char character, size_t count)
{
    memset(zt_buf_reserve(out, count), character, count);
    out->size += count;
}

static void add_aligned(struct zt_lines *lines, struct zt_buf *out,
                        const struct zt_printed_cell *row)
{
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < lines->listing->heading_count; i++) {
        const struct layout *column = &lines->columns[i];
        size_t width = make_cell(lines, &row[i]);
        size_t padding = column->width - ZT_MIN(width, column->width);
        spaces += column->is_number ? padding : 0;
        if (lines->cell.size > 0) {
            add_repeated(out, ' ', spaces);
            zt_buf_add_bytes(out, zt_buf_bytes(&lines->cell));
            spaces = 0;
        }
        spaces += 2 + (column->is_number ? 0 : padding);
    }
    zt_buf_add_byte(out, '\n');
}

static void add_line(struct zt_lines *lines, struct zt_buf *out, const struct zt_printed_cell *row)
{
    size_t count = lines->listing->heading_count;
    switch (lines->format) {
    case ZT_FORMAT_TABLE:
        add_aligned(lines, out, row);
        break;
    case ZT_FORMAT_CSV:
    case ZT_FORMAT_SPREADSHEET:
        for (size_t i = 0; i < count; i++) {
            (lines->format == ZT_FORMAT_CSV ? zt_escape_csv : zt_escape_spreadsheet)(out, &row[i]);
            zt_buf_add_byte(out, i + 1 < count ? ',' : '\r');
        }
        zt_buf_add_byte(out, '\n');
        break;
    case ZT_FORMAT_TSV:
        for (size_t i = 0; i < count; i++) {
            zt_escape_tsv(out, &row[i]);
            zt_buf_add_byte(out, i + 1 < count ? '\t' : '\n');
        }
        break;
    default:
        for (size_t i = 0; i < count; i++) {
            zt_buf_add_bytes(out, zt_buf_bytes(&lines->columns[i].label));
            zt_escape_json(out, &row[i]);
        }
        zt_buf_add_text(out, "}\n");
        break;
    }
}

void zt_lines_add_row(struct zt_lines *lines, struct zt_buf *out, const struct zt_typed_value *row)
{
    add_line(lines, out, make_fields(lines, row));
}

/* A table's rows are walked twice rather than held in memory. */
bool zt_lines_add_header(struct zt_lines *lines, struct zt_buf *out, struct zt_error *err)
{
    const struct zt_listing *listing = lines->listing;
    if (lines->format == ZT_FORMAT_TSV || lines->format == ZT_FORMAT_JSONL) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_printed_cell *names = zt_arena_alloc(&arena, listing->heading_count, sizeof *names);
    for (size_t i = 0; i < listing->heading_count; i++) {
        names[i] = zt_text_cell(listing->headings[i].name);
    }
    bool is_table = lines->format == ZT_FORMAT_TABLE;
    measure(lines, names);
    if (is_table && !listing->walk(listing, measure_row, lines, err)) {
        return false;
    }
    zt_buf_add_text(out, lines->format == ZT_FORMAT_SPREADSHEET ? "\xEF\xBB\xBF" : "");
    add_line(lines, out, names);
    for (size_t i = 0; is_table && i < listing->heading_count; i++) {
        add_repeated(out, '-', lines->columns[i].width);
        zt_buf_add_text(out, i + 1 < listing->heading_count ? "  " : "\n");
    }
    return true;
}
