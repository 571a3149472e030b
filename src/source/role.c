#include "source/role.h"

enum {
    SPECIFIC_ACCESS_DENIED = 1227
};

/* In a row of replica status. MariaDB's, for all channels, has two more columns in front. */
enum {
    RECEIVES = 10,
    APPLIES = 11,
    MARIADB_SHIFT = 2,
};

enum {
    IS_APPLYING,
    HAS_TRACES,
    RESETS,
    IS_READ_ONLY
};
/* The heartbeat period is the unnamed channel's, and outlasts its removal until a restart. The
 * GTIDs show a named one, until the server writes by itself. */
static const char traces_query[] =
    "SELECT MAX(variable_name = 'SLAVES_RUNNING' AND variable_value > 0), "
    "MAX(variable_name = 'SLAVE_HEARTBEAT_PERIOD' AND variable_value > 0) OR "
    "@@gtid_slave_pos <> '' AND @@gtid_slave_pos = @@gtid_binlog_pos, "
    "MAX(IF(variable_name = 'COM_RESET', variable_value, '')), @@global.read_only NOT IN ('0', "
    "'OFF') "
    "FROM information_schema.global_status WHERE variable_name IN "
    "('SLAVES_RUNNING', 'SLAVE_HEARTBEAT_PERIOD', 'COM_RESET')";

static bool says_yes(const struct zt_result *channels, size_t row, size_t column)
{
    return strcmp(zt_result_text(channels, row, column), "Yes") == 0;
}

static bool read_channels(struct zt_source *source, enum zt_role *role, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result channels;
    size_t shift = source->server.is_mariadb ? MARIADB_SHIFT : 0;
    const char *query = source->server.is_mariadb         ? "SHOW ALL SLAVES STATUS"
                        : source->server.version >= 80022 ? "SHOW REPLICA STATUS"
                                                          : "SHOW SLAVE STATUS";
    if (!zt_sql_queryf(source->sql, &arena, &channels, err, query)) {
        return false;
    }
    *role = channels.row_count > 0 ? ZT_ROLE_STOPPED_REPLICA : ZT_ROLE_PRIMARY;
    for (size_t i = 0; i < channels.row_count; i++) {
        if (says_yes(&channels, i, RECEIVES + shift) && says_yes(&channels, i, APPLIES + shift)) {
            *role = ZT_ROLE_REPLICA;
        }
    }
    /* That leaves out a group's channels. Its secondaries are the members that take no writes. */
    if (channels.row_count > 0 || !zt_source_variable(source, "group_replication_group_name")[0]) {
        return true;
    }
    bool ok = zt_sql_queryf(source->sql, &arena, &channels, err, "SELECT @@global.super_read_only");
    *role = zt_result_number(&channels, 0, 0) ? ZT_ROLE_REPLICA : ZT_ROLE_PRIMARY;
    return ok;
}

/* All that tells RESET SLAVE ALL from STOP SLAVE is the count of RESET statements of any kind. */
static bool infer_from_traces(struct zt_source *source, enum zt_role *role, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result seen;
    if (!zt_sql_queryf(source->sql, &arena, &seen, err, traces_query)) {
        return false;
    }
    uint64_t resets = zt_result_number(&seen, 0, RESETS);
    if (zt_result_number(&seen, 0, IS_APPLYING)) {
        source->resets_as_replica = resets;
        *role = ZT_ROLE_REPLICA;
    } else if (!zt_result_number(&seen, 0, HAS_TRACES)) {
        *role = ZT_ROLE_PRIMARY;
    } else if (resets > source->resets_as_replica && !zt_result_number(&seen, 0, IS_READ_ONLY)) {
        *role = ZT_ROLE_LIKELY_PRIMARY;
    } else {
        *role = ZT_ROLE_STOPPED_REPLICA;
    }
    return true;
}

bool zt_source_role(struct zt_source *source, enum zt_role *role, struct zt_error *err)
{
    if (!source->hides_channels && read_channels(source, role, err)) {
        return true;
    }
    /* MariaDB shows them only to SLAVE MONITOR, which ziptail does not demand. */
    source->hides_channels = source->hides_channels ||
                             (source->server.is_mariadb && err->sql_code == SPECIFIC_ACCESS_DENIED);
    return source->hides_channels && infer_from_traces(source, role, err);
}

bool zt_source_is_replica(struct zt_source *source, bool *is_replica, struct zt_error *err)
{
    enum zt_role role = ZT_ROLE_PRIMARY;
    bool ok = zt_source_role(source, &role, err);
    *is_replica = zt_role_is_replica(role);
    return ok;
}

const char *zt_promotion_advice(const struct zt_source *source)
{
    if (source->hides_channels) {
        return "run STOP SLAVE and RESET SLAVE ALL on it, and GRANT SLAVE MONITOR ON *.* to "
               "source.user so that ziptail can see that";
    }
    return !source->server.is_mariadb && source->server.version >= 80022
               ? "run STOP REPLICA and RESET REPLICA ALL on it"
               : "run STOP SLAVE and RESET SLAVE ALL on it";
}
