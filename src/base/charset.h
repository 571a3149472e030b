/* MySQL's character sets, by MySQL's names, mapped as the server's CONVERT maps them. An unknown
 * name is taken for ASCII, and "binary" for UTF-8. Safe from any thread. */
#ifndef ZT_BASE_CHARSET_H
#define ZT_BASE_CHARSET_H

#include "base/buffer.h"
#include "base/memory.h"

/* Appends `text` as UTF-8. A code that has no Unicode form becomes U+FFFD, and makes the result
 * false. */
bool zt_charset_to_utf8(struct zt_buf *out, const char *charset, struct zt_bytes text);

/* The reverse. False if the character set lacks one of the characters. */
ZT_MUST_CHECK bool zt_charset_from_utf8(struct zt_buf *out, const char *charset,
                                        struct zt_bytes text);

/* Steps over a byte order mark at the start of a file's text, and gives the character set that it
 * stands for. NULL if there is none. */
const char *zt_charset_take_mark(struct zt_bytes *text);

/* Of a character set or a collation. Older servers call utf8mb3 "utf8". */
const char *zt_charset_modern_name(struct zt_arena *arena, const char *name);

/* Never NULL, and never freed. */
const struct zt_charset *zt_charset_find(const char *name);

/* How many bytes to step over at the start of `text`, which is not empty, so as not to take a
 * trail byte for ASCII: a whole code in gbk, sjis and their like, else 1. */
size_t zt_charset_step(const struct zt_charset *charset, struct zt_bytes text);

#endif
