/* A listing's rows as lines of text. */
#ifndef ZT_FILES_PRINTER_H
#define ZT_FILES_PRINTER_H

#include "files/listing.h"

enum zt_format {
    ZT_FORMAT_TABLE,
    ZT_FORMAT_CSV,
    ZT_FORMAT_TSV,
    ZT_FORMAT_JSONL,
    ZT_FORMAT_SPREADSHEET, /* CSV that a spreadsheet opens unharmed */
};

/* Writes the whole listing, as zt_output_open() takes `path`. A reader that closes the pipe has
 * all that it wants, so that is no failure. */
ZT_MUST_CHECK bool zt_print_listing(const struct zt_listing *listing, enum zt_format format,
                                    const char *path, struct zt_error *err);

/* For rows that go to more than one file. */
struct zt_printer;

/* Borrows the listing. The caller frees the result. */
struct zt_printer *zt_printer_new(const struct zt_listing *listing, enum zt_format format);
void zt_printer_free(struct zt_printer *printer);
void zt_printer_add_row(struct zt_printer *printer, struct zt_buf *out,
                        const struct zt_printed_cell *row);

#endif
