#include "sql/quote.h"

#include <stdlib.h>

void zt_sql_add_name(struct zt_buf *out, const char *name)
{
    zt_buf_add_byte(out, '`');
    for (; *name; name++) {
        zt_buf_add(out, "`", *name == '`');
        zt_buf_add_byte(out, (uint8_t)*name);
    }
    zt_buf_add_byte(out, '`');
}

void zt_sql_add_string(struct zt_buf *out, struct zt_bytes text)
{
    uint8_t *at = zt_buf_reserve(out, 2 * text.size + 2);
    *at++ = '\'';
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte == '\'') {
            *at++ = '\'';
        } else if (byte == '\\' || byte == 0) {
            *at++ = '\\';
        }
        *at++ = byte ? byte : '0';
    }
    *at++ = '\'';
    out->size = (size_t)(at - out->data);
}

void zt_sql_add_hex(struct zt_buf *out, struct zt_bytes bytes)
{
    zt_buf_add_text(out, "X'");
    zt_buf_add_hex(out, bytes);
    zt_buf_add_byte(out, '\'');
}

static void add_string_or_null(struct zt_buf *out, const char *text)
{
    if (text) {
        zt_sql_add_string(out, zt_bytes_text(text));
    } else {
        zt_buf_add_text(out, "NULL");
    }
}

void zt_sql_vformat(struct zt_buf *out, const char *format, va_list args)
{
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            zt_buf_add_byte(out, (uint8_t)*format);
        } else if (*format == 'N') {
            zt_sql_add_name(out, va_arg(args, const char *));
        } else if (*format == 'Q') {
            add_string_or_null(out, va_arg(args, const char *));
        } else if (*format == 's') {
            zt_buf_add_text(out, va_arg(args, const char *));
        } else if (*format == 'U') {
            zt_buf_add_digits(out, va_arg(args, uint64_t), 1);
        } else {
            abort(); /* formats are our own */
        }
    }
}

void zt_sql_format(struct zt_buf *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    zt_sql_vformat(out, format, args);
    va_end(args);
}
