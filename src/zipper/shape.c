#include "zipper/shape.h"

#include <unistr.h>

#include "base/text.h"
#include "model/value.h"
#include "zipper/image.h"
#include "zipper/zipper.h"

enum {
    EXCLUDED = 1,
    IGNORED = 2,
    MASKED = 4,
    INCLUDED = 8
};

/* What is known of one column id. */
struct identity {
    const struct zt_column *last; /* in the last schema that has it */
    bool is_dropped;
    unsigned marks;
    size_t last_stored; /* one more than the last of the shape's schemas that stores it, or 0 */
    size_t slot;
};

struct builder {
    struct zt_arena *arena;
    struct zt_shape *shape;
    struct identity *by_id;
    size_t id_limit;
};

static void identify(struct builder *b)
{
    const struct zt_table *table = b->shape->table;
    for (size_t s = 0; s < table->schema_count; s++) {
        bool is_newest = s + 1 == table->schema_count;
        for (size_t i = 0; i < table->schemas[s].column_count; i++) {
            const struct zt_column *column = &table->schemas[s].columns[i];
            struct identity *identity = &b->by_id[column->id];
            identity->last = column;
            identity->is_dropped = !is_newest;
            identity->marks = is_newest && column->is_excluded ? EXCLUDED : 0;
            identity->slot = ZT_NOT_FOUND;
            if (!column->is_excluded && s < b->shape->schema_count) {
                identity->last_stored = s + 1;
            }
        }
    }
}

/* In a merged table, one name can be that of several. */
static bool has_alias(const struct zt_table *table, uint32_t id, const char *name)
{
    for (size_t i = 0; i < table->alias_count; i++) {
        if (table->aliases[i].column_id == id && zt_text_same_name(table->aliases[i].name, name)) {
            return true;
        }
    }
    return false;
}

/* Marks each listed column. A name also covers a column that was dropped and made
 * again, in both its lives: a secret must not show in either. */
static bool mark(struct builder *b, const char *setting, struct zt_names names, unsigned flag,
                 struct zt_error *err)
{
    const struct zt_table *table = b->shape->table;
    for (size_t i = 0; i < names.count; i++) {
        uint32_t listed = zt_table_resolve(table, names.items[i]);
        if (listed == 0 && b->shape->mapping->source.is_matched) {
            continue;
        }
        if (listed == 0 || listed >= b->id_limit) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "%s.%s has no column '%s'; correct it under `%s` in the configuration",
                           table->database, table->name, names.items[i], setting);
        }
        for (uint32_t id = 1; id < b->id_limit; id++) {
            struct identity *identity = &b->by_id[id];
            if (id == listed || has_alias(table, id, names.items[i]) ||
                (identity->last && (identity->is_dropped || b->by_id[listed].is_dropped) &&
                 zt_text_same_name(identity->last->name, names.items[i]))) {
                identity->marks |= flag;
            }
        }
    }
    return true;
}

/* History holds columns from before `include` was set, dropped ones too. */
static void exclude_the_rest(struct builder *b)
{
    const struct zt_table *table = b->shape->table;
    const struct zt_schema *schema = &table->schemas[b->shape->schema_count - 1];
    for (size_t i = 0; i < schema->key_count; i++) {
        b->by_id[schema->columns[schema->key[i].column].id].marks |= INCLUDED;
    }
    for (size_t id = 1; id < b->id_limit; id++) {
        if (!(b->by_id[id].marks & INCLUDED) && id != table->soft_delete_column) {
            b->by_id[id].marks |= EXCLUDED;
        }
    }
}

/* Every id of the shape's schemas in publishing order, as a list: next[0] is the first. */
static const uint32_t *order_ids(const struct builder *b)
{
    uint32_t *next = zt_arena_alloc(b->arena, b->id_limit, sizeof *next);
    bool *is_listed = zt_arena_alloc(b->arena, b->id_limit, sizeof *is_listed);
    for (size_t s = b->shape->schema_count; s > 0; s--) {
        const struct zt_schema *schema = &b->shape->table->schemas[s - 1];
        uint32_t previous = 0;
        for (size_t i = 0; i < schema->column_count; i++) {
            uint32_t id = schema->columns[i].id;
            if (!is_listed[id]) {
                is_listed[id] = true;
                next[id] = next[previous];
                next[previous] = id;
            }
            previous = id;
        }
    }
    return next;
}

static struct zt_cell *list_absent(const struct builder *b, uint32_t id)
{
    const struct zt_shape *shape = b->shape;
    const struct zt_table *table = shape->table;
    struct zt_cell *cells = zt_arena_alloc(b->arena, table->schema_count, sizeof *cells);
    size_t first = 0;
    const struct zt_default *given =
        shape->mapping->backfills ? zt_table_first_default(table, id, &first) : NULL;
    for (size_t s = 0; s < table->schema_count; s++) {
        cells[s].value = zt_null_encoding();
        if (given && s < first) {
            const struct zt_schema *schema = &table->schemas[first];
            cells[s] =
                (struct zt_cell){&schema->columns[zt_schema_find_id(schema, id)], given->value};
        }
    }
    return cells;
}

static void choose_columns(struct builder *b)
{
    struct zt_shape *shape = b->shape;
    shape->columns = zt_arena_alloc(b->arena, b->id_limit, sizeof *shape->columns);
    const uint32_t *next = order_ids(b);
    for (uint32_t id = next[0]; id != 0; id = next[id]) {
        struct identity *identity = &b->by_id[id];
        if (identity->last_stored > 0 && !(identity->marks & EXCLUDED)) {
            identity->slot = shape->column_count++;
            shape->columns[identity->slot] = (struct zt_shape_column){
                .id = id,
                .is_ignored = identity->marks & IGNORED,
                .is_masked = identity->marks & MASKED,
                .versions = zt_arena_alloc(b->arena, shape->table->schema_count,
                                           sizeof(const struct zt_column *)),
                .absent = list_absent(b, id),
            };
        }
    }
}

static const struct zt_column *masked_version(struct zt_arena *arena,
                                              const struct zt_column *column)
{
    struct zt_column *masked = zt_arena_alloc(arena, 1, sizeof *masked);
    *masked = (struct zt_column){
        .id = column->id,
        .name = column->name,
        .type = ZT_TYPE_CHAR,
        .sql_type = "char(64)",
        .length = ZT_MASK_LENGTH,
        .octets = ZT_MASK_LENGTH,
        .is_nullable = column->is_nullable,
        .charset = "ascii",
        .collation = "ascii_general_ci",
        .comment = column->comment,
    };
    return masked;
}

static void place(struct builder *b, size_t s)
{
    const struct zt_schema *schema = &b->shape->table->schemas[s];
    struct zt_placement *placement = &b->shape->placements[s];
    placement->slots = zt_arena_alloc(b->arena, schema->column_count, sizeof *placement->slots);
    placement->sources = zt_arena_alloc(b->arena, schema->column_count, sizeof *placement->sources);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        size_t slot = b->by_id[column->id].slot;
        if (column->is_excluded) {
            continue;
        }
        placement->slots[placement->count] = slot;
        placement->sources[placement->count++] = column;
        if (slot != ZT_NOT_FOUND) {
            struct zt_shape_column *published = &b->shape->columns[slot];
            published->versions[s] =
                published->is_masked ? masked_version(b->arena, column) : column;
            if (s < b->shape->schema_count) {
                published->newest = published->versions[s];
            }
        }
    }
}

/* The setting that would add a column of this name, or NULL. */
static const char *added_by(const struct zt_mapping *mapping, const char *name)
{
    const struct {
        const char *setting, *name;
    } added[] = {
        {"start_column", mapping->start_column},
        {"end_column", mapping->end_column},
        {"id_column", mapping->id_column},
        {"current_column", mapping->current_column},
        {"changes", mapping->changes ? ZT_CHANGE_TYPE_COLUMN : NULL},
    };
    for (size_t i = 0; i < ZT_COUNT(added); i++) {
        if (added[i].name && zt_text_same_name(name, added[i].name)) {
            return added[i].setting;
        }
    }
    return NULL;
}

static bool is_taken(const struct zt_shape *shape, const char *name)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        if (shape->columns[i].name && zt_text_same_name(shape->columns[i].name, name)) {
            return true;
        }
    }
    return added_by(shape->mapping, name) != NULL;
}

static const char *name_dropped(const struct builder *b, const char *wanted)
{
    const char *name = wanted;
    for (unsigned tries = 1; is_taken(b->shape, name); tries++) {
        const char *suffix =
            tries == 1 ? "_dropped" : zt_arena_printf(b->arena, "_dropped%u", tries);
        const uint8_t *end = (const uint8_t *)wanted;
        for (size_t left = ZT_MAX_NAME_LENGTH - strlen(suffix); left > 0 && *end; left--) {
            int size = u8_strmblen(end);
            end += ZT_MAX(size, 1);
        }
        name =
            zt_arena_printf(b->arena, "%.*s%s", (int)((const char *)end - wanted), wanted, suffix);
    }
    return name;
}

/* Of the columns that want one name, the last to have had it gets it. */
static bool name_columns(struct builder *b, struct zt_error *err)
{
    struct zt_shape *shape = b->shape;
    for (size_t s = shape->schema_count; s > 0; s--) {
        for (size_t i = 0; i < shape->column_count; i++) {
            struct zt_shape_column *column = &shape->columns[i];
            if (b->by_id[column->id].last_stored != s) {
                continue;
            }
            const char *name = column->newest->name;
            bool is_dropped = s < shape->schema_count;
            const char *setting = is_dropped ? NULL : added_by(shape->mapping, name);
            if (setting) {
                return ZT_FAIL(err, ZT_NEEDS_FIX,
                               "%s.%s has a column '%s', and ziptail adds one of that name; %s "
                               "`%s` in its mapping, or list the column under `exclude`",
                               shape->table->database, shape->table->name, name,
                               strcmp(setting, "changes") == 0 ? "leave out" : "set another",
                               setting);
            }
            column->name = is_dropped ? name_dropped(b, name) : name;
        }
    }
    return true;
}

static bool find_key(struct builder *b, struct zt_error *err)
{
    struct zt_shape *shape = b->shape;
    const struct zt_schema *schema = &shape->table->schemas[shape->schema_count - 1];
    shape->key_count = schema->key_count;
    shape->key = zt_arena_alloc(b->arena, schema->key_count, sizeof *shape->key);
    for (size_t i = 0; i < schema->key_count; i++) {
        const struct zt_column *column = &schema->columns[schema->key[i].column];
        shape->key[i] = b->by_id[column->id].slot;
        if (shape->key[i] == ZT_NOT_FOUND) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "'%s' is part of the key of %s.%s; list it under `mask`, not `exclude`",
                           column->name, shape->table->database, shape->table->name);
        }
    }
    return true;
}

bool zt_shape_make(struct zt_arena *arena, const struct zt_table *table,
                   const struct zt_mapping *mapping, int64_t until, struct zt_shape *shape,
                   struct zt_error *err)
{
    if (table->shards && table->hold.problem) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "%s", table->hold.problem);
    }
    *shape = (struct zt_shape){
        .table = table,
        .mapping = mapping,
        .until = until,
        .schema_count = (size_t)zt_schema_in_force(table, 0, until) + 1,
        .placements = zt_arena_alloc(arena, table->schema_count, sizeof *shape->placements),
    };
    struct builder b = {arena, shape, .id_limit = zt_column_id_limit(table)};
    b.by_id = zt_arena_alloc(arena, b.id_limit, sizeof *b.by_id);
    identify(&b);
    if (!mark(&b, "include", mapping->source.include, INCLUDED, err) ||
        !mark(&b, "exclude", mapping->source.exclude, EXCLUDED, err) ||
        !mark(&b, "ignore", mapping->ignore, IGNORED, err) ||
        !mark(&b, "mask", mapping->mask, MASKED, err)) {
        return false;
    }
    if (mapping->source.has_include) {
        exclude_the_rest(&b);
    }
    choose_columns(&b);
    for (size_t s = 0; s < table->schema_count; s++) {
        place(&b, s);
    }
    return find_key(&b, err) && name_columns(&b, err);
}

bool zt_shape_has_column(const struct zt_shape *shape, uint32_t id)
{
    for (size_t i = 0; i < shape->column_count; i++) {
        if (shape->columns[i].id == id) {
            return true;
        }
    }
    return false;
}
