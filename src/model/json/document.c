#include "model/json/document.h"

#include <math.h>

#include "base/text.h"

void zt_json_put_mark(struct zt_buf *document, enum zt_json_kind kind)
{
    zt_buf_add_byte(document, (uint8_t)kind);
}

void zt_json_put_integer(struct zt_buf *document, bool is_negative, uint64_t magnitude)
{
    zt_json_put_mark(document, is_negative && magnitude > 0 ? ZT_JSON_NEGATIVE : ZT_JSON_UNSIGNED);
    zt_write_varint(document, magnitude);
}

void zt_json_put_double(struct zt_buf *document, double real)
{
    zt_json_put_mark(document, ZT_JSON_DOUBLE);
    zt_write_double(document, real);
}

void zt_json_put_text(struct zt_buf *document, enum zt_json_kind kind, struct zt_bytes text)
{
    if (kind == ZT_JSON_DECIMAL) {
        struct zt_reader digits = zt_reader_of(text);
        bool is_negative = zt_read_if(&digits, "-");
        uint64_t magnitude = 0;
        if (zt_text_to_number(zt_read_rest(&digits), &magnitude) &&
            (!is_negative || magnitude <= (uint64_t)INT64_MAX + 1)) {
            zt_json_put_integer(document, is_negative, magnitude);
            return;
        }
    }
    zt_json_put_mark(document, kind);
    zt_write_sized(document, text);
}

/* A DECIMAL's text goes into SQL and files without quotes. */
static bool is_numeric(struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    zt_read_if(&in, "-");
    return zt_read_digits(&in).size > 0 &&
           (!zt_read_if(&in, ".") || zt_read_digits(&in).size > 0) && in.left == 0;
}

struct zt_json_token zt_json_read(struct zt_reader *document)
{
    struct zt_json_token token = {.kind = (enum zt_json_kind)zt_read_byte(document)};
    if (token.kind == ZT_JSON_UNSIGNED || token.kind == ZT_JSON_NEGATIVE) {
        token.magnitude = zt_read_varint(document);
    } else if (token.kind == ZT_JSON_DOUBLE) {
        token.real = zt_read_double(document);
    } else if (token.kind >= ZT_JSON_DECIMAL) {
        token.text = zt_read_sized(document);
    }
    if (document->overrun || token.kind > ZT_JSON_OPAQUE || !isfinite(token.real) ||
        (token.kind == ZT_JSON_DECIMAL && !is_numeric(token.text))) {
        zt_read_rest(document);
        document->overrun = true;
        return (struct zt_json_token){.kind = ZT_JSON_END};
    }
    return token;
}

struct zt_bytes zt_json_skip(struct zt_reader *document)
{
    struct zt_reader start = *document;
    int64_t depth = 0;
    do {
        enum zt_json_kind kind = zt_json_read(document).kind;
        depth += (kind == ZT_JSON_ARRAY || kind == ZT_JSON_OBJECT) - (kind == ZT_JSON_END);
    } while (depth > 0 && !document->overrun);
    return zt_bytes_of(start.at, start.left - document->left);
}

int zt_json_key_compare(struct zt_bytes a, struct zt_bytes b)
{
    return a.size == b.size ? zt_bytes_compare(a, b) : a.size < b.size ? -1 : 1;
}
