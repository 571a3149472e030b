/* A connection as a replica: it asks for the binlog, and then serves for nothing else. */
#ifndef ZT_SQL_DUMP_H
#define ZT_SQL_DUMP_H

#include "model/gtid.h"
#include "sql/connection.h"

/* The server's number for every refusal to send its log. */
#define ZT_SQL_DUMP_REFUSED 1236

struct zt_dump_request {
    /* 0 ends the dump at the log's end, and disturbs no other reader. Otherwise the dump waits
     * there, with a heartbeat every second. */
    uint32_t server_id;
    const struct zt_gtid_set *after; /* NULL: start at the file and offset */
    const char *file;
    uint32_t offset;
};

/* *has_checksums says whether the events before the first format description have one. */
ZT_MUST_CHECK bool zt_dump_start(struct zt_sql *sql, const struct zt_dump_request *request,
                                 bool *has_checksums, struct zt_error *err);

/* The next event, borrowed until the next call. */
ZT_MUST_CHECK enum zt_step zt_dump_next(struct zt_sql *sql, struct zt_bytes *event,
                                        struct zt_error *err);

#endif
