/* The events inside one of MySQL's compressed transactions. */
#ifndef ZT_BINLOG_PAYLOAD_H
#define ZT_BINLOG_PAYLOAD_H

#include "base/error.h"
#include "base/wire.h"

#define ZT_EVENT_HEADER_SIZE 19

/* {0} has no events. The owner frees it with zt_payload_free(). The members are private. */
struct zt_payload {
    struct ZSTD_DCtx_s *zstd;
    bool is_compressed;
    bool is_inside_frame;
    struct zt_reader input;
    struct zt_buf window; /* inflated; what lies before `handed_out` is done with */
    size_t handed_out;
};

void zt_payload_free(struct zt_payload *payload);

/* Starts on the body of a payload event, which it borrows. False if that is damaged. */
ZT_MUST_CHECK bool zt_payload_open(struct zt_payload *payload, struct zt_reader *body);

/* One whole event, without a checksum, borrowed until the next call. An error means damage. */
ZT_MUST_CHECK enum zt_step zt_payload_next(struct zt_payload *payload, struct zt_bytes *raw);

#endif
