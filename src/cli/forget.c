#include "base/log.h"
#include "cli/arguments.h"
#include "config/names.h"
#include "store/writer.h"

/* A table whose mapping was removed is known to the store alone. */
static const struct zt_table *find_unmapped(struct zt_invocation *call,
                                            const struct zt_store_state *state)
{
    const char *name = zt_option(call, "table");
    const char *database = NULL;
    const char *table = NULL;
    return name && zt_config_split_name(&call->arena, name, &database, &table) && database
               ? zt_store_find_table(state, database, table)
               : NULL;
}

static bool forget_in(struct zt_invocation *call, struct zt_writer *writer, struct zt_error *err)
{
    const struct zt_store_state *state = zt_writer_state(writer);
    const struct zt_mapping *mapping = zt_one_source(call, err);
    const struct zt_table *table =
        mapping ? zt_store_find_table(state, mapping->source.database, mapping->source.table)
                : find_unmapped(call, state);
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
    zt_writer_drop_table(writer, table);
    if (!zt_writer_commit(writer, true, err)) {
        return false;
    }
    zt_log_info("forgot %s.%s. Tables that were published from it stay as they are, until "
                "`ziptail export --full --force` replaces them",
                table->database, table->name);
    return true;
}

static bool forget(struct zt_invocation *call, struct zt_error *err)
{
    const char *folder = call->settings.store_path;
    if (!zt_store_exists(folder)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "there is no store in %s: check store.path", folder);
    }
    struct zt_store *store = zt_store_open(folder, err);
    struct zt_writer *writer = store ? zt_writer_open(store, err) : NULL;
    bool ok = writer && forget_in(call, writer, err);
    zt_writer_close(writer);
    zt_store_close(store);
    return ok;
}

const struct zt_command zt_forget_command = {
    .name = "forget",
    .summary = "delete one source table's history from the store",
    .help = "usage: ziptail forget [-c FILE] [--table T] --yes\n\n"
            "Deletes the history for good; only a backup brings it back. If the table is still\n"
            "mapped, the next `run` loads it anew. The daemon must be stopped.\n\n"
            "  --table T   a mapping, or DB.TABLE for a table that is no longer mapped\n\n"
            "example:\n"
            "  ziptail backup /backups/before-forget && ziptail forget --table mall_user --yes\n",
    .options = (const char *const[]){"table=", "yes", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = forget,
};
