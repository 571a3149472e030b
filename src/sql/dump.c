#include "sql/dump.h"

#include "model/position.h"
#include "sql/handle.h"

static bool announce(struct zt_sql *sql, const struct zt_dump_request *request, bool *has_checksums,
                     struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(gtids);
    struct zt_result checksum;
    /* Servers read the variables under either of their names. MariaDB's capability 4 is GTIDs. */
    if (!zt_sql_queryf(sql, &arena, &checksum, err,
                       "SELECT @master_binlog_checksum := @@global.binlog_checksum, "
                       "@source_binlog_checksum := @@global.binlog_checksum, "
                       "@master_heartbeat_period := 1000000000, "
                       "@source_heartbeat_period := 1000000000, @mariadb_slave_capability := 4")) {
        return false;
    }
    *has_checksums = strcmp(zt_result_text(&checksum, 0, 0), "NONE") != 0;
    if (!request->after || !zt_sql_server(sql)->is_mariadb) {
        return true;
    }
    zt_gtid_set_add_text(&gtids, request->after);
    return zt_sql_runf(sql, err, "SET @slave_connect_state = %Q, @slave_gtid_strict_mode = 0",
                       zt_buf_text(&gtids));
}

bool zt_dump_start(struct zt_sql *sql, const struct zt_dump_request *request, bool *has_checksums,
                   struct zt_error *err)
{
    ZT_LOCAL_BUF(gtids);
    MYSQL_RPL dump = {
        .file_name = request->after ? "" : request->file,
        .start_position = request->after ? ZT_LOG_FIRST_OFFSET : request->offset,
        .server_id = request->server_id,
    };
    if (request->after && !zt_sql_server(sql)->is_mariadb) {
        zt_gtid_set_add_wire(&gtids, request->after);
        dump.flags = MYSQL_RPL_GTID;
        dump.gtid_set_arg = gtids.data;
        dump.gtid_set_encoded_size = gtids.size;
    }
    return announce(sql, request, has_checksums, err) &&
           (mysql_binlog_open(zt_sql_handle(sql), &dump) == 0 || zt_sql_fail(sql, err));
}

enum zt_step zt_dump_next(struct zt_sql *sql, struct zt_bytes *event, struct zt_error *err)
{
    MYSQL_RPL dump = {0};
    if (mysql_binlog_fetch(zt_sql_handle(sql), &dump) != 0) {
        zt_sql_fail(sql, err);
        return ZT_STEP_ERROR;
    }
    if (dump.size == 0) {
        return ZT_STEP_END;
    }
    *event = zt_bytes_of(dump.buffer + 1, dump.size - 1); /* after the packet's status byte */
    return ZT_STEP_ITEM;
}
