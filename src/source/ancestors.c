#include "source/ancestors.h"

#include "schema/ancestry.h"
#include "source/catalog.h"
#include "source/foreign_keys.h"

struct search {
    const struct zt_source *source;
    struct zt_arena *arena;
    struct zt_ancestors *found;
    bool has_grown;
};

static void note(struct search *search, struct zt_ancestor parent)
{
    struct zt_ancestors *found = search->found;
    for (size_t i = 0; i < found->count; i++) {
        struct zt_ancestor *known = &found->items[i];
        if (strcmp(known->database, parent.database) == 0 &&
            strcmp(known->table, parent.table) == 0) {
            search->has_grown |=
                parent.on_delete > known->on_delete || parent.on_update > known->on_update;
            known->on_delete |= parent.on_delete;
            known->on_update |= parent.on_update;
            return;
        }
    }
    if (parent.on_delete || parent.on_update) {
        *ZT_APPEND(search->arena, found->items, found->count) = parent;
    }
}

static bool visit_parents(struct search *search, struct zt_ancestor child, bool *is_hidden,
                          struct zt_error *err)
{
    struct zt_definition found = zt_definition_absent();
    if (!zt_foreign_keys_read(search->source->sql, search->arena, child.database, child.table,
                              &found, err)) {
        *is_hidden = err->kind == ZT_NEEDS_FIX;
        return *is_hidden || zt_catalog_means_no_table(err);
    }
    for (size_t i = 0; i < found.foreign_key_count; i++) {
        const struct zt_foreign_key *key = &found.foreign_keys[i];
        bool deletes = key->on_delete == ZT_FK_CASCADE;
        bool sets = !deletes && key->on_delete != ZT_FK_RESTRICT;
        note(search, (struct zt_ancestor){
                         key->parent_database, key->parent_table,
                         .on_delete = (child.on_delete && deletes) || (child.on_update && sets),
                         .on_update = child.on_update && key->on_update != ZT_FK_RESTRICT});
    }
    return true;
}

bool zt_ancestors_read(struct zt_source *source, struct zt_arena *arena, const char *database,
                       const char *table, struct zt_ancestors *ancestors, struct zt_error *err)
{
    struct search search = {source, arena, ancestors, true};
    *ancestors = (struct zt_ancestors){0};
    if (!visit_parents(&search, (struct zt_ancestor){database, table, true, true, false},
                       &ancestors->is_hidden, err)) {
        return false;
    }
    while (search.has_grown) {
        search.has_grown = false;
        for (size_t i = 0; i < ancestors->count; i++) {
            bool is_hidden = false;
            if (!visit_parents(&search, ancestors->items[i], &is_hidden, err)) {
                return false;
            }
            ancestors->items[i].is_hidden = is_hidden;
        }
    }
    return true;
}

static bool read_parent(struct zt_source *source, struct zt_arena *arena,
                        const struct zt_foreign_key *key, int64_t time, struct zt_relative *parent,
                        struct zt_error *err)
{
    ZT_LOCAL_ARENA(scratch);
    struct zt_definition definition;
    struct zt_probe probe;
    if (!zt_catalog_read(source->sql, &scratch, key->parent_database, key->parent_table,
                         &definition, err)) {
        definition = zt_definition_absent();
        if (err->kind != ZT_NEEDS_FIX) {
            return false;
        }
    }
    if (!zt_source_probe(source, &probe, err)) {
        return false;
    }
    *parent = (struct zt_relative){
        key->parent_database, key->parent_table, zt_definition_copy(arena, &definition),
        .presumed_since = definition.exists ? ZT_MAX(time, 1) : 0, .read_at = probe.end};
    return true;
}

static const struct zt_foreign_key *key_without_parent(const struct zt_table *table,
                                                       bool folds_names)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_routes routes = zt_routes_find(&arena, table, NULL, folds_names);
    for (size_t i = 0; i < routes.count; i++) {
        if (!routes.items[i].parent) {
            return routes.items[i].key;
        }
    }
    return NULL;
}

bool zt_ancestors_define(struct zt_source *source, struct zt_arena *arena, struct zt_table *table,
                         const struct zt_log_place *place, int64_t time, bool retries,
                         struct zt_error *err)
{
    bool folds_names = source->server.folds_names;
    struct zt_table draft = *table;
    zt_ancestry_forget(arena, &draft);
    const struct zt_foreign_key *key = NULL;
    while (!source->logs_cascades && (key = key_without_parent(&draft, folds_names))) {
        struct zt_relative parent = {0};
        for (size_t i = 0; i < table->relative_count; i++) {
            const struct zt_relative *known = &table->relatives[i];
            if (zt_foreign_key_is_to(key, known->database, known->name, folds_names) &&
                (known->definition.exists || !retries)) {
                parent = *known;
            }
        }
        if (!parent.name && !read_parent(source, arena, key, time, &parent, err)) {
            return false;
        }
        if (zt_log_place_compare(place, &parent.read_at) >= 0) {
            parent.presumed_since = 0;
            parent.read_at = (struct zt_log_place){0};
        }
        *ZT_APPEND(arena, draft.relatives, draft.relative_count) = parent;
    }
    table->relatives = draft.relatives;
    table->relative_count = draft.relative_count;
    return true;
}

bool zt_ancestors_are_outdated(const struct zt_source *source, const struct zt_table *table,
                               const struct zt_log_place *place)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_routes routes = zt_routes_find(&arena, table, NULL, source->server.folds_names);
    bool is_outdated = !routes.is_whole && !source->logs_cascades;
    for (size_t i = 0; i < table->relative_count; i++) {
        const struct zt_relative *relative = &table->relatives[i];
        bool is_needed = relative->lineage_count > 0;
        for (size_t k = 0; k < routes.count && !source->logs_cascades; k++) {
            is_needed |= routes.items[k].parent == &relative->definition;
        }
        is_outdated |= !is_needed || (relative->presumed_since &&
                                      zt_log_place_compare(place, &relative->read_at) >= 0);
    }
    return is_outdated;
}

struct zt_ancestors zt_ancestors_choose(const struct zt_source *source, struct zt_arena *arena,
                                        const struct zt_table *table,
                                        const struct zt_ancestors *of_catalog)
{
    bool folds_names = source->server.folds_names;
    struct zt_ancestors chosen = {.is_traced = !source->logs_cascades &&
                                               zt_ancestry_is_known(table, folds_names)};
    struct search search = {source, arena, &chosen, false};
    struct zt_routes routes = zt_routes_find(arena, table, NULL, folds_names);
    bool has_unreadable = false;
    for (size_t i = 0; i < routes.count; i++) {
        const struct zt_route *route = &routes.items[i];
        has_unreadable |= route->parent && !route->parent->exists;
        note(&search, (struct zt_ancestor){route->key->parent_database, route->key->parent_table,
                                           route->on_delete, route->on_update, false});
    }
    for (size_t i = 0; !chosen.is_traced && i < of_catalog->count; i++) {
        note(&search, of_catalog->items[i]);
    }
    /* It may be system-versioned, and such a table's deletes are logged as updates. */
    for (size_t i = 0; has_unreadable && source->server.is_mariadb && i < chosen.count; i++) {
        chosen.items[i].on_update |= chosen.items[i].on_delete;
    }
    return chosen;
}
