/* JSON documents as text. */
#ifndef ZT_MODEL_JSON_PRINT_H
#define ZT_MODEL_JSON_PRINT_H

#include "base/buffer.h"

/* Appends the document exactly as MySQL prints it. */
void zt_json_print(struct zt_buf *out, struct zt_bytes document);

#endif
