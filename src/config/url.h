/* A server's address as one word: mysql://user:password@host:port/database?ssl-mode=required */
#ifndef ZT_CONFIG_URL_H
#define ZT_CONFIG_URL_H

#include "base/error.h"
#include "base/memory.h"
#include "model/settings.h"

/* Only the user, and the host or a `socket` parameter, are needed. *database is NULL if the URL
 * has none. The results live in `arena`. A failure is ZT_USAGE, and repeats no part of the URL,
 * since any part of a mistyped one may be the password. */
ZT_MUST_CHECK bool zt_url_read(struct zt_arena *arena, const char *url,
                               struct zt_endpoint *endpoint, const char **database,
                               struct zt_error *err);

#endif
