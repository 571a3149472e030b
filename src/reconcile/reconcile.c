#include "reconcile/reconcile.h"

#include "base/log.h"
#include "model/table_state.h"
#include "reconcile/load.h"
#include "reconcile/renamed.h"
#include "reconcile/rescan.h"
#include "schema/identity.h"
#include "source/log_loss.h"
#include "source/resume.h"
#include "source/visibility.h"

/* On a source where statements are logged as text all day, no scan would ever count. Each of them
 * brings a rescan of its own, which mends what an earlier one took too early. */
#define SETBACKS_BEFORE_TOLERANCE 2
#define MAX_SETBACKS_BY_MISFITS 4
/* A scan that DDL keeps overtaking gives up its place, and takes a gap. */
#define MAX_SETBACKS_IN_PLACE 5

struct round {
    struct zt_source *source;
    struct zt_store *store;
    struct zt_writer *writer;
    struct zt_progress *progress; /* the writer's */
    struct zt_scan_job *jobs;
    size_t count;

    struct zt_position position; /* where the surveys stand */
    int64_t time;
    bool stands_earlier; /* than the cohort */
    struct zt_view *view;
    struct zt_rewind *rewind;
};

bool zt_reconcile_goes_back(const struct zt_settings *settings, const struct zt_table *table)
{
    return table->state == ZT_TABLE_UNLOADED && zt_rules_of(settings, table)->from_oldest_binlog;
}

static void end_surveys(struct round *round)
{
    zt_rewind_free(round->rewind);
    round->rewind = NULL;
    for (size_t i = 0; i < round->count; i++) {
        zt_survey_end(&round->jobs[i].survey);
    }
}

static bool may_follow_ddl(const struct zt_scan_job *job)
{
    const struct zt_table *table = job->table;
    return zt_table_has_cause_in_log(table) && zt_table_takes_rows(table) &&
           table->definition.exists && !table->suspension.is_keyless && !job->is_misread;
}

static bool begin_once(struct round *round, struct zt_error *err)
{
    end_surveys(round);
    round->rewind = zt_rewind_new((struct zt_rewind_setup){
        .source = round->source,
        .position = &round->position,
        .view = round->stands_earlier ? NULL : round->view,
        .cohort = round->jobs[0].table->cohort,
        .minds_cascades = round->stands_earlier,
    });
    for (size_t i = 0; i < round->count; i++) {
        struct zt_scan_job *job = &round->jobs[i];
        job->store = round->store;
        job->writer = round->writer;
        job->survey = (struct zt_survey){
            .source = round->source,
            .table = job->table,
            .tolerates_unlogged_rows =
                !round->stands_earlier && job->setbacks >= SETBACKS_BEFORE_TOLERANCE,
            .follows_ddl = may_follow_ddl(job),
            .activity = job->purpose == ZT_SCAN_LOAD ? "loading" : "rescanning",
            .expected_rows = job->expected_rows,
        };
        if (!zt_survey_begin(&job->survey, round->rewind, i, err)) {
            return false;
        }
    }
    return zt_rewind_settle(round->rewind, err);
}

static bool begin_surveys(struct round *round, struct zt_error *err)
{
    for (bool must_begin = true; must_begin;) {
        if (!begin_once(round, err)) {
            return false;
        }
        must_begin = false;
        for (size_t i = 0; i < round->count; i++) {
            if (zt_renamed_take_on_trust(&round->jobs[i], round->time)) {
                must_begin = true;
            } else if (!zt_survey_look_ahead(&round->jobs[i].survey)) {
                must_begin = round->jobs[i].is_misread = true;
            }
        }
    }
    return true;
}

/* Goes back to the oldest file, and from there past whatever cannot be taken back. */
static bool go_back(struct round *round, struct zt_error *err)
{
    const struct zt_survey *survey = &round->jobs[0].survey;
    const struct zt_table *table = round->jobs[0].table;
    char limit[sizeof((struct zt_disruption *)0)->cause] = "";
    int64_t limit_time = INT64_MAX;
    round->stands_earlier = true;
    if (!zt_oldest_position(round->source, &round->position, err)) {
        return false;
    }
    for (;;) {
        if (!begin_surveys(round, err)) {
            return false;
        }
        const struct zt_disruption *disruption = zt_survey_disruption(survey);
        if (!zt_survey_is_spoilt(survey)) {
            break;
        }
        if (zt_log_place_compare(&disruption->after.place, &round->progress->position.place) >= 0) {
            zt_log_info("%s.%s: the load cannot start earlier than now, for the log has %s",
                        table->database, table->name, disruption->cause);
            round->stands_earlier = false;
            return true;
        }
        zt_position_copy(&round->position, &disruption->after);
        memcpy(limit, disruption->cause, sizeof limit);
        limit_time = disruption->time;
    }
    round->time = ZT_MIN(ZT_MIN(limit_time, zt_rewind_earliest_time(round->rewind)),
                         round->progress->position_time);
    zt_log_info("%s.%s: the load goes back to %s (%s:%llu), %s%s", table->database, table->name,
                zt_instant_text(round->time).text, round->position.place.file,
                (unsigned long long)round->position.place.offset,
                limit[0] ? "just after " : "the start of the oldest binlog", limit);
    return true;
}

static bool choose_position(struct round *round, struct zt_error *err)
{
    if (zt_reconcile_goes_back(round->source->settings, round->jobs[0].table) &&
        !go_back(round, err)) {
        return false;
    }
    if (round->stands_earlier) {
        return true;
    }
    zt_position_copy(&round->position, &round->progress->position);
    round->time = round->progress->position_time;
    return begin_surveys(round, err);
}

/* The catalog may be ahead of the position. The DDL is then yet to come, and is waited for. */
static bool review(struct round *round, struct zt_scan_job *job, struct zt_error *err)
{
    struct zt_table *table = job->table;
    if (job->survey.problem.kind || zt_survey_disruption(&job->survey)->has_ddl) {
        return true;
    }
    if (!zt_survey_differs(&job->survey)) {
        if (zt_survey_has_other_keys(&job->survey)) {
            zt_table_note_cascade(table, table->unconfirmed_since ? table->unconfirmed_since
                                                                  : round->time);
        }
        zt_scan_job_doubt_keys(job, round->time);
        return !job->survey.live.exists || zt_scan_job_adopt(job, round->time, err);
    }
    zt_log_info("%s.%s needs a rescan: its definition or its settings have changed",
                table->database, table->name);
    zt_table_suspend(zt_writer_save_table(round->writer, table), table,
                     (struct zt_suspension){
                         .since = round->time, .cause = ZT_CAUSE_REVIEW, .rows_still_fit = true});
    job->purpose = ZT_SCAN_RESCAN;
    return true;
}

/* Only a sound survey shows the definition at the position. */
static bool note_new_key(struct zt_scan_job *job)
{
    if (!zt_survey_is_sound(&job->survey) || !zt_survey_finds_new_key(&job->survey)) {
        return false;
    }
    int64_t time = zt_scan_job_time(job);
    zt_scan_job_admit_misreading(job, time);
    zt_redefine_key(zt_writer_save_table(job->writer, job->table), job->table, &job->survey.live,
                    time);
    job->outcome = ZT_SCAN_REFILE;
    return true;
}

static bool decide(struct round *round, struct zt_error *err)
{
    for (size_t i = 0; i < round->count; i++) {
        struct zt_scan_job *job = &round->jobs[i];
        zt_renamed_judge(&job->survey);
        if (job->table->hold.problem &&
            (!job->survey.problem.kind || zt_survey_is_spoilt(&job->survey))) {
            zt_log_info("%s.%s is no longer held", job->table->database, job->table->name);
            zt_table_release(job->table);
            zt_writer_save_table(round->writer, job->table);
        }
        if (!note_new_key(job) && job->purpose == ZT_SCAN_REVIEW && !review(round, job, err)) {
            return false;
        }
    }
    return zt_writer_commit(round->writer, false, err);
}

static bool scan_all(struct round *round, struct zt_error *err)
{
    bool has_scanned = false;
    for (size_t i = 0; i < round->count; i++) {
        struct zt_scan_job *job = &round->jobs[i];
        if (job->purpose == ZT_SCAN_REVIEW || job->outcome == ZT_SCAN_REFILE ||
            !zt_survey_is_sound(&job->survey)) {
            continue;
        }
        if (job->purpose == ZT_SCAN_LOAD ? !zt_load_scan(job, &round->position, round->time, err)
                                         : !zt_survey_scan(&job->survey, NULL, err)) {
            return false;
        }
        has_scanned = true;
    }
    return !has_scanned || zt_rewind_advance(round->rewind, err);
}

static bool put_off(struct zt_scan_job *job, struct zt_error *err)
{
    const struct zt_disruption *disruption = zt_survey_disruption(&job->survey);
    bool is_overtaken = zt_survey_is_overtaken(&job->survey);
    const struct zt_log_place *after =
        is_overtaken ? &disruption->after_drift : &disruption->after.place;
    if (is_overtaken && job->setbacks < MAX_SETBACKS_IN_PLACE) {
        job->outcome = ZT_SCAN_AGAIN;
        return true;
    }
    if (job->purpose == ZT_SCAN_LOAD && !zt_load_abandon(job, err)) {
        return false;
    }
    if (disruption->has_misfit && !disruption->has_ddl &&
        job->setbacks >= MAX_SETBACKS_BY_MISFITS) {
        zt_error_set(&job->survey.problem, ZT_NEEDS_FIX,
                     "before %s:%llu the log keeps having %s, even right after ziptail has read "
                     "the table's definition: exclude that column or rebuild the table",
                     after->file, (unsigned long long)after->offset, disruption->cause);
        job->outcome = ZT_SCAN_FAILED;
        return true;
    }
    if (job->purpose != ZT_SCAN_REVIEW) {
        zt_log_info("%s %s.%s has to wait until %s:%llu: up to there the log has %s",
                    job->survey.activity, job->table->database, job->table->name, after->file,
                    (unsigned long long)after->offset,
                    is_overtaken ? "DDL on the table" : disruption->cause);
    }
    zt_table_put_off(job->table);
    zt_writer_save_table(job->writer, job->table);
    job->outcome = ZT_SCAN_PUT_OFF;
    job->not_before = *after;
    return true;
}

/* The rest of the way is history that nobody has seen, so none of it is late. */
static void move_cohort_back(struct round *round)
{
    struct zt_progress *progress = round->progress;
    zt_position_copy(&progress->position, &round->position);
    progress->position_time = round->time;
    progress->complete_until = progress->caught_up_at = 0;
    zt_writer_unpark(round->writer, NULL);
}

static bool finish(struct round *round, struct zt_scan_job *job, struct zt_error *err)
{
    const struct zt_survey *survey = &job->survey;
    bool is_review = job->purpose == ZT_SCAN_REVIEW;
    if (job->outcome == ZT_SCAN_REFILE) {
        return true;
    }
    if (is_review ? zt_survey_disruption(survey)->has_ddl : zt_survey_is_spoilt(survey)) {
        return put_off(job, err);
    }
    job->outcome = survey->problem.kind ? ZT_SCAN_FAILED : ZT_SCAN_DONE;
    if (survey->problem.kind || is_review) {
        return true;
    }
    if (job->purpose != ZT_SCAN_LOAD) {
        return zt_rescan_finish(job, err) && (!survey->is_blurred || put_off(job, err));
    }
    if (round->stands_earlier) {
        /* The oldest file may well expire during a long scan, and then the load starts over. */
        struct zt_resume_plan plan;
        if (!zt_resume_plan(round->source, &round->position, &plan, err)) {
            return false;
        }
        move_cohort_back(round);
    }
    return zt_load_finish(job, round->time, err);
}

bool zt_reconcile(struct zt_source *source, struct zt_store *store, struct zt_writer *writer,
                  struct zt_scan_job *jobs, size_t count, struct zt_error *err)
{
    struct round round = {
        .source = source,
        .store = store,
        .writer = writer,
        .progress = &zt_writer_state(writer)->progress,
        .jobs = jobs,
        .count = count,
        .view = zt_view_open_table(store, jobs[0].table->id, err),
    };
    bool ok =
        round.view && choose_position(&round, err) && decide(&round, err) && scan_all(&round, err);
    for (size_t i = 0; ok && i < count; i++) {
        const struct zt_table *table = jobs[i].table;
        ok = finish(&round, &jobs[i], err) && zt_writer_commit(writer, i + 1 == count, err);
        if (ok && jobs[i].purpose == ZT_SCAN_LOAD && jobs[i].outcome == ZT_SCAN_DONE) {
            zt_log_info("loaded %s.%s: %llu rows", table->database, table->name,
                        (unsigned long long)table->loaded_rows);
        }
    }
    end_surveys(&round);
    zt_view_close(round.view);
    zt_position_free(&round.position);
    return ok;
}
