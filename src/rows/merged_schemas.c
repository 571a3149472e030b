#include "rows/merged_schemas.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/key.h"
#include "model/value.h"
#include "rows/matching.h"

#define SHARD_COLUMN_ID 1
#define SHARD_NAME_LENGTH 129

/* A merged column, at the time of the present step. */
struct column {
    uint32_t id;                 /* 0 until a shard has had it */
    struct zt_column latest;     /* under that id and its merged name */
    size_t holders, storers;     /* shards that have it, and that do not exclude it */
    bool was_dropped;            /* by any shard */
    struct zt_column backfilled; /* with `backfill` */
    struct zt_bytes backfill;    /* a default that all agree on; or empty */
};

enum presence {
    NOT_YET,
    STORED,
    GONE,
};

/* A shard gets one of its schemas. */
struct step {
    int64_t since;
    size_t shard;
    uint32_t table, schema;
};

struct builder {
    struct zt_arena *arena;
    struct zt_arena scratch;
    const struct zt_mapping *mapping;
    struct zt_shards *shards;
    struct zt_table *table;
    struct zt_matching matching;
    struct column *columns; /* as the matching has them */
    uint32_t last_id;
    enum presence **presences;  /* by shard and column */
    size_t *key, key_count;     /* indexes into `columns` */
    size_t *order, order_count; /* likewise: those that the last overview has */
    bool *is_overview;          /* for each schema */
    size_t flagged, signed_count;
};

static size_t index_of(const struct builder *b, size_t shard, const struct zt_column *column)
{
    return b->matching.by_id[shard][column->id];
}

static struct zt_column shard_column(const struct zt_mapping *mapping)
{
    return (struct zt_column){
        .id = SHARD_COLUMN_ID,
        .name = mapping->shard_column,
        .type = ZT_TYPE_VARCHAR,
        .sql_type = "varchar(129)",
        .length = SHARD_NAME_LENGTH,
        .octets = 4 * SHARD_NAME_LENGTH,
        .charset = "utf8mb4",
        .collation = "utf8mb4_bin",
        .comment = "",
    };
}

static struct zt_column merged_column(struct builder *b, size_t index, struct zt_column own)
{
    struct column *column = &b->columns[index];
    column->id = column->id ? column->id : ++b->last_id;
    own.id = column->id;
    own.name = b->matching.names[index];
    own.is_converted = true;
    return own;
}

/* Without shard_column, one value must also be one key in the store. */
static bool has_same_key(const struct builder *b, size_t shard, size_t model)
{
    const struct zt_schema *own = zt_table_schema(b->shards->items[shard].table);
    const struct zt_schema *other = zt_table_schema(b->shards->items[model].table);
    bool is_same = own->key_count == other->key_count;
    for (size_t i = 0; is_same && i < own->key_count; i++) {
        const struct zt_column *x = &own->columns[own->key[i].column];
        const struct zt_column *y = &other->columns[other->key[i].column];
        is_same = index_of(b, shard, x) == index_of(b, model, y) &&
                  (b->mapping->shard_column || zt_key_survives(x, y) || zt_key_survives(y, x));
    }
    return is_same;
}

static const char *describe_key(struct builder *b, const struct zt_shard *shard)
{
    const struct zt_schema *schema = zt_table_schema(shard->table);
    ZT_LOCAL_BUF(text);
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct zt_column *column = &schema->columns[schema->key[i].column];
        zt_buf_printf(&text, "%s%s %s%s%s", i ? ", " : "", column->name, column->sql_type,
                      column->charset[0] ? " in " : "", column->charset);
    }
    return zt_arena_printf(&b->scratch, "%s has the key (%s)", shard->name, zt_buf_text(&text));
}

static void choose_key(struct builder *b)
{
    struct zt_shards *shards = b->shards;
    const struct zt_schema *schema = zt_table_schema(shards->items->table);
    b->key = zt_arena_alloc(&b->scratch, schema->key_count, sizeof *b->key);
    for (; b->key_count < schema->key_count; b->key_count++) {
        b->key[b->key_count] = index_of(b, 0, &schema->columns[schema->key[b->key_count].column]);
    }
    for (size_t i = 1; i < shards->count && !b->table->hold.problem; i++) {
        if (!has_same_key(b, i, 0)) {
            b->table->hold.problem = zt_arena_printf(
                b->arena,
                "%s, but %s, so they cannot be merged: give them one key, or list one under "
                "`except`",
                describe_key(b, shards->items), describe_key(b, &shards->items[i]));
        }
    }
}

/* Unless every shard that added the column gave it that default, some would show a wrong value. */
static void choose_backfills(struct builder *b)
{
    bool *is_seen = zt_arena_alloc(&b->scratch, b->matching.count, sizeof *is_seen);
    for (size_t i = 0; i < b->shards->count; i++) {
        const struct zt_table *table = b->shards->items[i].table;
        for (size_t s = 1; s < table->schema_count; s++) {
            for (size_t c = 0; c < table->schemas[s].column_count; c++) {
                const struct zt_column *own = &table->schemas[s].columns[c];
                size_t first = 0;
                const struct zt_default *given = zt_table_first_default(table, own->id, &first);
                size_t index = index_of(b, i, own);
                struct column *column = &b->columns[index];
                if (first != s) {
                    continue;
                }
                if (given && !is_seen[index] && !own->is_excluded) {
                    column->backfilled = *own;
                    column->backfill = given->value;
                } else if (!given || !zt_bytes_equal(given->value, column->backfill)) {
                    column->backfill.size = 0;
                }
                is_seen[index] = true;
            }
        }
    }
}

/* Ends the columns with the shard's, and gives the key. */
static void complete(struct builder *b, struct zt_arena *arena, struct zt_schema *schema,
                     const struct zt_schema *own)
{
    schema->key_index = "";
    if (b->mapping->shard_column) {
        ZT_APPEND(arena, schema->key, schema->key_count)->column = schema->column_count;
        *ZT_APPEND(arena, schema->columns, schema->column_count) = shard_column(b->mapping);
    }
    for (size_t i = 0; i < b->key_count; i++) {
        size_t column = zt_schema_find_id(schema, b->columns[b->key[i]].id);
        *ZT_APPEND(arena, schema->key, schema->key_count) =
            (struct zt_key_part){column == ZT_NOT_FOUND ? 0 : column,
                                 .prefix = own->key_count == b->key_count ? own->key[i].prefix : 0};
        if (column == ZT_NOT_FOUND && !b->table->hold.problem) {
            b->table->hold.problem = zt_arena_printf(
                b->arena,
                "a shard has had rows without the key's column '%s'; list it under `except`",
                b->matching.names[b->key[i]]);
        }
    }
}

static void add_schema(struct builder *b, struct zt_schema schema, bool is_overview)
{
    ZT_LOCAL_BUF(signature);
    for (size_t i = 0; i < schema.column_count; i++) {
        const struct zt_column *column = &schema.columns[i];
        zt_buf_printf(&signature, "%u%s %s\n", column->id, column->is_excluded ? "x" : "",
                      column->name);
    }
    for (size_t i = 0; i < schema.dropped_count; i++) {
        zt_buf_printf(&signature, "-%u\n", schema.dropped[i]);
    }
    *ZT_APPEND(b->arena, b->shards->signature, b->signed_count) =
        zt_arena_text(b->arena, zt_buf_text(&signature));
    *ZT_APPEND(&b->scratch, b->is_overview, b->flagged) = is_overview;
    *ZT_APPEND(b->arena, b->table->schemas, b->table->schema_count) = schema;
}

static bool is_listed(const size_t *items, size_t count, size_t item, size_t *place)
{
    for (*place = 0; *place < count && items[*place] != item;) {
        ++*place;
    }
    return *place < count;
}

/* In the order of the shard's schema, and each other column after the one that it followed. */
static void add_overview(struct builder *b, struct step step, const struct zt_schema *own)
{
    size_t *order = zt_arena_alloc(&b->scratch, b->matching.count, sizeof *order);
    size_t count = 0;
    for (; count < own->column_count; count++) {
        order[count] = index_of(b, step.shard, &own->columns[count]);
    }
    for (size_t i = 0, next = 0; i < b->order_count; i++) {
        size_t place = 0;
        if (is_listed(order, count, b->order[i], &place)) {
            next = place + 1;
        } else if (b->columns[b->order[i]].holders > 0) {
            memmove(&order[next + 1], &order[next], (count++ - next) * sizeof *order);
            order[next++] = b->order[i];
        }
    }
    b->order = order;
    b->order_count = count;
    struct zt_schema schema = {.since = step.since};
    for (size_t i = 0; i < count; i++) {
        struct zt_column column = b->columns[order[i]].latest;
        column.is_excluded = b->columns[order[i]].storers == 0;
        *ZT_APPEND(b->arena, schema.columns, schema.column_count) = column;
    }
    complete(b, b->arena, &schema, own);
    add_schema(b, schema, true);
}

static void count_holder(struct builder *b, size_t shard, const struct zt_schema *own, int sign)
{
    for (size_t i = 0; i < own->column_count; i++) {
        struct column *column = &b->columns[index_of(b, shard, &own->columns[i])];
        column->holders += (size_t)sign;
        column->storers += own->columns[i].is_excluded ? 0 : (size_t)sign;
    }
}

static size_t count_held(const struct builder *b)
{
    size_t count = 0;
    for (size_t i = 0; i < b->matching.count; i++) {
        count += (b->columns[i].holders > 0) + (b->columns[i].storers > 0);
    }
    return count;
}

/* A shard that is made without a column that others have dropped has as good as dropped it. */
static void note_presence(struct builder *b, struct step step, const struct zt_schema *own)
{
    enum presence *presence = b->presences[step.shard];
    for (size_t i = 0; i < b->matching.count; i++) {
        if (step.schema == 0 ? b->columns[i].was_dropped : presence[i] == STORED) {
            presence[i] = GONE;
        }
    }
    for (size_t i = 0; i < own->column_count; i++) {
        if (!own->columns[i].is_excluded) {
            presence[index_of(b, step.shard, &own->columns[i])] = STORED;
        }
    }
    for (size_t i = 0; i < b->matching.count; i++) {
        b->columns[i].was_dropped |= presence[i] == GONE;
    }
}

static struct zt_schema translate(struct builder *b, struct zt_arena *arena, struct step step,
                                  const struct zt_schema *own, struct zt_buf *suffix)
{
    const enum presence *presence = b->presences[step.shard];
    struct zt_schema schema = {.since = step.since};
    for (size_t i = 0; i < own->column_count; i++) {
        size_t index = index_of(b, step.shard, &own->columns[i]);
        *ZT_APPEND(arena, schema.columns, schema.column_count) =
            merged_column(b, index, own->columns[i]);
    }
    for (size_t i = 0; i < b->matching.count; i++) {
        const struct column *column = &b->columns[i];
        if (presence[i] == GONE) {
            *ZT_APPEND(arena, schema.dropped, schema.dropped_count) = column->id;
        } else if (presence[i] == NOT_YET && column->backfill.size > 0 &&
                   zt_schema_find_id(&schema, column->id) == ZT_NOT_FOUND) {
            *ZT_APPEND(arena, schema.columns, schema.column_count) =
                merged_column(b, i, column->backfilled);
            zt_buf_add_bytes(suffix, column->backfill);
        }
    }
    if (b->mapping->shard_column) {
        zt_put_bytes(suffix, zt_bytes_text(b->shards->items[step.shard].name));
    }
    complete(b, arena, &schema, own);
    return schema;
}

static size_t find_schema(const struct builder *b, const struct zt_schema *schema)
{
    for (size_t s = b->table->schema_count; s-- > 0;) {
        const struct zt_schema *known = &b->table->schemas[s];
        if (!b->is_overview[s] && known->dropped_count == schema->dropped_count &&
            zt_schema_equal(known, schema) &&
            zt_bytes_equal(zt_bytes_of(known->dropped, known->dropped_count * sizeof(uint32_t)),
                           zt_bytes_of(schema->dropped, known->dropped_count * sizeof(uint32_t)))) {
            return s;
        }
    }
    return ZT_NOT_FOUND;
}

static void take_step(struct builder *b, struct step step)
{
    struct zt_shard *shard = &b->shards->items[step.shard];
    const struct zt_schema *own = &shard->table->schemas[step.schema];
    size_t held_before = count_held(b);
    count_holder(b, step.shard, own, 1);
    size_t held_by_both = count_held(b);
    if (step.schema > 0) {
        count_holder(b, step.shard, own - 1, -1);
    }
    note_presence(b, step, own);

    /* Most turn out to be known, and are not worth their memory. */
    ZT_LOCAL_ARENA(draft);
    ZT_LOCAL_BUF(suffix);
    struct zt_schema schema = translate(b, &draft, step, own, &suffix);
    size_t index = find_schema(b, &schema);
    bool is_new = index == ZT_NOT_FOUND;
    if (is_new) {
        suffix.size = 0;
        index = b->table->schema_count;
        add_schema(b, translate(b, b->arena, step, own, &suffix), false);
    }
    for (size_t i = 0; i < own->column_count; i++) {
        struct column *column = &b->columns[index_of(b, step.shard, &own->columns[i])];
        column->latest = is_new || !column->latest.id ? schema.columns[i] : column->latest;
    }
    if (is_new || held_by_both != held_before || held_by_both != count_held(b)) {
        add_overview(b, step, own);
    }
    shard->schemas[step.schema] = (struct zt_shard_schema){
        (uint32_t)index,
        zt_bytes_of(zt_arena_copy(b->arena, suffix.data, suffix.size), suffix.size)};
}

static int compare_steps(const void *a, const void *b)
{
    const struct step *x = a;
    const struct step *y = b;
    return x->since != y->since   ? (x->since > y->since) - (x->since < y->since)
           : x->table != y->table ? (x->table > y->table) - (x->table < y->table)
                                  : (x->schema > y->schema) - (x->schema < y->schema);
}

static void take_steps(struct builder *b)
{
    struct step *steps = NULL;
    size_t count = 0;
    b->presences = zt_arena_alloc(&b->scratch, b->shards->count, sizeof *b->presences);
    for (size_t i = 0; i < b->shards->count; i++) {
        struct zt_shard *shard = &b->shards->items[i];
        const struct zt_table *table = shard->table;
        shard->schemas = zt_arena_alloc(b->arena, table->schema_count, sizeof *shard->schemas);
        b->presences[i] = zt_arena_alloc(&b->scratch, b->matching.count, sizeof(enum presence));
        int64_t since = INT64_MIN;
        for (uint32_t s = 0; s < table->schema_count; s++) {
            since = ZT_MAX(since, table->schemas[s].since);
            *ZT_APPEND(&b->scratch, steps, count) =
                (struct step){since, i, zt_table_history_id(table), s};
        }
    }
    if (steps) {
        qsort(steps, count, sizeof *steps, compare_steps);
    }
    for (size_t i = 0; i < count; i++) {
        take_step(b, steps[i]);
    }
}

static void add_alias(struct builder *b, const char *name, uint32_t id, struct zt_buf *digest)
{
    struct zt_table *table = b->table;
    for (size_t i = 0; i < table->alias_count; i++) {
        if (table->aliases[i].name == name && table->aliases[i].column_id == id) {
            return;
        }
    }
    *ZT_APPEND(b->arena, table->aliases, table->alias_count) = (struct zt_alias){name, id};
    zt_buf_printf(digest, "%s\n%u\n", name, id);
}

/* A listed name means whatever it means in any shard, so that a secret shows in none. */
static void add_aliases(struct builder *b, struct zt_names names, struct zt_buf *digest)
{
    for (size_t n = 0; n < names.count; n++) {
        for (size_t i = 0; i < b->shards->count; i++) {
            const struct zt_table *table = b->shards->items[i].table;
            uint32_t id = zt_table_resolve(table, names.items[n]);
            size_t first = 0;
            zt_table_first_default(table, id, &first);
            if (first < table->schema_count) {
                add_alias(b, names.items[n], b->columns[b->matching.by_id[i][id]].id, digest);
            }
        }
    }
}

static void set_prefix(struct builder *b, struct zt_shard *shard)
{
    struct zt_column column = shard_column(b->mapping);
    struct zt_key_part part = {0};
    ZT_LOCAL_BUF(row);
    ZT_LOCAL_BUF(key);
    zt_put_bytes(&row, zt_bytes_text(shard->name));
    zt_key_of_row(&key, &(struct zt_schema){&column, 1, &part, .key_count = 1}, zt_buf_bytes(&row));
    shard->prefix = zt_bytes_of(zt_arena_copy(b->arena, key.data, key.size), key.size);
}

static void describe_shard(struct builder *b, size_t index)
{
    struct zt_shard *shard = &b->shards->items[index];
    const struct zt_schema *schema = zt_table_schema(shard->table);
    size_t flag = zt_schema_find_id(schema, shard->table->soft_delete_column);
    if (flag != ZT_NOT_FOUND) {
        b->table->soft_delete_column = b->columns[index_of(b, index, &schema->columns[flag])].id;
    }
    if (!b->mapping->shard_column) {
        return;
    }
    set_prefix(b, shard);
    if (zt_schema_find_name(schema, b->mapping->shard_column) != ZT_NOT_FOUND) {
        b->table->hold.problem = zt_arena_printf(
            b->arena,
            "%s has a column '%s', and ziptail adds one of that name; set another `shard_column`",
            shard->name, b->mapping->shard_column);
    }
}

void zt_merge_schemas(struct zt_arena *arena, const struct zt_mapping *mapping,
                      struct zt_shards *shards, struct zt_table *table)
{
    struct builder b = {.arena = arena,
                        .mapping = mapping,
                        .shards = shards,
                        .table = table,
                        .matching = zt_match_columns(arena, shards),
                        .last_id = SHARD_COLUMN_ID};
    b.columns = zt_arena_alloc(&b.scratch, b.matching.count, sizeof *b.columns);
    choose_key(&b);
    if (mapping->backfills) {
        choose_backfills(&b);
    }
    take_steps(&b);
    for (size_t i = 0; i < shards->count; i++) {
        describe_shard(&b, i);
    }
    ZT_LOCAL_BUF(digest);
    zt_buf_add_text(&digest, b.matching.digest);
    add_aliases(&b, mapping->source.include, &digest);
    add_aliases(&b, mapping->source.exclude, &digest);
    add_aliases(&b, mapping->ignore, &digest);
    add_aliases(&b, mapping->mask, &digest);
    shards->matching = zt_arena_text(arena, zt_buf_text(&digest));
    zt_arena_free(&b.scratch);
}
