#include "capture/watch.h"

#include "base/text.h"

/* A server that folds names keeps and logs them in lower case. */
static struct zt_bytes logged_name(struct zt_watch *watch, const char *name)
{
    return zt_bytes_text(watch->folds_names ? zt_text_lower(&watch->arena, name)
                                            : zt_arena_text(&watch->arena, name));
}

static struct zt_watched *enter(struct zt_watch *watch, const char *database, const char *table)
{
    struct zt_watched name = {.database = logged_name(watch, database),
                              .table = logged_name(watch, table)};
    const struct zt_watched *known = zt_watch_find(watch, name.database, name.table);
    if (known) {
        return &watch->names[known - watch->names];
    }
    *ZT_APPEND(&watch->arena, watch->names, watch->name_count) = name;
    return &watch->names[watch->name_count - 1];
}

bool zt_watch_add(struct zt_watch *watch, struct zt_source *source, const char *database,
                  const char *table, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_ancestors ancestors;
    watch->folds_names = source->server.folds_names;
    watch->logs_cascades = source->logs_cascades;
    struct zt_watched *followed = enter(watch, database, table);
    if (followed->is_followed) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "%s.%s is mapped in two letter cases, which the source takes for one "
                       "table: spell it one way",
                       database, table);
    }
    size_t index = watch->followed_count++;
    followed->is_followed = true;
    followed->index = index;
    if (!zt_ancestors_read(source, &arena, database, table, &ancestors, err)) {
        return false;
    }
    for (size_t i = 0; i < ancestors.count; i++) {
        const struct zt_ancestor *ancestor = &ancestors.items[i];
        struct zt_watched *name = enter(watch, ancestor->database, ancestor->table);
        *ZT_APPEND(&watch->arena, name->descendants, name->descendant_count) =
            (struct zt_descendant){index, ancestor->on_delete, ancestor->on_update};
    }
    return true;
}

bool zt_watched_is_named(const struct zt_watch *watch, const struct zt_watched *watched,
                         const char *database, const char *table)
{
    const char *our_database = (const char *)watched->database.data;
    const char *our_table = (const char *)watched->table.data;
    if (watch->folds_names) {
        return zt_text_same_name(our_database, database) &&
               (!table || zt_text_same_name(our_table, table));
    }
    return strcmp(our_database, database) == 0 && (!table || strcmp(our_table, table) == 0);
}

const struct zt_watched *zt_watch_find(const struct zt_watch *watch, struct zt_bytes database,
                                       struct zt_bytes table)
{
    for (size_t i = 0; i < watch->name_count; i++) {
        const struct zt_watched *watched = &watch->names[i];
        if (zt_bytes_equal(watched->table, table) && zt_bytes_equal(watched->database, database)) {
            return watched;
        }
    }
    if (!watch->folds_names) {
        return NULL;
    }
    /* Under lower_case_table_names=2 the log has a name as it was typed. */
    ZT_LOCAL_ARENA(arena);
    const char *database_text = zt_arena_copy(&arena, database.data, database.size);
    const char *table_text = zt_arena_copy(&arena, table.data, table.size);
    for (size_t i = 0; i < watch->name_count; i++) {
        if (zt_watched_is_named(watch, &watch->names[i], database_text, table_text)) {
            return &watch->names[i];
        }
    }
    return NULL;
}
