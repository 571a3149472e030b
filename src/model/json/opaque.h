/* The text that MySQL prints for a JSON scalar of a binary type: "base64:type15:AP8=". */
#ifndef ZT_MODEL_JSON_OPAQUE_H
#define ZT_MODEL_JSON_OPAQUE_H

#include "base/buffer.h"

#define ZT_JSON_OPAQUE_PREFIX "base64:type"

/* `code` is the server's for the SQL type. */
void zt_json_opaque_add_text(struct zt_buf *out, uint8_t code, struct zt_bytes bytes);

/* The reverse: appends the bytes. False if it is no such text. */
ZT_MUST_CHECK bool zt_json_opaque_parse(struct zt_buf *bytes, uint8_t *code, struct zt_bytes text);

#endif
