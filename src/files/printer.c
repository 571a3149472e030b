#include "files/printer.h"

#include <stdlib.h>

#include "files/lines.h"
#include "files/output.h"
#include "files/parquet_rows.h"
#include "parquet/writer.h"

struct zt_printer {
    const struct zt_listing *listing;
    /* One of these two. */
    struct zt_lines *lines;
    struct zt_parquet_rows *parquet;
};

struct zt_row_file {
    struct zt_printer *printer;
    struct zt_output *output;
    struct zt_parquet_writer *parquet; /* NULL for lines */
};

struct zt_printer *zt_printer_new(const struct zt_listing *listing, enum zt_format format)
{
    struct zt_printer *printer = zt_alloc(1, sizeof *printer);
    printer->listing = listing;
    if (format == ZT_FORMAT_PARQUET) {
        printer->parquet = zt_parquet_rows_new(listing);
    } else {
        printer->lines = zt_lines_new(listing, format);
    }
    return printer;
}

void zt_printer_free(struct zt_printer *printer)
{
    zt_lines_free(printer->lines);
    zt_parquet_rows_free(printer->parquet);
    free(printer);
}

bool zt_printer_add_row(struct zt_printer *printer, struct zt_buf *out,
                        const struct zt_typed_value *row, struct zt_error *err)
{
    if (printer->parquet) {
        return zt_parquet_rows_add(printer->parquet, out, row, err);
    }
    zt_lines_add_row(printer->lines, out, row);
    return true;
}

void zt_printer_warn(const struct zt_printer *printer)
{
    if (printer->parquet) {
        zt_parquet_rows_warn(printer->parquet);
    }
}

static bool write_to_output(void *output, struct zt_bytes bytes, struct zt_error *err)
{
    zt_buf_add_bytes(zt_output_buffer(output), bytes);
    return zt_output_drain(output, err);
}

static bool begin_file(struct zt_row_file *file, struct zt_error *err)
{
    const struct zt_printer *printer = file->printer;
    if (printer->lines) {
        return zt_lines_add_header(printer->lines, zt_output_buffer(file->output), err);
    }
    file->parquet = zt_parquet_writer_new(
        zt_parquet_rows_columns(printer->parquet), printer->listing->heading_count,
        (struct zt_parquet_sink){write_to_output, .context = file->output},
        zt_output_scratch_folder(file->output));
    return !zt_output_is_terminal(file->output) ||
           ZT_FAIL(err, ZT_USAGE, "Parquet is not for a terminal: send it to a file or a pipe");
}

struct zt_row_file *zt_row_file_open(struct zt_printer *printer, const char *path,
                                     struct zt_error *err)
{
    struct zt_row_file *file = zt_alloc(1, sizeof *file);
    file->printer = printer;
    file->output = zt_output_open(path, err);
    if (!file->output || !begin_file(file, err)) {
        zt_row_file_close(file);
        return NULL;
    }
    return file;
}

void zt_row_file_close(struct zt_row_file *file)
{
    if (file) {
        zt_parquet_writer_free(file->parquet);
        zt_output_close(file->output);
        free(file);
    }
}

struct zt_buf *zt_row_file_buffer(struct zt_row_file *file)
{
    return file->parquet ? zt_parquet_writer_buffer(file->parquet) : zt_output_buffer(file->output);
}

bool zt_row_file_end_row(struct zt_row_file *file, struct zt_error *err)
{
    return file->parquet ? zt_parquet_writer_end_row(file->parquet, err)
                         : zt_output_drain(file->output, err);
}

static void drop_parquet_writer(struct zt_row_file *file)
{
    zt_parquet_writer_free(file->parquet);
    file->parquet = NULL;
}

bool zt_row_file_complete(struct zt_row_file *file, struct zt_error *err)
{
    bool ok = !file->parquet || zt_parquet_writer_finish(file->parquet, err);
    drop_parquet_writer(file);
    return ok;
}

bool zt_row_file_finish(struct zt_row_file *file, struct zt_error *err)
{
    return zt_row_file_complete(file, err) && zt_output_finish(file->output, err);
}

static bool print_row(void *context, const struct zt_typed_value *row, int64_t day,
                      struct zt_error *err)
{
    (void)day;
    struct zt_row_file *file = context;
    return zt_printer_add_row(file->printer, zt_row_file_buffer(file), row, err) &&
           zt_row_file_end_row(file, err);
}

bool zt_print_listing(const struct zt_listing *listing, enum zt_format format, const char *path,
                      struct zt_error *err)
{
    struct zt_printer *printer = zt_printer_new(listing, format);
    struct zt_row_file *file = zt_row_file_open(printer, path, err);
    bool ok = file && listing->walk(listing, print_row, file, err) && zt_row_file_finish(file, err);
    if (ok) {
        zt_printer_warn(printer);
    } else if (file) {
        drop_parquet_writer(file); /* which may still be writing */
        ok = zt_output_lost_its_reader(file->output);
    }
    zt_row_file_close(file);
    zt_printer_free(printer);
    return ok;
}
