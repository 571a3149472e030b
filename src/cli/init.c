/* `init`: looks at the source and prints a first configuration. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/secret.h"
#include "base/time.h"
#include "cli/command.h"
#include "cli/init_tables.h"
#include "config/draft.h"
#include "config/url.h"

#define PASSWORD_VARIABLE "ZIPTAIL_PASSWORD"
#define TARGET_DATABASE "warehouse"
#define SYSTEM_STORE "/var/lib/ziptail"
#define TIMEOUT_SECONDS 60

static bool find_password(struct zt_invocation *call, struct zt_draft *draft, struct zt_error *err)
{
    const char *path = zt_option(call, "password-file");
    const char **password = &draft->source.password;
    if (!path) {
        *password = *password ? *password : getenv(PASSWORD_VARIABLE);
        draft->password_env = *password ? PASSWORD_VARIABLE : NULL;
        return true;
    }
    if (*password) {
        return ZT_FAIL(err, ZT_USAGE, "both the URL and --password-file give a password; keep one");
    }
    if (!zt_password_read(&call->arena, path, password, err)) {
        return ZT_FAIL_IN(err, "--password-file");
    }
    return zt_path_absolute(&call->arena, path, &draft->password_file, err);
}

static bool read_arguments(struct zt_invocation *call, struct zt_draft *draft, struct zt_error *err)
{
    struct zt_arena *arena = &call->arena;
    const char *url = zt_option(call, "source");
    const char *zone = zt_option(call, "time-zone");
    const char *database = NULL;
    if (!url || !zt_flag(call, "table")) {
        return ZT_FAIL(err, ZT_USAGE, "init needs --source and --table; see `ziptail init --help`");
    }
    draft->time_zone = zone ? zt_zone_spelling(arena, zone) : NULL;
    if (zone && !zt_zone_set(draft->time_zone, err)) {
        return ZT_FAIL(err, ZT_USAGE, "--time-zone: %s", err->message);
    }
    bool ok = zt_url_read(arena, url, &draft->source, &database, err);
    for (size_t i = 0; ok && i < call->option_count; i++) {
        ok = strcmp(call->options[i].name, "table") != 0 ||
             zt_init_add_table(arena, draft, call->options[i].value, database, err);
    }
    for (size_t i = 0; ok && i < call->operand_count; i++) {
        ok = zt_init_add_table(arena, draft, call->operands[i], database, err);
    }
    return ok && find_password(call, draft, err);
}

/* A server calls its machine's zone SYSTEM, and then only the offset can be learnt. */
static bool find_time_zone(struct zt_sql *sql, struct zt_arena *arena, struct zt_draft *draft,
                           struct zt_error *err)
{
    struct zt_result result;
    if (!zt_sql_queryf(sql, arena, &result, err,
                       "SELECT @@global.time_zone, TIMEDIFF(CONVERT_TZ(UTC_TIMESTAMP(), '+00:00', "
                       "@@global.time_zone), UTC_TIMESTAMP())")) {
        return false;
    }
    struct zt_error unknown;
    draft->time_zone = zt_zone_spelling(arena, zt_result_text(&result, 0, 0));
    if (!zt_zone_set(draft->time_zone, &unknown)) {
        const char *offset = zt_result_text(&result, 0, 1);
        bool is_west = *offset == '-';
        draft->time_zone = zt_arena_printf(arena, "%c%.5s", is_west ? '-' : '+', offset + is_west);
        draft->is_zone_guessed = true;
    }
    return true;
}

/* A guess, which `check` then tests in full. */
static bool find_whether_writable(struct zt_sql *sql, struct zt_arena *arena,
                                  struct zt_draft *draft, struct zt_error *err)
{
    struct zt_result grants;
    struct zt_result read_only;
    if (!zt_sql_queryf(sql, arena, &grants, err, "SHOW GRANTS") ||
        !zt_sql_queryf(sql, arena, &read_only, err, "SELECT @@global.read_only")) {
        return false;
    }
    for (size_t i = 0; i < grants.row_count && zt_result_number(&read_only, 0, 0) == 0; i++) {
        const char *grant = zt_result_text(&grants, i, 0);
        draft->can_publish |=
            (strstr(grant, "GRANT ALL ") || strstr(grant, " CREATE, DROP")) &&
            (strstr(grant, " ON *.* ") || strstr(grant, " ON `" TARGET_DATABASE "`.* "));
    }
    return true;
}

static bool look_at_source(struct zt_arena *arena, struct zt_draft *draft, struct zt_error *err)
{
    struct zt_sql *sql = zt_sql_connect(&draft->source, TIMEOUT_SECONDS, err);
    bool ok = sql && (draft->time_zone || find_time_zone(sql, arena, draft, err)) &&
              find_whether_writable(sql, arena, draft, err) &&
              zt_init_read_tables(sql, arena, draft, err);
    zt_sql_close(sql);
    return ok;
}

static bool init(struct zt_invocation *call, struct zt_error *err)
{
    bool has_system_store = access(SYSTEM_STORE, W_OK) == 0 || geteuid() == 0;
    struct zt_draft draft = {
        .target_database = TARGET_DATABASE,
        .store_path = has_system_store ? SYSTEM_STORE : "ziptail-store",
    };
    if (!read_arguments(call, &draft, err) || !look_at_source(&call->arena, &draft, err)) {
        return false;
    }
    ZT_LOCAL_BUF(text);
    zt_draft_write(&text, &draft);
    fputs(zt_buf_text(&text), stdout);
    for (size_t p = 0; p < draft.pattern_count; p++) {
        const struct zt_draft_pattern *pattern = &draft.patterns[p];
        for (size_t i = 0; i < pattern->left_out_count; i++) {
            const struct zt_left_out *table = &pattern->left_out[i];
            zt_log_info("%s.%s is left out: %s", table->name.database, table->name.table,
                        table->reason);
        }
    }
    if (draft.password_env && !getenv(PASSWORD_VARIABLE)) {
        zt_log_info("the password is not in this configuration: set " PASSWORD_VARIABLE
                    " before `ziptail check`, or name a password_file");
    }
    if (!draft.can_publish) {
        zt_log_info("`target` is commented out: this account cannot write to " TARGET_DATABASE);
    }
    return true;
}

const struct zt_command zt_init_command = {
    .name = "init",
    .summary = "print a first configuration for tables or whole databases",
    .help = "usage: ziptail init --source URL --table DB.TABLE... [OPTION...]\n\n"
            "Looks at the tables and prints a commented configuration. It changes nothing.\n\n"
            "  --source URL          mysql://user[:password]@host[:port][/database]; after a ?,\n"
            "                        socket, ssl-mode, ssl-ca, ssl-cert and ssl-key\n"
            "  --table DB.TABLE...   DB may be left out if the URL has a database. A pattern,\n"
            "                        like 'mall.*' in quotes, takes every table that matches\n"
            "  --password-file FILE  holds the password; by default it is the URL's or\n"
            "                        $" PASSWORD_VARIABLE ", and the output names that variable\n"
            "  --time-zone ZONE      where a day ends; by default the source's zone\n\n"
            "example:\n"
            "  ziptail init --source mysql://ziptail@127.0.0.1 --password-file password \\\n"
            "      --table mall.mall_user mall.orders > ziptail.yaml\n",
    .options = (const char *const[]){"source=", "table=*", "password-file=", "time-zone=", NULL},
    .max_operands = SIZE_MAX,
    .config = ZT_CONFIG_NONE,
    .run = init,
};
