#include "schema/statement/tokens.h"

#include <strings.h>

#include "base/charset.h"

enum {
    PAST_END = -1,
    NO_BREAK_SPACE = 0xA0,
    VERSION_DIGITS = 5, /* or one more */
};

static int peek(const struct zt_tokens *tokens, size_t ahead)
{
    struct zt_bytes text = tokens->input->text;
    return ahead < text.size - tokens->next_at ? text.data[tokens->next_at + ahead] : PAST_END;
}

static bool take_bytes(struct zt_tokens *tokens, const char *bytes)
{
    size_t size = 0;
    for (; bytes[size]; size++) {
        if (peek(tokens, size) != bytes[size]) {
            return false;
        }
    }
    tokens->next_at += size;
    return true;
}

static size_t character_size(const struct zt_tokens *tokens, struct zt_bytes text, size_t at)
{
    return zt_charset_step(tokens->charset, zt_bytes_of(text.data + at, text.size - at));
}

static void skip_character(struct zt_tokens *tokens)
{
    tokens->next_at += character_size(tokens, tokens->input->text, tokens->next_at);
}

static bool is_digit(int byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_space(const struct zt_tokens *tokens, int byte)
{
    return (byte >= 0 && byte <= ' ') || (byte == NO_BREAK_SPACE && tokens->has_latin_space);
}

static bool is_in_word(const struct zt_tokens *tokens, int byte)
{
    return is_digit(byte) || (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           byte == '_' || byte == '$' || (byte >= 0x80 && !is_space(tokens, byte));
}

static bool skip_past(struct zt_tokens *tokens, const char *end)
{
    while (!take_bytes(tokens, end)) {
        if (peek(tokens, 0) == PAST_END) {
            return false;
        }
        tokens->next_at++;
    }
    return true;
}

/* The version's value does not matter: a server blanks the "!" of a comment that it skipped
 * before it logs the statement. */
static void enter_run_comment(struct zt_tokens *tokens)
{
    size_t digits = 0;
    while (digits <= VERSION_DIGITS && is_digit(peek(tokens, digits))) {
        digits++;
    }
    tokens->next_at += digits >= VERSION_DIGITS ? digits : 0;
    tokens->is_in_run_comment = true;
}

static bool at_line_comment(const struct zt_tokens *tokens)
{
    return peek(tokens, 0) == '#' ||
           (peek(tokens, 0) == '-' && peek(tokens, 1) == '-' &&
            (peek(tokens, 2) == PAST_END || is_space(tokens, peek(tokens, 2))));
}

static void skip_blanks(struct zt_tokens *tokens)
{
    for (;;) {
        if (is_space(tokens, peek(tokens, 0)) || peek(tokens, 0) == ';') {
            tokens->next_at++;
        } else if (at_line_comment(tokens)) {
            skip_past(tokens, "\n");
        } else if (take_bytes(tokens, "/*!") ||
                   (!tokens->input->is_mysql && take_bytes(tokens, "/*M!"))) {
            enter_run_comment(tokens);
        } else if (take_bytes(tokens, "/*")) {
            tokens->is_broken |= !skip_past(tokens, "*/");
        } else if (tokens->is_in_run_comment && take_bytes(tokens, "*/")) {
            tokens->is_in_run_comment = false;
        } else {
            return;
        }
    }
}

/* Square brackets quote names in MariaDB's MSSQL mode, and mean nothing otherwise. */
static int closing_quote(int opening)
{
    if (opening == '[') {
        return ']';
    }
    return opening == '`' || opening == '"' || opening == '\'' ? opening : 0;
}

static bool quotes_string(const struct zt_tokens *tokens, int quote)
{
    return quote == '\'' || (quote == '"' && !tokens->input->ansi_quotes);
}

static bool has_escapes(const struct zt_tokens *tokens, int quote)
{
    return quotes_string(tokens, quote) && !tokens->input->no_backslash_escapes;
}

static enum zt_token_kind skip_quoted(struct zt_tokens *tokens, int quote)
{
    tokens->next_at++;
    for (int byte = 0; (byte = peek(tokens, 0)) != PAST_END;) {
        int after = peek(tokens, 1);
        if ((byte == quote && after == quote) ||
            (byte == '\\' && has_escapes(tokens, quote) && after != PAST_END)) {
            tokens->next_at += 2;
        } else if (byte == quote) {
            tokens->next_at++;
            return ZT_TOKEN_QUOTED;
        } else {
            skip_character(tokens);
        }
    }
    tokens->is_broken = true;
    return ZT_TOKEN_END;
}

void zt_tokens_next(struct zt_tokens *tokens)
{
    skip_blanks(tokens);
    size_t start = tokens->next_at;
    int first = peek(tokens, 0);
    if (first == PAST_END) {
        tokens->kind = ZT_TOKEN_END;
        tokens->text = (struct zt_bytes){0};
        return;
    }
    if (closing_quote(first)) {
        tokens->kind = skip_quoted(tokens, closing_quote(first));
    } else if (is_in_word(tokens, first)) {
        tokens->kind = ZT_TOKEN_WORD;
        while (is_in_word(tokens, peek(tokens, 0))) {
            skip_character(tokens);
        }
    } else {
        tokens->kind = ZT_TOKEN_SIGN;
        tokens->next_at++;
    }
    tokens->text = zt_bytes_of(tokens->input->text.data + start, tokens->next_at - start);
}

struct zt_tokens zt_tokens_start(const struct zt_statement_input *input)
{
    struct zt_tokens tokens = {
        .input = input,
        .charset = zt_charset_find(input->charset),
        .has_latin_space = strncmp(input->charset, "latin", strlen("latin")) == 0,
    };
    zt_tokens_next(&tokens);
    return tokens;
}

void zt_tokens_skip(struct zt_tokens *tokens)
{
    size_t depth = 0;
    do {
        if (zt_tokens_take(tokens, "(")) {
            tokens->is_too_deep |= ++depth > ZT_STATEMENT_MAX_DEPTH;
        } else if (depth > 0 && zt_tokens_take(tokens, ")")) {
            depth--;
        } else {
            zt_tokens_next(tokens);
        }
    } while (depth > 0 && tokens->kind != ZT_TOKEN_END);
    tokens->is_broken |= depth > 0;
}

static bool take_alternative(struct zt_tokens *tokens, const char *words)
{
    struct zt_tokens ahead = *tokens;
    do {
        size_t size = strcspn(words, " |");
        if (ahead.kind == ZT_TOKEN_END || ahead.text.size != size ||
            strncasecmp((const char *)ahead.text.data, words, size) != 0) {
            return false;
        }
        zt_tokens_next(&ahead);
        words += size;
    } while (*words++ == ' ');
    *tokens = ahead;
    return true;
}

bool zt_tokens_take(struct zt_tokens *tokens, const char *phrase)
{
    while (!take_alternative(tokens, phrase)) {
        phrase = strchr(phrase, '|');
        if (!phrase) {
            return false;
        }
        phrase++;
    }
    return true;
}

bool zt_tokens_at(const struct zt_tokens *tokens, const char *phrase)
{
    struct zt_tokens ahead = *tokens;
    return zt_tokens_take(&ahead, phrase);
}

static void add_escaped(struct zt_buf *out, uint8_t letter)
{
    static const char letters[] = "0bnrtZ";
    static const char meanings[] = "\0\b\n\r\t\x1A";
    const char *known = memchr(letters, letter, sizeof letters - 1);
    zt_buf_add(out, "\\", letter == '%' || letter == '_'); /* these are for LIKE */
    zt_buf_add_byte(out, known ? (uint8_t)meanings[known - letters] : letter);
}

static void add_unquoted(struct zt_buf *out, const struct zt_tokens *tokens)
{
    struct zt_bytes text = tokens->text;
    int quote = closing_quote(text.data[0]);
    for (size_t at = 1; at < text.size - 1;) {
        if (text.data[at] == '\\' && has_escapes(tokens, quote)) {
            add_escaped(out, text.data[at + 1]);
            at += 2;
        } else {
            size_t size = character_size(tokens, text, at);
            zt_buf_add(out, text.data + at, size);
            at += text.data[at] == quote ? 2 : size;
        }
    }
}

const char *zt_tokens_take_name(struct zt_tokens *tokens, struct zt_arena *arena)
{
    ZT_LOCAL_BUF(typed);
    if (tokens->kind == ZT_TOKEN_WORD) {
        zt_buf_add_bytes(&typed, tokens->text);
    } else if (tokens->kind == ZT_TOKEN_QUOTED) {
        add_unquoted(&typed, tokens);
    } else {
        return NULL;
    }
    ZT_LOCAL_BUF(name);
    zt_charset_to_utf8(&name, tokens->input->charset, zt_buf_bytes(&typed));
    zt_tokens_next(tokens);
    return zt_arena_copy(arena, name.data, name.size);
}

bool zt_tokens_take_string(struct zt_tokens *tokens, struct zt_buf *out)
{
    if (tokens->kind != ZT_TOKEN_QUOTED || !quotes_string(tokens, tokens->text.data[0])) {
        return false;
    }
    add_unquoted(out, tokens);
    zt_tokens_next(tokens);
    return true;
}

static size_t skip_digits(struct zt_tokens *tokens)
{
    size_t start = tokens->next_at;
    while (is_digit(peek(tokens, 0))) {
        tokens->next_at++;
    }
    return tokens->next_at - start;
}

/* A number may be several tokens, so this reads the bytes again. */
struct zt_bytes zt_tokens_take_number(struct zt_tokens *tokens)
{
    struct zt_tokens ahead = *tokens;
    size_t start = ahead.next_at -= tokens->text.size;
    size_t digits = skip_digits(&ahead);
    if (take_bytes(&ahead, ".")) {
        digits += skip_digits(&ahead);
    }
    if (take_bytes(&ahead, "e") || take_bytes(&ahead, "E")) {
        ahead.next_at += peek(&ahead, 0) == '-' || peek(&ahead, 0) == '+';
        digits = skip_digits(&ahead) > 0 ? digits : 0;
    }
    if (digits == 0 || is_in_word(&ahead, peek(&ahead, 0))) {
        return (struct zt_bytes){0};
    }
    struct zt_bytes number = zt_bytes_of(tokens->text.data, ahead.next_at - start);
    zt_tokens_next(&ahead);
    *tokens = ahead;
    return number;
}
