/* The type of a published column: one that holds every value that the source's column has had. */
#ifndef ZT_TARGET_TYPES_H
#define ZT_TARGET_TYPES_H

#include "model/schema.h"

/* Leaves `column` as it is if it holds all that `other` can. New labels go in `arena`. */
void zt_type_widen(struct zt_arena *arena, struct zt_column *column, const struct zt_column *other);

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

/* The type as CREATE TABLE takes it, with any character set and collation. */
void zt_type_add_sql(struct zt_buf *out, const struct zt_column *column);

#endif
