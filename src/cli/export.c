#include "base/log.h"
#include "cli/arguments.h"
#include "cli/export_files.h"
#include "cli/fresh_store.h"
#include "cli/reading.h"
#include "daemon/exporter.h"

static void warn_if_unloaded(struct zt_store *store, const struct zt_mapping *mapping)
{
    struct zt_error err;
    ZT_LOCAL_READING(reading);
    reading.view = zt_view_open(store, &err);
    if (reading.view) {
        reading.table = zt_store_find_table(zt_view_state(reading.view), mapping->source.database,
                                            mapping->source.table);
        if (!zt_reading_need_rows(&reading, mapping, &err)) {
            zt_log_warning("%s is not published: %s", mapping->target, err.message);
        }
    }
}

static bool export_tables(struct zt_invocation *call, struct zt_export_options options,
                          struct zt_error *err)
{
    struct zt_fresh_store fresh = {.folder = call->settings.store_path};
    struct zt_exporter exporter = {&call->settings, zt_fresh_store_get, &fresh, true, NULL, NULL};
    bool ok = true;
    for (size_t i = 0; i < call->settings.mapping_count; i++) {
        const struct zt_mapping *mapping = &call->settings.mappings[i];
        struct zt_error failure;
        if (!zt_table_option_selects(call, mapping)) {
            continue;
        }
        if (zt_exporter_publish(&exporter, mapping, options, &failure)) {
            warn_if_unloaded(fresh.store, mapping);
        } else {
            if (!ok) {
                zt_log_error("%s", err->message);
            }
            *err = failure;
            ok = false;
        }
    }
    zt_sql_close(exporter.sql);
    zt_store_close(fresh.store);
    return ok;
}

static bool export(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_export_options options = {.full = zt_flag(call, "full"),
                                        .force = zt_flag(call, "force")};
    if (zt_export_files_is_wanted(call)) {
        return options.full || options.force
                   ? ZT_FAIL(err, ZT_USAGE, "--full and --force are for MySQL tables, not files")
                   : zt_export_files(call, err);
    }
    if (options.force && !options.full) {
        return ZT_FAIL(err, ZT_USAGE, "--force goes with --full");
    }
    return zt_table_option_check(call, err) && zt_need_passwords(call, err) &&
           (zt_need_target(call, err) ||
            ZT_FAIL(err, err->kind, "%s, or write files with --format", err->message)) &&
           export_tables(call, options, err);
}

const struct zt_command zt_export_command = {
    .name = "export",
    .summary = "bring the MySQL tables up to the store, or write files",
    .help = "usage: ziptail export [-c FILE] [--table T] [--full [--force]]\n"
            "       ziptail export [-c FILE] [--table T] --format F [OPTION...]\n\n"
            "Without --format, it sends the target what has changed since the last export.\n\n"
            "  --table T       one mapping, by its source or target name; by default all\n"
            "  --full          rebuild the tables, and swap them in whole\n"
            "  --force         even over another store's tables, or history that this one lacks\n"
            "\n" ZT_EXPORT_FILES_HELP "  ziptail export --table mall_user --full\n",
    .options = (const char *const[]){"table=", "full", "force", ZT_EXPORT_FILES_OPTIONS, NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = export,
};
