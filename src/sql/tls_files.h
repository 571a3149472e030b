/* Finds the TLS file that made a login fail, since the client libraries do not name it. */
#ifndef ZT_SQL_TLS_FILES_H
#define ZT_SQL_TLS_FILES_H

#include "base/error.h"
#include "model/settings.h"

/* Fails with ZT_NEEDS_FIX if one is missing, cut short or no match for another. */
ZT_MUST_CHECK bool zt_tls_files_check(const struct zt_endpoint *endpoint, struct zt_error *err);

#endif
