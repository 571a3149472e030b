/* The bodies of the events that carry a statement. */
#ifndef ZT_BINLOG_QUERY_H
#define ZT_BINLOG_QUERY_H

#include "base/wire.h"
#include "binlog/event.h"
#include "model/ddl_settings.h"

/* Fills a zeroed `query`. False, or sets `overrun`, if the body is damaged. */
ZT_MUST_CHECK bool zt_query_read(struct zt_reader *in, bool is_load_data,
                                 struct zt_query_event *query);

/* From a query event's `status`, whose bytes it borrows. */
struct zt_session_settings zt_query_settings(struct zt_bytes status);

#endif
