#include "schema/statement/ddl.h"

#include "schema/statement/alter.h"
#include "schema/statement/column.h"
#include "schema/statement/key.h"
#include "schema/statement/options.h"

static bool read_tables(struct zt_parser *parser, struct zt_action action)
{
    do {
        if (!zt_parser_take_table(parser, &action.name)) {
            return false;
        }
        zt_parser_add_action(parser, action);
    } while (zt_parser_take(parser, ","));
    return true;
}

static bool drop_database(struct zt_parser *parser, const char *name)
{
    if (name) {
        zt_parser_add_action(parser, (struct zt_action){ZT_ACTION_DROP, .name.database = name});
    }
    return name != NULL;
}

static bool read_database(struct zt_parser *parser, enum zt_action_kind kind, bool replaces)
{
    struct zt_action *action = &parser->action;
    zt_parser_begin_action(parser, kind);
    action->is_conditional = zt_parser_take(parser, "IF NOT EXISTS");
    if (kind == ZT_ACTION_ALTER_DATABASE &&
        zt_parser_at(parser, "DEFAULT|CHARSET|CHARACTER|CHAR|COLLATE|READ")) {
        struct zt_bytes current = parser->tokens.input->database;
        action->name.database = zt_arena_copy(parser->arena, current.data, current.size);
    } else {
        action->name.database = zt_parser_take_name(parser);
    }
    if (!action->name.database || (replaces && !drop_database(parser, action->name.database))) {
        return false;
    }
    zt_parser_read_clause(parser, zt_options_read);
    zt_parser_end_action(parser);
    return true;
}

static bool read_indexed_table(struct zt_parser *parser)
{
    while (parser->tokens.kind != ZT_TOKEN_END && !zt_parser_take(parser, "ON")) {
        zt_tokens_next(&parser->tokens);
    }
    return zt_parser_take_table(parser, &parser->action.name);
}

/* What follows an index's parts has no commas, and only its ALGORITHM matters. */
static void end_index_action(struct zt_parser *parser)
{
    parser->action.redefines = true;
    for (; parser->tokens.kind != ZT_TOKEN_END; zt_tokens_skip(&parser->tokens)) {
        if (zt_parser_take(parser, "ALGORITHM =|ALGORITHM")) {
            parser->action.forbids_copy = zt_parser_at(parser, "INSTANT|INPLACE|NOCOPY");
        }
    }
    zt_parser_end_action(parser);
}

static bool read_created_index(struct zt_parser *parser, struct zt_key_syntax *key, bool replaces)
{
    zt_parser_begin_action(parser, ZT_ACTION_ALTER);
    struct zt_clause clause = {ZT_CLAUSE_ADD_INDEX, zt_parser_take(parser, "IF NOT EXISTS"),
                               .key = key};
    clause.name = zt_parser_take_name(parser);
    if (!clause.name || !read_indexed_table(parser)) {
        return false;
    }
    if (replaces) {
        zt_parser_add_clause(parser,
                             (struct zt_clause){ZT_CLAUSE_DROP_INDEX, true, .name = clause.name});
    }
    zt_parser_add_clause(parser, clause);
    if (!zt_key_read_parts(parser, &key->parts, &key->part_count)) {
        parser->action.doubt = ZT_UNKNOWN_CLAUSE;
    }
    end_index_action(parser);
    return true;
}

static bool read_dropped_index(struct zt_parser *parser)
{
    zt_parser_begin_action(parser, ZT_ACTION_ALTER);
    struct zt_clause clause = {ZT_CLAUSE_DROP_INDEX,
                               .is_conditional = zt_parser_take(parser, "IF EXISTS")};
    clause.name = zt_key_take_name(parser);
    if (!clause.name || !read_indexed_table(parser)) {
        return false;
    }
    zt_parser_add_clause(parser, clause);
    end_index_action(parser);
    return true;
}

static void read_table_body(struct zt_parser *parser)
{
    struct zt_action *action = &parser->action;
    if (zt_parser_take(parser, "LIKE|( LIKE")) {
        action->kind = ZT_ACTION_CREATE_LIKE;
        if (!zt_parser_take_table(parser, &action->other)) {
            action->doubt = ZT_UNKNOWN_CLAUSE;
        }
        zt_parser_take(parser, ")");
        return;
    }
    if (zt_parser_at(parser, "( SELECT|( (|( WITH|( VALUES|( TABLE") ||
        !zt_parser_take(parser, "(")) {
        action->doubt = "a table that a query defines";
        return;
    }
    do {
        zt_parser_read_clause(parser, zt_element_read);
    } while (zt_parser_take(parser, ","));
    if (zt_parser_take(parser, ")")) {
        do {
            zt_parser_read_clause(parser, zt_options_read);
        } while (zt_parser_take(parser, ","));
        zt_partitioning_read(parser);
    } else {
        parser->tokens.is_broken = true;
    }
}

static bool read_created_table(struct zt_parser *parser, bool is_plain)
{
    struct zt_action *action = &parser->action;
    zt_parser_begin_action(parser, ZT_ACTION_CREATE);
    action->is_conditional = zt_parser_take(parser, "IF NOT EXISTS");
    if (!zt_parser_take_table(parser, &action->name)) {
        return false;
    }
    if (is_plain) {
        read_table_body(parser);
    } else {
        action->doubt = "a sequence or an external table";
    }
    zt_parser_end_action(parser);
    return true;
}

static bool read_create(struct zt_parser *parser)
{
    bool replaces = zt_parser_take(parser, "OR REPLACE");
    bool is_plain = zt_parser_take(parser, "TABLE");
    /* MariaDB's sequences are tables. */
    if (is_plain || zt_parser_take(parser, "EXTERNAL TABLE|SEQUENCE")) {
        return read_created_table(parser, is_plain);
    }
    if (zt_parser_take(parser, "DATABASE|SCHEMA")) {
        return read_database(parser, ZT_ACTION_CREATE_DATABASE, replaces);
    }
    struct zt_key_syntax *key = zt_key_read_kind(parser);
    return !zt_parser_take(parser, "INDEX") || read_created_index(parser, key, replaces);
}

static bool read_drop(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "TABLE|TABLES")) {
        zt_parser_take(parser, "IF EXISTS");
        return read_tables(parser, (struct zt_action){.kind = ZT_ACTION_DROP});
    }
    if (zt_parser_take(parser, "DATABASE|SCHEMA")) {
        zt_parser_take(parser, "IF EXISTS");
        return drop_database(parser, zt_parser_take_name(parser));
    }
    return !zt_parser_take(parser, "INDEX") || read_dropped_index(parser);
}

static bool read_alter(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "DATABASE|SCHEMA")) {
        return read_database(parser, ZT_ACTION_ALTER_DATABASE, false);
    }
    bool ignores = false;
    while (zt_parser_at(parser, "ONLINE|IGNORE")) {
        ignores |= zt_parser_at(parser, "IGNORE");
        zt_tokens_next(&parser->tokens);
    }
    return !zt_parser_take(parser, "TABLE IF EXISTS|TABLE") || zt_alter_read(parser, ignores);
}

static bool read_rename(struct zt_parser *parser)
{
    zt_parser_take(parser, "IF EXISTS");
    do {
        struct zt_action action = {.kind = ZT_ACTION_RENAME};
        if (!zt_parser_take_table(parser, &action.name) || !zt_parser_take(parser, "TO") ||
            !zt_parser_take_table(parser, &action.other)) {
            return false;
        }
        zt_parser_add_action(parser, action);
    } while (zt_parser_take(parser, ","));
    return true;
}

bool zt_ddl_read(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "CREATE")) {
        return read_create(parser);
    }
    if (zt_parser_take(parser, "DROP")) {
        return read_drop(parser);
    }
    if (zt_parser_take(parser, "ALTER")) {
        return read_alter(parser);
    }
    if (zt_parser_take(parser, "RENAME")) {
        return !zt_parser_take(parser, "TABLE|TABLES") || read_rename(parser);
    }
    if (zt_parser_take(parser, "TRUNCATE TABLE|TRUNCATE")) {
        return read_tables(parser, (struct zt_action){.kind = ZT_ACTION_TRUNCATE});
    }
    if (zt_parser_take(parser, "REPAIR")) {
        struct zt_action repair = {
            ZT_ACTION_ALTER, .changes_rows = "a repair throws away the rows that it cannot read"};
        return !zt_parser_take(parser, "TABLE|TABLES") || read_tables(parser, repair);
    }
    return false;
}
