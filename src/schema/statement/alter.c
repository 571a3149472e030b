#include "schema/statement/alter.h"

/* Each takes one value. */
static const char COSMETIC_OPTIONS[] =
    "ALGORITHM|LOCK|COMMENT|AUTO_INCREMENT|CHARSET|CHARACTER SET|CHAR SET|COLLATE|ROW_FORMAT|"
    "KEY_BLOCK_SIZE|STATS_PERSISTENT|STATS_AUTO_RECALC|STATS_SAMPLE_PAGES|COMPRESSION|ENCRYPTION|"
    "ENCRYPTED|ENCRYPTION_KEY_ID|PAGE_COMPRESSED|PAGE_COMPRESSION_LEVEL|MAX_ROWS|MIN_ROWS|"
    "AVG_ROW_LENGTH|CHECKSUM|PACK_KEYS|DELAY_KEY_WRITE|TABLESPACE|AUTOEXTEND_SIZE";

/* Another engine may keep no rows, or someone else's. */
static const char PLAIN_REBUILD[] = "FORCE|ENGINE = INNODB|ENGINE INNODB";

struct alter {
    struct zt_tokens *tokens;
    struct zt_touches *touches;
    struct zt_touch table;
    struct zt_touch new_name; /* its `table` is NULL without a RENAME */
    bool lacks_a_name;
};

static bool at_clause_end(const struct zt_tokens *tokens)
{
    return tokens->kind == ZT_TOKEN_END || zt_tokens_at(tokens, ",");
}

/* The functions below read a clause as far as they need to, and say whether it is cosmetic. */

static bool read_add(struct zt_tokens *tokens)
{
    if (zt_tokens_take(tokens, "CONSTRAINT IF NOT EXISTS|CONSTRAINT") &&
        !zt_tokens_at(tokens, "PRIMARY|UNIQUE|FOREIGN|CHECK")) {
        zt_tokens_next(tokens);
    }
    return zt_tokens_take(tokens, "INDEX|KEY|UNIQUE|FULLTEXT|SPATIAL|FOREIGN|CHECK|PARTITION");
}

/* An old spelling puts the table, and the database, before a column's name. */
static const char *take_column(struct alter *alter)
{
    const char *name = NULL;
    zt_tokens_take(alter->tokens, ".");
    do {
        name = zt_tokens_take_name(alter->tokens, alter->touches->arena);
    } while (name && zt_tokens_take(alter->tokens, "."));
    return name;
}

static bool read_drop(struct alter *alter)
{
    struct zt_tokens *tokens = alter->tokens;
    struct zt_touch *table = &alter->table;
    struct zt_arena *arena = alter->touches->arena;
    if (zt_tokens_take(tokens, "FOREIGN KEY|CHECK")) {
        return true;
    }
    /* A constraint may be a unique index. */
    if (zt_tokens_take(tokens, "INDEX|KEY|CONSTRAINT") || zt_tokens_at(tokens, "PRIMARY KEY")) {
        zt_tokens_take(tokens, "IF EXISTS");
        return zt_touch_take_dropped_index(table, tokens, arena);
    }
    if (zt_tokens_take(tokens, "PARTITION|SYSTEM VERSIONING|PERIOD FOR|PERIOD IF EXISTS")) {
        return false;
    }
    zt_tokens_take(tokens, "COLUMN");
    zt_tokens_take(tokens, "IF EXISTS");
    const char *column = take_column(alter);
    if (column) {
        *ZT_APPEND(arena, table->dropped_columns, table->dropped_column_count) = column;
    }
    return false;
}

static bool read_column_rename(struct alter *alter)
{
    struct zt_touch *table = &alter->table;
    zt_tokens_take(alter->tokens, "IF EXISTS");
    const char *from = take_column(alter);
    zt_tokens_take(alter->tokens, "TO");
    const char *to = take_column(alter);
    if (from && to && strcmp(from, to) != 0) {
        *ZT_APPEND(alter->touches->arena, table->renamed_columns, table->renamed_column_count) =
            (struct zt_rename){from, to};
    }
    return false;
}

static bool read_rename(struct alter *alter)
{
    struct zt_tokens *tokens = alter->tokens;
    if (zt_tokens_take(tokens, "INDEX|KEY")) {
        zt_tokens_take(tokens, "IF EXISTS");
        return zt_touch_take_dropped_index(&alter->table, tokens, alter->touches->arena);
    }
    zt_tokens_take(tokens, "TO|AS|=");
    alter->lacks_a_name |= !zt_touch_take_table(&alter->new_name, tokens, alter->touches->arena);
    return false;
}

static bool read_inner_alter(struct alter *alter)
{
    if (zt_tokens_take(alter->tokens, "INDEX|KEY|CHECK|CONSTRAINT")) {
        return true;
    }
    zt_tokens_take(alter->tokens, "COLUMN");
    zt_tokens_take(alter->tokens, "IF EXISTS");
    return take_column(alter) && zt_tokens_take(alter->tokens, "SET DEFAULT|DROP DEFAULT");
}

static bool read_other_table(struct alter *alter, enum zt_effect effect)
{
    alter->lacks_a_name |= !zt_touches_take(alter->touches, alter->tokens, effect);
    return false;
}

/* Such a clause is the last, and lists partitions with commas. Reorganising list partitions
 * silently drops the rows whose value is no longer listed. */
static bool read_partition_upkeep(struct zt_tokens *tokens)
{
    bool has_value_list = false;
    for (; tokens->kind != ZT_TOKEN_END; zt_tokens_next(tokens)) {
        has_value_list |= zt_tokens_at(tokens, "VALUES IN|DEFAULT");
    }
    return !has_value_list;
}

/* Options follow each other without commas. */
static bool read_options(struct zt_tokens *tokens)
{
    while (!at_clause_end(tokens) && !zt_tokens_at(tokens, "PARTITION BY|REMOVE PARTITIONING")) {
        if (zt_tokens_take(tokens, PLAIN_REBUILD)) {
            continue;
        }
        zt_tokens_take(tokens, "DEFAULT");
        if (!zt_tokens_take(tokens, COSMETIC_OPTIONS)) {
            return false;
        }
        zt_tokens_take(tokens, "=");
        zt_tokens_next(tokens);
    }
    return true;
}

static bool read_clause(struct alter *alter)
{
    struct zt_tokens *tokens = alter->tokens;
    if (zt_tokens_take(tokens, "ADD")) {
        return read_add(tokens);
    }
    if (zt_tokens_take(tokens, "DROP")) {
        return read_drop(alter);
    }
    if (zt_tokens_take(tokens, "CHANGE COLUMN|CHANGE|RENAME COLUMN")) {
        return read_column_rename(alter);
    }
    if (zt_tokens_take(tokens, "RENAME")) {
        return read_rename(alter);
    }
    if (zt_tokens_take(tokens, "ALTER")) {
        return read_inner_alter(alter);
    }
    if (zt_tokens_take(tokens, "EXCHANGE PARTITION|CONVERT PARTITION")) {
        zt_tokens_next(tokens);
        zt_tokens_take(tokens, "WITH TABLE|TO TABLE");
        return read_other_table(alter, ZT_EFFECT_CHANGED);
    }
    if (zt_tokens_take(tokens, "CONVERT TABLE")) {
        return read_other_table(alter, ZT_EFFECT_DROPPED);
    }
    if (zt_tokens_take(tokens, "REORGANIZE PARTITION|COALESCE PARTITION|REBUILD PARTITION|"
                               "OPTIMIZE PARTITION|ANALYZE PARTITION|CHECK PARTITION")) {
        return read_partition_upkeep(tokens);
    }
    return zt_tokens_take(tokens, "ENABLE KEYS|DISABLE KEYS|WITH VALIDATION|WITHOUT VALIDATION") ||
           read_options(tokens);
}

static bool is_moved(const struct alter *alter)
{
    return alter->new_name.table && (strcmp(alter->new_name.table, alter->table.table) != 0 ||
                                     strcmp(alter->new_name.database, alter->table.database) != 0);
}

bool zt_alter_read(struct zt_touches *touches, struct zt_tokens *tokens, bool may_drop_rows)
{
    struct alter alter = {
        .tokens = tokens,
        .touches = touches,
        .table.effect = ZT_EFFECT_COSMETIC,
        .new_name.effect = ZT_EFFECT_CHANGED,
    };
    if (!zt_touch_take_table(&alter.table, tokens, touches->arena)) {
        return false;
    }
    bool is_cosmetic = !may_drop_rows;
    do {
        is_cosmetic &= read_clause(&alter);
        while (!at_clause_end(tokens)) {
            zt_tokens_skip(tokens);
        }
    } while (zt_tokens_take(tokens, ","));

    if (is_moved(&alter)) {
        alter.table.effect = ZT_EFFECT_DROPPED;
        zt_touches_add(touches, alter.table);
        zt_touches_add(touches, alter.new_name);
    } else {
        if (!is_cosmetic || tokens->is_broken) {
            alter.table.effect = ZT_EFFECT_CHANGED;
        }
        zt_touches_add(touches, alter.table);
    }
    return !alter.lacks_a_name;
}
