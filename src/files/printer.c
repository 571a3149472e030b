#include "files/printer.h"

#include <stdlib.h>
#include <uniwidth.h>

#include "files/escape.h"
#include "files/heading.h"
#include "files/output.h"

/* A longer value is shown whole, but does not widen its column. */
#define MAX_ALIGNED_WIDTH 80

struct zt_printer {
    const struct zt_listing *listing;
    enum zt_format format;
    struct zt_output *output;
    struct zt_buf cell;
    struct layout {
        struct zt_buf label; /* jsonl: all that goes before the value */
        size_t width;        /* table */
        bool is_number;
    } columns[];
};

struct zt_printer *zt_printer_new(const struct zt_listing *listing, enum zt_format format)
{
    struct zt_printer *printer =
        zt_alloc(1, sizeof *printer + listing->heading_count * sizeof(struct layout));
    printer->listing = listing;
    printer->format = format;
    for (size_t i = 0; i < listing->heading_count; i++) {
        struct layout *column = &printer->columns[i];
        struct zt_printed_cell name = zt_text_cell(listing->headings[i].name);
        zt_buf_add_byte(&column->label, i == 0 ? '{' : ',');
        zt_escape_json(&column->label, &name);
        zt_buf_add_byte(&column->label, ':');
        enum zt_family family = zt_family_of(&listing->headings[i]);
        column->is_number = family == ZT_FAMILY_EXACT || family == ZT_FAMILY_REAL;
    }
    return printer;
}

void zt_printer_free(struct zt_printer *printer)
{
    for (size_t i = 0; i < printer->listing->heading_count; i++) {
        zt_buf_free(&printer->columns[i].label);
    }
    zt_buf_free(&printer->cell);
    free(printer);
}

/* Puts the field in `cell`, and returns its width on a terminal. */
static size_t make_cell(struct zt_printer *printer, const struct zt_printed_cell *field)
{
    printer->cell.size = 0;
    zt_escape_for_people(&printer->cell, field);
    return printer->cell.size ? (size_t)u8_width(printer->cell.data, printer->cell.size, "UTF-8")
                              : 0;
}

static bool measure_row(void *context, const struct zt_printed_cell *row, int64_t day,
                        struct zt_error *err)
{
    (void)day;
    (void)err;
    struct zt_printer *printer = context;
    for (size_t i = 0; i < printer->listing->heading_count; i++) {
        size_t width = make_cell(printer, &row[i]);
        if (width <= MAX_ALIGNED_WIDTH) {
            printer->columns[i].width = ZT_MAX(printer->columns[i].width, width);
        }
    }
    return true;
}

static void add_repeated(struct zt_buf *out, char character, size_t count)
{
    memset(zt_buf_reserve(out, count), character, count);
    out->size += count;
}

static void add_aligned(struct zt_printer *printer, struct zt_buf *out,
                        const struct zt_printed_cell *row)
{
    size_t spaces = 0; /* held back, so that no line ends in them */
    for (size_t i = 0; i < printer->listing->heading_count; i++) {
        const struct layout *column = &printer->columns[i];
        size_t width = make_cell(printer, &row[i]);
        size_t padding = column->width - ZT_MIN(width, column->width);
        spaces += column->is_number ? padding : 0;
        if (printer->cell.size > 0) {
            add_repeated(out, ' ', spaces);
            zt_buf_add_bytes(out, zt_buf_bytes(&printer->cell));
            spaces = 0;
        }
        spaces += 2 + (column->is_number ? 0 : padding);
    }
    zt_buf_add_byte(out, '\n');
}

void zt_printer_add_row(struct zt_printer *printer, struct zt_buf *out,
                        const struct zt_printed_cell *row)
{
    size_t count = printer->listing->heading_count;
    switch (printer->format) {
    case ZT_FORMAT_TABLE:
        add_aligned(printer, out, row);
        break;
    case ZT_FORMAT_CSV:
    case ZT_FORMAT_SPREADSHEET:
        for (size_t i = 0; i < count; i++) {
            (printer->format == ZT_FORMAT_CSV ? zt_escape_csv : zt_escape_spreadsheet)(out,
                                                                                       &row[i]);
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
    case ZT_FORMAT_JSONL:
        for (size_t i = 0; i < count; i++) {
            zt_buf_add_bytes(out, zt_buf_bytes(&printer->columns[i].label));
            zt_escape_json(out, &row[i]);
        }
        zt_buf_add_text(out, "}\n");
        break;
    }
}

/* A table's rows are walked twice rather than held in memory. */
static bool add_header(struct zt_printer *printer, struct zt_buf *out, struct zt_error *err)
{
    const struct zt_listing *listing = printer->listing;
    if (printer->format == ZT_FORMAT_TSV || printer->format == ZT_FORMAT_JSONL) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_printed_cell *names = zt_arena_alloc(&arena, listing->heading_count, sizeof *names);
    for (size_t i = 0; i < listing->heading_count; i++) {
        names[i] = zt_text_cell(listing->headings[i].name);
    }
    bool is_table = printer->format == ZT_FORMAT_TABLE;
    if (is_table && !(measure_row(printer, names, 0, err) &&
                      listing->walk(listing, measure_row, printer, err))) {
        return false;
    }
    zt_buf_add_text(out, printer->format == ZT_FORMAT_SPREADSHEET ? "\xEF\xBB\xBF" : "");
    zt_printer_add_row(printer, out, names);
    for (size_t i = 0; is_table && i < listing->heading_count; i++) {
        add_repeated(out, '-', printer->columns[i].width);
        zt_buf_add_text(out, i + 1 < listing->heading_count ? "  " : "\n");
    }
    return true;
}

static bool print_row(void *context, const struct zt_printed_cell *row, int64_t day,
                      struct zt_error *err)
{
    (void)day;
    struct zt_printer *printer = context;
    zt_printer_add_row(printer, zt_output_buffer(printer->output), row);
    return zt_output_drain(printer->output, err);
}

bool zt_print_listing(const struct zt_listing *listing, enum zt_format format, const char *path,
                      struct zt_error *err)
{
    struct zt_output *output = zt_output_open(path, err);
    if (!output) {
        return false;
    }
    struct zt_printer *printer = zt_printer_new(listing, format);
    printer->output = output;
    bool ok = (add_header(printer, zt_output_buffer(output), err) &&
               listing->walk(listing, print_row, printer, err) && zt_output_finish(output, err)) ||
              zt_output_lost_its_reader(output);
    zt_printer_free(printer);
    zt_output_close(output);
    return ok;
}
