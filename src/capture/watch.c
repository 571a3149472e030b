#include "capture/watch.h"

#include "base/text.h"

/* No UTF-8 name has it. */
#define NAME_SEPARATOR 0xFF

struct zt_watch zt_watch_new(const struct zt_source *source, const struct zt_settings *settings)
{
    return (struct zt_watch){
        .settings = settings,
        .folds_names = source->server.folds_names,
        .logs_cascades = source->logs_cascades,
        .is_mysql_5 = zt_source_is_mysql_5(source),
    };
}

void zt_watch_free(struct zt_watch *watch)
{
    zt_index_free(&watch->by_name);
    zt_index_free(&watch->databases);
    zt_arena_free(&watch->arena);
    *watch = (struct zt_watch){0};
}

/* A server that folds names keeps and logs them in lower case. */
static struct zt_bytes logged_name(const struct zt_watch *watch, struct zt_arena *arena,
                                   const char *name)
{
    return zt_bytes_text(watch->folds_names ? zt_text_lower(arena, name)
                                            : zt_arena_text(arena, name));
}

static const char *join_names(struct zt_buf *out, struct zt_bytes database, struct zt_bytes table)
{
    zt_buf_set(out, database);
    zt_buf_add_byte(out, NAME_SEPARATOR);
    zt_buf_add_bytes(out, table);
    return zt_buf_text(out);
}

static struct zt_watched *enter(struct zt_watch *watch, const char *database, const char *table)
{
    ZT_LOCAL_BUF(joined);
    struct zt_watched name = {.database = logged_name(watch, &watch->arena, database),
                              .table = logged_name(watch, &watch->arena, table),
                              .number = watch->name_count};
    struct zt_watched *watched =
        zt_index_get(&watch->by_name, join_names(&joined, name.database, name.table));
    if (!watched) {
        watched = (void *)zt_arena_copy(&watch->arena, &name, sizeof name);
        *ZT_APPEND(&watch->arena, watch->names, watch->name_count) = watched;
        zt_index_put(&watch->by_name, zt_buf_text(&joined), watched);
        zt_index_put(&watch->databases, (const char *)name.database.data, watched);
    }
    return watched;
}

void zt_watch_add(struct zt_watch *watch, const char *database, const char *table,
                  const struct zt_ancestors *ancestors)
{
    struct zt_watched *followed = enter(watch, database, table);
    if (followed->is_followed) {
        struct zt_watched twin = {followed->database, followed->table, .twin = followed->twin};
        followed->twin = (void *)zt_arena_copy(&watch->arena, &twin, sizeof twin);
        followed = followed->twin;
        *ZT_APPEND(&watch->arena, watch->names, watch->name_count) = followed;
    }
    followed->is_followed = true;
    followed->is_traced = ancestors->is_traced;
    followed->index = watch->followed_count++;
    for (size_t i = 0; i < ancestors->count; i++) {
        const struct zt_ancestor *ancestor = &ancestors->items[i];
        struct zt_watched *name = enter(watch, ancestor->database, ancestor->table);
        *ZT_APPEND(&watch->arena, name->descendants, name->descendant_count) =
            (struct zt_descendant){followed->index, ancestor->on_delete, ancestor->on_update,
                                   ancestors->is_traced};
        name->has_traced_descendant |= ancestors->is_traced;
    }
}

bool zt_watch_has_database(const struct zt_watch *watch, const char *database)
{
    ZT_LOCAL_ARENA(arena);
    return zt_index_get(&watch->databases, (const char *)logged_name(watch, &arena, database).data);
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
    ZT_LOCAL_BUF(joined);
    const struct zt_watched *watched =
        zt_index_get(&watch->by_name, join_names(&joined, database, table));
    if (watched || !watch->folds_names) {
        return watched;
    }
    /* Under lower_case_table_names=2 the log has a name as it was typed. */
    ZT_LOCAL_ARENA(arena);
    database = logged_name(watch, &arena, zt_arena_copy(&arena, database.data, database.size));
    table = logged_name(watch, &arena, zt_arena_copy(&arena, table.data, table.size));
    return zt_index_get(&watch->by_name, join_names(&joined, database, table));
}
