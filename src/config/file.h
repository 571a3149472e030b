/* Small files, read whole. */
#ifndef ZT_CONFIG_FILE_H
#define ZT_CONFIG_FILE_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

/* Fails as soon as the file has more than `limit` bytes. */
ZT_MUST_CHECK bool zt_config_read_file(const char *path, size_t limit, struct zt_buf *contents,
                                       struct zt_error *err);

/* A password or key, without what an editor adds: a byte order mark, UTF-16, line ends at the
 * end. */
ZT_MUST_CHECK bool zt_config_read_secret(const char *path, struct zt_buf *secret,
                                         struct zt_error *err);

/* A relative path starts at the working folder. Links are left as they are. */
ZT_MUST_CHECK bool zt_config_absolute_path(struct zt_arena *arena, const char *path,
                                           const char **absolute, struct zt_error *err);

#endif
