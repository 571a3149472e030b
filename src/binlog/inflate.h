/* MariaDB's compressed events and columns. */
#ifndef ZT_BINLOG_INFLATE_H
#define ZT_BINLOG_INFLATE_H

#include "base/buffer.h"

/* {0} is ready for use. The owner frees it with zt_inflater_free(). The members are private. */
struct zt_inflater {
    struct z_stream_s *stream;
    struct zt_buf out;
};

void zt_inflater_free(struct zt_inflater *inflater);

/* Replaces *bytes, which start with MariaDB's header, with their inflated form. That is borrowed
 * until the next call. False if they are damaged or would pass ZT_EVENT_MAX_SIZE. */
ZT_MUST_CHECK bool zt_inflate(struct zt_inflater *inflater, struct zt_bytes *bytes);

#endif
