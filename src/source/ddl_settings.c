#include "source/ddl_settings.h"

#include "base/charset.h"

enum {
    ENGINE,
    UTF8,
    EXPLICIT_TIMESTAMPS,
    SYSTEM_ZONE
};
static const char variables_query[] =
    "SELECT @@global.default_storage_engine, CHARSET(CONVERT('' USING utf8)), "
    "@@global.explicit_defaults_for_timestamp + 0, @@global.system_time_zone";

enum {
    ID,
    NAME,
    CHARSET,
    MAX_BYTES,
    IS_DEFAULT
};
static const char collations_query[] =
    "SELECT id, %s, character_set_name, maxlen, is_default FROM information_schema.%s "
    "JOIN information_schema.character_sets USING (character_set_name)";

bool zt_server_settings_read(struct zt_sql *sql, struct zt_arena *arena,
                             struct zt_server_settings *settings, struct zt_error *err)
{
    const struct zt_server *server = zt_sql_server(sql);
    struct zt_result variables;
    struct zt_result rows;
    /* Only that other table has MariaDB's newer collations by their full names. */
    if (!zt_sql_queryf(sql, arena, &variables, err, variables_query) ||
        !zt_sql_queryf(sql, arena, &rows, err, collations_query,
                       server->is_mariadb ? "full_collation_name" : "collation_name",
                       server->is_mariadb ? "collation_character_set_applicability"
                                          : "collations")) {
        return false;
    }
    *settings = (struct zt_server_settings){
        .is_mariadb = server->is_mariadb,
        .version = server->version,
        .folds_names = server->folds_names,
        .default_engine = zt_result_text(&variables, 0, ENGINE),
        .utf8_charset = zt_charset_modern_name(arena, zt_result_text(&variables, 0, UTF8)),
        .explicit_timestamps = zt_result_number(&variables, 0, EXPLICIT_TIMESTAMPS) != 0,
        .is_in_utc = strcmp(zt_result_text(&variables, 0, SYSTEM_ZONE), "UTC") == 0,
    };
    for (size_t i = 0; i < rows.row_count; i++) {
        *ZT_APPEND(arena, settings->collations, settings->collation_count) = (struct zt_collation){
            .id = (unsigned)zt_result_number(&rows, i, ID),
            .name = zt_charset_modern_name(arena, zt_result_text(&rows, i, NAME)),
            .charset = zt_charset_modern_name(arena, zt_result_text(&rows, i, CHARSET)),
            .max_bytes = (uint32_t)ZT_MAX(zt_result_number(&rows, i, MAX_BYTES), 1),
            .is_default = strcmp(zt_result_text(&rows, i, IS_DEFAULT), "Yes") == 0,
        };
    }
    return true;
}

const struct zt_server_settings *zt_server_settings_get(struct zt_settings_cache *cache,
                                                        struct zt_sql *sql, struct zt_error *err)
{
    cache->is_read =
        cache->is_read || zt_server_settings_read(sql, &cache->arena, &cache->settings, err);
    return cache->is_read ? &cache->settings : NULL;
}
