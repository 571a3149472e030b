/* The source server: who it is, and where its log stands. One thread at a time. */
#ifndef ZT_SOURCE_SOURCE_H
#define ZT_SOURCE_SOURCE_H

#include "model/position.h"
#include "sql/connection.h"

/* A link that is silent for this long counts as lost. */
#define ZT_SOURCE_TIMEOUT_SECONDS 30
/* A statement gives up on a metadata lock sooner. */
#define ZT_SOURCE_LOCK_WAIT_SECONDS 5

/* The members are to be read only. */
struct zt_source {
    const struct zt_settings *settings;
    struct zt_sql *sql;
    struct zt_server server;
    const char *identity; /* as in struct zt_position */
    uint32_t server_id;
    bool has_gtids;
    bool logs_cascades;         /* rows that foreign keys change have row events */
    bool hides_channels;        /* of replication, from our user */
    uint64_t resets_as_replica; /* its count of RESETs when it was last seen to replicate */
    struct zt_result variables, collations;
    struct zt_arena arena;
};

/* Borrows the settings. Close the source even if this fails. */
ZT_MUST_CHECK bool zt_source_open(struct zt_source *source, const struct zt_settings *settings,
                                  struct zt_error *err);
void zt_source_close(struct zt_source *source);

/* One more connection, to the very same server. The caller closes it. */
struct zt_sql *zt_source_connect_again(const struct zt_source *source, unsigned timeout_seconds,
                                       struct zt_error *err);

/* For two connections with these identities. Returns false. */
bool zt_source_fail_as_other_server(const char *first, const char *second, struct zt_error *err);

/* A global setting about the log, as it was on opening; "" if the server has no such. */
const char *zt_source_variable(const struct zt_source *source, const char *name);
const char *zt_source_charset(const struct zt_source *source, unsigned collation_id);

static inline bool zt_source_is_mysql_5(const struct zt_source *source)
{
    return !source->server.is_mariadb && source->server.version < 80000;
}

/* All that was committed before `clock` lies before `end`. */
struct zt_probe {
    int64_t clock;     /* the source's */
    int64_t our_clock; /* at the same time */
    struct zt_log_place end;
};
ZT_MUST_CHECK bool zt_source_probe(struct zt_source *source, struct zt_probe *probe,
                                   struct zt_error *err);

/* One row: file, offset, databases logged, databases ignored. */
ZT_MUST_CHECK bool zt_source_log_status(struct zt_source *source, struct zt_arena *arena,
                                        struct zt_result *status, struct zt_error *err);
/* A row for each file, oldest first: name, size. */
ZT_MUST_CHECK bool zt_source_log_files(struct zt_source *source, struct zt_arena *arena,
                                       struct zt_result *files, struct zt_error *err);
/* How long the server keeps a file after its last write; 0 for ever. */
ZT_MUST_CHECK bool zt_source_retention(struct zt_source *source, int64_t *micros,
                                       struct zt_error *err);
/* Brings `has_gtids` up to date. */
ZT_MUST_CHECK bool zt_source_note_gtid_mode(struct zt_source *source, struct zt_error *err);
/* Replaces `set` with all that the server has executed. */
ZT_MUST_CHECK bool zt_source_gtids(struct zt_source *source, struct zt_gtid_set *set,
                                   struct zt_error *err);

/* Without a proof. */
struct zt_log_place zt_log_place_at(const char *file, uint64_t offset);

#endif
