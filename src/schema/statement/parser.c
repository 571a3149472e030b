#include "schema/statement/parser.h"

#include "base/text.h"

bool zt_parser_take_bare_table(struct zt_parser *parser, struct zt_table_name *name)
{
    /* ".t" is an old spelling of "t". */
    zt_parser_take(parser, ".");
    *name = (struct zt_table_name){.table = zt_parser_take_name(parser)};
    if (name->table && zt_parser_take(parser, ".")) {
        name->database = name->table;
        name->table = zt_parser_take_name(parser);
    }
    return name->table != NULL;
}

bool zt_parser_take_table(struct zt_parser *parser, struct zt_table_name *name)
{
    if (!zt_parser_take_bare_table(parser, name)) {
        return false;
    }
    if (!name->database) {
        struct zt_bytes database = parser->tokens.input->database;
        name->database = zt_arena_copy(parser->arena, database.data, database.size);
    }
    if (zt_parser_take(parser, "WAIT +|WAIT")) {
        zt_tokens_take_number(&parser->tokens);
    }
    zt_parser_take(parser, "NOWAIT");
    return true;
}

/* An old spelling puts the table, and the database, before it. */
const char *zt_parser_take_column_name(struct zt_parser *parser)
{
    const char *name = NULL;
    zt_parser_take(parser, ".");
    do {
        name = zt_parser_take_name(parser);
    } while (name && zt_parser_take(parser, "."));
    return name;
}

const char *zt_parser_take_lower_name(struct zt_parser *parser)
{
    const char *name = zt_parser_take_name(parser);
    return name ? zt_text_lower(parser->arena, name) : NULL;
}

bool zt_parser_take_count(struct zt_parser *parser, uint32_t *count)
{
    uint64_t number = 0;
    bool ok = zt_text_to_number(zt_tokens_take_number(&parser->tokens), &number);
    *count = (uint32_t)number;
    return ok && number <= UINT32_MAX;
}

bool zt_parser_skip_bracket(struct zt_parser *parser)
{
    bool is_next = zt_parser_at(parser, "(");
    if (is_next) {
        zt_tokens_skip(&parser->tokens);
    }
    return is_next;
}

/* An ALTER has no comma before what it says of partitioning. */
bool zt_parser_at_clause_end(const struct zt_parser *parser)
{
    return parser->tokens.kind == ZT_TOKEN_END ||
           zt_parser_at(parser, ",|)|PARTITION BY|REMOVE PARTITIONING");
}

void zt_parser_skip_clause(struct zt_parser *parser)
{
    while (!zt_parser_at_clause_end(parser)) {
        zt_tokens_skip(&parser->tokens);
    }
}

static void doubt(struct zt_parser *parser, const char *cause)
{
    if (!parser->action.doubt) {
        parser->action.doubt = cause;
    }
}

void zt_parser_read_clause(struct zt_parser *parser, bool (*read)(struct zt_parser *parser))
{
    struct zt_tokens start = parser->tokens;
    if (!read(parser) || !zt_parser_at_clause_end(parser)) {
        doubt(parser, ZT_UNKNOWN_CLAUSE);
        parser->tokens = start;
        zt_parser_skip_clause(parser);
    }
}

struct zt_clause *zt_parser_add_clause(struct zt_parser *parser, struct zt_clause clause)
{
    struct zt_clause *added =
        ZT_APPEND(parser->arena, parser->action.clauses, parser->action.clause_count);
    *added = clause;
    return added;
}

void zt_parser_add_action(struct zt_parser *parser, struct zt_action action)
{
    *ZT_APPEND(parser->arena, parser->actions, parser->action_count) = action;
}

void zt_parser_begin_action(struct zt_parser *parser, enum zt_action_kind kind)
{
    parser->action = (struct zt_action){.kind = kind};
    if (parser->tokens.input->text.size > ZT_STATEMENT_MAX_SIZE) {
        doubt(parser, "a statement that is too long to read");
    }
}

void zt_parser_end_action(struct zt_parser *parser)
{
    if (parser->tokens.is_too_deep) {
        doubt(parser, "a statement that nests too deeply to read");
    }
    if (parser->tokens.is_broken || parser->tokens.kind != ZT_TOKEN_END) {
        doubt(parser, ZT_UNKNOWN_CLAUSE);
    }
    zt_parser_add_action(parser, parser->action);
}
