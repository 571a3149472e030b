/* A capture's row changes, written as chain operations. */
#ifndef ZT_CAPTURE_OPERATIONS_H
#define ZT_CAPTURE_OPERATIONS_H

#include "capture/tracking.h"

/* For capture/sink.h. */
ZT_MUST_CHECK bool zt_capture_take_row(void *context, size_t index, struct zt_bytes before,
                                       struct zt_bytes after, struct zt_error *err);
ZT_MUST_CHECK bool zt_capture_take_cascaded_row(void *context, size_t index, struct zt_bytes before,
                                                struct zt_bytes after, struct zt_error *err);

/* Closes the chain of each key that is live as of the last commit. */
ZT_MUST_CHECK bool zt_capture_close_all(struct zt_capture *capture, struct zt_tracked *tracked,
                                        struct zt_error *err);

#endif
