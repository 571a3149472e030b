#include "schema/statement/options.h"

/* Each takes one value, and bears on neither the definition nor the rows. */
static const char COSMETIC_OPTIONS[] =
    "LOCK|COMMENT|AUTO_INCREMENT|ROW_FORMAT|KEY_BLOCK_SIZE|STATS_PERSISTENT|STATS_AUTO_RECALC|"
    "STATS_SAMPLE_PAGES|COMPRESSION|ENCRYPTION|ENCRYPTED|ENCRYPTION_KEY_ID|PAGE_COMPRESSED|"
    "PAGE_COMPRESSION_LEVEL|MAX_ROWS|MIN_ROWS|AVG_ROW_LENGTH|CHECKSUM|TABLE_CHECKSUM|PAGE_CHECKSUM|"
    "PACK_KEYS|DELAY_KEY_WRITE|TRANSACTIONAL|TABLESPACE|STORAGE|AUTOEXTEND_SIZE|DATA DIRECTORY|"
    "INDEX DIRECTORY|ENGINE_ATTRIBUTE|SECONDARY_ENGINE|SECONDARY_ENGINE_ATTRIBUTE|READ ONLY";

static bool read_value(struct zt_parser *parser, const char **value)
{
    zt_parser_take(parser, "=");
    *value = zt_parser_take_lower_name(parser);
    return *value != NULL;
}

static bool read_option(struct zt_parser *parser)
{
    struct zt_action *action = &parser->action;
    zt_parser_take(parser, "DEFAULT");
    if (zt_parser_take(parser, "CHARSET|CHARACTER SET|CHAR SET")) {
        /* Servers differ on whether it undoes an earlier COLLATE. */
        return read_value(parser, &action->defaults.charset) && !action->defaults.collation;
    }
    if (zt_parser_take(parser, "COLLATE")) {
        return read_value(parser, &action->defaults.collation);
    }
    if (zt_parser_take(parser, "ENGINE")) {
        return read_value(parser, &action->engine);
    }
    if (zt_parser_take(parser, "ALGORITHM =|ALGORITHM")) {
        action->forbids_copy = zt_parser_at(parser, "INSTANT|INPLACE|NOCOPY");
        return zt_parser_take_name(parser) != NULL;
    }
    /* MariaDB prints an engine's own options in quotes. */
    if (parser->tokens.kind == ZT_TOKEN_QUOTED) {
        zt_tokens_next(&parser->tokens);
    } else if (!zt_parser_take(parser, COSMETIC_OPTIONS)) {
        return zt_parser_take(parser, "START TRANSACTION");
    }
    return read_value(parser, &(const char *){NULL});
}

bool zt_options_read(struct zt_parser *parser)
{
    while (!zt_parser_at_clause_end(parser)) {
        if (!read_option(parser)) {
            return false;
        }
    }
    return true;
}

void zt_partitioning_read(struct zt_parser *parser)
{
    struct zt_action *action = &parser->action;
    action->removes_partitioning = zt_parser_take(parser, "REMOVE PARTITIONING");
    action->adds_partitioning = zt_parser_take(parser, "PARTITION BY");
    action->redefines |= action->removes_partitioning || action->adds_partitioning;
    while (action->adds_partitioning && parser->tokens.kind != ZT_TOKEN_END &&
           !zt_parser_at(parser, "SELECT|TABLE|VALUES (|VALUES ROW|SYSTEM_TIME")) {
        /* A table that names no engine takes its partitions'. "engine" may also be a column. */
        if (zt_parser_take(parser, "ENGINE =|ENGINE")) {
            if (!action->engine) {
                action->engine = zt_parser_take_lower_name(parser);
            }
        } else {
            zt_tokens_next(&parser->tokens);
        }
    }
}
