/* Stored values as the text of a file, before any format's escapes. */
#ifndef ZT_FILES_FIELD_H
#define ZT_FILES_FIELD_H

#include "rows/walk.h"

enum zt_field_kind {
    ZT_FIELD_NULL,
    /* These four need no escapes in any format. */
    ZT_FIELD_INTEGER,
    ZT_FIELD_REAL,
    ZT_FIELD_DECIMAL,
    ZT_FIELD_TEMPORAL,
    ZT_FIELD_TEXT,   /* valid UTF-8 */
    ZT_FIELD_JSON,   /* likewise */
    ZT_FIELD_BINARY, /* the bytes themselves */
};

struct zt_field {
    enum zt_field_kind kind;
    struct zt_bytes text;
};

static inline struct zt_field zt_text_field(const char *text)
{
    return (struct zt_field){ZT_FIELD_TEXT, zt_bytes_text(text)};
}

/* Makes the fields of one row at a time. A field lasts until the next is made for its column,
 * and may borrow from its value. */
struct zt_fields;

/* Borrows the headings. The caller frees the result. */
struct zt_fields *zt_fields_new(const struct zt_column *headings, size_t count);
void zt_fields_free(struct zt_fields *fields);

/* TIMESTAMP is in the configured zone. */
void zt_field_of_value(struct zt_fields *fields, size_t column, const struct zt_typed_value *typed,
                       struct zt_field *field);
/* For a DATE or DATETIME heading. */
void zt_field_of_wall(struct zt_fields *fields, size_t column, int64_t wall,
                      struct zt_field *field);

#endif
