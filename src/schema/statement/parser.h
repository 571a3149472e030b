/* The state that the parts of the DDL grammar share. A part that returns false has met something
 * that it does not know, and may have left the cursor anywhere in its clause. */
#ifndef ZT_SCHEMA_STATEMENT_PARSER_H
#define ZT_SCHEMA_STATEMENT_PARSER_H

#include "schema/statement/syntax.h"
#include "schema/statement/tokens.h"

struct zt_parser {
    struct zt_arena *arena;
    struct zt_tokens tokens;
    struct zt_action action; /* the one being read */
    struct zt_action *actions;
    size_t action_count;
};

static inline bool zt_parser_take(struct zt_parser *parser, const char *phrase)
{
    return zt_tokens_take(&parser->tokens, phrase);
}

static inline bool zt_parser_at(const struct zt_parser *parser, const char *phrase)
{
    return zt_tokens_at(&parser->tokens, phrase);
}

static inline const char *zt_parser_take_name(struct zt_parser *parser)
{
    return zt_tokens_take_name(&parser->tokens, parser->arena);
}

/* `t` or `db.t`. The database is NULL for the first. */
ZT_MUST_CHECK bool zt_parser_take_bare_table(struct zt_parser *parser, struct zt_table_name *name);
/* The same with the session's database as the default, and any lock timeout after it. */
ZT_MUST_CHECK bool zt_parser_take_table(struct zt_parser *parser, struct zt_table_name *name);
const char *zt_parser_take_column_name(struct zt_parser *parser);
/* In lower case. */
const char *zt_parser_take_lower_name(struct zt_parser *parser);
ZT_MUST_CHECK bool zt_parser_take_count(struct zt_parser *parser, uint32_t *count);
/* Steps over a bracket with all that it holds. False if none comes next. */
bool zt_parser_skip_bracket(struct zt_parser *parser);

bool zt_parser_at_clause_end(const struct zt_parser *parser);
void zt_parser_skip_clause(struct zt_parser *parser);
/* Reads one clause with `read`. If that fails or stops short, the action gets a doubt and the
 * clause is stepped over. */
void zt_parser_read_clause(struct zt_parser *parser, bool (*read)(struct zt_parser *parser));

/* The pointer holds until the next clause is added. */
struct zt_clause *zt_parser_add_clause(struct zt_parser *parser, struct zt_clause clause);
void zt_parser_add_action(struct zt_parser *parser, struct zt_action action);
/* Starts the action that `parser->action` collects, and ends it after the last token. */
void zt_parser_begin_action(struct zt_parser *parser, enum zt_action_kind kind);
void zt_parser_end_action(struct zt_parser *parser);

#endif
