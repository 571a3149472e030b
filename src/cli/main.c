/* Finds the command, reads its configuration, and turns its failure into an exit status. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/log.h"
#include "cli/command.h"
#include "cli/needs.h"
#include "config/config.h"
#include "daemon/service/notifier.h"
#include "sql/connection.h"

static const struct zt_command *const commands[] = {
    &zt_init_command,    &zt_check_command,    &zt_run_command,     &zt_status_command,
    &zt_export_command,  &zt_as_of_command,    &zt_history_command, &zt_transactions_command,
    &zt_diff_command,    &zt_rollback_command, &zt_verify_command,  &zt_backup_command,
    &zt_restore_command, &zt_import_command,   &zt_erase_command,   &zt_prune_command,
    &zt_forget_command,
};

static void print_overview(FILE *out)
{
    fputs("ziptail follows a MySQL binlog and keeps zipper tables (SCD type 2) from it.\n\n"
          "usage: ziptail COMMAND [-c FILE] [OPTION...]\n\n",
          out);
    for (size_t i = 0; i < ZT_COUNT(commands); i++) {
        fprintf(out, "  %-12s %s\n", commands[i]->name, commands[i]->summary);
    }
    fputs("\n-c, --config FILE is the configuration; by default /etc/ziptail/ziptail.yaml.\n"
          "`ziptail COMMAND --help` has options and examples.\n",
          out);
}

static const struct zt_command *find_command(const char *name)
{
    for (size_t i = 0; i < ZT_COUNT(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0) {
            return commands[i];
        }
    }
    return NULL;
}

static void log_finding(const char *message, bool is_warning)
{
    if (is_warning) {
        zt_log_warning("%s", message);
    } else {
        zt_log_error("%s", message);
    }
}

static bool configure(struct zt_invocation *call, struct zt_error *err)
{
    enum zt_config_need need = call->command->config;
    struct zt_findings findings = {.show = log_finding};
    if (need == ZT_CONFIG_NONE ||
        zt_config_load(&call->arena, call->config_path, need == ZT_CONFIG_WHOLE, &call->settings,
                       &findings)) {
        return true;
    }
    if (call->command == &zt_run_command) {
        zt_notify_last_words(findings.first.message);
    }
    return ZT_FAIL(err, ZT_NEEDS_FIX, "%s", "");
}

static bool run_command(struct zt_invocation *call, int count, char **arguments,
                        struct zt_error *err)
{
    bool wants_help = false;
    if (!zt_invocation_parse(call, count, arguments, &wants_help, err)) {
        return ZT_FAIL(err, ZT_USAGE, "%s; see `ziptail %s --help`", err->message,
                       call->command->name);
    }
    if (wants_help) {
        fputs(call->command->help, stdout);
        return true;
    }
    return configure(call, err) &&
           (call->command->leaves_patterns || zt_expand_patterns(call, err)) &&
           call->command->run(call, err);
}

static bool dispatch(struct zt_invocation *call, int count, char **arguments, struct zt_error *err)
{
    /* People put -c FILE before the command too: move the command to the front. */
    if (count > 2 && (strcmp(arguments[0], "-c") == 0 || strcmp(arguments[0], "--config") == 0)) {
        char *name = arguments[2];
        memmove(arguments + 1, arguments, 2 * sizeof *arguments);
        arguments[0] = name;
    }
    if (count == 0) {
        print_overview(stderr);
        return ZT_FAIL(err, ZT_USAGE, "%s", "");
    }
    const char *name = arguments[0];
    if (strcmp(name, "--version") == 0) {
        puts(PACKAGE_STRING);
        return true;
    }
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0) {
        const struct zt_command *topic = count > 1 ? find_command(arguments[1]) : NULL;
        if (topic) {
            fputs(topic->help, stdout);
        } else {
            print_overview(stdout);
        }
        return true;
    }
    call->command = find_command(name);
    if (!call->command) {
        return ZT_FAIL(err, ZT_USAGE, "there is no command %s; see `ziptail --help`", name);
    }
    return run_command(call, count - 1, arguments + 1, err);
}

/* A reader that has closed the pipe has all that it wants. */
static bool flush_results(struct zt_error *err)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || errno == EPIPE ||
           ZT_FAIL(err, ZT_FAILED, "cannot write to standard output: %s", strerror(errno));
}

int main(int argc, char **argv)
{
    struct zt_invocation call = {0};
    struct zt_error err = {0};
    signal(SIGPIPE, SIG_IGN);
    /* Past a limit on file size, a write fails as on a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    /* RocksDB creates its files with whatever the mask allows. */
    call.user_umask = umask(S_IRWXG | S_IRWXO);
    zt_sql_init();

    bool ok = dispatch(&call, argc - 1, argv + 1, &err) && flush_results(&err);
    if (!ok && err.message[0]) {
        zt_log_error("%s", err.message);
    }
    zt_arena_free(&call.arena);
    return ok ? 0 : zt_exit_status(&err);
}
