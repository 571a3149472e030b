#include "source/refusal.h"

#include "source/log_loss.h"
#include "sql/dump.h"

enum {
    MARIADB_CANNOT_OPEN_FILE = 29,
    MARIADB_SAME_SERVER_ID = 4052,
};

static const char passing_trouble[] = "the source has broken off sending its log";
static const char lacks_ours[] = "the source was reset, or lacks transactions that the store holds";

/* The first whose words are in the server's message holds. */
static const struct refusal {
    const char *words;
    enum zt_failure kind;
    enum zt_log_loss loss;
    const char *meaning;
} refusals[] = {
    {"GTID_MODE = ON,", ZT_NEEDS_FIX, ZT_LOG_NOT_LOST,
     "the source has gtid_mode=ON, and so withholds the transactions without GTIDs that ziptail "
     "has yet to read. Nothing is lost: run SET GLOBAL gtid_mode = ON_PERMISSIVE, let ziptail "
     "catch "
     "up, and set it to ON again"},
    {"GTID_MODE = OFF,", ZT_NEEDS_FIX, ZT_LOG_NOT_LOST,
     "the source has gtid_mode=OFF, and so withholds the transactions with GTIDs that ziptail has "
     "yet to read. Nothing is lost: run SET GLOBAL gtid_mode = OFF_PERMISSIVE, let ziptail catch "
     "up, and set it to OFF again"},
    {"server_id is 0", ZT_NEEDS_FIX, ZT_LOG_NOT_LOST,
     "the source sends no log while its server_id is 0: give it another"},
    {"keyring", ZT_NEEDS_FIX, ZT_LOG_NOT_LOST,
     "the source cannot decrypt its binlog: load the keyring that it was written with"},
    {"decrypt", ZT_NEEDS_FIX, ZT_LOG_NOT_LOST,
     "the source cannot decrypt its binlog: load the keys that it was written with"},

    /* The log has changed since we looked, and the next look will tell how. */
    {"first log file name", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"instead of ON", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"could not find next log", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"Binary log is not open", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    /* The link, the server's memory, or a plugin. */
    {"failed on my_net_write", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"failed on net_flush", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"memory allocation failed", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},
    {"failed to run hook", ZT_UNREACHABLE, ZT_LOG_NOT_LOST, passing_trouble},

    {"purged", ZT_NEEDS_FIX, ZT_LOG_PURGED,
     "the source has purged log that ziptail still needs, or was reset"},
    {"AUTO_POSITION = 1", ZT_NEEDS_FIX, ZT_LOG_DIVERGED,
     "the source's log has transactions without GTIDs, so nothing shows which of them the store "
     "holds"},
    {"more GTIDs", ZT_NEEDS_FIX, ZT_LOG_DIVERGED, lacks_ours},
    {"not in the master's binlog", ZT_NEEDS_FIX, ZT_LOG_DIVERGED, lacks_ours},
    {"missing the GTID", ZT_NEEDS_FIX, ZT_LOG_DIVERGED, lacks_ours},
    {"", ZT_NEEDS_FIX, ZT_LOG_UNREADABLE,
     "the source cannot read its own binlog: see its error log, and mend or restore the file if "
     "that can be done"},
};

void zt_explain_refusal(struct zt_error *err, uint32_t server_id, const char *gtid_mode)
{
    bool is_refusal =
        err->sql_code == ZT_SQL_DUMP_REFUSED || err->sql_code == MARIADB_CANNOT_OPEN_FILE;
    if (err->sql_code == MARIADB_SAME_SERVER_ID ||
        (is_refusal && strstr(err->message, "same server_"))) {
        zt_error_set(err, ZT_UNREACHABLE,
                     "another reader with the server_id %u has connected to the source: give each "
                     "its own source.server_id",
                     server_id);
        return;
    }
    if (!is_refusal) {
        return;
    }
    /* A server that lacks its file of messages has no words for just those about gtid_mode. */
    ZT_LOCAL_ARENA(arena);
    const char *words = strstr(err->message, ": ; the first event")
                            ? zt_arena_printf(&arena, "GTID_MODE = %s,", gtid_mode)
                            : err->message;
    const struct refusal *refusal = refusals;
    while (!strcasestr(words, refusal->words)) {
        refusal++;
    }
    zt_error_set(err, refusal->kind, "%s (%.1200s)", refusal->meaning, err->message);
    if (refusal->loss != ZT_LOG_NOT_LOST) {
        zt_fail_as_lost_log(err, refusal->loss);
    }
}
