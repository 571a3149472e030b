/* Two sorters go round: the caller fills one while the thread writes the other. */
#include "store/write_behind.h"

#include "base/queue.h"
#include "base/thread.h"
#include "store/spill.h"

static bool write_one(struct zt_store *store, struct zt_sorter *sorter, struct zt_error *err)
{
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    struct zt_spiller spiller = {store, batch, 0};
    return zt_spill(&spiller, zt_sorter_sort(sorter, 0, sorter->count), 0, err) &&
           zt_db_write(store->db, batch, err);
}

static void *write_all(void *context)
{
    const struct zt_write_behind *behind = context;
    ZT_LOCAL_INBOX(inbox);
    struct zt_sorter sorter = {0};
    struct zt_error err;
    bool ok = true;
    while (ok && zt_queue_put(behind->emptied, zt_bytes_of(&sorter, sizeof sorter), &err) &&
           zt_queue_take_item(behind->filled, &inbox, &sorter, sizeof sorter, &err) ==
               ZT_STEP_ITEM) {
        ok = write_one(behind->store, &sorter, &err);
        zt_sorter_truncate(&sorter, 0);
    }
    if (!ok) {
        zt_sorter_free(&sorter);
    }
    zt_queue_close(behind->emptied, ok ? NULL : &err);
    return NULL;
}

bool zt_write_behind_start(struct zt_write_behind *behind, struct zt_store *store,
                           struct zt_sorter *loaded, struct zt_error *err)
{
    if (!behind->filled) {
        behind->store = store;
        behind->filled = zt_queue_new(ZT_QUEUE_ONE_MESSAGE);
        behind->emptied = zt_queue_new(ZT_QUEUE_ONE_MESSAGE);
        behind->thread = zt_thread_start("write-behind", write_all, behind);
    }
    ZT_LOCAL_INBOX(inbox);
    struct zt_sorter spare;
    if (zt_queue_take_item(behind->emptied, &inbox, &spare, sizeof spare, err) != ZT_STEP_ITEM) {
        return false;
    }
    bool ok = zt_queue_put(behind->filled, zt_bytes_of(loaded, sizeof *loaded), err);
    *loaded = spare;
    return ok;
}

bool zt_write_behind_wait(struct zt_write_behind *behind, struct zt_error *err)
{
    if (!behind->filled) {
        return true;
    }
    zt_queue_close(behind->filled, NULL);
    ZT_LOCAL_INBOX(inbox);
    struct zt_sorter spare;
    enum zt_step step;
    while ((step = zt_queue_take_item(behind->emptied, &inbox, &spare, sizeof spare, err)) ==
           ZT_STEP_ITEM) {
        zt_sorter_free(&spare);
    }
    pthread_join(behind->thread, NULL);
    zt_queue_free(behind->filled);
    zt_queue_free(behind->emptied);
    *behind = (struct zt_write_behind){0};
    return step == ZT_STEP_END;
}

void zt_write_behind_free(struct zt_write_behind *behind)
{
    struct zt_error ignored;
    (void)!zt_write_behind_wait(behind, &ignored);
}
