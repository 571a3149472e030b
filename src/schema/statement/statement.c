#include "schema/statement/statement.h"

#include <unistr.h>

#include "base/text.h"
#include "base/wire.h"
#include "schema/statement/ddl.h"
#include "schema/statement/touches.h"

/* MariaDB's ANALYZE also runs DML, and SET may call a function that does. */
static const char HARMLESS[] =
    "GRANT|REVOKE|FLUSH|OPTIMIZE|ANALYZE TABLE|ANALYZE TABLES|SET PASSWORD|SET DEFAULT ROLE|"
    "INSTALL|UNINSTALL|RELEASE SAVEPOINT|XA END|XA PREPARE";

static struct zt_statement of_kind(enum zt_statement_kind kind)
{
    return (struct zt_statement){.kind = kind};
}

static struct zt_statement named(enum zt_statement_kind kind, const char *name)
{
    return (struct zt_statement){.kind = name ? kind : ZT_STATEMENT_OPAQUE, .name = name};
}

void zt_xid_add_text(struct zt_buf *out, uint32_t format_id, struct zt_bytes gtrid,
                     struct zt_bytes bqual)
{
    zt_buf_add_text(out, "X'");
    zt_buf_add_hex(out, gtrid);
    zt_buf_add_text(out, "',X'");
    zt_buf_add_hex(out, bqual);
    zt_buf_add_text(out, "',");
    zt_buf_add_digits(out, format_id, 1);
}

static bool take_xid_part(struct zt_tokens *tokens, struct zt_buf *part)
{
    if (!zt_tokens_take(tokens, "X") || tokens->kind != ZT_TOKEN_QUOTED ||
        !zt_buf_add_unhex(part, zt_bytes_of(tokens->text.data + 1, tokens->text.size - 2))) {
        return false;
    }
    zt_tokens_next(tokens);
    return zt_tokens_take(tokens, ",");
}

/* However it was typed, a server logs an xid as X'gtrid',X'bqual',format. */
static struct zt_statement read_verdict(struct zt_arena *arena, struct zt_tokens *tokens,
                                        enum zt_statement_kind kind)
{
    ZT_LOCAL_BUF(gtrid);
    ZT_LOCAL_BUF(bqual);
    uint64_t format_id = 0;
    if (!take_xid_part(tokens, &gtrid) || !take_xid_part(tokens, &bqual) ||
        !zt_text_to_number(tokens->text, &format_id)) {
        return of_kind(ZT_STATEMENT_OPAQUE);
    }
    zt_tokens_next(tokens);
    if (zt_tokens_take(tokens, "ONE PHASE")) {
        return of_kind(ZT_STATEMENT_COMMIT);
    }
    ZT_LOCAL_BUF(xid);
    zt_xid_add_text(&xid, (uint32_t)format_id, zt_buf_bytes(&gtrid), zt_buf_bytes(&bqual));
    return named(kind, zt_arena_copy(arena, xid.data, xid.size));
}

/* At the statement proper: past MariaDB's SET STATEMENT … FOR. */
static struct zt_tokens start(const struct zt_statement_input *input)
{
    struct zt_tokens tokens = zt_tokens_start(input);
    while (zt_tokens_take(&tokens, "SET STATEMENT")) {
        while (tokens.kind != ZT_TOKEN_END && !zt_tokens_take(&tokens, "FOR")) {
            zt_tokens_skip(&tokens);
        }
        tokens.is_broken |= tokens.kind == ZT_TOKEN_END;
    }
    return tokens;
}

/* A server writes some statements itself, in UTF-8, and still labels them with the client's
 * character set. */
static struct zt_statement_input as_server_wrote(const struct zt_statement_input *input)
{
    struct zt_statement_input guess = *input;
    if (!u8_check(input->text.data, input->text.size)) {
        guess.charset = "utf8mb4";
    }
    return guess;
}

static struct zt_statement read_savepoint(struct zt_arena *arena,
                                          const struct zt_statement_input *input,
                                          enum zt_statement_kind kind)
{
    struct zt_statement_input written = as_server_wrote(input);
    struct zt_tokens tokens = start(&written);
    zt_tokens_take(&tokens, "SAVEPOINT|ROLLBACK TO SAVEPOINT|ROLLBACK TO");
    return named(kind, zt_tokens_take_name(&tokens, arena));
}

static bool fills_table_by_query(struct zt_tokens tokens)
{
    bool creates = zt_tokens_take(&tokens, "CREATE OR REPLACE|CREATE") &&
                   zt_tokens_take(&tokens, "TEMPORARY TABLE|TABLE");
    while (creates && tokens.kind != ZT_TOKEN_END && !zt_tokens_at(&tokens, "SELECT|VALUES (")) {
        zt_tokens_next(&tokens);
    }
    return creates && tokens.kind != ZT_TOKEN_END;
}

static bool has_question_mark_in_label(const struct zt_action *action)
{
    for (size_t i = 0; i < action->clause_count; i++) {
        const struct zt_column_syntax *column = action->clauses[i].column;
        for (size_t k = 0; column && k < column->label_count; k++) {
            if (zt_bytes_have(column->labels[k].bytes, '?')) {
                return true;
            }
        }
    }
    return false;
}

/* For CREATE … SELECT and a generated key, a server logs what SHOW CREATE TABLE would print. A
 * client may send the like, so the layout only raises a doubt. That text is UTF-8, has backslash
 * escapes in any sql_mode, lacks the table's options in ANSI mode, and has '?' for a character
 * beyond U+FFFF. */
static bool may_be_misprinted(const struct zt_statement_input *input,
                              const struct zt_action *action, bool is_ambiguous)
{
    struct zt_reader text = zt_reader_of(input->text);
    return action->kind == ZT_ACTION_CREATE && zt_read_if(&text, "CREATE ") &&
           memmem(text.at, text.left, " (\n  ", strlen(" (\n  ")) &&
           (is_ambiguous || input->ansi_quotes || has_question_mark_in_label(action) ||
            (input->no_backslash_escapes && memchr(text.at, '\\', text.left)));
}

static struct zt_statement read_ddl(struct zt_arena *arena, const struct zt_tokens *tokens)
{
    const struct zt_statement_input *input = tokens->input;
    struct zt_statement_input written = as_server_wrote(input);
    struct zt_parser parser = {.arena = arena};
    /* These may be the client's words or the server's, so both readings count. */
    bool is_ambiguous = zt_tokens_at(tokens, "CREATE|DROP|TRUNCATE") &&
                        !zt_text_is_ascii(input->text) &&
                        strncmp(input->charset, written.charset, strlen("utf8")) != 0;
    bool is_understood = false;
    if (is_ambiguous) {
        parser.tokens = start(&written);
        is_understood = zt_ddl_read(&parser);
    }
    parser.tokens = *tokens;
    is_understood |= zt_ddl_read(&parser);
    if (!is_understood) {
        return of_kind(ZT_STATEMENT_OPAQUE);
    }
    for (size_t i = 0; i < parser.action_count; i++) {
        struct zt_action *action = &parser.actions[i];
        if (may_be_misprinted(input, action, is_ambiguous)) {
            action->doubt = "text that the server may have misprinted in the log";
        }
    }
    struct zt_statement statement = {
        .has_side_effects = !input->is_mysql && fills_table_by_query(*tokens),
        .actions = parser.actions,
        .action_count = parser.action_count,
    };
    zt_touches_gather(arena, &statement);
    statement.kind = statement.touch_count > 0 ? ZT_STATEMENT_DDL : ZT_STATEMENT_HARMLESS;
    return statement;
}

struct zt_statement zt_statement_read(struct zt_arena *arena,
                                      const struct zt_statement_input *input)
{
    /* Nearly every transaction starts so. */
    if (zt_bytes_equal(input->text, zt_bytes_text("BEGIN"))) {
        return of_kind(ZT_STATEMENT_BEGIN);
    }
    struct zt_tokens tokens = start(input);
    if (tokens.kind == ZT_TOKEN_END) {
        return of_kind(tokens.is_broken ? ZT_STATEMENT_OPAQUE : ZT_STATEMENT_HARMLESS);
    }
    if (zt_tokens_take(&tokens, "COMMIT")) {
        return of_kind(ZT_STATEMENT_COMMIT);
    }
    if (zt_tokens_take(&tokens, "BEGIN|START TRANSACTION|XA START|XA BEGIN")) {
        return of_kind(ZT_STATEMENT_BEGIN);
    }
    if (zt_tokens_take(&tokens, "SAVEPOINT")) {
        return read_savepoint(arena, input, ZT_STATEMENT_SAVEPOINT);
    }
    if (zt_tokens_take(&tokens, "ROLLBACK TO")) {
        return read_savepoint(arena, input, ZT_STATEMENT_ROLLBACK_TO);
    }
    if (zt_tokens_take(&tokens, "ROLLBACK")) {
        return of_kind(ZT_STATEMENT_ROLLBACK);
    }
    if (zt_tokens_take(&tokens, "XA COMMIT")) {
        return read_verdict(arena, &tokens, ZT_STATEMENT_XA_COMMIT);
    }
    if (zt_tokens_take(&tokens, "XA ROLLBACK")) {
        return read_verdict(arena, &tokens, ZT_STATEMENT_XA_ROLLBACK);
    }
    if (zt_tokens_take(&tokens, HARMLESS)) {
        return of_kind(ZT_STATEMENT_HARMLESS);
    }
    return read_ddl(arena, &tokens);
}
