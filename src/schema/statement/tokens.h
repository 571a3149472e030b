/* A cursor over a statement's tokens. Comments are skipped, but for those that the server runs. */
#ifndef ZT_SCHEMA_STATEMENT_TOKENS_H
#define ZT_SCHEMA_STATEMENT_TOKENS_H

#include "schema/statement/statement.h"

enum zt_token_kind {
    ZT_TOKEN_END,
    ZT_TOKEN_WORD,   /* a keyword, a bare name or digits */
    ZT_TOKEN_QUOTED, /* in any quotes, which `text` includes */
    ZT_TOKEN_SIGN,   /* any other byte */
};

/* Owns nothing: copy one to look ahead. */
struct zt_tokens {
    enum zt_token_kind kind;
    struct zt_bytes text;
    bool is_broken;   /* a quote, comment or bracket was left open */
    bool is_too_deep; /* zt_tokens_skip() met more than ZT_STATEMENT_MAX_DEPTH brackets */

    const struct zt_statement_input *input;
    const struct zt_charset *charset;
    size_t next_at;
    bool is_in_run_comment;
    bool has_latin_space;
};

/* At the first token. `input` must outlive the cursor. */
struct zt_tokens zt_tokens_start(const struct zt_statement_input *input);
void zt_tokens_next(struct zt_tokens *tokens);
/* Steps over one token, or over a bracket with all that it holds. */
void zt_tokens_skip(struct zt_tokens *tokens);

/* Steps over `phrase` if it comes next, in any letter case. Spaces part its words and signs, and
 * "|" its alternatives, of which the first that fits is taken: "IF EXISTS|NOWAIT". */
bool zt_tokens_take(struct zt_tokens *tokens, const char *phrase);
/* The same test, without moving. */
bool zt_tokens_at(const struct zt_tokens *tokens, const char *phrase);

/* Steps over a name and returns it unquoted, in UTF-8. NULL if none comes next. */
const char *zt_tokens_take_name(struct zt_tokens *tokens, struct zt_arena *arena);
/* Steps over a string and appends what it stands for, unconverted. False if none comes next. */
ZT_MUST_CHECK bool zt_tokens_take_string(struct zt_tokens *tokens, struct zt_buf *out);
/* Steps over a number without a sign, like 1.5e-3, and returns its text. Empty if none comes. */
struct zt_bytes zt_tokens_take_number(struct zt_tokens *tokens);

#endif
