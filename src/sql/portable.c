#include "sql/portable.h"

#include "base/text.h"
#include "sql/quote.h"

/* Replaces `text` by what the quotes at `start` hold, and returns the place after them. */
static size_t unquote(struct zt_buf *text, struct zt_bytes statement, size_t start)
{
    uint8_t quote = statement.data[start];
    text->size = 0;
    size_t at = start + 1;
    for (; at < statement.size; at++) {
        uint8_t byte = statement.data[at];
        uint8_t next = at + 1 < statement.size ? statement.data[at + 1] : 0;
        if (byte == quote && next != quote) {
            return at + 1;
        }
        if (byte == quote || (byte == '\\' && quote == '\'')) {
            byte = next == '0' ? 0 : next;
            at++;
        }
        zt_buf_add_byte(text, byte);
    }
    return at;
}

static bool is_plain(struct zt_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < ' ' || text.data[i] > '~' || text.data[i] == '\\') {
            return false;
        }
    }
    return true;
}

static void add_in_double_quotes(struct zt_buf *out, struct zt_bytes name)
{
    zt_buf_add_byte(out, '"');
    for (size_t i = 0; i < name.size; i++) {
        zt_buf_add(out, "\"", name.data[i] == '"');
        zt_buf_add_byte(out, name.data[i]);
    }
    zt_buf_add_byte(out, '"');
}

void zt_sql_add_portable(struct zt_buf *out, struct zt_bytes statement)
{
    ZT_LOCAL_BUF(text);
    for (size_t at = 0; at < statement.size;) {
        uint8_t byte = statement.data[at];
        if (byte != '\'' && byte != '`') {
            zt_buf_add_byte(out, byte);
            at++;
            continue;
        }
        size_t end = unquote(&text, statement, at);
        if (byte == '\'' && !is_plain(zt_buf_bytes(&text))) {
            zt_buf_add_text(out, "_utf8mb4 ");
            zt_sql_add_hex(out, zt_buf_bytes(&text));
        } else if (byte == '`' && !zt_text_is_ascii(zt_buf_bytes(&text))) {
            add_in_double_quotes(out, zt_buf_bytes(&text));
        } else {
            zt_buf_add(out, statement.data + at, end - at);
        }
        at = end;
    }
}
