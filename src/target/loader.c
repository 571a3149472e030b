#include "target/loader.h"

#include <stdlib.h>

#include "base/thread.h"
#include "target/dialect.h"

#define WORKERS 2
/* Sent without workers, since connecting costs more than it saves on so little. */
#define SMALL_SIZE (512 * ZT_KIB)

struct worker {
    struct zt_loader *loader;
    struct zt_sql *sql;
    pthread_t thread;
};

struct zt_loader {
    struct zt_sql *sql;
    const char *database;
    size_t seen_size;
    struct worker workers[WORKERS];
    size_t worker_count;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    const char *table; /* of the batch that waits for a worker; NULL if none does */
    struct zt_batch batch;
    bool is_finishing, has_failed;
    struct zt_error failure;
};

struct zt_loader *zt_loader_new(struct zt_sql *sql, const char *database)
{
    struct zt_loader *loader = zt_alloc(1, sizeof *loader);
    loader->sql = sql;
    loader->database = database;
    pthread_mutex_init(&loader->lock, NULL);
    pthread_cond_init(&loader->changed, NULL);
    return loader;
}

static void *work(void *context)
{
    struct worker *worker = context;
    struct zt_loader *loader = worker->loader;
    pthread_mutex_lock(&loader->lock);
    while (loader->table || !loader->is_finishing) {
        if (!loader->table) {
            pthread_cond_wait(&loader->changed, &loader->lock);
            continue;
        }
        const char *table = loader->table;
        struct zt_batch batch = loader->batch;
        bool is_wanted = !loader->has_failed;
        loader->table = NULL;
        pthread_cond_broadcast(&loader->changed);
        pthread_mutex_unlock(&loader->lock);

        struct zt_error err;
        bool ok = !is_wanted || zt_batch_send(worker->sql, loader->database, table, &batch, &err);
        zt_buf_free(&batch.text);

        pthread_mutex_lock(&loader->lock);
        if (!ok && !loader->has_failed) {
            loader->has_failed = true;
            loader->failure = err;
        }
    }
    pthread_mutex_unlock(&loader->lock);
    return NULL;
}

static void start_workers(struct zt_loader *loader)
{
    for (; loader->worker_count < WORKERS; loader->worker_count++) {
        struct worker *worker = &loader->workers[loader->worker_count];
        struct zt_error ignored;
        worker->loader = loader;
        worker->sql = zt_sql_connect(zt_sql_endpoint(loader->sql), 0, &ignored);
        if (!worker->sql || !zt_dialect_prepare(worker->sql, &ignored)) {
            zt_sql_close(worker->sql);
            return;
        }
        worker->thread = zt_thread_start("upload", work, worker);
    }
}

bool zt_loader_send(struct zt_loader *loader, const char *table, struct zt_batch *batch,
                    struct zt_error *err)
{
    bool was_small = loader->seen_size <= SMALL_SIZE;
    loader->seen_size += batch->text.size;
    if (was_small && loader->seen_size > SMALL_SIZE) {
        start_workers(loader);
    }
    if (loader->worker_count == 0) {
        return zt_batch_send(loader->sql, loader->database, table, batch, err);
    }
    pthread_mutex_lock(&loader->lock);
    while (loader->table) {
        pthread_cond_wait(&loader->changed, &loader->lock);
    }
    bool ok = !loader->has_failed;
    if (ok) {
        loader->table = table;
        loader->batch = *batch;
        batch->text = (struct zt_buf){0};
        pthread_cond_broadcast(&loader->changed);
    } else {
        *err = loader->failure;
    }
    pthread_mutex_unlock(&loader->lock);
    return ok;
}

bool zt_loader_finish(struct zt_loader *loader, struct zt_error *err)
{
    pthread_mutex_lock(&loader->lock);
    loader->is_finishing = true;
    pthread_cond_broadcast(&loader->changed);
    pthread_mutex_unlock(&loader->lock);
    for (size_t i = 0; i < loader->worker_count; i++) {
        pthread_join(loader->workers[i].thread, NULL);
        zt_sql_close(loader->workers[i].sql);
    }
    bool ok = !loader->has_failed;
    if (!ok) {
        *err = loader->failure;
    }
    pthread_cond_destroy(&loader->changed);
    pthread_mutex_destroy(&loader->lock);
    free(loader);
    return ok;
}
