/* JSON documents as text. */
#ifndef ZT_MODEL_JSON_PRINT_H
#define ZT_MODEL_JSON_PRINT_H

#include "base/buffer.h"

/* Appends the document exactly as MySQL 8 prints it. */
void zt_json_print(struct zt_buf *out, struct zt_bytes document);

/* The same for one scalar. */
void zt_json_print_string(struct zt_buf *out, struct zt_bytes text);
void zt_json_print_double(struct zt_buf *out, double real);

#endif
