/* What a server means when it ends a dump with error 1236. Only its words tell the causes apart. */
#ifndef ZT_SOURCE_REFUSAL_H
#define ZT_SOURCE_REFUSAL_H

#include <stdint.h>

#include "base/error.h"

/* Rewrites the error that ended the dump of the reader with this id, to name the cause and the
 * fix; see zt_log_loss_of(). `gtid_mode` is the source's, or "" for a dump by GTIDs. Other errors
 * stay as they are. */
void zt_explain_refusal(struct zt_error *err, uint32_t server_id, const char *gtid_mode);

#endif
