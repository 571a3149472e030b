#include "target/lock.h"

#include "base/log.h"
#include "base/stop.h"
#include "base/time.h"
#include "sql/codes.h"
#include "sql/quote.h"
#include "target/dialect.h"
#include "target/inventory.h"

#define SHORTEST_PAUSE (ZT_SECOND / 2)

bool zt_target_prepare(struct zt_sql *sql, bool gives_way, struct zt_error *err)
{
    return zt_dialect_prepare(sql, err) &&
           zt_sql_runf(sql, err, "SET wait_timeout = %U, net_write_timeout = %U%s",
                       (uint64_t)ZT_TARGET_SILENCE_SECONDS, (uint64_t)ZT_TARGET_SILENCE_SECONDS,
                       gives_way ? ", lock_wait_timeout = 1, innodb_lock_wait_timeout = 1" : "");
}

bool zt_target_find_session(struct zt_sql *sql, uint64_t id, struct zt_buf *client,
                            struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result session;
    bool ok = zt_sql_queryf(
        sql, &arena, &session, err,
        "SELECT CONCAT(user, '@', host) FROM information_schema.processlist WHERE id = %U", id);
    zt_buf_add_text(client, zt_result_text(&session, 0, 0));
    return ok;
}

static bool may_wait(const struct zt_target *target, const char *cause, struct zt_error *err)
{
    const struct zt_export_control *control = target->control;
    if (!control) {
        zt_log_progress("%s: %s", target->mapping->target, cause);
    }
    return zt_keep_going(err) && (!control || control->may_wait(control->context, cause) ||
                                  ZT_FAIL(err, ZT_STOPPED, "%s", cause));
}

static bool wait_for_holder(const struct zt_target *target, uint64_t holder, struct zt_error *err)
{
    ZT_LOCAL_BUF(client);
    if (!zt_target_find_session(target->sql, holder, &client, err)) {
        return false;
    }
    ZT_LOCAL_BUF(cause);
    zt_sql_format(&cause, "connection %U of %s", holder,
                  client.size ? zt_buf_text(&client) : "another account");
    /* An account may end its own sessions. */
    if (target->control && holder == target->control->lost_connection &&
        zt_sql_runf(target->sql, err, "KILL %U", holder)) {
        zt_log_warning("%s: ended %s, which still held its lock after our link was cut",
                       target->mapping->target, zt_buf_text(&cause));
        return true;
    }
    zt_sql_format(&cause,
                  " holds its lock, for another export or a `verify`; if that one's link is cut, "
                  "the target lets go within %U seconds, or after `KILL %U`",
                  (uint64_t)ZT_TARGET_SILENCE_SECONDS, holder);
    return may_wait(target, zt_buf_text(&cause), err);
}

bool zt_lock_take(const struct zt_target *target, const char *name, uint64_t *connection_id,
                  struct zt_error *err)
{
    while (zt_keep_going(err)) {
        ZT_LOCAL_ARENA(arena);
        struct zt_result result;
        if (!zt_sql_queryf(target->sql, &arena, &result, err,
                           "SELECT GET_LOCK(%Q, 1), IS_USED_LOCK(%Q), CONNECTION_ID()", name,
                           name)) {
            return false;
        }
        if (zt_result_number(&result, 0, 0)) {
            *connection_id = zt_result_number(&result, 0, 2);
            return true;
        }
        uint64_t holder = zt_result_number(&result, 0, 1);
        if (holder && !wait_for_holder(target, holder, err)) {
            return false;
        }
    }
    return false;
}

void zt_lock_release(const struct zt_target *target, const char *name)
{
    /* If this fails the link is gone, and the lock goes with it. */
    struct zt_error ignored;
    if (!zt_sql_runf(target->sql, &ignored, "DO RELEASE_LOCK(%Q)", name)) {
        zt_sql_interrupt(target->sql);
    }
}

bool zt_lock_is_the_cause(const struct zt_error *err)
{
    return err->kind == ZT_UNREACHABLE &&
           (err->sql_code == ZT_SQL_LOCK_WAIT_TIMEOUT || err->sql_code == ZT_SQL_DEADLOCK);
}

bool zt_lock_is_link_up(const struct zt_error *err)
{
    return err->kind != ZT_UNREACHABLE || zt_lock_is_the_cause(err);
}

/* A session with row locks has a metadata lock too. Only the performance schema shows those. */
static void describe_blocker(const struct zt_target *target, struct zt_buf *cause)
{
    ZT_LOCAL_BUF(names);
    zt_inventory_add_filter(&names, target, "object_name");
    ZT_LOCAL_ARENA(arena);
    struct zt_result lock;
    struct zt_error ignored;
    if (zt_sql_queryf(
            target->sql, &arena, &lock, &ignored,
            "SELECT processlist_id, processlist_user, processlist_host, lock_type, "
            "IFNULL(object_name, 'the server') FROM performance_schema.metadata_locks "
            "JOIN performance_schema.threads ON thread_id = owner_thread_id "
            "WHERE lock_status = 'GRANTED' AND processlist_id <> CONNECTION_ID() AND "
            "(object_type IN ('GLOBAL', 'BACKUP LOCK') AND lock_type = 'SHARED' OR "
            "object_type = 'TABLE' AND object_schema = %Q AND (%s OR object_name = %Q AND "
            "processlist_user <> SUBSTRING_INDEX(USER(), '@', 1))) "
            "ORDER BY lock_type = 'SHARED_READ', object_name <=> %Q, processlist_id LIMIT 1",
            target->database, zt_buf_text(&names), ZT_STATE_TABLE, ZT_STATE_TABLE) &&
        lock.row_count > 0) {
        zt_buf_printf(cause,
                      "connection %s of %s@%s holds a lock (%s) on %s; have it commit or UNLOCK "
                      "TABLES, or run `KILL %s` on the target",
                      zt_result_text(&lock, 0, 0), zt_result_text(&lock, 0, 1),
                      zt_result_text(&lock, 0, 2), zt_result_text(&lock, 0, 3),
                      zt_result_text(&lock, 0, 4), zt_result_text(&lock, 0, 0));
        return;
    }
    zt_buf_add_text(cause, "another session holds a lock on its tables, by LOCK TABLES or an open "
                           "transaction; find it with SHOW PROCESSLIST on the target, and have it "
                           "commit or UNLOCK TABLES");
}

bool zt_lock_wait(const struct zt_target *target, int64_t pause, struct zt_error *err)
{
    ZT_LOCAL_BUF(cause);
    describe_blocker(target, &cause);
    /* The server sleeps, so that the session is not silent, and an interruption ends the wait. */
    return may_wait(target, zt_buf_text(&cause), err) &&
           zt_sql_runf(target->sql, err, "DO SLEEP(%U / 1e6)",
                       (uint64_t)ZT_MAX(pause, SHORTEST_PAUSE));
}

bool zt_lock_run(const struct zt_target *target, struct zt_bytes statement, struct zt_error *err)
{
    while (!zt_sql_run(target->sql, statement, err)) {
        if (!zt_lock_is_the_cause(err) || !zt_lock_wait(target, 0, err)) {
            return false;
        }
    }
    return true;
}

bool zt_lock_runf(const struct zt_target *target, struct zt_error *err, const char *format, ...)
{
    ZT_LOCAL_BUF(statement);
    va_list args;
    va_start(args, format);
    zt_sql_vformat(&statement, format, args);
    va_end(args);
    return zt_lock_run(target, zt_buf_bytes(&statement), err);
}
