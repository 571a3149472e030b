/* UTF-8 text. */
#ifndef ZT_BASE_TEXT_H
#define ZT_BASE_TEXT_H

#include "base/buffer.h"
#include "base/memory.h"

/* Equality in any letter case, as MySQL compares column names. */
bool zt_text_same_name(const char *a, const char *b);

/* A copy in lower case: the same text for two names if zt_text_same_name() holds. */
char *zt_text_lower(struct zt_arena *arena, const char *text);

/* Appends what is left without letter case, accents, spaces and invisible characters. */
void zt_text_add_outline(struct zt_buf *out, struct zt_bytes text);

/* A copy without the spaces at its ends. */
char *zt_text_trim(struct zt_arena *arena, const char *text);

/* In characters. A byte that is not UTF-8 counts as one. */
size_t zt_text_length(const char *text);

bool zt_text_is_ascii(struct zt_bytes text);

/* Appends `text` with control characters and bytes that are not UTF-8 written as \xNN. */
void zt_text_add_printable(struct zt_buf *out, struct zt_bytes text);

/* Decimal digits alone: no sign, no spaces, no overflow. */
ZT_MUST_CHECK bool zt_text_to_number(struct zt_bytes text, uint64_t *number);

#endif
