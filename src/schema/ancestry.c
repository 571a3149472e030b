#include "schema/ancestry.h"

#include "base/text.h"
#include "model/table_state.h"

bool zt_foreign_key_acts(const struct zt_foreign_key *key)
{
    return key->on_delete != ZT_FK_RESTRICT || key->on_update != ZT_FK_RESTRICT;
}

bool zt_definition_has_acting_key(const struct zt_definition *definition)
{
    for (size_t i = 0; i < definition->foreign_key_count; i++) {
        if (zt_foreign_key_acts(&definition->foreign_keys[i])) {
            return true;
        }
    }
    return false;
}

bool zt_foreign_key_is_to(const struct zt_foreign_key *key, const char *database, const char *table,
                          bool folds_names)
{
    return zt_table_name_equal((struct zt_table_name){key->parent_database, key->parent_table},
                               (struct zt_table_name){database, table}, folds_names);
}

struct search {
    struct zt_arena *arena;
    const struct zt_table *table;
    bool folds_names, has_grown;
    struct zt_routes routes;
};

static const struct zt_definition *find_parent(const struct search *search,
                                               const struct zt_foreign_key *key)
{
    const struct zt_table *table = search->table;
    if (zt_foreign_key_is_to(key, table->database, table->name, search->folds_names)) {
        return &table->definition;
    }
    for (size_t i = 0; i < table->relative_count; i++) {
        const struct zt_relative *relative = &table->relatives[i];
        if (zt_foreign_key_is_to(key, relative->database, relative->name, search->folds_names)) {
            return &relative->definition;
        }
    }
    return NULL;
}

static void add_route(struct search *search, const struct zt_foreign_key *key, bool on_delete,
                      bool on_update)
{
    struct zt_routes *routes = &search->routes;
    size_t i = 0;
    while (i < routes->count && routes->items[i].key != key) {
        i++;
    }
    if (!on_delete && !on_update) {
        return;
    }
    if (i == routes->count) {
        const struct zt_definition *parent = find_parent(search, key);
        routes->is_whole &= parent && parent->exists;
        *ZT_APPEND(search->arena, routes->items, routes->count) =
            (struct zt_route){key, .parent = parent};
    }
    struct zt_route *route = &routes->items[i];
    search->has_grown |= on_delete > route->on_delete || on_update > route->on_update;
    route->on_delete |= on_delete;
    route->on_update |= on_update;
}

/* Whether a key of the route's parent is on a column that the route refers to. */
static bool feeds(const struct zt_foreign_key *key, const struct zt_route *route)
{
    for (size_t i = 0; i < key->reference_count; i++) {
        const char *name = route->parent->schema.columns[key->references[i].column].name;
        for (size_t k = 0; k < route->key->reference_count; k++) {
            if (zt_text_same_name(name, route->key->references[k].parent_column)) {
                return true;
            }
        }
    }
    return false;
}

static void go_up(struct search *search, struct zt_route route)
{
    for (size_t i = 0; route.parent && i < route.parent->foreign_key_count; i++) {
        const struct zt_foreign_key *key = &route.parent->foreign_keys[i];
        bool passes_values = route.on_update && feeds(key, &route);
        add_route(search, key,
                  key->on_delete == ZT_FK_CASCADE
                      ? route.on_delete
                      : key->on_delete != ZT_FK_RESTRICT && passes_values,
                  key->on_update != ZT_FK_RESTRICT && passes_values);
    }
}

struct zt_routes zt_routes_find(struct zt_arena *arena, const struct zt_table *table,
                                const struct zt_foreign_key *key, bool folds_names)
{
    struct search search = {arena, table, folds_names, .routes.is_whole = true};
    for (size_t i = 0; i < table->definition.foreign_key_count; i++) {
        const struct zt_foreign_key *own = &table->definition.foreign_keys[i];
        if (!key || key == own) {
            add_route(&search, own, own->on_delete != ZT_FK_RESTRICT,
                      own->on_update != ZT_FK_RESTRICT);
        }
    }
    while (search.has_grown) {
        search.has_grown = false;
        for (size_t i = 0; i < search.routes.count; i++) {
            go_up(&search, search.routes.items[i]);
        }
    }
    return search.routes;
}

bool zt_ancestry_is_known(const struct zt_table *table, bool folds_names)
{
    ZT_LOCAL_ARENA(arena);
    return zt_table_takes_rows(table) && !zt_table_is_detached(table) && table->definition.exists &&
           zt_routes_find(&arena, table, NULL, folds_names).is_whole;
}

void zt_ancestry_forget(struct zt_arena *arena, struct zt_table *table)
{
    const struct zt_relative *all = table->relatives;
    size_t count = table->relative_count;
    table->relatives = NULL;
    table->relative_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (all[i].lineage_count > 0) {
            *ZT_APPEND(arena, table->relatives, table->relative_count) = all[i];
        }
    }
}

/* Whether two of its values are equal just if their encodings are, less any padding. */
static bool compares_as_bytes(const struct zt_column *column)
{
    if (!zt_column_is_text(column)) {
        return column->type != ZT_TYPE_FLOAT && column->label_count == 0;
    }
    const char *ending = strrchr(column->collation, '_');
    return ending && strcmp(ending, "_bin") == 0 &&
           (zt_column_is_utf8(column) || strcmp(column->charset, "latin1") == 0) &&
           (column->type != ZT_TYPE_CHAR || zt_column_pads(column));
}

/* InnoDB compares the stored bytes, and allows some types to differ. */
static bool are_stored_alike(const struct zt_column *a, const struct zt_column *b)
{
    return a->type == b->type && a->is_unsigned == b->is_unsigned && a->scale == b->scale &&
           strcmp(a->collation, b->collation) == 0 &&
           (a->length == b->length || zt_column_is_text(a) || a->type == ZT_TYPE_VARBINARY);
}

const char *zt_obstacle_to_matching(struct zt_arena *arena, const struct zt_table *table,
                                    const struct zt_foreign_key *key,
                                    const struct zt_schema *parent)
{
    for (size_t i = 0; i < key->reference_count; i++) {
        const struct zt_column *own = &zt_table_schema(table)->columns[key->references[i].column];
        const char *name = key->references[i].parent_column;
        size_t index = zt_schema_find_name(parent, name);
        if (own->is_excluded) {
            return zt_arena_printf(arena, "its column %s is not stored", own->name);
        }
        if (index == ZT_NOT_FOUND || parent->columns[index].is_excluded) {
            return zt_arena_printf(arena, "the column %s of %s.%s is not stored", name,
                                   key->parent_database, key->parent_table);
        }
        if (!compares_as_bytes(own)) {
            return zt_arena_printf(
                arena, "only the server can match its column %s, which is %s%s%s", own->name,
                own->sql_type, own->collation[0] ? " COLLATE " : "", own->collation);
        }
        if (!are_stored_alike(own, &parent->columns[index])) {
            return zt_arena_printf(arena, "its column %s has another type than the parent's",
                                   own->name);
        }
    }
    return key->reference_count > 0 ? NULL : "its foreign key cannot be read";
}

static bool is_on_column(const struct zt_foreign_key *key, size_t column)
{
    for (size_t i = 0; i < key->reference_count; i++) {
        if (key->references[i].column == column) {
            return true;
        }
    }
    return false;
}

const char *zt_obstacle_to_setting(struct zt_arena *arena, const struct zt_table *table,
                                   const struct zt_foreign_key *key)
{
    const struct zt_definition *definition = &table->definition;
    const struct zt_schema *schema = zt_table_schema(table);
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        if (definition->traits[i].is_generated && !column->is_excluded) {
            return zt_arena_printf(arena, "its generated column %s may change too", column->name);
        }
        if (!is_on_column(key, i)) {
            continue;
        }
        if (column->id == table->soft_delete_column) {
            return zt_arena_printf(arena, "its column %s is that of soft_delete", column->name);
        }
        /* The result would depend on the order in which the server takes the two. */
        for (size_t k = 0; k < definition->foreign_key_count; k++) {
            const struct zt_foreign_key *other = &definition->foreign_keys[k];
            if (other != key && zt_foreign_key_acts(other) && is_on_column(other, i)) {
                return zt_arena_printf(arena, "its column %s is in two foreign keys", column->name);
            }
        }
    }
    return NULL;
}

static bool share_a_delete(struct zt_routes a, struct zt_routes b)
{
    for (size_t i = 0; i < a.count; i++) {
        for (size_t k = 0; a.items[i].on_delete && k < b.count; k++) {
            if (b.items[k].on_delete && a.items[i].parent == b.items[k].parent) {
                return true;
            }
        }
    }
    return false;
}

const char *zt_obstacle_in_mysql_5(const struct zt_table *table, const struct zt_foreign_key *key,
                                   bool folds_names)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_routes routes = zt_routes_find(&arena, table, key, folds_names);
    for (size_t i = 0; key->on_delete == ZT_FK_SET_NULL && i < table->definition.foreign_key_count;
         i++) {
        const struct zt_foreign_key *other = &table->definition.foreign_keys[i];
        if (other->on_delete == ZT_FK_CASCADE &&
            share_a_delete(routes, zt_routes_find(&arena, table, other, folds_names))) {
            return "one delete can reach a row by both SET NULL and CASCADE, which MySQL 5.7 may "
                   "then keep";
        }
    }
    return NULL;
}
