#include "target/inventory.h"

#include <stdlib.h>

#include "base/text.h"
#include "sql/quote.h"
#include "target/digest.h"

const char *zt_inventory_fold(struct zt_arena *arena, const struct zt_sql *sql, const char *name)
{
    return zt_sql_server(sql)->folds_names ? zt_text_lower(arena, name) : name;
}

/* What follows the mapping's name. */
static const char *comment_middle(struct zt_arena *arena, const struct zt_target *target,
                                  const char *name)
{
    return zt_arena_printf(arena, " as %s; schema ", zt_inventory_fold(arena, target->sql, name));
}

const char *zt_inventory_comment(struct zt_arena *arena, const struct zt_target *target,
                                 const char *name, const char *origin, size_t naming_schema)
{
    return zt_arena_printf(arena, ZT_PUBLISHED_COMMENT "%s%s%zu %s",
                           zt_inventory_fold(arena, target->sql, target->mapping->target),
                           comment_middle(arena, target, name), naming_schema, origin);
}

const char *zt_inventory_work_prefix(struct zt_arena *arena, const struct zt_target *target)
{
    ZT_LOCAL_BUF(subject);
    zt_sql_format(&subject, "%N.%N", zt_inventory_fold(arena, target->sql, target->database),
                  zt_inventory_fold(arena, target->sql, target->mapping->target));
    return zt_arena_printf(arena, ZT_WORK_TABLE_PREFIX "%.16s_", zt_digest_text(arena, &subject));
}

static void read_comment(struct zt_arena *arena, const struct zt_target *target,
                         const char *comment, struct zt_item *entry)
{
    const char *middle = comment_middle(arena, target, entry->name);
    const char *at = strstr(comment, middle);
    if (!at || strncmp(comment, ZT_PUBLISHED_COMMENT, strlen(ZT_PUBLISHED_COMMENT)) != 0) {
        return;
    }
    const char *ours =
        zt_arena_printf(arena, ZT_PUBLISHED_COMMENT "%s%s",
                        zt_inventory_fold(arena, target->sql, target->mapping->target), middle);
    bool is_ours = strncmp(comment, ours, strlen(ours)) == 0;
    entry->is_adopted = !is_ours && entry->has_place && entry->place.kind == ZT_PLACE_CHANGES;
    if (is_ours || entry->is_adopted) {
        char *end = NULL;
        entry->owner = ZT_OWNER_MAPPING;
        entry->naming_schema = strtoul(at + strlen(middle), &end, 10);
        entry->origin = end + (*end == ' ');
    }
}

struct zt_item zt_item_read(const struct zt_target *target, struct zt_arena *arena,
                            const char *name, const char *comment)
{
    struct zt_item entry = {.name = name};
    entry.has_place =
        zt_place_parse(zt_sql_server(target->sql), target->mapping, name, &entry.place);
    read_comment(arena, target, comment, &entry);
    return entry;
}

static void add_prefix_test(struct zt_buf *out, const char *column, const char *prefix)
{
    ZT_LOCAL_BUF(pattern);
    for (; *prefix; prefix++) {
        zt_buf_add(&pattern, "|", strchr("|%_", *prefix) != NULL);
        zt_buf_add(&pattern, prefix, 1);
    }
    zt_buf_add_byte(&pattern, '%');
    zt_sql_format(out, " OR %s LIKE %Q ESCAPE '|'", column, zt_buf_text(&pattern));
}

void zt_inventory_add_filter(struct zt_buf *out, const struct zt_target *target, const char *column)
{
    const struct zt_mapping *mapping = target->mapping;
    ZT_LOCAL_ARENA(arena);
    const char *name = zt_inventory_fold(&arena, target->sql, mapping->target);
    zt_sql_format(out, "%s IN (%Q, %Q)", column, name,
                  zt_inventory_fold(&arena, target->sql, zt_union_name(&arena, mapping)));
    add_prefix_test(out, column, zt_arena_printf(&arena, "%s_expire_", name));
    add_prefix_test(out, column, zt_inventory_work_prefix(&arena, target));
    if (mapping->changes) {
        add_prefix_test(out, column,
                        zt_arena_printf(&arena, "%s_",
                                        zt_inventory_fold(&arena, target->sql, mapping->changes)));
    }
}

/* `text` begins with the name of a work table, or is empty. */
static void mark_bridge(struct zt_inventory *inventory, const char *text)
{
    size_t size = strspn(text, "_0123456789abcdefghijklmnopqrstuvwxyz");
    for (size_t i = 0; i < inventory->count; i++) {
        struct zt_item *entry = &inventory->entries[i];
        if (entry->owner == ZT_OWNER_WORK && strlen(entry->name) == size &&
            strncmp(entry->name, text, size) == 0) {
            entry->owner = ZT_OWNER_VIEW;
        }
    }
}

const char *zt_inventory_view_rights(const struct zt_mapping *mapping)
{
    return mapping->has_invoker_view ? "invoker" : "1";
}

static bool read_view(const struct zt_target *target, struct zt_arena *arena,
                      struct zt_inventory *inventory, struct zt_item *entry, struct zt_error *err)
{
    struct zt_result result;
    if (!zt_sql_queryf(target->sql, arena, &result, err,
                       "SELECT LOCATE(%Q, view_definition), "
                       "SUBSTRING(view_definition, LOCATE(%Q, view_definition), 65), "
                       "view_definition = '', " ZT_VIEW_RIGHTS " "
                       "FROM information_schema.views WHERE table_schema = %Q AND table_name = %Q",
                       ZT_VIEW_MARK, zt_inventory_work_prefix(arena, target), target->database,
                       entry->name)) {
        return false;
    }
    entry->owner = zt_result_number(&result, 0, 0) ? ZT_OWNER_MAPPING : ZT_OWNER_OTHER;
    entry->is_hidden = zt_result_number(&result, 0, 2);
    entry->is_outdated =
        strcmp(zt_result_text(&result, 0, 3), zt_inventory_view_rights(target->mapping)) != 0;
    mark_bridge(inventory, zt_result_text(&result, 0, 1));
    return true;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct zt_item *)a)->name, ((const struct zt_item *)b)->name);
}

static bool find_view(const struct zt_target *target, struct zt_arena *arena,
                      struct zt_inventory *inventory, struct zt_error *err)
{
    const char *name = zt_union_name(arena, target->mapping);
    for (size_t i = 0; i < inventory->count; i++) {
        struct zt_item *entry = &inventory->entries[i];
        if (zt_same_table_name(zt_sql_server(target->sql), entry->name, name)) {
            inventory->view = entry;
            return !entry->is_view || read_view(target, arena, inventory, entry, err);
        }
    }
    return true;
}

bool zt_inventory_read(const struct zt_target *target, struct zt_arena *arena, bool is_thorough,
                       struct zt_inventory *inventory, struct zt_error *err)
{
    const struct zt_mapping *mapping = target->mapping;
    const struct zt_server *server = zt_sql_server(target->sql);
    const char *work_prefix = zt_inventory_work_prefix(arena, target);
    ZT_LOCAL_BUF(filter);
    zt_inventory_add_filter(&filter, target, "table_name");
    if (is_thorough) {
        /* For this, the server reads every table's comment. */
        add_prefix_test(&filter, "table_comment",
                        zt_arena_printf(arena, ZT_PUBLISHED_COMMENT "%s as ",
                                        zt_inventory_fold(arena, target->sql, mapping->target)));
    }
    struct zt_result result;
    if (!zt_sql_queryf(
            target->sql, arena, &result, err,
            "SELECT table_name, table_type = 'VIEW', table_comment "
            "FROM information_schema.tables WHERE table_schema = %Q AND (table_name = %Q OR %s)",
            zt_inventory_fold(arena, target->sql, target->database), ZT_STATE_TABLE,
            zt_buf_text(&filter))) {
        return false;
    }
    *inventory = (struct zt_inventory){
        .entries = zt_arena_alloc(arena, result.row_count + 1, sizeof *inventory->entries),
        .count = result.row_count,
    };
    for (size_t i = 0; i < result.row_count; i++) {
        struct zt_item *entry = &inventory->entries[i];
        const char *comment = zt_result_text(&result, i, 2);
        *entry = zt_item_read(target, arena, zt_result_text(&result, i, 0), comment);
        entry->is_view = zt_result_number(&result, i, 1);
        if (strncmp(entry->name, work_prefix, strlen(work_prefix)) == 0) {
            entry->owner = ZT_OWNER_WORK;
        } else if (zt_same_table_name(server, entry->name, ZT_STATE_TABLE)) {
            inventory->has_state_table = true;
            if (strcmp(comment, ZT_STATE_COMMENT) != 0) {
                return zt_item_check_owner(target, entry, err);
            }
        } else {
            inventory->has_own_tables |= entry->owner == ZT_OWNER_MAPPING;
        }
    }
    qsort(inventory->entries, inventory->count, sizeof *inventory->entries, compare_names);
    return find_view(target, arena, inventory, err);
}

bool zt_inventory_look_up(const struct zt_target *target, struct zt_place place, bool *is_published,
                          struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char *name = zt_place_name(&arena, target->mapping, place);
    struct zt_result result;
    if (!zt_sql_queryf(target->sql, &arena, &result, err,
                       "SELECT table_comment FROM information_schema.tables WHERE table_schema = "
                       "%Q AND table_name = %Q",
                       zt_inventory_fold(&arena, target->sql, target->database),
                       zt_inventory_fold(&arena, target->sql, name))) {
        return false;
    }
    struct zt_item entry = zt_item_read(target, &arena, name, zt_result_text(&result, 0, 0));
    *is_published = zt_item_is_published(&entry) && !entry.is_adopted;
    return true;
}

void zt_inventory_note_view(const struct zt_target *target, struct zt_arena *arena,
                            struct zt_inventory *inventory)
{
    const char *name = inventory->view ? inventory->view->name
                                       : zt_inventory_fold(arena, target->sql,
                                                           zt_union_name(arena, target->mapping));
    if (!inventory->view) {
        size_t at = inventory->count++; /* there is room for one more */
        for (; at > 0 && strcmp(inventory->entries[at - 1].name, name) > 0; at--) {
            inventory->entries[at] = inventory->entries[at - 1];
        }
        inventory->view = &inventory->entries[at];
    }
    *inventory->view = (struct zt_item){name, ZT_OWNER_MAPPING, .is_view = true};
    for (size_t i = 0; i < inventory->count; i++) {
        if (inventory->entries[i].owner == ZT_OWNER_VIEW) {
            inventory->entries[i].owner = ZT_OWNER_WORK;
        }
    }
}

const struct zt_item *zt_inventory_find(const struct zt_inventory *inventory, struct zt_place place)
{
    for (size_t i = 0; i < inventory->count; i++) {
        const struct zt_item *entry = &inventory->entries[i];
        if (entry->has_place && zt_place_compare(entry->place, place) == 0) {
            return entry;
        }
    }
    return NULL;
}

bool zt_item_is_published(const struct zt_item *entry)
{
    return entry->owner == ZT_OWNER_MAPPING && entry->has_place;
}

bool zt_item_check_owner(const struct zt_target *target, const struct zt_item *entry,
                         struct zt_error *err)
{
    if (!entry || entry->owner != ZT_OWNER_OTHER) {
        return true;
    }
    const char *setting = entry->has_place && entry->place.kind == ZT_PLACE_CHANGES ? "changes"
                          : strcmp(entry->name, ZT_STATE_TABLE) == 0 ? "target.database"
                                                                     : "target";
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "ziptail did not create %s.%s for this mapping, and will not alter it; rename "
                   "or drop it, or set another `%s`%s",
                   target->database, entry->name, setting,
                   entry->is_view ? ". If ziptail made it under another account, drop it" : "");
}

void zt_item_add_to_digest(struct zt_buf *subject, const struct zt_item *entry)
{
    if (entry->owner == ZT_OWNER_MAPPING && (entry->has_place || entry->is_view)) {
        zt_sql_add_name(subject, entry->name);
        zt_buf_add(subject, "+", entry->is_adopted);
    }
}

const char *zt_inventory_digest(struct zt_arena *arena, const struct zt_inventory *inventory)
{
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < inventory->count; i++) {
        zt_item_add_to_digest(&names, &inventory->entries[i]);
    }
    return zt_digest_text(arena, &names);
}
