#include "target/loader.h"

#include <stdlib.h>

#include "base/queue.h"
#include "base/thread.h"
#include "target/dialect.h"
#include "target/target.h"

#define WORKERS 2
/* Sent without workers, since connecting costs more than it saves on so little. */
#define SMALL_SIZE (512 * ZT_KIB)

/* Whoever takes it from the queue frees the batch's text. */
struct upload {
    const char *table;
    struct zt_row_batch batch;
};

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
    struct zt_queue *uploads;
};

struct zt_loader *zt_loader_new(struct zt_sql *sql, const char *database)
{
    struct zt_loader *loader = zt_alloc(1, sizeof *loader);
    loader->sql = sql;
    loader->database = database;
    loader->uploads = zt_queue_new(ZT_QUEUE_ONE_MESSAGE);
    return loader;
}

static void *work(void *context)
{
    struct worker *worker = context;
    const struct zt_loader *loader = worker->loader;
    ZT_LOCAL_INBOX(inbox);
    struct upload upload;
    struct zt_error err;
    bool ok = true;
    while (zt_queue_take_item(loader->uploads, &inbox, &upload, sizeof upload, &err) ==
           ZT_STEP_ITEM) {
        ok = ok &&
             zt_row_batch_send(worker->sql, loader->database, upload.table, &upload.batch, &err);
        zt_buf_free(&upload.batch.text);
        if (!ok) {
            zt_queue_close(loader->uploads, &err);
        }
    }
    return NULL;
}

static void start_workers(struct zt_loader *loader)
{
    for (; loader->worker_count < WORKERS; loader->worker_count++) {
        struct worker *worker = &loader->workers[loader->worker_count];
        struct zt_error ignored;
        worker->loader = loader;
        worker->sql =
            zt_sql_connect(zt_sql_endpoint(loader->sql), ZT_TARGET_SILENCE_SECONDS, &ignored);
        if (!worker->sql || !zt_dialect_prepare(worker->sql, &ignored)) {
            zt_sql_close(worker->sql);
            return;
        }
        worker->thread = zt_thread_start("upload", work, worker);
    }
}

bool zt_loader_send(struct zt_loader *loader, const char *table, struct zt_row_batch *batch,
                    struct zt_error *err)
{
    bool was_small = loader->seen_size <= SMALL_SIZE;
    loader->seen_size += batch->text.size;
    if (was_small && loader->seen_size > SMALL_SIZE) {
        start_workers(loader);
    }
    if (loader->worker_count == 0) {
        return zt_row_batch_send(loader->sql, loader->database, table, batch, err);
    }
    struct upload upload = {table, *batch};
    if (!zt_queue_put(loader->uploads, zt_bytes_of(&upload, sizeof upload), err)) {
        return false;
    }
    batch->text = (struct zt_buf){0};
    return true;
}

bool zt_loader_finish(struct zt_loader *loader, struct zt_error *err)
{
    zt_queue_close(loader->uploads, NULL);
    for (size_t i = 0; i < loader->worker_count; i++) {
        pthread_join(loader->workers[i].thread, NULL);
        zt_sql_close(loader->workers[i].sql);
    }
    bool ok = zt_queue_went_well(loader->uploads, err);
    zt_queue_free(loader->uploads);
    free(loader);
    return ok;
}
