#include "daemon/schedule.h"

#include <libdeflate.h>

#include "model/table_state.h"

/* Rescans after cascades, or after statements logged as text, take at most a tenth of the time. */
#define SHORTEST_REST (10 * ZT_SECOND)
#define REST_FACTOR 10

static uint32_t digest_cause(const struct zt_table *table)
{
    const char *transaction = zt_table_has_cause_in_log(table) ? table->suspension.transaction : "";
    return libdeflate_crc32(0, transaction, strlen(transaction));
}

static bool is_for_text(const struct zt_table *table)
{
    return zt_table_has_cause_in_log(table) && table->suspension.rows_still_fit &&
           strcmp(table->suspension.cause, ZT_CAUSE_TEXT) == 0;
}

bool zt_schedule_is_pending(const struct zt_schedule *schedule, const struct zt_table *table)
{
    return zt_table_awaits_scan(table) || zt_table_awaits_confirmation(table) ||
           schedule->is_suspect || schedule->wants_repair;
}

/* One short rest may be owed, so that two statements in a row are both rescanned at once. A rescan
 * that has begun and was put off goes on without one. */
int64_t zt_schedule_rest_left(const struct zt_schedule *schedule, const struct zt_table *table)
{
    bool may_rest = is_for_text(table) && !table->hold.problem && schedule->setbacks == 0 &&
                    !schedule->wants_repair && !schedule->is_suspect;
    return may_rest ? ZT_MAX(schedule->text_paid_at - SHORTEST_REST - zt_monotonic_now(), 0) : 0;
}

/* Without a gap, it must not move from its cause. */
static bool rests_in_stream(const struct zt_schedule *schedule, const struct zt_table *table)
{
    return table->suspension.has_gap && zt_schedule_rest_left(schedule, table) > 0;
}

bool zt_schedule_is_due(const struct zt_schedule *schedule, const struct zt_table *table,
                        struct zt_stream_mark mark)
{
    if (zt_table_awaits_refile(table)) {
        return true;
    }
    if (rests_in_stream(schedule, table)) {
        return false;
    }
    /* A new cause is looked at even then: only a rescan that is put off from there has a gap. */
    bool has_new_cause = zt_table_has_cause_in_log(table) && !table->suspension.has_gap &&
                         digest_cause(table) != schedule->cause_digest;
    if (!has_new_cause && zt_log_place_compare(mark.place, &schedule->not_before) < 0) {
        return false;
    }
    if (zt_table_has_cause_in_log(table) || table->load_bookmark.size > 0 ||
        zt_table_loads_in_place(table)) {
        return true;
    }
    return mark.is_caught_up &&
           (table->state == ZT_TABLE_UNLOADED || table->state == ZT_TABLE_SUSPENDED ||
            (zt_table_awaits_confirmation(table) && !table->cascaded_since) ||
            schedule->is_suspect || schedule->wants_repair ||
            (table->cascaded_since &&
             (mark.is_last_chance || zt_monotonic_now() >= schedule->next_cascade_at)));
}

const struct zt_log_place *zt_schedule_awaited_place(const struct zt_schedule *schedule,
                                                     const struct zt_table *table)
{
    return (zt_table_has_cause_in_log(table) && !rests_in_stream(schedule, table)) ||
                   zt_table_loads_in_place(table)
               ? &schedule->not_before
               : NULL;
}

struct zt_scan_job zt_schedule_job(const struct zt_schedule *schedule, struct zt_table *table)
{
    return (struct zt_scan_job){
        .table = table,
        .purpose = table->state == ZT_TABLE_UNLOADED ? ZT_SCAN_LOAD
                   : zt_table_awaits_scan(table)     ? ZT_SCAN_RESCAN
                   : schedule->wants_repair          ? ZT_SCAN_REPAIR
                                                     : ZT_SCAN_REVIEW,
        .setbacks = schedule->setbacks,
        .is_for_text = is_for_text(table),
    };
}

void zt_schedule_note(struct zt_schedule *schedule, const struct zt_scan_job *job, int64_t took)
{
    int64_t now = zt_monotonic_now();
    if (job->is_for_text) {
        schedule->text_paid_at =
            ZT_MAX(schedule->text_paid_at, now) +
            ZT_MAX(job->outcome == ZT_SCAN_DONE ? SHORTEST_REST : 0, REST_FACTOR * took);
    }
    if (job->outcome == ZT_SCAN_AGAIN) {
        schedule->setbacks++;
    } else if (job->outcome == ZT_SCAN_PUT_OFF) {
        schedule->is_due = false;
        schedule->is_suspect |=
            job->purpose == ZT_SCAN_REVIEW && !zt_table_awaits_confirmation(job->table);
        schedule->setbacks += job->purpose != ZT_SCAN_REVIEW || schedule->setbacks == 0;
        schedule->not_before = job->not_before;
        schedule->cause_digest = digest_cause(job->table);
    } else if (job->outcome == ZT_SCAN_DONE) {
        bool rests = job->purpose == ZT_SCAN_RESCAN || job->purpose == ZT_SCAN_REPAIR;
        *schedule = (struct zt_schedule){
            .wants_repair = schedule->wants_repair && job->purpose != ZT_SCAN_REPAIR,
            .next_cascade_at = rests ? now + ZT_MAX(SHORTEST_REST, REST_FACTOR * took) : 0,
            .text_paid_at = schedule->text_paid_at,
        };
    }
}
