#include "cli/arguments.h"
#include "cli/export_files.h"
#include "cli/needs.h"
#include "daemon/export/once.h"

static bool export_tables(struct zt_invocation *call, struct zt_export_options options,
                          struct zt_error *err)
{
    const struct zt_settings *settings = &call->settings;
    bool *is_selected = zt_arena_alloc(&call->arena, settings->mapping_count, sizeof *is_selected);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        is_selected[i] = zt_table_option_selects(call, &settings->mappings[i]);
    }
    return zt_export_once(&(struct zt_export_request){.settings = settings,
                                                      .is_selected = is_selected,
                                                      .options = options},
                          err);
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
