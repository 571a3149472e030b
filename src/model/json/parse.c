#include "model/json/parse.h"

#include <math.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <unistr.h>

#include "base/memory.h"
#include "model/json/document.h"
#include "model/json/print.h"

#define MAX_DECIMAL_SIZE 83 /* characters: 81 digits, a sign and a point */

struct parser {
    struct zt_reader in;
    struct zt_buf *document;
    struct zt_buf scratch;
    bool is_too_deep;
};

struct member {
    struct zt_bytes key;
    struct zt_bytes whole;
};

static bool parse_value(struct parser *parser, unsigned depth);

/* Four hex digits. */
static bool parse_code_unit(struct zt_reader *in, uint16_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = OPENSSL_hexchar2int(zt_read_byte(in));
        if (digit < 0) {
            return false;
        }
        *unit = (uint16_t)(*unit << 4 | digit);
    }
    return true;
}

static bool parse_escape(struct zt_buf *out, struct zt_reader *in)
{
    static const char names[] = "\"\\/bfnrt";
    static const char named[] = "\"\\/\b\f\n\r\t";
    uint8_t name = zt_read_byte(in);
    const char *found = memchr(names, name, sizeof names - 1);
    if (found) {
        zt_buf_add_byte(out, (uint8_t)named[found - names]);
        return true;
    }
    uint16_t units[2] = {0};
    if (name != 'u' || !parse_code_unit(in, &units[0])) {
        return false;
    }
    bool is_pair = (units[0] & 0xFC00) == 0xD800;
    ucs4_t character = 0;
    if ((is_pair && !(zt_read_if(in, "\\u") && parse_code_unit(in, &units[1]))) ||
        u16_mbtoucr(&character, units, 2) < 0) {
        return false;
    }
    uint8_t *end = zt_buf_reserve(out, 4);
    out->size += (size_t)u8_uctomb(end, character, 4);
    return true;
}

bool zt_json_parse_string(struct zt_buf *out, struct zt_reader *in)
{
    bool ok = zt_read_if(in, "\"");
    while (ok) {
        size_t plain = 0;
        while (plain < in->left && in->at[plain] != '"' && in->at[plain] != '\\') {
            plain++;
        }
        zt_buf_add_bytes(out, zt_read_bytes(in, plain));
        if (zt_read_if(in, "\"")) {
            return true;
        }
        ok = zt_read_if(in, "\\") && parse_escape(out, in);
    }
    return false;
}

static void skip_space(struct zt_reader *in)
{
    while (in->left > 0 &&
           (*in->at == ' ' || *in->at == '\n' || *in->at == '\r' || *in->at == '\t')) {
        zt_read_byte(in);
    }
}

static bool take(struct parser *parser, const char *text)
{
    skip_space(&parser->in);
    return zt_read_if(&parser->in, text);
}

static bool parse_text(struct parser *parser)
{
    skip_space(&parser->in);
    parser->scratch.size = 0;
    bool ok = zt_json_parse_string(&parser->scratch, &parser->in);
    zt_json_put_text(parser->document, ZT_JSON_STRING, zt_buf_bytes(&parser->scratch));
    return ok;
}

static bool parse_number(struct parser *parser)
{
    struct zt_reader *in = &parser->in;
    struct zt_reader start = *in;
    zt_read_if(in, "-");
    struct zt_bytes whole = zt_read_digits(in);
    bool has_point = zt_read_if(in, ".");
    if (whole.size == 0 || (whole.size > 1 && whole.data[0] == '0') ||
        (has_point && zt_read_digits(in).size == 0)) {
        return false;
    }
    bool has_exponent = zt_read_if(in, "e") || zt_read_if(in, "E");
    if (has_exponent && !zt_read_if(in, "-")) {
        zt_read_if(in, "+");
    }
    if (has_exponent && zt_read_digits(in).size == 0) {
        return false;
    }
    struct zt_bytes text = zt_bytes_of(start.at, start.left - in->left);
    /* Only a DOUBLE has a negative zero, which MySQL 5.7 prints without its point. */
    bool is_decimal = !has_exponent && text.size <= MAX_DECIMAL_SIZE &&
                      !zt_bytes_equal(text, zt_bytes_text("-0"));
    double real = 0;
    if (has_point || !is_decimal) {
        zt_buf_set(&parser->scratch, text);
        real = strtod(zt_buf_text(&parser->scratch), NULL);
    }
    if (has_point && is_decimal) {
        parser->scratch.size = 0;
        zt_json_print_double(&parser->scratch, real);
        is_decimal = !zt_bytes_equal(zt_buf_bytes(&parser->scratch), text);
    }
    if (is_decimal) {
        zt_json_put_text(parser->document, ZT_JSON_DECIMAL, text);
    } else {
        zt_json_put_double(parser->document, real);
    }
    return isfinite(real);
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left;
    const struct member *b = right;
    int order = zt_json_key_compare(a->key, b->key);
    return order ? order : (a->whole.data > b->whole.data) - (a->whole.data < b->whole.data);
}

/* Those that the document has from `start` on. */
static void sort_members(struct parser *parser, size_t start, size_t count)
{
    struct zt_buf *document = parser->document;
    struct member *members = zt_alloc(count, sizeof *members);
    zt_buf_set(&parser->scratch, zt_bytes_of(document->data + start, document->size - start));
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&parser->scratch));
    for (size_t i = 0; i < count; i++) {
        struct zt_reader before = in;
        members[i].key = zt_json_read(&in).text;
        zt_json_skip(&in);
        members[i].whole = zt_bytes_of(before.at, before.left - in.left);
    }
    qsort(members, count, sizeof *members, compare_members);
    document->size = start;
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || !zt_bytes_equal(members[i].key, members[i + 1].key)) {
            zt_buf_add_bytes(document, members[i].whole);
        }
    }
    free(members);
}

static struct zt_bytes key_at(const struct zt_buf *document, size_t offset)
{
    struct zt_reader in =
        zt_reader_of(zt_bytes_of(document->data + offset, document->size - offset));
    return zt_json_read(&in).text;
}

static bool parse_members(struct parser *parser, unsigned depth)
{
    struct zt_buf *document = parser->document;
    size_t start = document->size;
    size_t previous = start;
    size_t count = 0;
    bool is_sorted = true;
    do {
        size_t at = document->size;
        if (!parse_text(parser) || !take(parser, ":") || !parse_value(parser, depth)) {
            return false;
        }
        is_sorted &= count++ == 0 ||
                     zt_json_key_compare(key_at(document, previous), key_at(document, at)) < 0;
        previous = at;
    } while (take(parser, ","));
    if (!is_sorted) {
        sort_members(parser, start, count);
    }
    return true;
}

static bool parse_elements(struct parser *parser, unsigned depth)
{
    bool ok = true;
    do {
        ok = parse_value(parser, depth);
    } while (ok && take(parser, ","));
    return ok;
}

static bool parse_container(struct parser *parser, bool is_object, unsigned depth)
{
    if (depth == ZT_JSON_MAX_DEPTH) {
        parser->is_too_deep = true;
        return false;
    }
    const char *end = is_object ? "}" : "]";
    zt_json_put_mark(parser->document, is_object ? ZT_JSON_OBJECT : ZT_JSON_ARRAY);
    bool ok =
        take(parser, end) ||
        ((is_object ? parse_members : parse_elements)(parser, depth + 1) && take(parser, end));
    zt_json_put_mark(parser->document, ZT_JSON_END);
    return ok;
}

static bool parse_word(struct parser *parser, const char *word, enum zt_json_kind kind)
{
    zt_json_put_mark(parser->document, kind);
    return zt_read_if(&parser->in, word);
}

static bool parse_value(struct parser *parser, unsigned depth)
{
    skip_space(&parser->in);
    switch (parser->in.left > 0 ? *parser->in.at : 0) {
    case '{':
    case '[':
        return parse_container(parser, zt_read_byte(&parser->in) == '{', depth);
    case '"':
        return parse_text(parser);
    case 'n':
        return parse_word(parser, "null", ZT_JSON_NULL);
    case 't':
        return parse_word(parser, "true", ZT_JSON_TRUE);
    case 'f':
        return parse_word(parser, "false", ZT_JSON_FALSE);
    default:
        return parse_number(parser);
    }
}

bool zt_json_parse(struct zt_buf *document, struct zt_bytes text, struct zt_error *err)
{
    struct parser parser = {zt_reader_of(text), document, {0}, false};
    bool ok = parse_value(&parser, 0);
    zt_buf_free(&parser.scratch);
    if (parser.is_too_deep) {
        return ZT_FAIL(err, ZT_FAILED, "a JSON document is nested more than %d deep",
                       ZT_JSON_MAX_DEPTH);
    }
    skip_space(&parser.in);
    return (ok && parser.in.left == 0) ||
           ZT_FAIL(err, ZT_FAILED, "a document is not valid JSON, at byte %zu",
                   text.size - parser.in.left);
}
