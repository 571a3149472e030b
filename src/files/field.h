/* Stored values as the text of a file, before any format's escapes. */
#ifndef ZT_FILES_FIELD_H
#define ZT_FILES_FIELD_H

#include "rows/walk.h"

enum zt_printed_cell_kind {
    ZT_PRINTED_NULL,
    /* These four need no escapes in any format. */
    ZT_PRINTED_INTEGER,
    ZT_PRINTED_REAL,
    ZT_PRINTED_DECIMAL,
    ZT_PRINTED_TEMPORAL,
    ZT_PRINTED_TEXT,   /* valid UTF-8 */
    ZT_PRINTED_JSON,   /* likewise */
    ZT_PRINTED_BINARY, /* the bytes themselves */
};

struct zt_printed_cell {
    enum zt_printed_cell_kind kind;
    struct zt_bytes text;
};

static inline struct zt_printed_cell zt_text_cell(const char *text)
{
    return (struct zt_printed_cell){ZT_PRINTED_TEXT, zt_bytes_text(text)};
}

/* Makes the fields of one row at a time. A field lasts until the next is made for its column,
 * and may borrow from its value. */
struct zt_cell_printer;

/* Borrows the headings. The caller frees the result. */
struct zt_cell_printer *zt_cell_printer_new(const struct zt_column *headings, size_t count);
void zt_cell_printer_free(struct zt_cell_printer *printer);

/* TIMESTAMP is in the configured zone. */
void zt_printed_cell_of_value(struct zt_cell_printer *printer, size_t column,
                              const struct zt_typed_value *typed, struct zt_printed_cell *field);

#endif
