/* What the steps of one evolution share. A step that returns false has given up, with a cause. */
#ifndef ZT_SCHEMA_EVOLUTION_WORK_H
#define ZT_SCHEMA_EVOLUTION_WORK_H

#include "schema/evolution/evolution.h"
#include "schema/statement/syntax.h"

/* For what the server would have refused, had the table been as we believe. */
#define ZT_MISFIT "a statement that does not fit the known definition"
#define ZT_UNKNOWN_ENGINE "an engine that ziptail does not know"

struct zt_work {
    struct zt_arena *arena;
    const struct zt_server_settings *server;
    const struct zt_session_settings *session;
    const char *doubt; /* the first cause for giving up */
};

static inline bool zt_give_up(struct zt_work *work, const char *cause)
{
    work->doubt = work->doubt ? work->doubt : cause;
    return false;
}

/* Whether it is MySQL, of that version or later. */
static inline bool zt_is_mysql_from(const struct zt_work *work, unsigned version)
{
    return !work->server->is_mariadb && work->server->version >= version;
}

static inline bool zt_has_mode(const struct zt_work *work, uint64_t any_of)
{
    return (work->session->sql_mode & any_of) != 0;
}

/* Of two databases or two tables. */
bool zt_names_match(const struct zt_work *work, const char *a, const char *b);
/* False if either has no table. */
bool zt_tables_match(const struct zt_work *work, struct zt_table_name a, struct zt_table_name b);

/* explicit_defaults_for_timestamp. */
bool zt_has_explicit_timestamps(const struct zt_work *work);
/* How far the session's zone is east of UTC. False unless that is known, and never changes. */
ZT_MUST_CHECK bool zt_zone_offset(const struct zt_work *work, int64_t *offset);

#endif
