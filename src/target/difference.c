/* Finding scattered keys in the store takes about as long as the server needs for their rows. So
 * two threads share a long list of keys, a half each. */
#include "target/difference.h"

#include <stdlib.h>

#include "base/thread.h"
#include "store/changes.h"
#include "target/erasures.h"
#include "target/ties.h"

#define FIRST_PAGE_BYTES ZT_MIB
#define PAGE_BYTES (6 * ZT_MIB)
#define FEWEST_SHARED_KEYS 256
/* A tail has at most three expired rows, an open one and a change. */
#define MOST_IN_A_TAIL 5

struct search {
    struct zt_job *job;
    struct zt_difference *difference;
    struct zt_index ties;
    enum zt_row_batch_kind kind; /* of the writes */
    pthread_mutex_t lock;        /* for the difference, zt_job_advance() and `first_failed` */
    const struct half *first_failed;
};

struct half {
    struct search *search;
    struct zt_key_list keys; /* borrowed */
    struct zt_row_batch row;

    struct zt_buf key;
    struct outdated {
        struct zt_row_batch written, removal;
        bool is_kept;
    } outdated[MOST_IN_A_TAIL]; /* of that key */
    size_t outdated_count;

    const char *obstacle;
    struct zt_error err;
};

static void half_free(struct half *half)
{
    for (size_t i = 0; i < MOST_IN_A_TAIL; i++) {
        zt_buf_free(&half->outdated[i].written.text);
        zt_buf_free(&half->outdated[i].removal.text);
    }
    zt_buf_free(&half->key);
    zt_buf_free(&half->row.text);
}

static void set_row(struct zt_row_batch *batch, enum zt_row_batch_kind kind,
                    const struct zt_target_row *row)
{
    batch->kind = kind;
    batch->place = row->place;
    batch->form = row->form;
    zt_row_batch_set_row(batch, row->values);
}

/* Counts the row's cost, and adds it to the outbox unless that is NULL. */
static bool submit(struct half *half, struct zt_outbox *outbox, const struct zt_row_batch *row)
{
    struct search *search = half->search;
    pthread_mutex_lock(&search->lock);
    if (!search->first_failed && !(zt_job_advance(search->job, false, row->text.size, &half->err) &&
                                   (!outbox || zt_outbox_add(outbox, row, &half->err)))) {
        search->first_failed = half;
    }
    bool ok = !search->first_failed;
    pthread_mutex_unlock(&search->lock);
    return ok;
}

static bool end_key(struct half *half)
{
    struct zt_outbox *removals = &half->search->difference->removals;
    for (; half->outdated_count > 0; half->outdated_count--) {
        const struct outdated *old = &half->outdated[half->outdated_count - 1];
        if (!submit(half, old->is_kept ? NULL : removals, &old->removal)) {
            return false;
        }
    }
    return true;
}

static bool take_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    (void)err; /* it is the half's */
    struct half *half = context;
    const struct search *search = half->search;
    if (zt_tie_of(&search->ties, row) != ZT_TIE_NONE) {
        half->obstacle = "it has keys that are equal in their collation";
        return false;
    }
    if (!zt_bytes_equal(row->key, zt_buf_bytes(&half->key))) {
        zt_buf_set(&half->key, row->key);
        if (!end_key(half)) {
            return false;
        }
    }
    if (row->is_outdated) {
        if (half->outdated_count == MOST_IN_A_TAIL) {
            abort();
        }
        struct outdated *old = &half->outdated[half->outdated_count++];
        old->is_kept = false;
        set_row(&old->written, search->kind, row);
        set_row(&old->removal, ZT_ROW_BATCH_DELETE, row);
        return true;
    }
    set_row(&half->row, search->kind, row);
    for (size_t i = 0; i < half->outdated_count; i++) {
        struct outdated *old = &half->outdated[i];
        if (zt_place_compare(old->written.place, row->place) == 0 &&
            zt_bytes_equal(zt_buf_bytes(&old->written.text), zt_buf_bytes(&half->row.text))) {
            old->is_kept = true;
            return submit(half, NULL, &half->row);
        }
    }
    return submit(half, &search->difference->writes, &half->row);
}

static void *search_half(void *context)
{
    struct half *half = context;
    struct search *search = half->search;
    struct zt_job *job = search->job;
    struct zt_target_rows rows = {job->view, &job->shape, &job->layout, take_row, half};
    bool is_reordered = false;
    bool ok = zt_target_rows_of_changes(&rows, &half->keys, job->published.sequence, &is_reordered,
                                        &half->err) &&
              end_key(half);
    if (is_reordered) {
        half->obstacle = "a shard has a change that is dated before another's";
    }
    pthread_mutex_lock(&search->lock);
    if (!search->first_failed && (!ok || is_reordered)) {
        search->first_failed = half;
    }
    pthread_mutex_unlock(&search->lock);
    return NULL;
}

static bool search_keys(struct search *search, const struct zt_key_list *keys,
                        const char **obstacle, struct zt_error *err)
{
    /* A second merge of the shards would double its memory. */
    bool is_shared = keys->count >= FEWEST_SHARED_KEYS && !search->job->table->shards;
    size_t middle = is_shared ? keys->count / 2 : keys->count;
    ZT_SCOPED(half_free) struct half first = {search, .keys = {keys->keys, .count = middle}};
    ZT_SCOPED(half_free) struct half second = {search, .keys.count = keys->count - middle};
    if (is_shared) {
        second.keys.keys = keys->keys + middle;
        pthread_t thread = zt_thread_start("difference", search_half, &second);
        search_half(&first);
        pthread_join(thread, NULL);
    } else {
        search_half(&first);
    }
    if (!search->first_failed) {
        return true;
    }
    *obstacle = search->first_failed->obstacle;
    *err = search->first_failed->err;
    search->first_failed = NULL;
    return false;
}

static bool find_changed(struct search *search, const char **obstacle, struct zt_error *err)
{
    struct zt_job *job = search->job;
    ZT_LOCAL_BUF(last_key);
    bool ok = zt_row_batch_choose_kind(job->target->sql, &job->layout.forms[ZT_PLACE_MAIN],
                                       &search->kind, err);
    for (bool has_more = true, is_first = true; ok && has_more; is_first = false) {
        struct zt_bytes after = zt_buf_bytes(&last_key);
        struct zt_key_list keys;
        ok = zt_changes_page(
                 job->view, job->table, job->published.sequence, is_first ? NULL : &after,
                 job->is_large ? PAGE_BYTES : FIRST_PAGE_BYTES, &keys, &has_more, err) &&
             search_keys(search, &keys, obstacle, err);
        if (keys.count > 0) {
            zt_buf_set(&last_key, keys.keys[keys.count - 1]);
        }
        zt_key_list_free(&keys);
    }
    return ok;
}

static bool take_erased_row(void *context, const struct zt_target_row *row, struct zt_error *err)
{
    struct zt_row_batch removal = {0};
    set_row(&removal, ZT_ROW_BATCH_DELETE, row);
    bool ok = zt_outbox_add(context, &removal, err);
    zt_buf_free(&removal.text);
    return ok;
}

/* The store no longer has their chains, so only the tables can say which rows those had. */
static bool find_erased(struct search *search, const char **obstacle, struct zt_error *err)
{
    return !search->job->new_erasures ||
           (zt_job_find_erased_rows(search->job, take_erased_row, &search->difference->removals,
                                    obstacle, err) &&
            !*obstacle);
}

static struct zt_outbox outbox_into(struct zt_staging *staging, const struct zt_target *target)
{
    *staging = (struct zt_staging){.folder = target->control->folder};
    return (struct zt_outbox){zt_sql_server(target->sql), ZT_BATCH_BYTES, zt_staging_add,
                              .context = staging};
}

bool zt_difference_find(struct zt_difference *difference, struct zt_job *job, const char **obstacle,
                        struct zt_error *err)
{
    difference->removals = outbox_into(&difference->staged_removals, job->target);
    difference->writes = outbox_into(&difference->staged_writes, job->target);
    struct search search = {job, difference, .lock = PTHREAD_MUTEX_INITIALIZER};
    zt_ties_index(&search.ties, job->published.ties);
    *obstacle = NULL;
    bool ok = find_erased(&search, obstacle, err) && find_changed(&search, obstacle, err) &&
              zt_outbox_flush(&difference->removals, err) &&
              zt_outbox_flush(&difference->writes, err);
    zt_index_free(&search.ties);
    return ok;
}

void zt_difference_free(struct zt_difference *difference)
{
    zt_staging_free(&difference->staged_removals);
    zt_staging_free(&difference->staged_writes);
    zt_outbox_free(&difference->removals);
    zt_outbox_free(&difference->writes);
}
