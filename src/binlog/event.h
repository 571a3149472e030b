/* Binlog event bytes to typed events, for MySQL 5.7 to 9 and MariaDB. No I/O. Any input is
 * safe: what is damaged is an error, and so is what is unknown, unless the server marks it as
 * ignorable. */
#ifndef ZT_BINLOG_EVENT_H
#define ZT_BINLOG_EVENT_H

#include "model/gtid.h"

/* Of an event, and of anything in it once inflated: the most that a server can be set to send. */
#define ZT_EVENT_MAX_SIZE (1025 * ZT_MIB)

enum zt_event_kind {
    ZT_EVENT_NOISE,      /* known to say nothing about rows: annotations, checkpoints, Stop… */
    ZT_EVENT_FORMAT,     /* a file's format description */
    ZT_EVENT_ROTATE,     /* place: where the log goes on */
    ZT_EVENT_HEARTBEAT,  /* place: how far the server has sent or skipped */
    ZT_EVENT_GROUP,      /* group: a GTID event, anonymous or not, which starts a transaction */
    ZT_EVENT_QUERY,      /* query. A LOAD DATA in statement format is one too */
    ZT_EVENT_TABLE_MAP,  /* table_map */
    ZT_EVENT_ROWS,       /* rows */
    ZT_EVENT_XID,        /* a commit */
    ZT_EVENT_XA_PREPARE, /* xa */
    ZT_EVENT_PAYLOAD,    /* a compressed transaction: read on with zt_decoder_next_inner() */
    ZT_EVENT_INCIDENT,   /* the server says that its log lacks changes */
};

struct zt_place_event {
    struct zt_bytes file;
    uint64_t offset; /* MySQL's heartbeats may have only its low 32 bits */
};

/* MariaDB logs an ALTER twice under binlog_alter_two_phase; only its commit counts. */
enum zt_alter_phase {
    ZT_ALTER_WHOLE,
    ZT_ALTER_START,
    ZT_ALTER_COMMIT,
    ZT_ALTER_ROLLBACK,
};

struct zt_group_event {
    struct zt_gtid gtid;
    int64_t commit_time; /* original_commit_timestamp; 0 where it is absent */
    bool implies_begin;  /* MariaDB: no BEGIN or XA START follows, but a commit will */
    enum zt_alter_phase alter_phase;
};

/* Those that a statement opened. Only MySQL logs them. */
struct zt_database_list {
    bool is_given;
    struct zt_bytes names; /* each ends in a NUL; empty if the server cannot name them all */
};

struct zt_query_event {
    struct zt_bytes database;  /* the session's default; UTF-8 */
    struct zt_bytes text;      /* in the client's character set */
    struct zt_bytes status;    /* the session's settings, for zt_query_settings() */
    unsigned client_collation; /* its id; 0 where it is absent */
    bool ansi_quotes, no_backslash_escapes;
    bool is_strict;       /* a value that it could not keep would have made it fail */
    unsigned error_code;  /* what the statement ended with on the source */
    int64_t microseconds; /* to add to `timestamp`, where the event has them */
    struct zt_database_list databases;
};

struct zt_table_map_event {
    uint64_t table_id;
    struct zt_bytes database, table;
    struct zt_bytes columns; /* all that follows the names, for zt_row_format_new() */
    bool is_mariadb;         /* the server that wrote it */
    unsigned server_major;
};

enum zt_rows_kind {
    ZT_ROWS_INSERT,
    ZT_ROWS_UPDATE,
    ZT_ROWS_DELETE,
};

struct zt_rows_event {
    uint64_t table_id;
    enum zt_rows_kind kind;
    bool ends_statement;   /* the table maps before it are no longer needed */
    bool hides_no_cascade; /* foreign keys were off, or what they changed has row events too */
    bool has_json_diffs;
    bool is_compressed;   /* zt_row_format_open() inflates it, so other tables' rows cost nothing */
    struct zt_bytes body; /* from the column count on */
};

static inline bool zt_rows_may_cascade(const struct zt_rows_event *rows)
{
    return rows->kind != ZT_ROWS_INSERT && !rows->hides_no_cascade;
}

struct zt_xa_event {
    bool is_one_phase; /* committed, not prepared */
    uint32_t format_id;
    struct zt_bytes gtrid, bqual;
};

/* Its bytes are borrowed from the input or from the decoder, until the next call on that. */
struct zt_event {
    enum zt_event_kind kind;
    uint8_t type;          /* the server's code, for messages */
    uint32_t timestamp;    /* seconds */
    uint32_t server_id;    /* of the server on which it first ran */
    uint32_t end_offset;   /* the low 32 bits of where it ends in its file; 0 if it is in none */
    bool is_artificial;    /* made for this connection; not in the file at this place */
    bool is_unknown;       /* noise only because the server says that it may be ignored */
    bool is_session_bound; /* a name in the statement may mean a temporary table */
    union {
        struct zt_place_event place;
        struct zt_group_event group;
        struct zt_query_event query;
        struct zt_table_map_event table_map;
        struct zt_rows_event rows;
        struct zt_xa_event xa;
    };
};

/* Remembers the last format description of one stream. */
struct zt_decoder;

/* `has_checksums` holds for the events before the first format description. The caller frees. */
struct zt_decoder *zt_decoder_new(bool has_checksums);
void zt_decoder_free(struct zt_decoder *decoder); /* accepts NULL */

/* Verifies the checksum of one whole event, and decodes it. */
ZT_MUST_CHECK bool zt_decoder_read(struct zt_decoder *decoder, struct zt_bytes raw,
                                   struct zt_event *event, struct zt_error *err);

/* The events inside the last ZT_EVENT_PAYLOAD, whose bytes must still be there. It inflates as
 * it goes, so memory follows the largest event and not the transaction. */
ZT_MUST_CHECK enum zt_step zt_decoder_next_inner(struct zt_decoder *decoder, struct zt_event *event,
                                                 struct zt_error *err);

#endif
