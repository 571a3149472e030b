#include "target/rebuild.h"

#include <inttypes.h>

#include "base/log.h"
#include "target/ddl.h"
#include "target/loader.h"
#include "target/outbox.h"
#include "target/swap.h"
#include "target/ties.h"

struct rebuild {
    struct zt_job *job;
    struct zt_index ties;
    struct zt_batch row;
    struct zt_outbox outbox;
    struct zt_loader *loader;
    struct zt_successor *successors;
    size_t successor_count;
};

/* The place's work table, made on first use. NULL on failure. */
static const char *work_table(struct rebuild *rebuild, struct zt_place place, struct zt_error *err)
{
    for (size_t i = 0; i < rebuild->successor_count; i++) {
        if (zt_place_compare(rebuild->successors[i].place, place) == 0) {
            return rebuild->successors[i].work_name;
        }
    }
    const char *name = zt_ddl_work_name(rebuild->job);
    *ZT_APPEND(&rebuild->job->arena, rebuild->successors, rebuild->successor_count) =
        (struct zt_successor){place, name};
    return zt_ddl_create_table(rebuild->job, name, place, err) ? name : NULL;
}

static bool send_batch(void *context, struct zt_batch *batch, struct zt_error *err)
{
    struct rebuild *rebuild = context;
    zt_log_progress("%s: rebuilding, %" PRIu64 " rows so far",
                    rebuild->job->target->mapping->target, rebuild->outbox.row_count);
    const char *table = work_table(rebuild, batch->place, err);
    return table && zt_loader_send(rebuild->loader, table, batch, err);
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct rebuild *rebuild = context;
    if (zt_tie_of(&rebuild->ties, row) == ZT_TIE_HIDDEN) {
        return true;
    }
    rebuild->row.place = row->place;
    rebuild->row.form = row->form;
    zt_batch_set_row(&rebuild->row, row->values);
    return zt_outbox_add(&rebuild->outbox, &rebuild->row, err);
}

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

/* Fills new work tables, and forgets any earlier ones. */
static bool write_all(struct rebuild *rebuild, struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    *rebuild = (struct rebuild){
        .job = job,
        .outbox = {.server = zt_sql_server(target->sql), .take = send_batch, .context = rebuild},
        .loader = zt_loader_new(target->sql, target->database),
    };
    zt_ties_index(&rebuild->ties, job->next.ties);
    struct zt_rows rows = {job->view, &job->shape, &job->layout, take_row, rebuild};
    bool ok = zt_batch_choose_kind(target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                   &rebuild->row.kind, err) &&
              make_standing_tables(rebuild, err) && zt_rows_of_all(&rows, UINT64_MAX, err) &&
              zt_outbox_flush(&rebuild->outbox, err);
    struct zt_error later;
    ok = zt_loader_finish(rebuild->loader, ok ? err : &later) && ok;
    zt_outbox_free(&rebuild->outbox);
    zt_buf_free(&rebuild->row.text);
    zt_index_free(&rebuild->ties);
    return ok;
}

bool zt_rebuild_export(struct zt_job *job, struct zt_export_result *result, struct zt_error *err)
{
    /* Ties are rare and dear to find, so look only once some have shown. */
    bool expects_ties = job->next.ties[0] != 0;
    struct rebuild rebuild;
    if (!expects_ties && !write_all(&rebuild, job, err)) {
        if (err->sql_code != ZT_SQL_DUPLICATE_KEY) {
            return false;
        }
        expects_ties = true;
    }
    if (expects_ties && !(zt_ties_find(job, err) && write_all(&rebuild, job, err))) {
        return false;
    }
    result->was_rebuilt = true;
    result->rows_written = rebuild.outbox.row_count;
    return zt_swap_in(job, rebuild.successors, rebuild.successor_count, err);
}
