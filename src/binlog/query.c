#include "binlog/query.h"

#include "base/time.h"
#include "binlog/packed.h"

#define LOAD_DATA_HEADER_SIZE 13
#define ALTER_ENDS 0x0C /* the phases that name the start's number */
#define TOO_MANY_DATABASES 254

/* The session's state, as far as it is written before the last thing that we need. */
enum {
    STATUS_FLAGS = 0,
    STATUS_SQL_MODE = 1,
    STATUS_AUTO_INCREMENT = 3,
    STATUS_CHARSETS = 4,
    STATUS_TIME_ZONE = 5,
    STATUS_CATALOG = 6,
    STATUS_TIME_NAMES = 7,
    STATUS_DATABASE_CHARSET = 8,
    STATUS_TABLES_FOR_UPDATE = 9,
    STATUS_DATA_WRITTEN = 10,
    STATUS_INVOKER = 11,
    STATUS_DATABASES = 12,
    STATUS_MICROSECONDS = 13,
    STATUS_EXPLICIT_TIMESTAMPS = 16,
    STATUS_XID = 17,
    STATUS_UTF8MB4_COLLATION = 18,
    STATUS_MARIADB_MICROSECONDS = 128,
    STATUS_MARIADB_XID = 129,
    STATUS_MARIADB_ALTER_PHASE = 130,
    STATUS_MARIADB_COLLATIONS = 131,
};

/* An empty name stands for those that foreign keys may reach. */
static struct zt_database_list read_databases(struct zt_reader *in)
{
    unsigned left = zt_read_byte(in);
    struct zt_reader start = *in;
    bool is_whole = true;
    for (uint8_t last = 0; left > 0 && left != TOO_MANY_DATABASES;) {
        uint8_t byte = zt_read_byte(in);
        is_whole &= byte != 0 || last != 0;
        left -= byte == 0;
        last = byte;
    }
    return (struct zt_database_list){true,
                                     zt_read_bytes(&start, is_whole ? start.left - in->left : 0)};
}

static void read_status(struct zt_reader *in, struct zt_session_settings *settings,
                        struct zt_database_list *databases)
{
    while (in->left > 0) {
        switch (zt_read_byte(in)) {
        case STATUS_FLAGS:
            settings->options = (uint32_t)zt_read_le(in, 4);
            break;
        case STATUS_SQL_MODE:
            settings->sql_mode = zt_read_le(in, 8);
            break;
        case STATUS_CHARSETS:
            settings->client_collation = (unsigned)zt_read_le(in, 2);
            settings->connection_collation = (unsigned)zt_read_le(in, 2);
            settings->server_collation = (unsigned)zt_read_le(in, 2);
            break;
        case STATUS_UTF8MB4_COLLATION:
            settings->utf8mb4_collation = (unsigned)zt_read_le(in, 2);
            break;
        case STATUS_MARIADB_COLLATIONS:
            settings->remaps_collations = zt_read_byte(in) > 0;
            return;
        case STATUS_EXPLICIT_TIMESTAMPS:
            settings->has_timestamp_setting = true;
            settings->explicit_timestamps = zt_read_byte(in) != 0;
            break;
        case STATUS_TIME_ZONE:
            settings->time_zone = zt_read_prefixed(in, 1);
            break;
        case STATUS_MICROSECONDS:
        case STATUS_MARIADB_MICROSECONDS:
            settings->microseconds = (int64_t)zt_read_le(in, 3);
            break;
        case STATUS_MARIADB_ALTER_PHASE:
            zt_read_bytes(in, zt_read_byte(in) & ALTER_ENDS ? 8 : 0);
            break;
        case STATUS_TIME_NAMES:
        case STATUS_DATABASE_CHARSET:
            zt_read_bytes(in, 2);
            break;
        case STATUS_AUTO_INCREMENT:
        case STATUS_DATA_WRITTEN:
            zt_read_bytes(in, 4);
            break;
        case STATUS_TABLES_FOR_UPDATE:
        case STATUS_XID:
        case STATUS_MARIADB_XID:
            zt_read_bytes(in, 8);
            break;
        case STATUS_CATALOG:
            zt_read_prefixed(in, 1);
            break;
        case STATUS_INVOKER:
            zt_read_prefixed(in, 1); /* user */
            zt_read_prefixed(in, 1); /* host */
            break;
        case STATUS_DATABASES:
            *databases = read_databases(in);
            break;
        default:
            return; /* servers put newer items last, so that older readers can stop here */
        }
    }
}

struct zt_session_settings zt_query_settings(struct zt_bytes status)
{
    struct zt_reader in = zt_reader_of(status);
    struct zt_session_settings settings = {0};
    read_status(&in, &settings, &(struct zt_database_list){0});
    return settings;
}

bool zt_query_read(struct zt_reader *in, bool is_load_data, struct zt_query_event *query)
{
    zt_read_bytes(in, 8); /* the thread and the duration */
    size_t database_size = zt_read_byte(in);
    query->error_code = (unsigned)zt_read_le(in, 2);
    size_t status_size = zt_read_le(in, 2);
    zt_read_bytes(in, is_load_data ? LOAD_DATA_HEADER_SIZE : 0);
    query->status = zt_read_bytes(in, status_size);
    query->database = zt_read_bytes(in, database_size);
    uint8_t terminator = zt_read_byte(in);
    query->text = zt_read_rest(in);
    struct zt_reader status = zt_reader_of(query->status);
    struct zt_session_settings settings = {0};
    read_status(&status, &settings, &query->databases);
    query->client_collation = settings.client_collation;
    query->ansi_quotes = settings.sql_mode & ZT_MODE_ANSI_QUOTES;
    query->no_backslash_escapes = settings.sql_mode & ZT_MODE_NO_BACKSLASH_ESCAPES;
    query->is_strict = settings.sql_mode & ZT_MODES_STRICT;
    query->microseconds = settings.microseconds;
    return terminator == 0 && !status.overrun && query->microseconds < ZT_SECOND;
}
