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

static bool forget_in(struct zt_invocation *call, const struct zt_writers *writers,
                      struct zt_error *err)
{
    struct zt_writer *writer = NULL;
    const struct zt_mapping *mapping = zt_one_source(call, err);
    struct zt_table *table = mapping ? zt_writers_find_table(writers, mapping->source.database,
                                                             mapping->source.table, &writer)
                                     : find_unmapped(call, writers, &writer);
    if (!table) {
        return mapping && ZT_FAIL(err, ZT_FAILED, "the store has no history of %s.%s",
                                  mapping->source.database, mapping->source.table);
    }
    if (!zt_flag(call, "yes")) {
        return ZT_FAIL(err, ZT_USAGE,
                       "this would delete all history of %s.%s from the store, for good: give "
                       "--yes if you mean it",
                       table->database, table->name);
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
