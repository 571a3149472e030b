/* What a statement does to the record and the chains of a capture's table. */
#ifndef ZT_CAPTURE_DDL_H
#define ZT_CAPTURE_DDL_H

#include "capture/tracking.h"

/* For capture/sink.h. */
ZT_MUST_CHECK bool zt_capture_evolve(void *context, size_t index, const struct zt_table_ddl *ddl,
                                     bool *is_read, struct zt_error *err);
ZT_MUST_CHECK bool zt_capture_take_ddl(void *context, size_t index, const struct zt_touch *touch,
                                       struct zt_error *err);

#endif
