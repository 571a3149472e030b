/* The servers' binary DECIMAL. */
#ifndef ZT_BINLOG_DECIMAL_H
#define ZT_BINLOG_DECIMAL_H

#include "base/buffer.h"

/* In bytes. 0 if there is no such type. */
uint8_t zt_decimal_size(unsigned precision, unsigned scale);

/* Appends the number as the server prints it: "-0.50". False if it is damaged. */
ZT_MUST_CHECK bool zt_decimal_add_text(struct zt_buf *out, struct zt_bytes binary,
                                       unsigned precision, unsigned scale);

#endif
