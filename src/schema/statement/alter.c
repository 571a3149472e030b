#include "schema/statement/alter.h"

#include "schema/statement/column.h"
#include "schema/statement/key.h"
#include "schema/statement/literal.h"
#include "schema/statement/options.h"

static struct zt_clause begin_clause(struct zt_parser *parser, enum zt_clause_kind kind)
{
    return (struct zt_clause){kind,
                              .is_conditional = zt_parser_take(parser, "IF EXISTS|IF NOT EXISTS")};
}

static bool add_if_named(struct zt_parser *parser, struct zt_clause clause, const char *name)
{
    clause.name = name;
    return name && zt_parser_add_clause(parser, clause);
}

static bool read_add(struct zt_parser *parser)
{
    struct zt_action *action = &parser->action;
    size_t first = action->clause_count;
    zt_parser_take(parser, "COLUMN");
    bool is_conditional = zt_parser_take(parser, "IF NOT EXISTS");
    bool is_list = zt_parser_take(parser, "(");
    do {
        if (!zt_element_read(parser)) {
            return false;
        }
    } while (is_list && zt_parser_take(parser, ","));
    for (size_t i = first; is_conditional && i < action->clause_count; i++) {
        action->clauses[i].is_conditional = true;
    }
    return !is_list || zt_parser_take(parser, ")");
}

static bool read_drop(struct zt_parser *parser)
{
    static const struct {
        const char *phrase;
        enum zt_clause_kind kind;
    } keys[] = {
        {"INDEX|KEY", ZT_CLAUSE_DROP_INDEX},
        {"FOREIGN KEY", ZT_CLAUSE_DROP_FOREIGN_KEY},
        {"CONSTRAINT", ZT_CLAUSE_DROP_CONSTRAINT},
    };
    for (size_t i = 0; i < ZT_COUNT(keys); i++) {
        if (zt_parser_take(parser, keys[i].phrase)) {
            struct zt_clause clause = begin_clause(parser, keys[i].kind);
            return add_if_named(parser, clause, zt_key_take_name(parser));
        }
    }
    if (zt_parser_take(parser, "PRIMARY KEY")) {
        return add_if_named(parser, begin_clause(parser, ZT_CLAUSE_DROP_INDEX), ZT_PRIMARY);
    }
    if (zt_parser_take(parser, "CHECK")) {
        return zt_parser_take_name(parser) != NULL;
    }
    if (zt_parser_at(parser, "SYSTEM VERSIONING|PERIOD FOR|PERIOD IF EXISTS")) {
        return false;
    }
    zt_parser_take(parser, "COLUMN");
    struct zt_clause clause = begin_clause(parser, ZT_CLAUSE_DROP_COLUMN);
    bool ok = add_if_named(parser, clause, zt_parser_take_column_name(parser));
    zt_parser_take(parser, "RESTRICT|CASCADE");
    return ok;
}

static bool read_change(struct zt_parser *parser, bool has_new_name)
{
    zt_parser_take(parser, "COLUMN");
    struct zt_clause clause = begin_clause(parser, ZT_CLAUSE_CHANGE_COLUMN);
    clause.name = zt_parser_take_column_name(parser);
    clause.new_name = has_new_name ? zt_parser_take_column_name(parser) : clause.name;
    return clause.name && clause.new_name && zt_column_read(parser, clause);
}

static bool read_inner_rename(struct zt_parser *parser, enum zt_clause_kind kind)
{
    struct zt_clause clause = begin_clause(parser, kind);
    const char *name = zt_parser_take_name(parser);
    clause.new_name = zt_parser_take(parser, "TO") ? zt_parser_take_name(parser) : NULL;
    return clause.new_name && add_if_named(parser, clause, name);
}

static bool read_inner_alter(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "INDEX|KEY|CHECK|CONSTRAINT")) {
        zt_parser_skip_clause(parser);
        return true;
    }
    zt_parser_take(parser, "COLUMN");
    struct zt_clause clause = begin_clause(parser, ZT_CLAUSE_CHANGE_DEFAULT);
    const char *name = zt_parser_take_column_name(parser);
    if (zt_parser_take(parser, "SET VISIBLE")) {
        clause.kind = ZT_CLAUSE_SET_VISIBLE;
    } else if (zt_parser_take(parser, "SET INVISIBLE")) {
        clause.kind = ZT_CLAUSE_SET_INVISIBLE;
    } else if (zt_parser_take(parser, "SET DEFAULT")
                   ? !zt_literal_read(parser, &(struct zt_literal){0})
                   : !zt_parser_take(parser, "DROP DEFAULT")) {
        return false;
    }
    return add_if_named(parser, clause, name);
}

static bool read_conversion(struct zt_parser *parser)
{
    struct zt_charset_syntax *conversion = &parser->action.conversion;
    bool is_first = !conversion->charset;
    conversion->charset = zt_parser_take_lower_name(parser);
    if (zt_parser_take(parser, "COLLATE")) {
        conversion->collation = zt_parser_take_lower_name(parser);
    }
    return is_first && conversion->charset;
}

static void note_dropped_rows(struct zt_action *action, const char *cause)
{
    action->only_drops_rows |= !action->changes_rows;
    action->changes_rows = cause;
}

/* Such a clause is the last, and lists partitions or columns with commas. */
static bool skip_rest(struct zt_parser *parser, const char *changes_rows)
{
    while (parser->tokens.kind != ZT_TOKEN_END &&
           !zt_parser_at(parser, "PARTITION BY|REMOVE PARTITIONING")) {
        zt_tokens_skip(&parser->tokens);
    }
    if (changes_rows) {
        parser->action.changes_rows = changes_rows;
        parser->action.only_drops_rows = false;
    }
    return true;
}

/* Reorganising list partitions silently drops the rows whose value is no longer listed. */
static bool read_partition_upkeep(struct zt_parser *parser)
{
    for (; parser->tokens.kind != ZT_TOKEN_END; zt_tokens_next(&parser->tokens)) {
        if (zt_parser_at(parser, "VALUES IN|DEFAULT")) {
            note_dropped_rows(&parser->action, "list partitions were reorganised");
        }
    }
    return true;
}

static bool read_clause(struct zt_parser *parser)
{
    if (zt_parser_take(parser, "ADD PARTITION|ORDER BY")) {
        return skip_rest(parser, NULL);
    }
    if (zt_parser_take(parser, "DROP PARTITION|TRUNCATE PARTITION")) {
        note_dropped_rows(&parser->action, "partitions were dropped or truncated");
        return skip_rest(parser, NULL);
    }
    if (zt_parser_take(parser, "REPAIR PARTITION")) {
        return skip_rest(parser, "partitions were repaired");
    }
    if (zt_parser_take(parser, "DISCARD|IMPORT")) {
        return skip_rest(parser, "a tablespace was discarded or imported");
    }
    if (zt_parser_take(parser, "REORGANIZE PARTITION|COALESCE PARTITION|REBUILD PARTITION|"
                               "OPTIMIZE PARTITION|ANALYZE PARTITION|CHECK PARTITION")) {
        return read_partition_upkeep(parser);
    }
    if (zt_parser_take(parser, "ADD")) {
        return read_add(parser);
    }
    if (zt_parser_take(parser, "DROP")) {
        return read_drop(parser);
    }
    if (zt_parser_take(parser, "CHANGE")) {
        return read_change(parser, true);
    }
    if (zt_parser_take(parser, "MODIFY")) {
        return read_change(parser, false);
    }
    if (zt_parser_take(parser, "RENAME COLUMN")) {
        return read_inner_rename(parser, ZT_CLAUSE_CHANGE_COLUMN);
    }
    if (zt_parser_take(parser, "RENAME INDEX|RENAME KEY")) {
        return read_inner_rename(parser, ZT_CLAUSE_RENAME_INDEX);
    }
    if (zt_parser_take(parser, "ALTER")) {
        return read_inner_alter(parser);
    }
    if (zt_parser_take(parser, "CONVERT TO CHARACTER SET|CONVERT TO CHAR SET|CONVERT TO CHARSET")) {
        return read_conversion(parser);
    }
    return zt_parser_take(parser, "FORCE|WITH VALIDATION|WITHOUT VALIDATION") ||
           zt_options_read(parser);
}

/* Rows pass between a partition and another table. */
static bool read_trade(struct zt_parser *parser)
{
    struct zt_action other = {ZT_ACTION_ALTER, .changes_rows = "a partition was exchanged"};
    if (zt_parser_take(parser, "CONVERT TABLE")) {
        other.kind = ZT_ACTION_DROP;
    } else {
        if (zt_parser_at(parser, "CONVERT")) {
            other = (struct zt_action){ZT_ACTION_CREATE, .doubt = "a partition became a table"};
        }
        zt_parser_take(parser, "EXCHANGE PARTITION|CONVERT PARTITION");
        zt_tokens_next(&parser->tokens);
        zt_parser_take(parser, "WITH TABLE|TO TABLE");
    }
    if (!zt_parser_take_table(parser, &other.name)) {
        return false;
    }
    zt_parser_add_action(parser, other);
    return skip_rest(parser, "a partition was exchanged");
}

/* False only if it names a table, and that cannot be read. */
static bool read_outer_clause(struct zt_parser *parser)
{
    struct zt_action *action = &parser->action;
    if (zt_parser_at(parser, "EXCHANGE PARTITION|CONVERT PARTITION|CONVERT TABLE")) {
        return read_trade(parser);
    }
    if (!zt_parser_at(parser, "RENAME COLUMN|RENAME INDEX|RENAME KEY") &&
        zt_parser_take(parser, "RENAME TO|RENAME AS|RENAME =|RENAME")) {
        return zt_parser_take_table(parser, &action->other);
    }
    if (!zt_parser_take(parser, "ENABLE KEYS|DISABLE KEYS")) {
        action->redefines = true;
        zt_parser_read_clause(parser, read_clause);
    }
    return true;
}

bool zt_alter_read(struct zt_parser *parser, bool ignores)
{
    zt_parser_begin_action(parser, ZT_ACTION_ALTER);
    parser->action.changes_rows = ignores ? "ALTER IGNORE drops or cuts what does not fit" : NULL;
    if (!zt_parser_take_table(parser, &parser->action.name)) {
        return false;
    }
    do {
        if (!read_outer_clause(parser)) {
            return false;
        }
    } while (zt_parser_take(parser, ","));
    zt_partitioning_read(parser);
    zt_parser_end_action(parser);
    return true;
}
