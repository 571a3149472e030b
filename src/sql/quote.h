/* Names and text in statements. Users' text reaches SQL through here or sql/literal.h alone. */
#ifndef ZT_SQL_QUOTE_H
#define ZT_SQL_QUOTE_H

#include <stdarg.h>

#include "base/buffer.h"

void zt_sql_add_name(struct zt_buf *out, const char *name);
/* A string literal. The text must be UTF-8. */
void zt_sql_add_string(struct zt_buf *out, struct zt_bytes text);
/* X'…' */
void zt_sql_add_hex(struct zt_buf *out, struct zt_bytes bytes);

/* Appends `format`, with these replaced:
 *   %N  const char *, as a quoted name      %Q  const char *, as a string literal or NULL
 *   %s  const char *, as it is: our own SQL  %U  uint64_t                %%  a percent sign */
void zt_sql_format(struct zt_buf *out, const char *format, ...);
void zt_sql_vformat(struct zt_buf *out, const char *format, va_list args);

#endif
