/* What a connection has learnt of its server. */
#ifndef ZT_SQL_SERVER_H
#define ZT_SQL_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct zt_server {
    bool is_mariadb;
    unsigned version; /* 80402 for 8.4.2 */
    uint64_t connection_id;
    size_t max_packet;
    size_t max_transaction; /* max_binlog_cache_size */
    bool folds_names;       /* lower_case_table_names: database and table names match in any case */
};

#endif
