/* Only SHOW CREATE TABLE shows the rules to every server's plain SELECT privilege. */
#include "source/foreign_keys.h"

#include "source/catalog.h"

struct search {
    struct zt_source *source;
    struct zt_arena *arena;
    struct zt_ancestors *found;
    bool has_grown;
};

/* Steps over one character, or over all that is quoted. A doubled quote reads as two texts. */
static const char *step(const char *at)
{
    char quote = *at++;
    if (quote != '`' && quote != '\'') {
        return at;
    }
    while (*at && *at != quote) {
        at += quote == '\'' && at[0] == '\\' && at[1] ? 2 : 1;
    }
    return at + (*at != '\0');
}

/* Just after the words, where they first stand unquoted before the character `end`; or NULL. */
static const char *find_words(const char *at, const char *words, char end)
{
    size_t size = strlen(words);
    for (; *at && *at != end; at = step(at)) {
        if (strncmp(at, words, size) == 0) {
            return at + size;
        }
    }
    return NULL;
}

static const char *read_name(struct zt_arena *arena, const char **at)
{
    ZT_LOCAL_BUF(name);
    while (**at == '`') {
        const char *start = *at + 1;
        *at = step(*at);
        zt_buf_add(&name, start, (size_t)(*at - start));
    }
    return zt_arena_copy(arena, name.data, name.size - (name.size > 0));
}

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
    ZT_LOCAL_ARENA(arena);
    struct zt_result created;
    if (!zt_sql_queryf(search->source->sql, &arena, &created, err, "SHOW CREATE TABLE %N.%N",
                       child.database, child.table)) {
        *is_hidden = err->kind == ZT_NEEDS_FIX;
        return *is_hidden || zt_catalog_means_no_table(err);
    }
    const char *at = zt_result_text(&created, 0, 1);
    while ((at = find_words(at, " REFERENCES ", '\0'))) {
        struct zt_ancestor parent = {child.database, read_name(search->arena, &at), 0, 0, 0};
        if (*at == '.') {
            at++;
            parent.database = parent.table;
            parent.table = read_name(search->arena, &at);
        }
        parent.on_delete = (child.on_delete && find_words(at, " ON DELETE CASCADE", '\n')) ||
                           (child.on_update && find_words(at, " ON DELETE SET", '\n'));
        parent.on_update = child.on_update && (find_words(at, " ON UPDATE CASCADE", '\n') ||
                                               find_words(at, " ON UPDATE SET", '\n'));
        note(search, parent);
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
