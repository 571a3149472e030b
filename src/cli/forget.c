#include "base/log.h"
#include "cli/arguments.h"
#include "config/names.h"
#include "store/cohorts.h"
#include "store/purge.h"

/* A table whose mapping was removed is known to the store alone. */
static struct zt_table *find_unmapped(struct zt_invocation *call, const struct zt_writers *writers,
                                      struct zt_writer **writer)
{
    const char *name = zt_option(call, "table");
    const char *database = NULL;
    const char *table = NULL;
    return name && zt_config_split_name(&call->arena, name, &database, &table) && database
               ? zt_writers_find_table(writers, database, table, writer)
               : NULL;
}

static bool forget_table(struct zt_invocation *call, struct zt_writer *writer,
                         struct zt_table *table, struct zt_table_name meant, struct zt_error *err)
{
    if (!zt_flag(call, "yes")) {
        return ZT_FAIL(err, ZT_USAGE,
                       "this would delete all history of %s.%s from the store, for good: give "
                       "--yes if you mean it",
                       meant.database, meant.table);
    }
    const char *name = zt_arena_printf(&call->arena, "%s.%s", table->database, table->name);
    zt_writer_drop_table(writer, table);
    if (!zt_writer_commit(writer, true, err)) {
        return false;
    }
    zt_log_info("forgot %s. Tables that were published from it stay as they are, until "
                "`ziptail export --full --force` replaces them",
                name);
    return true;
}

/* Under `merge`, one shard or all. */
static bool forget_mapped(struct zt_invocation *call, const struct zt_writers *writers,
                          const struct zt_mapping *mapping, struct zt_error *err)
{
    bool is_merged = mapping->merge != ZT_MERGE_NONE;
    const struct zt_mapping *all = is_merged ? mapping->pattern->mappings : mapping;
    size_t count = is_merged ? mapping->pattern->mapping_count : 1;
    size_t selected = 0;
    for (size_t i = 0; i < count; i++) {
        selected += zt_table_option_selects(call, &all[i]);
    }
    if (selected > 1 && selected < count) {
        return ZT_FAIL(err, ZT_USAGE,
                       "%zu shards have that name: give --table with one, like %s.%s, or with %s "
                       "for all shards",
                       selected, mapping->source.database, mapping->source.table, mapping->target);
    }
    struct zt_table_name meant =
        selected > 1 ? zt_mapping_source(mapping) : zt_source_name(&mapping->source);
    bool has_any = false;
    for (const struct zt_mapping *each = all; each < all + count; each++) {
        struct zt_writer *writer = NULL;
        struct zt_table *table =
            zt_writers_find_table(writers, each->source.database, each->source.table, &writer);
        if (table && zt_table_option_selects(call, each)) {
            has_any = true;
            if (!forget_table(call, writer, table, meant, err)) {
                return false;
            }
        }
    }
    return has_any || ZT_FAIL(err, ZT_FAILED, "the store has no history of %s.%s", meant.database,
                              meant.table);
}

static bool forget_in(struct zt_invocation *call, const struct zt_writers *writers,
                      struct zt_error *err)
{
    const struct zt_mapping *mapping = zt_one_source(call, err);
    if (mapping) {
        return forget_mapped(call, writers, mapping, err);
    }
    struct zt_writer *writer = NULL;
    struct zt_table *table = find_unmapped(call, writers, &writer);
    return table && forget_table(call, writer, table,
                                 (struct zt_table_name){table->database, table->name}, err);
}

static bool forget(struct zt_invocation *call, struct zt_error *err)
{
    const char *folder = call->settings.store_path;
    if (!zt_store_exists(folder)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "there is no store in %s: check store.path", folder);
    }
    struct zt_store *store = zt_store_open(folder, err);
    struct zt_writers writers = {0};
    bool is_open = store && zt_writers_open(store, &writers, err);
    bool ok = is_open && forget_in(call, &writers, err);
    zt_writers_close(&writers);
    /* One that was killed may have left just this to do. */
    struct zt_error later;
    if (is_open && zt_flag(call, "yes")) {
        ok = zt_store_purge(store, NULL, NULL, ok ? err : &later) && ok;
    }
    zt_store_close(store);
    return ok;
}

const struct zt_command zt_forget_command = {
    .name = "forget",
    .summary = "delete one source table's history from the store",
    .help = "usage: ziptail forget [-c FILE] [--table T] --yes\n\n"
            "Deletes the history from every file of the store; only a backup brings it back.\n"
            "If the table is still mapped, the next `run` loads it anew. The daemon must be\n"
            "stopped.\n\n"
            "  --table T   a mapping, or DB.TABLE for a table that is no longer mapped\n\n"
            "example:\n"
            "  ziptail backup /backups/before-forget && ziptail forget --table mall_user --yes\n",
    .options = (const char *const[]){"table=", "yes", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = forget,
};
