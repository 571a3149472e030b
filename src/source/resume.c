#include "source/resume.h"

#include "source/log_loss.h"
#include "source/role.h"

/* A replica may yet get what it lacks. */
static bool fail_as_behind(struct zt_source *source, const struct zt_gtid_set *ours,
                           const struct zt_gtid_set *theirs, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(our_text);
    ZT_LOCAL_BUF(their_text);
    enum zt_role role = ZT_ROLE_PRIMARY;
    if (!zt_source_role(source, &role, err)) {
        return false;
    }
    zt_gtid_set_add_text(&our_text, ours);
    zt_gtid_set_add_text(&their_text, theirs);
    const char *sets = zt_arena_printf(&arena, "the store has %.700s; the source has %.700s",
                                       zt_buf_text(&our_text),
                                       their_text.size ? zt_buf_text(&their_text) : "none");
    if (zt_role_is_replica(role)) {
        return ZT_FAIL(
            err, ZT_NEEDS_FIX,
            "the source is a replica that lacks transactions that the store holds (%s): "
            "start ziptail again once it has caught up, or point ziptail at its primary. "
            "If it has been promoted, %s",
            sets, zt_promotion_advice(source));
    }
    zt_error_set(err, ZT_FAILED,
                 "the source lacks transactions that the store holds: it is another server, was "
                 "reset, or was promoted while behind (%s)",
                 sets);
    return zt_fail_as_lost_log(err, ZT_LOG_DIVERGED);
}

static bool check_executed(struct zt_source *source, const struct zt_position *position,
                           struct zt_error *err)
{
    struct zt_gtid_set executed = {0};
    bool ok = zt_source_gtids(source, &executed, err) &&
              (zt_gtid_set_covers(&executed, &position->gtids) ||
               fail_as_behind(source, &position->gtids, &executed, err));
    zt_gtid_set_free(&executed);
    return ok;
}

/* Fails with this loss and cause if the source has executed what neither its log nor the store
 * holds. MariaDB keeps no such set, but refuses the dump. */
static bool check_purged(struct zt_source *source, const struct zt_position *position,
                         enum zt_log_loss loss, const char *cause, struct zt_error *err)
{
    if (source->server.is_mariadb) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_result result;
    struct zt_gtid_set purged = {0};
    bool ok = zt_sql_queryf(source->sql, &arena, &result, err, "SELECT @@global.gtid_purged") &&
              zt_gtid_set_parse(&purged, zt_result_text(&result, 0, 0), err);
    if (ok && !zt_gtid_set_covers(&position->gtids, &purged)) {
        zt_error_set(err, ZT_FAILED, "%s (see its gtid_purged)", cause);
        ok = zt_fail_as_lost_log(err, loss);
    }
    zt_gtid_set_free(&purged);
    return ok;
}

/* MySQL counts as purged what it executed without logging. Only a dump by GTIDs would be refused
 * for that. */
static bool check_by_file(struct zt_source *source, const struct zt_position *position,
                          struct zt_error *err)
{
    return !position->has_gtids || !source->has_gtids ||
           check_purged(source, position, ZT_LOG_DIVERGED,
                        "the source has executed transactions that are not in its binlog, as a "
                        "replica without log_slave_updates or by loading a dump",
                        err);
}

static bool check_by_gtids(struct zt_source *source, const struct zt_position *position,
                           struct zt_error *err)
{
    return check_executed(source, position, err) &&
           check_purged(source, position, ZT_LOG_PURGED,
                        "the source has purged transactions that ziptail still needs, or was reset",
                        err) &&
           (source->has_gtids ||
            ZT_FAIL(err, ZT_NEEDS_FIX,
                    "ziptail can go on at this source only by GTIDs, which gtid_mode=ON_PERMISSIVE "
                    "does not allow: run SET GLOBAL gtid_mode = ON"));
}

bool zt_resume_plan(struct zt_source *source, const struct zt_position *position,
                    struct zt_resume_plan *plan, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result files;
    if (!zt_source_log_files(source, &arena, &files, err)) {
        return false;
    }
    const struct zt_log_place *place = &position->place;
    bool is_same_server = strcmp(position->server, source->identity) == 0;
    bool is_listed = false;
    uint64_t size = 0;
    for (size_t i = 0; i < files.row_count; i++) {
        plan->end = zt_log_place_at(zt_result_text(&files, i, 0), zt_result_number(&files, i, 1));
        if (strcmp(plan->end.file, place->file) == 0) {
            is_listed = true;
            size = plan->end.offset;
        }
    }
    plan->by_gtids = !is_same_server || !is_listed;
    /* A log that was given another name is no sign of a reset. */
    const char *dot = strrchr(place->file, '.');
    bool has_same_stem =
        dot && strncmp(place->file, plan->end.file, (size_t)(dot - place->file) + 1) == 0;
    bool logs_gtids =
        source->has_gtids || strcmp(zt_source_variable(source, "gtid_mode"), "ON_PERMISSIVE") == 0;

    if (!plan->by_gtids && size == 0) {
        zt_error_set(err, ZT_FAILED,
                     "the source lists %s but cannot open it: put the file back, or let the server "
                     "read it, if that can be done",
                     place->file);
        return zt_fail_as_lost_log(err, ZT_LOG_UNREADABLE);
    }
    if (is_same_server && has_same_stem &&
        (is_listed ? place->offset > size : zt_log_place_compare(place, &plan->end) > 0)) {
        zt_error_set(err, ZT_FAILED, "the source's binlog was reset: it no longer reaches %s:%llu",
                     place->file, (unsigned long long)place->offset);
        return zt_fail_as_lost_log(err, ZT_LOG_DIVERGED);
    }
    if (!plan->by_gtids) {
        return check_by_file(source, position, err);
    }
    if (position->has_gtids && logs_gtids) {
        return check_by_gtids(source, position, err);
    }
    if (is_same_server) {
        zt_error_set(err, ZT_FAILED, "the source has purged %s, which ziptail still needs",
                     place->file);
        return zt_fail_as_lost_log(err, ZT_LOG_PURGED);
    }
    zt_error_set(err, ZT_FAILED,
                 "the source is server %s, not the one that the store has followed, and without "
                 "GTIDs its position means nothing there",
                 source->identity);
    return zt_fail_as_lost_log(err, ZT_LOG_DIVERGED);
}
