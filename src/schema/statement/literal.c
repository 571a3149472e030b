#include "schema/statement/literal.h"

static void keep(struct zt_parser *parser, struct zt_literal *literal, enum zt_literal_kind kind,
                 const struct zt_buf *bytes)
{
    literal->kind = kind;
    literal->bytes =
        zt_bytes_of(zt_arena_copy(parser->arena, bytes->data, bytes->size), bytes->size);
}

static bool add_hex(struct zt_buf *out, struct zt_bytes digits)
{
    ZT_LOCAL_BUF(even);
    zt_buf_add(&even, "0", digits.size % 2);
    zt_buf_add_bytes(&even, digits);
    return zt_buf_add_unhex(out, zt_buf_bytes(&even));
}

static bool add_bits(struct zt_buf *out, struct zt_bytes digits)
{
    unsigned byte = 0;
    for (size_t i = 0; i < digits.size; i++) {
        if (digits.data[i] != '0' && digits.data[i] != '1') {
            return false;
        }
        byte = byte << 1 | (digits.data[i] & 1U);
        if ((digits.size - i) % 8 == 1) {
            zt_buf_add_byte(out, (uint8_t)byte);
            byte = 0;
        }
    }
    return true;
}

static bool read_bytes(struct zt_parser *parser, struct zt_literal *literal)
{
    ZT_LOCAL_BUF(digits);
    ZT_LOCAL_BUF(bytes);
    struct zt_tokens ahead = parser->tokens;
    struct zt_bytes word = ahead.text;
    bool is_hex_string = zt_tokens_at(&ahead, "X");
    bool is_hex = is_hex_string;
    if (zt_tokens_take(&ahead, "X|B")) {
        if (!zt_tokens_take_string(&ahead, &digits)) {
            return false;
        }
    } else if (word.size > 2 && word.data[0] == '0' &&
               (word.data[1] == 'x' || word.data[1] == 'b')) {
        is_hex = word.data[1] == 'x';
        zt_buf_add(&digits, word.data + 2, word.size - 2);
        zt_tokens_next(&ahead);
    } else {
        return false;
    }
    if (!(is_hex ? add_hex : add_bits)(&bytes, zt_buf_bytes(&digits))) {
        return false;
    }
    parser->tokens = ahead;
    keep(parser, literal, is_hex_string ? ZT_LITERAL_HEX_STRING : ZT_LITERAL_BINARY, &bytes);
    return true;
}

static bool read_quoted(struct zt_parser *parser, struct zt_literal *literal,
                        enum zt_literal_kind kind)
{
    ZT_LOCAL_BUF(text);
    bool is_read = false;
    while (zt_tokens_take_string(&parser->tokens, &text)) {
        is_read = true;
    }
    if (is_read) {
        keep(parser, literal, kind, &text);
    }
    return is_read;
}

bool zt_literal_read_string(struct zt_parser *parser, struct zt_literal *literal)
{
    *literal = (struct zt_literal){.charset = parser->tokens.input->charset};
    return read_quoted(parser, literal, ZT_LITERAL_STRING) || read_bytes(parser, literal);
}

static bool read_introduced(struct zt_parser *parser, struct zt_literal *literal)
{
    const char *charset = "utf8mb3";
    if (!zt_parser_take(parser, "N")) {
        if (parser->tokens.kind != ZT_TOKEN_WORD || parser->tokens.text.data[0] != '_') {
            return false;
        }
        charset = zt_parser_take_lower_name(parser) + 1;
    }
    if (!zt_literal_read_string(parser, literal)) {
        return false;
    }
    literal->kind = ZT_LITERAL_STRING;
    literal->charset = charset;
    literal->has_introducer = true;
    return true;
}

static bool read_number(struct zt_parser *parser, struct zt_literal *literal)
{
    ZT_LOCAL_BUF(number);
    if (zt_parser_at(parser, "TRUE|FALSE")) {
        zt_buf_add_text(&number, zt_parser_at(parser, "TRUE") ? "1" : "0");
        zt_tokens_next(&parser->tokens);
    } else {
        zt_buf_add(&number, "-", zt_parser_at(parser, "-"));
        zt_parser_take(parser, "-|+");
        struct zt_bytes digits = zt_tokens_take_number(&parser->tokens);
        if (digits.size == 0) {
            return false;
        }
        zt_buf_add_bytes(&number, digits);
    }
    keep(parser, literal, ZT_LITERAL_NUMBER, &number);
    return true;
}

static bool read_constant(struct zt_parser *parser, struct zt_literal *literal)
{
    if (zt_literal_read_string(parser, literal)) {
        return true;
    }
    if (zt_parser_take(parser, "NULL")) {
        literal->kind = ZT_LITERAL_NULL;
        return true;
    }
    if (zt_parser_take(parser, "DATE|TIMESTAMP")) {
        return read_quoted(parser, literal, ZT_LITERAL_DATE);
    }
    if (zt_parser_take(parser, "TIME")) {
        return read_quoted(parser, literal, ZT_LITERAL_TIME);
    }
    struct zt_tokens start = parser->tokens;
    if (read_introduced(parser, literal)) {
        return true;
    }
    parser->tokens = start;
    return read_number(parser, literal);
}

/* Outside brackets, MySQL takes only NOW() and its synonyms; MariaDB, any call or column. */
static bool skip_expression(struct zt_parser *parser)
{
    if (zt_parser_skip_bracket(parser)) {
        return true;
    }
    zt_parser_take(parser, "NEXT VALUE FOR|PREVIOUS VALUE FOR");
    bool has_name = zt_parser_take_column_name(parser) != NULL;
    zt_parser_skip_bracket(parser);
    return has_name;
}

bool zt_literal_read(struct zt_parser *parser, struct zt_literal *literal)
{
    struct zt_tokens start = parser->tokens;
    size_t depth = 0;
    while (depth < ZT_STATEMENT_MAX_DEPTH && zt_parser_take(parser, "(")) {
        depth++;
    }
    bool is_constant = read_constant(parser, literal);
    literal->is_in_brackets = depth > 0;
    for (; is_constant && depth > 0; depth--) {
        is_constant = zt_parser_take(parser, ")");
    }
    if (is_constant) {
        return true;
    }
    parser->tokens = start;
    *literal = (struct zt_literal){.kind = ZT_LITERAL_EXPRESSION};
    return skip_expression(parser);
}
