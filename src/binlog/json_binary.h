/* MySQL's binary JSON to the encoding of model/json/document.h. */
#ifndef ZT_BINLOG_JSON_BINARY_H
#define ZT_BINLOG_JSON_BINARY_H

#include "base/buffer.h"

/* Appends the value, which lies inside `depth` arrays and objects, as a server of that major
 * version reads it. False if it is damaged or passes ZT_JSON_MAX_DEPTH. Time and memory are linear
 * in its size, whatever its offsets say. */
ZT_MUST_CHECK bool zt_json_binary_read(struct zt_buf *document, struct zt_bytes binary,
                                       unsigned server_major, unsigned depth,
                                       struct zt_buf *scratch);

#endif
