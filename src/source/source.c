#include "source/source.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/time.h"

static const char variables_query[] =
    "SHOW GLOBAL VARIABLES WHERE variable_name IN ('log_bin', 'binlog_format', "
    "'binlog_row_image', 'log_slave_updates', 'log_replica_updates', "
    "'innodb_native_foreign_keys', 'server_id', 'group_replication_group_name', "
    "'gtid_mode', 'binlog_order_commits', 'binlog_storage_engine', "
    "'binlog_row_event_fragment_threshold')";

static const char *identify(struct zt_sql *sql, struct zt_arena *arena, struct zt_error *err)
{
    struct zt_result identity;
    const char *variable = zt_sql_server(sql)->is_mariadb ? "server_id" : "server_uuid";
    return zt_sql_queryf(sql, arena, &identity, err, "SELECT @@global.%s", variable)
               ? zt_result_text(&identity, 0, 0)
               : NULL;
}

bool zt_source_open(struct zt_source *source, const struct zt_settings *settings,
                    struct zt_error *err)
{
    *source = (struct zt_source){.settings = settings};
    source->sql = zt_sql_connect(&settings->source, ZT_SOURCE_TIMEOUT_SECONDS, err);
    if (!source->sql) {
        return false;
    }
    source->server = *zt_sql_server(source->sql);
    source->identity = identify(source->sql, &source->arena, err);
    /* Scans need the key's index. */
    if (!source->identity ||
        !zt_sql_runf(source->sql, err,
                     "SET lock_wait_timeout = %U /*!80003 , optimizer_switch = "
                     "'use_invisible_indexes=on' */",
                     (uint64_t)ZT_SOURCE_LOCK_WAIT_SECONDS) ||
        !zt_sql_queryf(source->sql, &source->arena, &source->variables, err, variables_query) ||
        !zt_sql_queryf(source->sql, &source->arena, &source->collations, err,
                       "SELECT id, character_set_name FROM information_schema.collations")) {
        return false;
    }
    source->server_id = (uint32_t)strtoul(zt_source_variable(source, "server_id"), NULL, 10);
    source->logs_cascades =
        strcmp(zt_source_variable(source, "innodb_native_foreign_keys"), "OFF") == 0;
    source->has_gtids =
        source->server.is_mariadb || strcmp(zt_source_variable(source, "gtid_mode"), "ON") == 0;
    return true;
}

void zt_source_close(struct zt_source *source)
{
    zt_sql_close(source->sql);
    zt_arena_free(&source->arena);
    *source = (struct zt_source){0};
}

bool zt_source_fail_as_other_server(const char *first, const char *second, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_UNREACHABLE,
                   "the source's address led to server %s and then to %s; unless that was a "
                   "failover, point source.host at one server and not at a load balancer",
                   first, second);
}

struct zt_sql *zt_source_connect_again(const struct zt_source *source, unsigned timeout_seconds,
                                       struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_sql *sql = zt_sql_connect(&source->settings->source, timeout_seconds, err);
    const char *identity = sql ? identify(sql, &arena, err) : NULL;
    if (identity && strcmp(identity, source->identity) == 0) {
        return sql;
    }
    if (identity) {
        zt_source_fail_as_other_server(source->identity, identity, err);
    }
    zt_sql_close(sql);
    return NULL;
}

static const char *value_in(const struct zt_result *variables, const char *name)
{
    for (size_t i = 0; i < variables->row_count; i++) {
        if (strcasecmp(zt_result_text(variables, i, 0), name) == 0) {
            return zt_result_text(variables, i, 1);
        }
    }
    return "";
}

const char *zt_source_variable(const struct zt_source *source, const char *name)
{
    return value_in(&source->variables, name);
}

const char *zt_source_charset(const struct zt_source *source, unsigned collation_id)
{
    for (size_t i = 0; collation_id && i < source->collations.row_count; i++) {
        if (zt_result_number(&source->collations, i, 0) == collation_id) {
            return zt_result_text(&source->collations, i, 1);
        }
    }
    return "utf8mb4"; /* MariaDB lists its newer Unicode collations without an id */
}

struct zt_log_place zt_log_place_at(const char *file, uint64_t offset)
{
    struct zt_log_place place = {.offset = offset};
    snprintf(place.file, sizeof place.file, "%s", file);
    return place;
}

bool zt_source_log_status(struct zt_source *source, struct zt_arena *arena,
                          struct zt_result *status, struct zt_error *err)
{
    bool has_new_name = !source->server.is_mariadb && source->server.version >= 80200;
    return zt_sql_queryf(source->sql, arena, status, err, "SHOW %s STATUS",
                         has_new_name ? "BINARY LOG" : "MASTER") &&
           (status->row_count == 1 ||
            ZT_FAIL(err, ZT_NEEDS_FIX, "the source keeps no binlog: start it with log_bin set"));
}

bool zt_source_log_files(struct zt_source *source, struct zt_arena *arena, struct zt_result *files,
                         struct zt_error *err)
{
    return zt_sql_queryf(source->sql, arena, files, err, "SHOW BINARY LOGS");
}

bool zt_source_retention(struct zt_source *source, int64_t *micros, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result found;
    if (!zt_sql_queryf(source->sql, &arena, &found, err,
                       "SHOW GLOBAL VARIABLES WHERE variable_name IN ('expire_logs_days', "
                       "'binlog_expire_logs_seconds', 'binlog_expire_logs_auto_purge')")) {
        return false;
    }
    double seconds = strtod(value_in(&found, "binlog_expire_logs_seconds"), NULL);
    double days = strtod(value_in(&found, "expire_logs_days"), NULL);
    bool purges = strcmp(value_in(&found, "binlog_expire_logs_auto_purge"), "OFF") != 0;
    *micros = purges ? (int64_t)(seconds > 0 ? seconds * ZT_SECOND : days * ZT_DAY) : 0;
    return true;
}

bool zt_source_probe(struct zt_source *source, struct zt_probe *probe, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result clock;
    struct zt_result status;
    int64_t our_clock = zt_clock_now();
    if (!zt_sql_queryf(source->sql, &arena, &clock, err,
                       "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', NOW(6))") ||
        !zt_source_log_status(source, &arena, &status, err)) {
        return false;
    }
    *probe = (struct zt_probe){
        .clock = (int64_t)zt_result_number(&clock, 0, 0),
        .our_clock = our_clock,
        .end = zt_log_place_at(zt_result_text(&status, 0, 0), zt_result_number(&status, 0, 1)),
    };
    return true;
}

bool zt_source_note_gtid_mode(struct zt_source *source, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result mode;
    if (!source->server.is_mariadb &&
        !zt_sql_queryf(source->sql, &arena, &mode, err, "SELECT @@global.gtid_mode")) {
        return false;
    }
    source->has_gtids = source->server.is_mariadb || strcmp(zt_result_text(&mode, 0, 0), "ON") == 0;
    return true;
}

bool zt_source_gtids(struct zt_source *source, struct zt_gtid_set *set, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result executed;
    return zt_sql_queryf(source->sql, &arena, &executed, err, "SELECT @@global.%s",
                         source->server.is_mariadb ? "gtid_binlog_pos" : "gtid_executed") &&
           zt_gtid_set_parse(set, zt_result_text(&executed, 0, 0), err);
}
