#include "schema/statement/ddl.h"

#include "schema/statement/alter.h"

static bool read_tables(struct zt_touches *touches, struct zt_tokens *tokens, enum zt_effect effect)
{
    do {
        if (!zt_touches_take(touches, tokens, effect)) {
            return false;
        }
    } while (zt_tokens_take(tokens, ","));
    return true;
}

static bool read_dropped_database(struct zt_touches *touches, struct zt_tokens *tokens)
{
    const char *name = zt_tokens_take_name(tokens, touches->arena);
    if (name) {
        zt_touches_add(touches, (struct zt_touch){.database = name, .effect = ZT_EFFECT_DROPPED});
    }
    return name != NULL;
}

static bool read_index(struct zt_touches *touches, struct zt_tokens *tokens, bool is_dropped)
{
    struct zt_touch touch = {.effect = ZT_EFFECT_COSMETIC};
    zt_tokens_take(tokens, "IF EXISTS");
    if (is_dropped && !zt_touch_take_dropped_index(&touch, tokens, touches->arena)) {
        return false;
    }
    while (tokens->kind != ZT_TOKEN_END && !zt_tokens_take(tokens, "ON")) {
        zt_tokens_next(tokens);
    }
    if (!zt_touch_take_table(&touch, tokens, touches->arena)) {
        return false;
    }
    zt_touches_add(touches, touch);
    return true;
}

static bool read_create(struct zt_touches *touches, struct zt_tokens *tokens)
{
    bool replaces = zt_tokens_take(tokens, "OR REPLACE");
    /* MariaDB's sequences are tables. */
    if (zt_tokens_take(tokens, "TABLE|EXTERNAL TABLE|SEQUENCE")) {
        bool is_conditional = zt_tokens_take(tokens, "IF NOT EXISTS");
        if (!zt_touches_take(touches, tokens, ZT_EFFECT_CHANGED)) {
            return false;
        }
        touches->items[touches->count - 1].is_conditional = is_conditional;
        return true;
    }
    if (replaces && zt_tokens_take(tokens, "DATABASE|SCHEMA")) {
        return read_dropped_database(touches, tokens);
    }
    zt_tokens_take(tokens, "UNIQUE|FULLTEXT|SPATIAL|VECTOR");
    return !zt_tokens_take(tokens, "INDEX") || read_index(touches, tokens, replaces);
}

static bool read_drop(struct zt_touches *touches, struct zt_tokens *tokens)
{
    if (zt_tokens_take(tokens, "TABLE|TABLES")) {
        zt_tokens_take(tokens, "IF EXISTS");
        return read_tables(touches, tokens, ZT_EFFECT_DROPPED);
    }
    if (zt_tokens_take(tokens, "DATABASE|SCHEMA")) {
        zt_tokens_take(tokens, "IF EXISTS");
        return read_dropped_database(touches, tokens);
    }
    return !zt_tokens_take(tokens, "INDEX") || read_index(touches, tokens, true);
}

static bool read_alter(struct zt_touches *touches, struct zt_tokens *tokens)
{
    bool ignores = false;
    while (zt_tokens_at(tokens, "ONLINE|IGNORE")) {
        ignores |= zt_tokens_at(tokens, "IGNORE");
        zt_tokens_next(tokens);
    }
    return !zt_tokens_take(tokens, "TABLE IF EXISTS|TABLE") ||
           zt_alter_read(touches, tokens, ignores);
}

static bool read_rename(struct zt_touches *touches, struct zt_tokens *tokens)
{
    zt_tokens_take(tokens, "IF EXISTS");
    do {
        if (!zt_touches_take(touches, tokens, ZT_EFFECT_DROPPED) || !zt_tokens_take(tokens, "TO") ||
            !zt_touches_take(touches, tokens, ZT_EFFECT_CHANGED)) {
            return false;
        }
    } while (zt_tokens_take(tokens, ","));
    return true;
}

bool zt_ddl_read(struct zt_touches *touches, struct zt_tokens *tokens)
{
    if (zt_tokens_take(tokens, "CREATE")) {
        return read_create(touches, tokens);
    }
    if (zt_tokens_take(tokens, "DROP")) {
        return read_drop(touches, tokens);
    }
    if (zt_tokens_take(tokens, "ALTER")) {
        return read_alter(touches, tokens);
    }
    if (zt_tokens_take(tokens, "RENAME")) {
        return !zt_tokens_take(tokens, "TABLE|TABLES") || read_rename(touches, tokens);
    }
    if (zt_tokens_take(tokens, "TRUNCATE TABLE|TRUNCATE")) {
        return zt_touches_take(touches, tokens, ZT_EFFECT_EMPTIED);
    }
    /* A repair throws away the rows that it cannot read. */
    if (zt_tokens_take(tokens, "REPAIR")) {
        return !zt_tokens_take(tokens, "TABLE|TABLES") ||
               read_tables(touches, tokens, ZT_EFFECT_CHANGED);
    }
    return false;
}
