/* What a connection is made of, for the files of sql/ alone. */
#ifndef ZT_SQL_HANDLE_H
#define ZT_SQL_HANDLE_H

#include "base/index.h"
#include "base/memory.h"
#include "sql/library/library.h"
#include "sql/server.h"

struct zt_sql {
    MYSQL *mysql;
    const struct zt_endpoint *endpoint;
    struct zt_server server;
    struct zt_index answers; /* of zt_sql_recallf(), in `arena` */
    struct zt_arena arena;
    int socket; /* our own duplicate: the library closes its descriptor when the link fails */
    struct zt_sql *next; /* among the open ones */
};

#endif
