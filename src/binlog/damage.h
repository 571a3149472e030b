/* The error for bytes that no server writes. */
#ifndef ZT_BINLOG_DAMAGE_H
#define ZT_BINLOG_DAMAGE_H

#include "base/error.h"

/* `what` is a noun, such as "table map". */
static inline bool zt_fail_damaged(const char *what, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the binlog has a damaged %s; check the file with mysqlbinlog", what);
}

#endif
