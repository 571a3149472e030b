/* Files that hold a password or a key. A failure is ZT_NEEDS_FIX, and never shows the contents. */
#ifndef ZT_BASE_SECRET_H
#define ZT_BASE_SECRET_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

/* Without what an editor adds: a byte order mark, UTF-16, line ends at the end. */
ZT_MUST_CHECK bool zt_secret_read(const char *path, struct zt_buf *secret, struct zt_error *err);
/* The same, and it must be one line. The text lives in `arena`. */
ZT_MUST_CHECK bool zt_password_read(struct zt_arena *arena, const char *path, const char **password,
                                    struct zt_error *err);

#endif
