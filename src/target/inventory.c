#include "target/inventory.h"

#include <stdlib.h>

#include "base/text.h"
#include "sql/quote.h"
#include "target/digest.h"

static const char *folded(struct zt_arena *arena, const struct zt_target *target, const char *name)
{
    return zt_sql_server(target->sql)->folds_names ? zt_text_lower(arena, name) : name;
}

#define COMMENT_START "Kept by ziptail for "

/* What follows the mapping's name. */
static const char *comment_middle(struct zt_arena *arena, const struct zt_target *target,
                                  const char *name)
{
    return zt_arena_printf(arena, " as %s; schema ", folded(arena, target, name));
}

const char *zt_inventory_comment(struct zt_arena *arena, const struct zt_target *target,
                                 const char *name, const char *origin, size_t schema_count)
{
    return zt_arena_printf(arena, COMMENT_START "%s%s%zu %s",
                           folded(arena, target, target->mapping->target),
                           comment_middle(arena, target, name), schema_count, origin);
}

const char *zt_inventory_work_prefix(struct zt_arena *arena, const struct zt_target *target)
{
    ZT_LOCAL_BUF(subject);
    zt_sql_format(&subject, "%N.%N", folded(arena, target, target->database),
                  folded(arena, target, target->mapping->target));
    return zt_arena_printf(arena, "_ziptail_%.16s_", zt_digest_text(arena, &subject));
}

static void read_comment(struct zt_arena *arena, const struct zt_target *target,
                         const char *comment, struct zt_item *entry)
{
    const char *middle = comment_middle(arena, target, entry->name);
    const char *at = strstr(comment, middle);
    if (!at || strncmp(comment, COMMENT_START, strlen(COMMENT_START)) != 0) {
        return;
    }
    const char *ours = zt_arena_printf(arena, COMMENT_START "%s%s",
                                       folded(arena, target, target->mapping->target), middle);
    bool is_ours = strncmp(comment, ours, strlen(ours)) == 0;
    entry->is_adopted = !is_ours && entry->has_place && entry->place.kind == ZT_PLACE_CHANGES;
    if (is_ours || entry->is_adopted) {
        char *end = NULL;
        entry->owner = ZT_OWNER_MAPPING;
        entry->schema_count = strtoul(at + strlen(middle), &end, 10);
        entry->origin = end + (*end == ' ');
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

static bool read_view(const struct zt_target *target, struct zt_arena *arena,
                      struct zt_inventory *inventory, struct zt_item *entry, struct zt_error *err)
{
    struct zt_result result;
    if (!zt_sql_queryf(target->sql, arena, &result, err,
                       "SELECT LOCATE(%Q, view_definition), "
                       "SUBSTRING(view_definition, LOCATE(%Q, view_definition), 65) "
                       "FROM information_schema.views WHERE table_schema = %Q AND table_name = %Q",
                       ZT_VIEW_MARK, zt_inventory_work_prefix(arena, target), target->database,
                       entry->name)) {
        return false;
    }
    entry->owner = zt_result_number(&result, 0, 0) ? ZT_OWNER_MAPPING : ZT_OWNER_OTHER;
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
    if (!is_thorough) {
        /* Some servers open each table for its comment. */
        zt_sql_format(&filter,
                      " AND (table_name = %Q OR LOCATE(%Q, table_name) = 1 OR "
                      "LOCATE(%Q, table_name) = 1 OR LOCATE(%Q, table_name) = 1)",
                      ZT_STATE_TABLE, work_prefix, folded(arena, target, mapping->target),
                      mapping->changes ? folded(arena, target, mapping->changes) : NULL);
    }
    struct zt_result result;
    if (!zt_sql_queryf(target->sql, arena, &result, err,
                       "SELECT table_name, table_type = 'VIEW', table_comment "
                       "FROM information_schema.tables WHERE table_schema = %Q%s",
                       folded(arena, target, target->database), zt_buf_text(&filter))) {
        return false;
    }
    *inventory = (struct zt_inventory){
        .entries = zt_arena_alloc(arena, result.row_count + 1, sizeof *inventory->entries),
        .count = result.row_count,
    };
    for (size_t i = 0; i < result.row_count; i++) {
        struct zt_item *entry = &inventory->entries[i];
        const char *comment = zt_result_text(&result, i, 2);
        entry->name = zt_result_text(&result, i, 0);
        entry->is_view = zt_result_number(&result, i, 1);
        entry->has_place = zt_place_parse(server, mapping, entry->name, &entry->place);
        if (strncmp(entry->name, work_prefix, strlen(work_prefix)) == 0) {
            entry->owner = ZT_OWNER_WORK;
        } else if (zt_same_table_name(server, entry->name, ZT_STATE_TABLE)) {
            inventory->has_state_table = true;
            if (strcmp(comment, ZT_STATE_COMMENT) != 0) {
                return zt_item_check_owner(target, entry, err);
            }
        } else {
            read_comment(arena, target, comment, entry);
            inventory->has_own_tables |= entry->owner == ZT_OWNER_MAPPING;
        }
    }
    qsort(inventory->entries, inventory->count, sizeof *inventory->entries, compare_names);
    return find_view(target, arena, inventory, err);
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

const char *zt_inventory_digest(struct zt_arena *arena, const struct zt_inventory *inventory)
{
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < inventory->count; i++) {
        const struct zt_item *entry = &inventory->entries[i];
        if (entry->owner == ZT_OWNER_MAPPING && (entry->has_place || entry->is_view)) {
            zt_sql_add_name(&names, entry->name);
            zt_buf_add(&names, "+", entry->is_adopted);
        }
    }
    return zt_digest_text(arena, &names);
}
