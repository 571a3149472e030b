#include "cli/command.h"
#include "config/config.h"
#include "daemon/daemon.h"

static bool run(struct zt_invocation *call, struct zt_error *err)
{
    struct zt_run_options options = {.once = zt_flag(call, "once"),
                                     .resync = zt_flag(call, "resync"),
                                     .file = {call->config_path, zt_config_reload}};
    return zt_daemon_run(&call->settings, options, err);
}

const struct zt_command zt_run_command = {
    .name = "run",
    .summary = "load the tables, follow the binlog and export",
    .help =
        "usage: ziptail run [-c FILE] [--once] [--resync]\n\n"
        "Loads new tables, follows the source's binlog and exports every `export.every`.\n"
        "It reconnects for ever. SIGHUP reloads the configuration; SIGTERM stops it cleanly.\n\n"
        "  --once      store all that the source has committed, export, and exit\n"
        "  --resync    if the binlog that the store needs is lost, rescan and record a gap\n\n"
        "examples:\n"
        "  ziptail run -c ziptail.yaml\n"
        "  ziptail run --once --resync\n",
    .options = (const char *const[]){"once", "resync", NULL},
    .leaves_patterns = true,
    .run = run,
};
