/* What the meaning of DDL depends on, besides its text. Plain data. */
#ifndef ZT_MODEL_DDL_SETTINGS_H
#define ZT_MODEL_DDL_SETTINGS_H

#include "base/buffer.h"

/* Bits of sql_mode. */
#define ZT_MODE_REAL_AS_FLOAT (UINT64_C(1) << 0)
#define ZT_MODE_ANSI_QUOTES (UINT64_C(1) << 2)
#define ZT_MODE_ORACLE (UINT64_C(1) << 9)
#define ZT_MODE_MAXDB (UINT64_C(1) << 12)
#define ZT_MODE_NO_BACKSLASH_ESCAPES (UINT64_C(1) << 20)
#define ZT_MODES_STRICT (UINT64_C(3) << 21)
#define ZT_MODES_NO_ZERO_DATES (UINT64_C(3) << 23)
#define ZT_MODE_ALLOW_INVALID_DATES (UINT64_C(1) << 25)
#define ZT_MODE_PAD_CHAR (UINT64_C(1) << 31)
#define ZT_MODE_MYSQL_TRUNCATE_FRACTIONS (UINT64_C(1) << 32)
#define ZT_MODE_MARIADB_EMPTY_IS_NULL (UINT64_C(1) << 32)
#define ZT_MODE_MARIADB_ROUND_FRACTIONS (UINT64_C(1) << 34)

/* A bit of `options`. */
#define ZT_OPTION_MARIADB_EXPLICIT_TIMESTAMPS (UINT32_C(1) << 24)

/* The session's, as a query event has them. What the event lacks is zero. */
struct zt_session_settings {
    uint64_t sql_mode;
    uint32_t options;
    /* Ids. The last is default_collation_for_utf8mb4. */
    unsigned client_collation, connection_collation, server_collation, utf8mb4_collation;
    /* MySQL logs explicit_defaults_for_timestamp if the statement declares a TIMESTAMP. */
    bool has_timestamp_setting, explicit_timestamps;
    bool remaps_collations;    /* MariaDB's character_set_collations bore on the statement */
    struct zt_bytes time_zone; /* borrowed from the event; empty if the statement used none */
    int64_t microseconds;
};

struct zt_collation {
    unsigned id;
    const char *name, *charset; /* MySQL's "utf8" is "utf8mb3" */
    uint32_t max_bytes;         /* of a character */
    bool is_default;            /* of its character set */
};

/* The server's. The log does not have them, so a session that set its own is misread. */
struct zt_server_settings {
    bool is_mariadb;
    unsigned version; /* 80402 for 8.4.2 */
    bool folds_names; /* database and table names match in any letter case */
    const char *default_engine;
    const char *utf8_charset; /* what "utf8" stands for */
    bool explicit_timestamps;
    bool is_in_utc; /* its time zone SYSTEM is */
    struct zt_collation *collations;
    size_t collation_count;
};

#endif
