#include "schema/evolution/work.h"

#include "base/text.h"
#include "base/time.h"

bool zt_names_match(const struct zt_work *work, const char *a, const char *b)
{
    return work->server->folds_names ? zt_text_same_name(a, b) : strcmp(a, b) == 0;
}

bool zt_tables_match(const struct zt_work *work, struct zt_table_name a, struct zt_table_name b)
{
    return zt_table_name_equal(a, b, work->server->folds_names);
}

bool zt_has_explicit_timestamps(const struct zt_work *work)
{
    const struct zt_session_settings *session = work->session;
    if (work->server->is_mariadb) {
        return session->options & ZT_OPTION_MARIADB_EXPLICIT_TIMESTAMPS;
    }
    return session->has_timestamp_setting ? session->explicit_timestamps
                                          : work->server->explicit_timestamps;
}

bool zt_zone_offset(const struct zt_work *work, int64_t *offset)
{
    struct zt_bytes logged = work->session->time_zone;
    const char *zone = zt_arena_copy(work->arena, logged.data, logged.size);
    *offset = 0;
    return strcmp(zone, "UTC") == 0 || strcmp(zone, "Etc/UTC") == 0 ||
           (strcmp(zone, "SYSTEM") == 0 && work->server->is_in_utc) ||
           zt_offset_parse(zone, offset);
}
