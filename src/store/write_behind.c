#include "store/write_behind.h"

#include "base/thread.h"
#include "store/spill.h"

static void *write_all(void *context)
{
    struct zt_write_behind *behind = context;
    struct zt_spiller spiller = {behind->store, zt_batch_open(), 0};
    struct zt_run run = zt_sorter_sort(&behind->sorter, 0, behind->sorter.count);
    behind->has_failed = !zt_spill(&spiller, run, 0, &behind->error) ||
                         !zt_db_write(behind->store->db, spiller.batch, &behind->error);
    zt_batch_close(&spiller.batch);
    return NULL;
}

static void join(struct zt_write_behind *behind)
{
    if (behind->is_busy) {
        pthread_join(behind->thread, NULL);
        behind->is_busy = false;
    }
}

static bool went_well(const struct zt_write_behind *behind, struct zt_error *err)
{
    if (behind->has_failed) {
        *err = behind->error;
    }
    return !behind->has_failed;
}

bool zt_write_behind_start(struct zt_write_behind *behind, struct zt_store *store,
                           struct zt_sorter *loaded, struct zt_error *err)
{
    join(behind);
    if (!went_well(behind, err)) {
        return false;
    }
    struct zt_sorter written = behind->sorter;
    behind->sorter = *loaded;
    *loaded = written;
    zt_sorter_truncate(loaded, 0);
    behind->store = store;
    behind->is_busy = true;
    behind->thread = zt_thread_start("write-behind", write_all, behind);
    return true;
}

bool zt_write_behind_wait(struct zt_write_behind *behind, struct zt_error *err)
{
    zt_write_behind_free(behind);
    return went_well(behind, err);
}

void zt_write_behind_free(struct zt_write_behind *behind)
{
    join(behind);
    zt_sorter_free(&behind->sorter);
}
