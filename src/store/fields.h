/* Structs to JSON and back, led by a list of their fields.
 *
 * A zero or empty field is left out, and one that is missing reads as zero, so a new field needs
 * one line and leaves old records readable. An unknown field is refused: rewriting the record
 * would lose it. */
#ifndef ZT_STORE_FIELDS_H
#define ZT_STORE_FIELDS_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

enum zt_field_kind {
    ZT_FIELD_BOOL,
    ZT_FIELD_NUMBER, /* uint32_t, or any integer of 64 bits */
    ZT_FIELD_ENUM,   /* by its name in `choices` */
    ZT_FIELD_TEXT,   /* const char *; NULL reads back as "" */
    ZT_FIELD_TEXT_OR_NULL,
    ZT_FIELD_CHARS, /* char[] */
    ZT_FIELD_BYTES,
    ZT_FIELD_GTIDS,
    ZT_FIELD_STRUCT, /* of the fields in `inner` */
    ZT_FIELD_LIST,   /* a pointer and a size_t count; `inner` is one element */
};

/* A list of them ends with {0}. */
struct zt_field {
    const char *name;
    enum zt_field_kind kind;
    size_t offset, size, count_offset;
    const struct zt_field *inner;
    const char *const *choices; /* ends with NULL */
};

/* The member's name is its name in the JSON. */
#define ZT_FIELD_AT(type, member)                                                                  \
    .name = #member, .offset = offsetof(struct type, member),                                      \
    .size = sizeof(((struct type *)0)->member)

/* Replaces the contents of `out`. */
void zt_fields_write(struct zt_buf *out, const struct zt_field *fields, const void *object);

/* Fills a zeroed struct. Text and lists go in the arena, where ZT_APPEND may grow the lists; the
 * caller frees GTID sets, also after a failure. */
ZT_MUST_CHECK bool zt_fields_read(struct zt_bytes text, const struct zt_field *fields, void *object,
                                  struct zt_arena *arena, struct zt_error *err);

#endif
