/* A listing's rows as files, in any format. */
#ifndef ZT_FILES_PRINTER_H
#define ZT_FILES_PRINTER_H

#include "files/listing.h"

/* Writes the whole listing, as zt_output_open() takes `path`. A reader that closes the pipe has
 * all that it wants, so that is no failure. */
ZT_MUST_CHECK bool zt_print_listing(const struct zt_listing *listing, enum zt_format format,
                                    const char *path, struct zt_error *err);

/* The rest is for rows that go to more than one file. */
struct zt_printer;

/* Borrows the listing. The caller frees the result. */
struct zt_printer *zt_printer_new(const struct zt_listing *listing, enum zt_format format);
void zt_printer_free(struct zt_printer *printer);
/* Appends the row in a form that any of the printer's files takes. Fails if the format cannot
 * hold it. */
ZT_MUST_CHECK bool zt_printer_add_row(struct zt_printer *printer, struct zt_buf *out,
                                      const struct zt_typed_value *row, struct zt_error *err);
/* After the last row: logs what the format could not carry. */
void zt_printer_warn(const struct zt_printer *printer);

struct zt_row_file;

/* As zt_output_open(). The caller closes it before the printer is freed. */
struct zt_row_file *zt_row_file_open(struct zt_printer *printer, const char *path,
                                     struct zt_error *err);
/* Unless it was finished, the file stays as it was. Accepts NULL. */
void zt_row_file_close(struct zt_row_file *file);

/* Append one row to the buffer, and then end it. */
struct zt_buf *zt_row_file_buffer(struct zt_row_file *file);
ZT_MUST_CHECK bool zt_row_file_end_row(struct zt_row_file *file, struct zt_error *err);
/* After the last row, for a file that is finished only later: frees most of its memory. */
ZT_MUST_CHECK bool zt_row_file_complete(struct zt_row_file *file, struct zt_error *err);
ZT_MUST_CHECK bool zt_row_file_finish(struct zt_row_file *file, struct zt_error *err);

#endif
