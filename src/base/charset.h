/* MySQL's character sets, by MySQL's names. Safe from any thread. */
#ifndef ZT_BASE_CHARSET_H
#define ZT_BASE_CHARSET_H

#include "base/buffer.h"

/* Appends `text` as UTF-8. A code that has no Unicode form becomes U+FFFD, and makes the result
 * false. */
bool zt_charset_to_utf8(struct zt_buf *out, const char *charset, struct zt_bytes text);

/* The reverse. False if the character set lacks one of the characters. */
ZT_MUST_CHECK bool zt_charset_from_utf8(struct zt_buf *out, const char *charset,
                                        struct zt_bytes text);

#endif
