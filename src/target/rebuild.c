#include "target/rebuild.h"

#include <inttypes.h>

#include "base/log.h"
#include "sql/codes.h"
#include "target/ddl.h"
#include "target/loader.h"
#include "target/outbox.h"
#include "target/sizes.h"
#include "target/swap.h"
#include "target/ties.h"

/* Each ends in a commit, and a core stands idle meanwhile. An INSERT would be held parsed. */
#define LOAD_BYTES (4 * ZT_MIB)

/* Which rows a walk writes. */
enum pass {
    ALL_BUT_CANDIDATES, /* of the comparison */
    WRONG_CANDIDATES,
    BRIDGE,
};

struct rebuild {
    struct zt_job *job;
    struct zt_swap *swap;
    enum pass pass;
    struct zt_index ties;
    struct zt_comparison comparison;
    struct zt_row_batch row;
    struct zt_outbox outbox;
    struct zt_loader *loader;
};

/* The place's work table, made on first use. NULL on failure. */
static const char *work_table(struct rebuild *rebuild, struct zt_place place, struct zt_error *err)
{
    struct zt_swap *swap = rebuild->swap;
    if (rebuild->pass == BRIDGE) {
        return swap->bridge;
    }
    for (size_t i = 0; i < swap->count; i++) {
        if (zt_place_compare(swap->successors[i].place, place) == 0) {
            return swap->successors[i].work_name;
        }
    }
    const char *name = zt_ddl_work_name(rebuild->job);
    *ZT_APPEND(&rebuild->job->arena, swap->successors, swap->count) =
        (struct zt_successor){place, name};
    bool ok = zt_job_advance(rebuild->job, true, ZT_COST_OF_A_TABLE, err) &&
              zt_ddl_create_table(rebuild->job, name, place, err);
    return ok ? name : NULL;
}

static bool send_batch(void *context, struct zt_row_batch *batch, struct zt_error *err)
{
    struct rebuild *rebuild = context;
    zt_log_progress("%s: rebuilding, %" PRIu64 " rows so far",
                    rebuild->job->target->mapping->target, rebuild->outbox.row_count);
    const char *table = work_table(rebuild, batch->place, err);
    return table && zt_loader_send(rebuild->loader, table, batch, err);
}

static bool is_for_this_pass(struct rebuild *rebuild, const struct zt_target_row *row)
{
    if (rebuild->pass == ALL_BUT_CANDIDATES) {
        return !zt_comparison_expect(&rebuild->comparison, row);
    }
    return !zt_unchanged_has(&rebuild->swap->kept, row->place) &&
           (rebuild->pass == BRIDGE ? row->place.kind != ZT_PLACE_CHANGES
                                    : zt_comparison_has(&rebuild->comparison, row->place));
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct rebuild *rebuild = context;
    if (zt_tie_of(&rebuild->ties, row) == ZT_TIE_HIDDEN || !is_for_this_pass(rebuild, row)) {
        return zt_job_advance(rebuild->job, true, 0, err);
    }
    rebuild->row.place = rebuild->pass == BRIDGE ? ZT_BRIDGE_PLACE : row->place;
    rebuild->row.form = row->form;
    zt_row_batch_set_row(&rebuild->row, row->values);
    return zt_job_advance(rebuild->job, true, rebuild->row.text.size, err) &&
           zt_outbox_add(&rebuild->outbox, &rebuild->row, err);
}

static bool write_pass(struct rebuild *rebuild, enum pass pass, struct zt_error *err)
{
    struct zt_job *job = rebuild->job;
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, take_row, rebuild};
    if (!zt_row_batch_choose_kind(job->target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                  &rebuild->row.kind, err)) {
        return false;
    }
    rebuild->outbox.batch_size =
        rebuild->row.kind == ZT_ROW_BATCH_LOAD ? LOAD_BYTES : ZT_BATCH_BYTES;
    rebuild->pass = pass;
    rebuild->loader = zt_loader_new(job->target->sql, job->target->database);
    bool ok =
        zt_target_rows_of_all(&rows, UINT64_MAX, err) && zt_outbox_flush(&rebuild->outbox, err);
    struct zt_error later;
    return zt_loader_finish(rebuild->loader, ok ? err : &later) && ok;
}

/* Those that are there even with no rows. */
static bool make_standing_tables(struct rebuild *rebuild, struct zt_error *err)
{
    bool ok = work_table(rebuild, (struct zt_place){ZT_PLACE_MAIN, 0}, err);
    int64_t day = 0;
    int64_t last = 0;
    for (zt_ddl_changes_days(rebuild->job, &day, &last); ok && day <= last; day++) {
        ok = work_table(rebuild, (struct zt_place){ZT_PLACE_CHANGES, day}, err);
    }
    return ok;
}

static void rebuild_init(struct rebuild *rebuild, struct zt_job *job, struct zt_swap *swap)
{
    *rebuild = (struct rebuild){
        .job = job,
        .swap = swap,
        .outbox = {zt_sql_server(job->target->sql), .take = send_batch, .context = rebuild},
    };
    zt_ties_index(&rebuild->ties, job->next.ties);
}

static void rebuild_free(struct rebuild *rebuild)
{
    zt_outbox_free(&rebuild->outbox);
    zt_buf_free(&rebuild->row.text);
    zt_comparison_free(&rebuild->comparison);
    zt_index_free(&rebuild->ties);
}

/* Starts the swap afresh. */
static bool write_all(struct zt_job *job, struct zt_swap *swap, uint64_t *row_count,
                      struct zt_error *err)
{
    *swap = (struct zt_swap){0};
    struct rebuild rebuild;
    rebuild_init(&rebuild, job, swap);
    bool ok = make_standing_tables(&rebuild, err) &&
              (!zt_swap_is_dear(job) || zt_comparison_begin(&rebuild.comparison, job, err)) &&
              write_pass(&rebuild, ALL_BUT_CANDIDATES, err) &&
              (zt_comparison_judge(&rebuild.comparison, &swap->kept) ||
               write_pass(&rebuild, WRONG_CANDIDATES, err));
    *row_count = rebuild.outbox.row_count + swap->kept.row_count;
    rebuild_free(&rebuild);
    return ok;
}

/* Ties are rare and dear to find, so it looks only once some have shown. */
static bool write_successors(struct zt_job *job, struct zt_swap *swap, uint64_t *row_count,
                             struct zt_error *err)
{
    if (job->next.ties[0] == 0) {
        bool ok = write_all(job, swap, row_count, err);
        if (ok || err->sql_code != ZT_SQL_DUPLICATE_KEY) {
            return ok;
        }
    }
    return zt_ties_find(job, err) && write_all(job, swap, row_count, err);
}

/* Only the server knows whether these rows fit InnoDB's page as they are. */
static bool write_fitting(struct zt_job *job, struct zt_swap *swap, uint64_t *row_count,
                          struct zt_error *err)
{
    if (write_successors(job, swap, row_count, err)) {
        return true;
    }
    bool is_narrower = false;
    if (err->sql_code != ZT_SQL_ROW_TOO_LARGE || !zt_job_fit_page(job, &is_narrower, err) ||
        !is_narrower) {
        return false;
    }
    zt_log_info("%s: its longest columns become TEXT or BLOB, so that its rows fit InnoDB's page",
                job->target->mapping->target);
    return write_successors(job, swap, row_count, err);
}

static bool write_bridge(void *context, struct zt_swap *swap, struct zt_error *err)
{
    struct rebuild rebuild;
    rebuild_init(&rebuild, context, swap);
    bool ok = write_pass(&rebuild, BRIDGE, err);
    rebuild_free(&rebuild);
    return ok;
}

bool zt_rebuild_export(struct zt_job *job, struct zt_export_result *result, struct zt_error *err)
{
    struct zt_swap swap = {0};
    result->was_rebuilt = true;
    if (zt_swap_begin(job, err) && write_fitting(job, &swap, &result->rows_written, err) &&
        zt_swap_prepare(job, &swap, write_bridge, job, err)) {
        return zt_swap_in(job, &swap, err);
    }
    if (err->kind != ZT_UNREACHABLE) {
        zt_ddl_abandon_work(job);
        zt_sizes_explain(job->target, &job->layout, err);
    }
    return false;
}
