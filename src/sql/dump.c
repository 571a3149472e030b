#include "sql/dump.h"

#include "model/position.h"
#include "sql/failure.h"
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
    struct zt_library_dump dump = {
        .file = request->after ? "" : request->file,
        .offset = request->after ? ZT_LOG_FIRST_OFFSET : request->offset,
        .server_id = request->server_id,
    };
    if (request->after && !zt_sql_server(sql)->is_mariadb) {
        zt_gtid_set_add_wire(&gtids, request->after);
        dump.gtids = zt_buf_bytes(&gtids);
    }
    return announce(sql, request, has_checksums, err) &&
           (zt_library_start_dump(sql->mysql, &dump) || zt_sql_fail(sql, err));
}

enum zt_step zt_dump_next(struct zt_sql *sql, struct zt_bytes *event, struct zt_error *err)
{
    struct zt_bytes packet;
    if (!zt_library_read_dump(sql->mysql, &packet)) {
        zt_sql_fail(sql, err);
        return ZT_STEP_ERROR;
    }
    if (packet.size == 0) {
        return ZT_STEP_END;
    }
    *event = zt_bytes_of(packet.data + 1, packet.size - 1); /* after the packet's status byte */
    return ZT_STEP_ITEM;
}
