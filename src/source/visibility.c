#include "source/visibility.h"

#include <stdio.h>

#include "source/stream.h"

/* What the server says that it has finished committing. */
struct horizon {
    struct zt_log_place end;
    uint64_t unfinished; /* MySQL without GTIDs: how many of the last transactions are not */
};

static bool read_horizon(struct zt_source *source, struct horizon *horizon, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result status;
    struct zt_probe probe;
    if (source->server.is_mariadb) {
        bool ok = zt_sql_queryf(source->sql, &arena, &status, err,
                                "SHOW STATUS LIKE 'binlog_snapshot_%%'");
        *horizon = (struct horizon){
            .end = zt_log_place_at(zt_result_text(&status, 0, 1), zt_result_number(&status, 1, 1))};
        return ok;
    }
    if (!zt_source_probe(source, &probe, err) ||
        !zt_sql_queryf(source->sql, &arena, &status, err,
                       "SHOW GLOBAL STATUS LIKE 'ongoing_anonymous_transaction_count'")) {
        return false;
    }
    *horizon = (struct horizon){probe.end, zt_result_number(&status, 0, 1)};
    return true;
}

static bool read_gtids(struct zt_source *source, const struct zt_log_place *end,
                       struct zt_gtid_set *gtids, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result state;
    if (!source->server.is_mariadb) {
        return zt_source_gtids(source, gtids, err);
    }
    if (!zt_sql_queryf(source->sql, &arena, &state, err, "SELECT BINLOG_GTID_POS(%Q, %U)",
                       end->file, end->offset)) {
        return false;
    }
    return state.cells[0].data ? zt_gtid_set_parse(gtids, zt_result_text(&state, 0, 0), err)
                               : ZT_FAIL(err, ZT_UNREACHABLE, "the source's log has just moved");
}

static void start_at(const struct zt_source *source, const char *file, struct zt_position *position)
{
    zt_position_free(position);
    *position = (struct zt_position){.place = zt_log_place_at(file, ZT_LOG_FIRST_OFFSET)};
    snprintf(position->server, sizeof position->server, "%s", source->identity);
}

/* Reads the file up to the horizon, for the exact place and an event that proves it. */
static bool walk(struct zt_stream *stream, const struct horizon *horizon,
                 const struct zt_gtid_set *visible, struct zt_log_place *found,
                 struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_log_place *place = &zt_stream_position(stream)->place;
    uint64_t kept = horizon->unfinished;
    struct zt_log_place *starts = zt_arena_alloc(&arena, kept, sizeof *starts);
    uint64_t transactions = 0;
    while (zt_log_place_compare(place, &horizon->end) < 0 || !place->proof_offset) {
        struct zt_event event;
        enum zt_read read = zt_stream_next(stream, &event, err);
        if (read == ZT_READ_ERROR) {
            return false;
        }
        bool starts_one = read == ZT_READ_ITEM && event.kind == ZT_EVENT_GROUP;
        if (read == ZT_READ_END ||
            (starts_one && visible && !zt_gtid_set_contains(visible, &event.group.gtid))) {
            break;
        }
        if (starts_one && kept > 0) {
            starts[transactions++ % kept] = *place;
        }
        if (read == ZT_READ_ITEM) {
            zt_stream_mark(stream, NULL);
        }
    }
    *found = transactions == 0 ? *place : starts[transactions < kept ? 0 : transactions % kept];
    return true;
}

bool zt_visible_position(struct zt_source *source, struct zt_position *position,
                         struct zt_error *err)
{
    struct horizon horizon;
    if (!read_horizon(source, &horizon, err)) {
        return false;
    }
    start_at(source, horizon.end.file, position);
    struct zt_stream *stream = zt_stream_open(source, position, 0, err);
    bool asks_gtids = source->has_gtids && !source->server.is_mariadb;
    position->has_gtids = source->has_gtids;
    /* The set may hold transactions past the end that we were given; read on to the first that it
     * does not hold. */
    if (asks_gtids) {
        horizon.end.offset = UINT64_MAX;
    }
    bool ok = stream &&
              (!source->has_gtids || read_gtids(source, &horizon.end, &position->gtids, err)) &&
              walk(stream, &horizon, asks_gtids ? &position->gtids : NULL, &position->place, err);
    zt_stream_close(stream);
    return ok;
}

static bool orders_commits(struct zt_source *source, bool *is_ordered, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result setting;
    bool ok =
        zt_sql_queryf(source->sql, &arena, &setting, err, "SELECT @@global.binlog_order_commits");
    *is_ordered = zt_result_number(&setting, 0, 0);
    return ok;
}

bool zt_position_is_visible(struct zt_source *source, const struct zt_position *position,
                            uint64_t later, bool *is_visible, struct zt_error *err)
{
    struct horizon horizon;
    if (position->has_gtids && !source->server.is_mariadb) {
        struct zt_gtid_set executed = {0};
        bool ok = zt_source_gtids(source, &executed, err);
        *is_visible = zt_gtid_set_covers(&executed, &position->gtids);
        zt_gtid_set_free(&executed);
        return ok;
    }
    if (!read_horizon(source, &horizon, err)) {
        return false;
    }
    if (source->server.is_mariadb) {
        *is_visible = zt_log_place_compare(&horizon.end, &position->place) >= 0 ||
                      strcmp(position->server, source->identity) != 0;
        return true;
    }
    /* Where transactions finish in the log's order, the unfinished ones are its last. */
    *is_visible = horizon.unfinished == 0;
    return *is_visible || horizon.unfinished > later || orders_commits(source, is_visible, err);
}

bool zt_oldest_position(struct zt_source *source, struct zt_position *position,
                        struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_result files;
    bool ok = zt_source_log_files(source, &arena, &files, err);
    start_at(source, zt_result_text(&files, 0, 0), position);
    return ok;
}
