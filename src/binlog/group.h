/* The bodies of the events that start a transaction. Each fills a zeroed `group`, and is false or
 * sets `overrun` if the body is damaged. */
#ifndef ZT_BINLOG_GROUP_H
#define ZT_BINLOG_GROUP_H

#include "base/wire.h"
#include "binlog/event.h"

ZT_MUST_CHECK bool zt_group_read_mysql(struct zt_reader *in, bool is_anonymous,
                                       struct zt_group_event *group);
ZT_MUST_CHECK bool zt_group_read_tagged(struct zt_reader *in, struct zt_group_event *group);
ZT_MUST_CHECK bool zt_group_read_mariadb(struct zt_reader *in, uint32_t server_id,
                                         struct zt_group_event *group);

#endif
