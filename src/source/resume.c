#include "source/resume.h"

#include "sql/dump.h"

static const char way_out[] = ". Point ziptail at a server that has that log, or run `ziptail run "
                              "--resync` to rescan the tables and record a gap";

size_t zt_lost_log_cause_size(const struct zt_error *err)
{
    const char *end = strstr(err->message, way_out);
    return end ? (size_t)(end - err->message) : strlen(err->message);
}

bool zt_fail_as_lost_log(struct zt_error *err)
{
    zt_error_set(err, ZT_NEEDS_FIX, "%s%s", err->message, way_out);
    err->sql_code = ZT_SQL_DUMP_REFUSED;
    return false;
}

bool zt_is_lost_log(const struct zt_error *err)
{
    return err->kind == ZT_NEEDS_FIX && err->sql_code == ZT_SQL_DUMP_REFUSED;
}

static bool check_gtids(struct zt_source *source, const struct zt_position *position,
                        struct zt_error *err)
{
    struct zt_gtid_set executed = {0};
    ZT_LOCAL_BUF(ours);
    ZT_LOCAL_BUF(theirs);
    bool ok = zt_source_gtids(source, &executed, err);
    if (ok && !zt_gtid_set_covers(&executed, &position->gtids)) {
        zt_gtid_set_add_text(&ours, &position->gtids);
        zt_gtid_set_add_text(&theirs, &executed);
        zt_error_set(err, ZT_FAILED,
                     "the source lacks transactions that the store holds: it is another server, "
                     "was reset, or was promoted while behind (the store has %.700s; the source "
                     "has %.700s)",
                     zt_buf_text(&ours), theirs.size ? zt_buf_text(&theirs) : "none");
        ok = zt_fail_as_lost_log(err);
    }
    zt_gtid_set_free(&executed);
    return ok;
}

/* MySQL counts as purged what it executed without logging: as a replica, or by loading a dump. Only
 * a dump by GTIDs would be refused for that. */
static bool check_unlogged_gtids(struct zt_source *source, const struct zt_position *position,
                                 struct zt_error *err)
{
    if (!position->has_gtids || !source->has_gtids || source->server.is_mariadb) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_result result;
    struct zt_gtid_set purged = {0};
    bool ok = zt_sql_queryf(source->sql, &arena, &result, err, "SELECT @@global.gtid_purged") &&
              zt_gtid_set_parse(&purged, zt_result_text(&result, 0, 0), err);
    if (ok && !zt_gtid_set_covers(&position->gtids, &purged)) {
        zt_error_set(
            err, ZT_FAILED,
            "the source has executed transactions that are not in its binlog, as a replica "
            "without log_slave_updates or by loading a dump (see its gtid_purged)");
        ok = zt_fail_as_lost_log(err);
    }
    zt_gtid_set_free(&purged);
    return ok;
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
    bool fits = false;
    for (size_t i = 0; i < files.row_count; i++) {
        plan->end = zt_log_place_at(zt_result_text(&files, i, 0), zt_result_number(&files, i, 1));
        if (strcmp(plan->end.file, place->file) == 0) {
            is_listed = true;
            fits = place->offset <= plan->end.offset;
        }
    }
    plan->by_gtids = !is_same_server || !is_listed;
    /* A log that was given another name is no sign of a reset. */
    const char *dot = strrchr(place->file, '.');
    bool has_same_stem =
        dot && strncmp(place->file, plan->end.file, (size_t)(dot - place->file) + 1) == 0;

    if (is_same_server && has_same_stem &&
        (is_listed ? !fits : zt_log_place_compare(place, &plan->end) > 0)) {
        zt_error_set(err, ZT_FAILED, "the source's binlog was reset: it no longer reaches %s:%llu",
                     place->file, (unsigned long long)place->offset);
    } else if (!plan->by_gtids) {
        return check_unlogged_gtids(source, position, err);
    } else if (position->has_gtids && source->has_gtids) {
        return check_gtids(source, position, err);
    } else if (is_same_server) {
        zt_error_set(err, ZT_FAILED, "the source has purged %s, which ziptail still needs",
                     place->file);
    } else {
        zt_error_set(err, ZT_FAILED,
                     "the source is server %s, not the one that the store has followed, and "
                     "without GTIDs its position means nothing there",
                     source->identity);
    }
    return zt_fail_as_lost_log(err);
}
