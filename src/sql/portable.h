/* Statements for a script that some other client will read, in any character set. */
#ifndef ZT_SQL_PORTABLE_H
#define ZT_SQL_PORTABLE_H

#include "base/buffer.h"

/* What the result needs in sql_mode. */
#define ZT_PORTABLE_MODES "ANSI_QUOTES,NO_BACKSLASH_ESCAPES"

/* Appends a statement that was quoted by sql/quote.h, and has no quote in a comment. A client drops
 * carriage returns, and one set to GBK takes a backslash or a backtick for part of the character
 * before. So all but plain ASCII strings become hex, and such names get double quotes. */
void zt_sql_add_portable(struct zt_buf *out, struct zt_bytes statement);

#endif
