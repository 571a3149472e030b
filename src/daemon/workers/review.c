#include "daemon/workers/review.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/stop.h"
#include "schema/identity.h"

static int compare_ids(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static bool find_suspects(struct zt_worker *worker, const struct zt_store_state *state,
                          struct zt_buf *ids, struct zt_buf *suspects, struct zt_error *err)
{
    size_t count = ids->size / sizeof(uint32_t);
    qsort(ids->data, count, sizeof(uint32_t), compare_ids);
    for (size_t i = 0; i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        if (!bsearch(&table->id, ids->data, count, sizeof(uint32_t), compare_ids) ||
            !zt_rules_of(worker->source.settings, table)) {
            continue;
        }
        struct zt_survey survey = {.source = &worker->source, .table = table};
        bool suits = zt_keep_going(err) && zt_survey_define(&survey, err);
        if (!suits || zt_survey_differs(&survey) || zt_survey_has_other_keys(&survey)) {
            zt_buf_add(suspects, &table->id, sizeof table->id);
        }
        zt_survey_end(&survey);
        if (!suits && !zt_is_table_problem(err)) {
            return false;
        }
    }
    return true;
}

void zt_review_run(struct zt_worker *worker, struct zt_review *review)
{
    struct zt_task_queue *queue = worker->setup.queue;
    struct zt_error err;
    ZT_LOCAL_BUF(suspects);
    struct zt_view *view =
        zt_worker_connect(worker, &err) ? zt_view_open(worker->setup.store, &err) : NULL;
    bool ok = view && find_suspects(worker, zt_view_state(view), &review->ids, &suspects, &err);
    zt_view_close(view);
    if (ok) {
        zt_buf_swap(&review->ids, &suspects);
        zt_task_queue_return_review(queue, review);
        return;
    }
    if (zt_worker_recover(worker, &err) == ZT_RECOVERY_LATER) {
        if (worker->setup.is_once) {
            zt_task_queue_fail(queue, &err);
        } else if (review->failures++ == 0) {
            zt_log_warning("the tables' definitions cannot be checked yet: %s", err.message);
        }
        review->retry_at = zt_worker_retry_time(worker, &err, review->failures);
    }
    zt_task_queue_put_review(queue, review);
}
