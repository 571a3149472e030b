#include "schema/identity.h"

#include "base/text.h"
#include "model/renaming.h"

/* A copy of an array, with room for more. */
static void *copy_array(struct zt_arena *arena, const void *items, size_t count, size_t extra,
                        size_t size)
{
    void *copy = zt_arena_alloc(arena, count + extra, size);
    if (count > 0) {
        memcpy(copy, items, count * size);
    }
    return copy;
}

/* The newest column, dropped or not, to bear the name; or 0. */
static uint32_t find_id(const struct zt_table *table, const char *name, bool is_dropped)
{
    for (size_t id = table->column_name_count; id > 0; id--) {
        const struct zt_column_name *known = &table->column_names[id - 1];
        if (known->is_dropped == is_dropped && zt_text_same_name(known->name, name)) {
            return (uint32_t)id;
        }
    }
    return 0;
}

void zt_identity_follow(struct zt_arena *arena, struct zt_table *table,
                        const struct zt_touch *touch)
{
    struct zt_column_name *names =
        copy_array(arena, table->column_names, table->column_name_count, 0, sizeof *names);
    for (size_t i = 0; i < touch->renamed_column_count; i++) {
        uint32_t id = find_id(table, touch->renamed_columns[i].from, false);
        if (id) {
            names[id - 1].name = zt_arena_text(arena, touch->renamed_columns[i].to);
        }
    }
    for (size_t i = 0; i < touch->dropped_column_count; i++) {
        uint32_t id = find_id(table, touch->dropped_columns[i], false);
        if (id) {
            names[id - 1].is_dropped = true;
        }
    }
    table->column_names = names;
}

const struct zt_capture_rules *zt_rules_of(const struct zt_settings *settings,
                                           const struct zt_table *table)
{
    const struct zt_mapping *first =
        zt_next_mapping_of(settings, zt_table_mapped_name(table), NULL);
    return first ? &first->source : NULL;
}

enum purpose {
    TO_READ,
    TO_INCLUDE,
    TO_EXCLUDE,
    TO_MASK,
    TO_IGNORE,
};

struct listed {
    const char *name;
    const char *setting;
    enum purpose purpose;
    bool may_be_missing;
};

struct listing {
    const struct zt_capture_rules *rules; /* of the mapping at hand */
    struct zt_arena arena;
    struct listed *items;
    size_t count;
};

static void list(struct listing *listing, const char *setting, const char *const *names,
                 size_t count, enum purpose purpose)
{
    for (size_t i = 0; i < count && names[i]; i++) {
        *ZT_APPEND(&listing->arena, listing->items, listing->count) = (struct listed){
            names[i], setting, purpose, zt_rules_allow_missing(listing->rules, names[i])};
    }
}

/* The caller frees the listing's arena. */
static struct listing list_columns(const struct zt_settings *settings, const struct zt_table *table)
{
    struct listing listing = {0};
    for (const struct zt_mapping *mapping = NULL;
         (mapping = zt_next_mapping_of(settings, zt_table_mapped_name(table), mapping));) {
        const struct zt_capture_rules *rules = listing.rules = &mapping->source;
        list(&listing, "key", rules->key.items, rules->key.count, TO_READ);
        list(&listing, "include", rules->include.items, rules->include.count, TO_INCLUDE);
        list(&listing, "exclude", rules->exclude.items, rules->exclude.count, TO_EXCLUDE);
        list(&listing, "soft_delete.column", &rules->soft_delete_column, 1, TO_READ);
        list(&listing, "mask", mapping->mask.items, mapping->mask.count, TO_MASK);
        list(&listing, "ignore", mapping->ignore.items, mapping->ignore.count, TO_IGNORE);
    }
    return listing;
}

static uint32_t find_alias(const struct zt_alias *aliases, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (zt_text_same_name(aliases[i].name, name)) {
            return aliases[i].column_id;
        }
    }
    return 0;
}

/* A name stays with its column, unless that is dropped and another has taken the name. */
static uint32_t meaning_of(const struct zt_table *table, const char *name)
{
    uint32_t tied = find_alias(table->aliases, table->alias_count, name);
    if (tied && !table->column_names[tied - 1].is_dropped) {
        return tied;
    }
    uint32_t current = find_id(table, name, false);
    return current ? current : zt_table_resolve(table, name);
}

void zt_identity_bind(struct zt_arena *arena, struct zt_table *table,
                      const struct zt_settings *settings)
{
    struct listing listing = list_columns(settings, table);
    struct zt_alias *aliases = zt_arena_alloc(arena, listing.count, sizeof *aliases);
    size_t count = 0;
    for (size_t i = 0; i < listing.count; i++) {
        const char *name = listing.items[i].name;
        uint32_t id = meaning_of(table, name);
        if (id && !find_alias(aliases, count, name)) {
            aliases[count++] = (struct zt_alias){zt_arena_text(arena, name), id};
        }
    }
    table->aliases = aliases;
    table->alias_count = count;
    zt_arena_free(&listing.arena);
}

/* A column that comes back under a dropped one's name takes its place in history. */
static void give_ids(struct zt_arena *arena, struct zt_table *table, struct zt_schema *schema)
{
    size_t count = table->column_name_count;
    struct zt_column_name *names =
        copy_array(arena, table->column_names, count, schema->column_count, sizeof *names);
    for (size_t i = 0; i < count; i++) {
        names[i].is_dropped = true;
    }
    for (size_t i = 0; i < schema->column_count; i++) {
        struct zt_column *column = &schema->columns[i];
        column->id = find_id(table, column->name, false);
        column->id = column->id ? column->id : find_id(table, column->name, true);
        column->id = column->id ? column->id : (uint32_t)++count;
        names[column->id - 1] = (struct zt_column_name){column->name, false};
    }
    table->column_names = names;
    table->column_name_count = count;
}

static void mark_conversions(const struct zt_table *table, struct zt_schema *schema)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        struct zt_column *column = &schema->columns[i];
        size_t s = table->schema_count;
        size_t index = ZT_NOT_FOUND;
        while (s > 0 && index == ZT_NOT_FOUND) {
            index = zt_schema_find_id(&table->schemas[--s], column->id);
        }
        const struct zt_column *was =
            index == ZT_NOT_FOUND ? NULL : &table->schemas[s].columns[index];
        column->is_converted =
            was && (was->is_converted || strcmp(was->charset, column->charset) != 0);
    }
}

/* A hidden column that goes may live on under another name, which a person must look into. After
 * that it may be listed again, to hide what history holds of it. */
static bool may_be_absent(const struct zt_table *table, uint32_t id, enum purpose purpose)
{
    const struct zt_schema *last = zt_table_schema(table);
    size_t column = zt_schema_find_id(last, id);
    switch (purpose) {
    case TO_EXCLUDE:
        return column == ZT_NOT_FOUND || !last->columns[column].is_excluded;
    case TO_MASK:
        return column == ZT_NOT_FOUND;
    default:
        return purpose == TO_IGNORE || purpose == TO_INCLUDE;
    }
}

static const char *explain_vanishing(const struct zt_capture_rules *rules, enum purpose purpose)
{
    if (purpose != TO_MASK) {
        return "remove the old name";
    }
    return rules->has_include
               ? "remove the old name from `include` too, or its history is published unmasked"
               : "move the old name to `exclude`, or its history is published unmasked";
}

static bool check_listed(const struct zt_table *table, const struct zt_schema *schema,
                         const struct zt_capture_rules *rules, const struct listed *listed,
                         struct zt_error *err)
{
    uint32_t id = find_alias(table->aliases, table->alias_count, listed->name);
    if (id == 0 && rules->is_matched) {
        return listed->may_be_missing ||
               ZT_FAIL(err, ZT_NEEDS_FIX,
                       "none of the pattern's tables has the column %s, which `%s` lists: check "
                       "its spelling, or remove it",
                       listed->name, listed->setting);
    }
    if (id == 0) {
        ZT_LOCAL_BUF(columns);
        for (size_t i = 0; i < schema->column_count; i++) {
            zt_buf_printf(&columns, "%s%s", i ? ", " : "", schema->columns[i].name);
        }
        return ZT_FAIL(err, ZT_NEEDS_FIX, "there is no column %s, which `%s` lists: use one of %s",
                       listed->name, listed->setting, zt_buf_text(&columns));
    }
    return zt_schema_find_id(schema, id) != ZT_NOT_FOUND ||
           (table->schema_count > 0 && may_be_absent(table, id, listed->purpose)) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the column %s, which `%s` lists, has vanished: if it goes by another name "
                   "now, list that name, and in any case %s",
                   listed->name, listed->setting, explain_vanishing(rules, listed->purpose));
}

static bool check_listing(const struct zt_table *table, const struct zt_schema *schema,
                          const struct zt_settings *settings, struct zt_error *err)
{
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    struct listing listing = list_columns(settings, table);
    bool ok = true;
    for (size_t i = 0; ok && i < listing.count; i++) {
        ok = check_listed(table, schema, rules, &listing.items[i], err);
    }
    zt_arena_free(&listing.arena);
    return ok;
}

static void set_excluded(const struct zt_table *table, struct zt_schema *schema,
                         struct zt_names names, bool is_excluded)
{
    for (size_t i = 0; i < names.count; i++) {
        size_t column = zt_schema_find_id(schema, zt_table_resolve(table, names.items[i]));
        if (column != ZT_NOT_FOUND) {
            schema->columns[column].is_excluded = is_excluded;
        }
    }
}

/* The schema must have its key. */
static void apply_include(const struct zt_table *table, const struct zt_capture_rules *rules,
                          struct zt_schema *schema)
{
    const char *soft_delete = rules->soft_delete_column;
    for (size_t i = 0; i < schema->column_count; i++) {
        schema->columns[i].is_excluded = !zt_schema_is_key(schema, i);
    }
    set_excluded(table, schema, rules->include, false);
    set_excluded(table, schema, (struct zt_names){&soft_delete, soft_delete != NULL}, false);
}

/* Only the source knows the primary key, so the configuration alone cannot tell this. */
static bool check_included(const struct zt_table *table, const struct zt_schema *schema,
                           const struct zt_settings *settings, struct zt_error *err)
{
    struct listing listing = list_columns(settings, table);
    bool ok = true;
    for (size_t i = 0; ok && i < listing.count; i++) {
        const struct listed *listed = &listing.items[i];
        size_t column = zt_schema_find_id(schema, zt_table_resolve(table, listed->name));
        ok = column == ZT_NOT_FOUND || !schema->columns[column].is_excluded ||
             ZT_FAIL(err, ZT_NEEDS_FIX,
                     "`%s` lists the column %s, which is not stored: add it to `include`, or "
                     "remove it from `%s`",
                     listed->setting, listed->name, listed->setting);
    }
    zt_arena_free(&listing.arena);
    return ok;
}

static bool adopt_soft_delete(struct zt_arena *arena, struct zt_table *table,
                              const struct zt_capture_rules *rules)
{
    const char *column = rules->soft_delete_column;
    uint32_t id = column ? zt_table_resolve(table, column) : 0;
    const char *after = id ? rules->soft_delete_value : NULL;
    bool has_changed =
        id != table->soft_delete_column || !zt_same_text(table->soft_delete_value, after);
    table->soft_delete_column = id;
    table->soft_delete_value = after ? zt_arena_text(arena, after) : NULL;
    return has_changed;
}

bool zt_identity_adopt(struct zt_arena *arena, struct zt_table *table,
                       const struct zt_settings *settings, const struct zt_definition *live,
                       int64_t since, bool *has_changed, struct zt_error *err)
{
    return zt_identity_adopt_by(arena, table, settings, ZT_KEY_CONFIGURED, live, since, has_changed,
                                err);
}

bool zt_identity_adopt_by(struct zt_arena *arena, struct zt_table *table,
                          const struct zt_settings *settings, enum zt_key_rule rule,
                          const struct zt_definition *live, int64_t since, bool *has_changed,
                          struct zt_error *err)
{
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    const struct zt_schema *last = table->schema_count ? zt_table_schema(table) : NULL;
    struct zt_schema schema = zt_schema_copy(arena, &live->schema);
    schema.since = last ? ZT_MAX(since, last->since) : since;
    give_ids(arena, table, &schema);
    mark_conversions(table, &schema);
    zt_identity_bind(arena, table, settings);
    if (!check_listing(table, &schema, settings, err)) {
        return false;
    }
    set_excluded(table, &schema, rules->exclude, true);
    if (!zt_key_choose(arena, table, rules, rule, live, &schema, err)) {
        return false;
    }
    if (rules->has_include) {
        apply_include(table, rules, &schema);
        if (!check_included(table, &schema, settings, err)) {
            return false;
        }
    }
    table->definition = zt_definition_copy(arena, live);
    table->unconfirmed_since = 0;
    *has_changed = adopt_soft_delete(arena, table, rules);
    if (!last || !zt_schema_equal(last, &schema)) {
        table->schemas = copy_array(arena, table->schemas, table->schema_count, 1, sizeof schema);
        table->schemas[table->schema_count++] = schema;
        zt_key_impose(arena, table);
        *has_changed = true;
    }
    return true;
}
