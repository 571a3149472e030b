#include "daemon/agenda.h"

#include "daemon/roster.h"
#include "reconcile/load.h"
#include "reconcile/rescan.h"
#include "schema/identity.h"

/* Rescans after cascades take at most a tenth of the time. */
#define CASCADE_REST (10 * ZT_SECOND)
#define CASCADE_REST_FACTOR 10

static bool wants_repair(const struct zt_session *session, const struct zt_table *table)
{
    return atomic_load(&session->activity->repair_table) == table->id;
}

/* The rescan can then stand right after its cause, and what follows is captured exactly. */
static bool has_cause_in_log(const struct zt_table *table)
{
    return table->state == ZT_TABLE_SUSPENDED && table->suspension.transaction[0];
}

/* A load from the oldest binlog replays up to the position's place, which must be in this log. */
static bool can_resume_load(const struct zt_session *session, const struct zt_table *table)
{
    return table->load_bookmark.size > 0 &&
           (!zt_rules_of(session->settings, table)->from_oldest_binlog ||
            strcmp(session->state->progress.position.server, session->source.identity) == 0);
}

static bool is_due(const struct zt_session *session, size_t index, const struct zt_log_place *place)
{
    const struct zt_table *table = session->tables[index];
    const struct zt_turn *turn = &session->turns[index];
    /* A new cause is looked at even then: only a rescan that is put off from there has a gap. */
    bool has_new_cause = has_cause_in_log(table) && !table->suspension.has_gap;
    if (!has_new_cause && zt_log_place_compare(place, &turn->not_before) < 0) {
        return false;
    }
    if (has_cause_in_log(table) || can_resume_load(session, table)) {
        return true;
    }
    return session->is_caught_up &&
           (table->state == ZT_TABLE_UNLOADED || table->state == ZT_TABLE_SUSPENDED ||
            wants_repair(session, table) ||
            (table->cascaded_since &&
             (session->is_once || zt_monotonic_now() >= turn->next_cascade_at)));
}

bool zt_agenda_is_due(const struct zt_session *session, const struct zt_log_place *place)
{
    for (size_t i = 0; i < session->table_count; i++) {
        if (is_due(session, i, place)) {
            return true;
        }
    }
    return false;
}

bool zt_agenda_is_pending(const struct zt_session *session)
{
    for (size_t i = 0; i < session->table_count; i++) {
        const struct zt_table *table = session->tables[i];
        if (zt_table_awaits_scan(table) || wants_repair(session, table)) {
            return true;
        }
    }
    return !session->is_reviewed;
}

bool zt_agenda_waits_for_place(const struct zt_session *session)
{
    for (size_t i = 0; i < session->table_count; i++) {
        if (has_cause_in_log(session->tables[i])) {
            return true;
        }
    }
    return false;
}

static void answer_repair(struct zt_session *session, bool is_repaired)
{
    atomic_store(&session->activity->is_repaired, is_repaired);
    atomic_store(&session->activity->repair_table, 0);
}

static bool work_on(struct zt_session *session, size_t index, struct zt_error *err)
{
    struct zt_turn *turn = &session->turns[index];
    struct zt_reconcile_job job = {
        .source = &session->source,
        .store = session->store,
        .writer = session->writer,
        .watch = &session->watch,
        .index = index,
        .table = session->tables[index],
        .setbacks = turn->setbacks,
    };
    bool is_load = job.table->state == ZT_TABLE_UNLOADED;
    bool is_repair = !is_load && job.table->state != ZT_TABLE_SUSPENDED &&
                     !job.table->cascaded_since && wants_repair(session, job.table);
    int64_t started = zt_monotonic_now();
    bool ok = is_load ? zt_load(&job, err)
                      : zt_rescan(&job, is_repair ? ZT_ORIGIN_REPAIR : ZT_ORIGIN_RESCAN, err);
    session->tables[index] = job.table;
    if (!ok) {
        return ZT_FAIL_IN(err, "%s.%s", job.table->database, job.table->name);
    }
    int64_t now = zt_monotonic_now();
    *turn = (struct zt_turn){
        .not_before = job.not_before,
        .setbacks = job.is_put_off ? turn->setbacks + 1 : 0,
        .next_cascade_at =
            is_load ? 0 : now + ZT_MAX(CASCADE_REST, CASCADE_REST_FACTOR * (now - started)),
    };
    if (!job.is_put_off && is_load) {
        zt_roster_note_publications(session, job.table);
    } else if (!job.is_put_off && is_repair) {
        answer_repair(session, true);
    }
    return zt_session_commit(session, false, err);
}

bool zt_agenda_work(struct zt_session *session, struct zt_error *err)
{
    const struct zt_log_place *place = &session->state->progress.position.place;
    for (size_t i = 0; i < session->table_count; i++) {
        while (is_due(session, i, place)) {
            if (!work_on(session, i, err)) {
                return false;
            }
            /* After a failover, `place` is the old server's until the stream has moved. */
            if (session->turns[i].setbacks > 0) {
                break;
            }
        }
    }
    return true;
}

void zt_agenda_refuse_strange_repair(struct zt_session *session)
{
    uint32_t wanted = atomic_load(&session->activity->repair_table);
    for (size_t i = 0; i < session->table_count; i++) {
        wanted = wanted == session->tables[i]->id ? 0 : wanted;
    }
    if (wanted != 0) {
        answer_repair(session, false);
    }
}
