/* The type of a published column: one that holds every value that the source's column has had. */
#ifndef ZT_ZIPPER_TYPES_H
#define ZT_ZIPPER_TYPES_H

#include "zipper/shape.h"

/* The column under its published name, with a type that holds the values of its newest version and
 * of those in the table's first `schema_count` schemas. It lives in `arena` and the shape. */
struct zt_column zt_type_merge(struct zt_arena *arena, const struct zt_shape_column *published,
                               size_t schema_count);

/* Each changes `column` to the type of that family which holds its values, text as printed. */
void zt_type_make_text(struct zt_column *column);
void zt_type_make_binary(struct zt_column *column);
/* A text, ENUM or SET column, to utf8mb4 with a collation like its own. */
void zt_type_make_unicode(struct zt_column *column);

bool zt_type_is_binary(const struct zt_column *column);
bool zt_type_is_large(const struct zt_column *column); /* TEXT or BLOB */
bool zt_type_is_number(const struct zt_column *column);
bool zt_type_has_labels(const struct zt_column *column);
/* ENUM, SET and BIT: their digits would be taken for a label or for bytes, so they need a cast. */
bool zt_type_travels_as_number(const struct zt_column *column);
bool zt_type_is_case_sensitive(const struct zt_column *column);
/* Whether text of `from` needs no conversion to be text of `to`. */
bool zt_type_shares_charset(const struct zt_column *from, const struct zt_column *to);

#endif
