/* What the source's settings add to the meaning of its DDL, as they are now. */
#ifndef ZT_SOURCE_DDL_SETTINGS_H
#define ZT_SOURCE_DDL_SETTINGS_H

#include "model/ddl_settings.h"
#include "sql/connection.h"

/* The result lives in `arena`. */
ZT_MUST_CHECK bool zt_server_settings_read(struct zt_sql *sql, struct zt_arena *arena,
                                           struct zt_server_settings *settings,
                                           struct zt_error *err);

/* Reads them once, when they are first needed. Start with {0}; the owner frees the arena. */
struct zt_settings_cache {
    bool is_read;
    struct zt_server_settings settings;
    struct zt_arena arena;
};

/* NULL on failure. */
const struct zt_server_settings *zt_server_settings_get(struct zt_settings_cache *cache,
                                                        struct zt_sql *sql, struct zt_error *err);

#endif
