#include "source/requirements.h"

#include <stdlib.h>

#include "source/role.h"
#include "sql/dump.h"

/* About the default, past which we could not hold the event anyway. */
#define LEAST_FRAGMENT_THRESHOLD 1000000000

static void require_setting(const struct zt_source *source, const char *name, const char *wanted,
                            struct zt_findings *findings)
{
    const char *value = zt_source_variable(source, name);
    if (strcmp(value, wanted) != 0) {
        zt_findings_problem(findings,
                            "the source has %s=%s, and ziptail needs %s: run SET GLOBAL %s = '%s', "
                            "put it in my.cnf too, and have the writers reconnect",
                            name, value, wanted, name, wanted);
    }
}

/* Turns a refusal into a finding. Any other failure stays one. */
static bool report_refusal(struct zt_source *source, const char *privilege,
                           struct zt_findings *findings, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result user;
    if (err->kind != ZT_NEEDS_FIX ||
        !zt_sql_queryf(source->sql, &arena, &user, err,
                       "SELECT CONCAT(QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', 1)), '@', "
                       "QUOTE(SUBSTRING_INDEX(CURRENT_USER(), '@', -1)))")) {
        return false;
    }
    zt_findings_problem(findings, "source.user lacks the %s privilege: run GRANT %s ON *.* TO %s",
                        privilege, privilege, zt_result_text(&user, 0, 0));
    return true;
}

static bool is_listed(const char *list, const char *name)
{
    ZT_LOCAL_ARENA(arena);
    return strstr(zt_arena_printf(&arena, ",%s,", list), zt_arena_printf(&arena, ",%s,", name));
}

static void check_filters(const struct zt_source *source, const char *only, const char *ignored,
                          struct zt_findings *findings)
{
    if (!only[0] && !ignored[0]) {
        return;
    }
    const char *option = only[0] ? "binlog-do-db" : "binlog-ignore-db";
    const char *list = only[0] ? only : ignored;
    for (size_t i = 0; i < source->settings->mapping_count; i++) {
        const char *database = source->settings->mappings[i].source.database;
        if (is_listed(list, database) != (only[0] != '\0')) {
            zt_findings_problem(findings,
                                "the source's filter %s=%s keeps %s out of the binlog: change it "
                                "in my.cnf and restart the server",
                                option, list, database);
            return;
        }
    }
    zt_findings_warning(findings,
                        "the source has the binlog filter %s=%s, so DDL run from a filtered "
                        "default database is not logged: remove it, or run `ziptail verify` "
                        "now and then",
                        option, list);
}

bool zt_requirements_allow_filters(struct zt_source *source, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result status;
    struct zt_findings findings = {0};
    if (!zt_source_log_status(source, &arena, &status, err)) {
        return false;
    }
    check_filters(source, zt_result_text(&status, 0, 2), zt_result_text(&status, 0, 3), &findings);
    *err = findings.first;
    return findings.problems == 0;
}

bool zt_requirements_allow_replica(const struct zt_source *source, struct zt_error *err)
{
    return strcmp(zt_source_variable(source, "log_slave_updates"), "ON") == 0 ||
           strcmp(zt_source_variable(source, "log_replica_updates"), "ON") == 0 ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the source is a replica that does not log what it replicates: start it with "
                   "log_slave_updates=ON, or point ziptail at its primary. If it has been "
                   "promoted, %s",
                   zt_promotion_advice(source));
}

static bool check_role(struct zt_source *source, struct zt_findings *findings, struct zt_error *err)
{
    enum zt_role role = ZT_ROLE_PRIMARY;
    struct zt_error problem;
    if (!zt_source_role(source, &role, err)) {
        return false;
    }
    if (zt_role_is_replica(role) && !zt_requirements_allow_replica(source, &problem)) {
        zt_findings_add(findings, &problem);
    } else if (role == ZT_ROLE_STOPPED_REPLICA) {
        zt_findings_warning(findings,
                            "the source is set up as a replica but is not replicating, so only a "
                            "later commit completes a day, and an idle day stays open: start its "
                            "replication or, if it has been promoted, %s",
                            zt_promotion_advice(source));
    } else if (role == ZT_ROLE_LIKELY_PRIMARY) {
        zt_findings_warning(findings,
                            "the source has been a replica, and counts as promoted since it takes "
                            "writes and has run a RESET. If it is only paused, days complete too "
                            "early: GRANT SLAVE MONITOR ON *.* to source.user, so that ziptail "
                            "can tell");
    }
    return true;
}

static void check_fragments(const struct zt_source *source, struct zt_findings *findings)
{
    const char *threshold = zt_source_variable(source, "binlog_row_event_fragment_threshold");
    if (threshold[0] && strtoull(threshold, NULL, 10) < LEAST_FRAGMENT_THRESHOLD) {
        zt_findings_problem(findings,
                            "the source splits row events above %s bytes, and ziptail does not "
                            "join them: run SET GLOBAL binlog_row_event_fragment_threshold = "
                            "DEFAULT, and take it out of my.cnf",
                            threshold);
    }
}

static void check_commit_order(const struct zt_source *source, struct zt_findings *findings)
{
    if (!source->has_gtids &&
        strcmp(zt_source_variable(source, "binlog_order_commits"), "OFF") == 0) {
        zt_findings_warning(findings,
                            "the source has binlog_order_commits=OFF and no GTIDs, so each scan "
                            "waits for a moment with no commit under way: run SET GLOBAL "
                            "binlog_order_commits = ON, and put it in my.cnf too");
    }
}

/* Only asking for the log shows whether we may: roles hide grants. */
static bool check_dump(struct zt_source *source, const char *file, struct zt_findings *findings,
                       struct zt_error *err)
{
    struct zt_sql *sql = zt_source_connect_again(source, ZT_SOURCE_TIMEOUT_SECONDS, err);
    if (!sql) {
        return false;
    }
    bool has_checksums = false;
    struct zt_bytes event;
    struct zt_dump_request request = {.file = file, .offset = ZT_LOG_FIRST_OFFSET};
    bool ok = zt_dump_start(sql, &request, &has_checksums, err) &&
              zt_dump_next(sql, &event, err) != ZT_STEP_ERROR;
    zt_sql_interrupt(sql);
    zt_sql_close(sql);
    /* The stream explains a refusal to send a file better than we could here. */
    return ok || err->sql_code == ZT_SQL_DUMP_REFUSED ||
           report_refusal(source, "REPLICATION SLAVE", findings, err);
}

bool zt_requirements_check_settings(const struct zt_source *source, struct zt_findings *findings)
{
    unsigned version = source->server.version;
    if (version < (source->server.is_mariadb ? 101100U : 50700U)) {
        zt_findings_problem(findings,
                            "the source is version %u.%u: upgrade it to MySQL 5.7, MariaDB 10.11 "
                            "or later",
                            version / 10000, version / 100 % 100);
        return false;
    }
    if (strcmp(zt_source_variable(source, "log_bin"), "ON") != 0) {
        zt_findings_problem(findings, "the source keeps no binlog: set log_bin, server_id and "
                                      "binlog_format=ROW in my.cnf and restart it");
        return false;
    }
    if (zt_source_variable(source, "binlog_storage_engine")[0]) {
        zt_findings_problem(findings,
                            "the source keeps its binlog inside a storage engine, where it has no "
                            "file offsets: take binlog_storage_engine out of my.cnf and restart "
                            "it, or point ziptail at a replica that has binlog files");
        return false;
    }
    check_fragments(source, findings);
    check_commit_order(source, findings);
    require_setting(source, "binlog_format", "ROW", findings);
    require_setting(source, "binlog_row_image", "FULL", findings);
    return true;
}

bool zt_requirements_check(struct zt_source *source, struct zt_findings *findings,
                           struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result status;
    if (!zt_requirements_check_settings(source, findings)) {
        return true;
    }
    if (!zt_source_log_status(source, &arena, &status, err)) {
        return report_refusal(source, "REPLICATION CLIENT", findings, err) &&
               check_dump(source, "", findings, err);
    }
    check_filters(source, zt_result_text(&status, 0, 2), zt_result_text(&status, 0, 3), findings);
    return check_role(source, findings, err) &&
           check_dump(source, zt_result_text(&status, 0, 0), findings, err);
}
