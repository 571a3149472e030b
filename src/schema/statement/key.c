#include "schema/statement/key.h"

#include <strings.h>

#define MAX_PARTS 32 /* MariaDB's; MySQL allows 16 */

const char *zt_key_take_name(struct zt_parser *parser)
{
    const char *name = zt_parser_take_name(parser);
    return name && strcasecmp(name, ZT_PRIMARY) == 0 ? ZT_PRIMARY : name;
}

struct zt_key_syntax *zt_key_read_kind(struct zt_parser *parser)
{
    struct zt_key_syntax *key = zt_arena_alloc(parser->arena, 1, sizeof *key);
    key->is_unique = zt_parser_take(parser, "UNIQUE");
    key->is_special = zt_parser_take(parser, "FULLTEXT|SPATIAL|VECTOR");
    return key;
}

/* Any USING BTREE or its like. */
static bool skip_method(struct zt_parser *parser)
{
    return zt_parser_take(parser,
                          "USING BTREE|USING HASH|USING RTREE|TYPE BTREE|TYPE HASH|TYPE RTREE");
}

static bool read_part(struct zt_parser *parser, struct zt_part_syntax *part)
{
    if (!zt_parser_skip_bracket(parser)) {
        part->column = zt_parser_take_name(parser);
        if (!part->column ||
            (zt_parser_take(parser, "(") &&
             !(zt_parser_take_count(parser, &part->prefix) && zt_parser_take(parser, ")")))) {
            return false;
        }
    }
    part->is_descending = zt_parser_take(parser, "DESC");
    zt_parser_take(parser, "ASC");
    return true;
}

bool zt_key_read_parts(struct zt_parser *parser, struct zt_part_syntax **parts, size_t *count)
{
    if (!zt_parser_take(parser, "(")) {
        return false;
    }
    do {
        if (*count == MAX_PARTS || !read_part(parser, ZT_APPEND(parser->arena, *parts, *count))) {
            return false;
        }
    } while (zt_parser_take(parser, ","));
    return zt_parser_take(parser, ")");
}

static bool read_action(struct zt_parser *parser, enum zt_referential_action *action)
{
    static const char *const phrases[] = {
        [ZT_FK_RESTRICT] = "RESTRICT|NO ACTION",
        [ZT_FK_CASCADE] = "CASCADE",
        [ZT_FK_SET_NULL] = "SET NULL",
        [ZT_FK_SET_DEFAULT] = "SET DEFAULT",
    };
    for (size_t i = 0; i < ZT_COUNT(phrases); i++) {
        if (zt_parser_take(parser, phrases[i])) {
            *action = (enum zt_referential_action)i;
            return true;
        }
    }
    return false;
}

bool zt_reference_read(struct zt_parser *parser, struct zt_key_syntax *key)
{
    bool ok = zt_parser_take(parser, "REFERENCES") &&
              zt_parser_take_bare_table(parser, &key->parent) &&
              (!zt_parser_at(parser, "(") ||
               zt_key_read_parts(parser, &key->parent_parts, &key->parent_part_count));
    /* With MATCH, a server may ignore the actions. */
    while (ok && zt_parser_at(parser, "ON DELETE|ON UPDATE")) {
        enum zt_referential_action *action =
            zt_parser_at(parser, "ON DELETE") ? &key->on_delete : &key->on_update;
        ok = zt_parser_take(parser, "ON DELETE|ON UPDATE") && read_action(parser, action);
    }
    return ok;
}

bool zt_key_is_next(const struct zt_parser *parser)
{
    return zt_parser_at(parser,
                        "CONSTRAINT|PRIMARY|UNIQUE|INDEX|KEY|FULLTEXT|SPATIAL|FOREIGN|CHECK|"
                        "VECTOR INDEX|VECTOR KEY|VECTOR (");
}

bool zt_key_read(struct zt_parser *parser)
{
    const char *constraint = NULL;
    if (zt_parser_take(parser, "CONSTRAINT IF NOT EXISTS|CONSTRAINT") &&
        !zt_parser_at(parser, "PRIMARY|UNIQUE|FOREIGN|CHECK")) {
        constraint = zt_parser_take_name(parser);
    }
    if (zt_parser_take(parser, "CHECK")) {
        zt_parser_skip_clause(parser);
        return true;
    }
    bool is_primary = zt_parser_take(parser, "PRIMARY");
    bool is_foreign = zt_parser_take(parser, "FOREIGN");
    struct zt_key_syntax *key = zt_key_read_kind(parser);
    key->is_unique |= is_primary;
    key->constraint = constraint;
    zt_parser_take(parser, "INDEX|KEY");
    struct zt_clause clause = {is_foreign ? ZT_CLAUSE_ADD_FOREIGN_KEY : ZT_CLAUSE_ADD_INDEX,
                               zt_parser_take(parser, "IF NOT EXISTS"), .key = key};
    if (!skip_method(parser)) {
        clause.name = zt_parser_take_name(parser);
        skip_method(parser);
    }
    clause.name = is_primary ? ZT_PRIMARY : clause.name;
    if (!zt_key_read_parts(parser, &key->parts, &key->part_count) ||
        (is_foreign && !zt_reference_read(parser, key))) {
        return false;
    }
    if (!is_foreign) {
        zt_parser_skip_clause(parser); /* its options */
    }
    zt_parser_add_clause(parser, clause);
    return true;
}
