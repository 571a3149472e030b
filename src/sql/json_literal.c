#include "sql/json_literal.h"

#include <float.h>

#include "model/json/document.h"
#include "model/json/opaque.h"
#include "model/json/print.h"
#include "sql/quote.h"

/* The servers' codes for the binary types that an expression can have. */
enum {
    CODE_VARBINARY = 15,
    CODE_BIT = 16,
    CODE_BINARY_RESULT = 253,
};

/* MySQL's JSON parser divides the digits by a power of ten, which rounds right only while a
 * double holds both exactly. */
static bool parses_back(double real, struct zt_buf *scratch)
{
    scratch->size = 0;
    zt_json_print_double(scratch, real < 0 ? -real : real);
    return scratch->size <= DBL_DIG + 1 && !memchr(scratch->data, 'e', scratch->size);
}

static bool survives_as_text(struct zt_bytes value, struct zt_buf *scratch)
{
    for (struct zt_reader in = zt_reader_of(value); in.left > 0;) {
        struct zt_json_token token = zt_json_read(&in);
        if (token.kind == ZT_JSON_DOUBLE
                ? !parses_back(token.real, scratch)
                : token.kind >= ZT_JSON_DECIMAL && token.kind != ZT_JSON_STRING) {
            return false;
        }
    }
    return true;
}

static void add_text(struct zt_buf *out, struct zt_bytes value, struct zt_buf *scratch)
{
    scratch->size = 0;
    zt_json_print(scratch, value);
    zt_sql_add_string(out, zt_buf_bytes(scratch));
}

static void add_parsed(struct zt_buf *out, struct zt_bytes value, struct zt_buf *scratch)
{
    zt_buf_add_text(out, "CAST(");
    add_text(out, value, scratch);
    zt_buf_add_text(out, " AS JSON)");
}

static void add_cast(struct zt_buf *out, struct zt_bytes text, const char *type)
{
    zt_buf_add_text(out, "CAST(");
    zt_sql_add_string(out, text);
    zt_sql_format(out, " AS %s)", type);
}

/* The expression if the server makes the same scalar of it, and otherwise the scalar's text. */
static void add_if_faithful(struct zt_buf *out, struct zt_buf *expression, struct zt_bytes value,
                            struct zt_buf *scratch)
{
    struct zt_reader in = zt_reader_of(value);
    zt_sql_format(out, "IF(JSON_UNQUOTE(CAST(%s AS JSON)) = ", zt_buf_text(expression));
    zt_sql_add_string(out, zt_json_read(&in).text);
    zt_sql_format(out, ", CAST(%s AS JSON), ", zt_buf_text(expression));
    add_parsed(out, value, scratch);
    zt_buf_add_byte(out, ')');
}

static void add_opaque(struct zt_buf *out, struct zt_bytes value, struct zt_bytes text,
                       struct zt_buf *scratch)
{
    ZT_LOCAL_BUF(bytes);
    ZT_LOCAL_BUF(expression);
    uint8_t code = 0;
    if (!zt_json_opaque_parse(&bytes, &code, text) ||
        (code != CODE_VARBINARY && code != CODE_BIT && code != CODE_BINARY_RESULT)) {
        add_parsed(out, value, scratch);
        return;
    }
    /* MySQL 5.7 gives each of these forms its own type; later ones make VARBINARY of all. */
    zt_buf_add_text(&expression, code == CODE_VARBINARY       ? "COALESCE("
                                 : code == CODE_BINARY_RESULT ? "CONCAT("
                                                              : "(");
    zt_sql_add_hex(&expression, zt_buf_bytes(&bytes));
    zt_buf_add_byte(&expression, ')');
    add_if_faithful(out, &expression, value, scratch);
}

static void add_time(struct zt_buf *out, struct zt_bytes value, struct zt_bytes text,
                     struct zt_buf *scratch)
{
    ZT_LOCAL_BUF(expression);
    add_cast(&expression, text, "TIME(6)");
    add_if_faithful(out, &expression, value, scratch);
}

/* With an exponent, or the server would read it as a DECIMAL. */
static void add_double(struct zt_buf *out, double real)
{
    size_t start = out->size;
    zt_json_print_double(out, real);
    if (!memchr(out->data + start, 'e', out->size - start)) {
        zt_buf_add_text(out, "e0");
    }
}

static void add_value(struct zt_buf *out, struct zt_bytes value, unsigned depth,
                      struct zt_buf *scratch);

static void add_container(struct zt_buf *out, struct zt_reader *in, bool is_object, unsigned depth,
                          struct zt_buf *scratch)
{
    zt_buf_add_text(out, is_object ? "JSON_OBJECT(" : "JSON_ARRAY(");
    for (const char *comma = ""; zt_json_has_more(in); comma = ",") {
        zt_buf_add_text(out, comma);
        if (is_object) {
            zt_sql_add_string(out, zt_json_read(in).text);
            zt_buf_add_byte(out, ',');
        }
        add_value(out, zt_json_skip(in), depth + 1, scratch);
    }
    zt_buf_add_byte(out, ')');
}

/* An argument of a JSON function. */
static void add_value(struct zt_buf *out, struct zt_bytes value, unsigned depth,
                      struct zt_buf *scratch)
{
    struct zt_reader in = zt_reader_of(value);
    struct zt_json_token token = zt_json_read(&in);
    switch (token.kind) {
    case ZT_JSON_ARRAY:
    case ZT_JSON_OBJECT:
        if (depth == ZT_JSON_MAX_DEPTH || survives_as_text(value, scratch)) {
            add_parsed(out, value, scratch);
        } else {
            add_container(out, &in, token.kind == ZT_JSON_OBJECT, depth, scratch);
        }
        break;
    case ZT_JSON_UNSIGNED:
    case ZT_JSON_NEGATIVE:
        /* Large ones go through the JSON parser, to be as signed or unsigned as it makes them. */
        if (token.magnitude > UINT32_MAX) {
            add_parsed(out, value, scratch);
        } else {
            zt_json_print(out, value);
        }
        break;
    case ZT_JSON_DOUBLE:
        add_double(out, token.real);
        break;
    case ZT_JSON_STRING:
        zt_sql_add_string(out, token.text);
        break;
    case ZT_JSON_DATE:
    case ZT_JSON_DATETIME:
        add_cast(out, token.text, token.kind == ZT_JSON_DATE ? "DATE" : "DATETIME(6)");
        break;
    case ZT_JSON_TIME:
        add_time(out, value, token.text, scratch);
        break;
    case ZT_JSON_OPAQUE:
        add_opaque(out, value, token.text, scratch);
        break;
    default:
        zt_json_print(out, value); /* SQL spells null, true, false and DECIMALs the same way */
    }
}

void zt_sql_add_json(struct zt_buf *out, struct zt_bytes document)
{
    ZT_LOCAL_BUF(scratch);
    if (survives_as_text(document, &scratch)) {
        add_text(out, document, &scratch);
    } else {
        zt_buf_add_text(out, "CAST(");
        add_value(out, document, 0, &scratch);
        zt_buf_add_text(out, " AS JSON)");
    }
}
