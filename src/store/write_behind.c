/* Each lot's thread closes a queue when it is done, and that gives the next lot its turn. */
#include "store/write_behind.h"

#include <sched.h>
#include <stdlib.h>

#include "base/thread.h"

/* One thread decodes, and keeps no more than two others busy. */
#define MOST_LOTS 3

struct zt_lot_writer {
    struct zt_lot lot;
    struct zt_spiller spiller; /* it owns the turn, since the lot before may be gone */
    struct zt_queue *done;
    struct zt_lot_writer *next;
    pthread_t thread;
};

void zt_lot_free(struct zt_lot *lot)
{
    zt_sorter_free(&lot->loaded);
    zt_sorter_free(&lot->changes);
    *lot = (struct zt_lot){0};
}

struct zt_write_behind zt_write_behind_new(void)
{
    cpu_set_t cores;
    size_t count =
        sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : MOST_LOTS;
    return (struct zt_write_behind){.width = ZT_MIN(ZT_MAX(count, 2), MOST_LOTS)};
}

static void empty(struct zt_sorter *sorter, const struct zt_store *store)
{
    zt_sorter_truncate(sorter, 0);
    if (sorter->bytes.capacity > store->limits.memory) {
        zt_sorter_free(sorter); /* a huge row stretched it */
    }
}

static bool spill_lot(struct zt_spiller *spiller, struct zt_lot *lot, struct zt_error *err)
{
    struct zt_sorter *changes = &lot->changes;
    size_t ended = lot->ended_count;
    bool ok = zt_spill(spiller, zt_sorter_sort(&lot->loaded, 0, lot->loaded.count), 0, err) &&
              zt_spill(spiller, zt_sorter_sort(changes, 0, ended), lot->ended_sequence, err) &&
              zt_spill(spiller, zt_sorter_sort(changes, ended, changes->count),
                       lot->current_sequence, err);
    empty(&lot->loaded, spiller->store);
    empty(changes, spiller->store);
    lot->ended_count = 0;
    return ok;
}

static void *write_lot(void *context)
{
    struct zt_lot_writer *own = context;
    struct zt_spiller *spiller = &own->spiller;
    struct zt_error err;
    bool ok = spill_lot(spiller, &own->lot, &err) && zt_spiller_await_turn(spiller, &err) &&
              zt_db_write(spiller->store->db, spiller->batch, &err);
    zt_queue_close(own->done, ok ? NULL : &err);
    return NULL;
}

/* The caller gets its emptied lot. */
static void join_oldest(struct zt_write_behind *behind, struct zt_lot *lot)
{
    struct zt_lot_writer *own = behind->oldest;
    pthread_join(own->thread, NULL);
    *lot = own->lot;
    behind->oldest = own->next;
    behind->count--;
    zt_queue_free(own->spiller.turn);
    zt_batch_close(&own->spiller.batch);
    free(own);
}

bool zt_write_behind_start(struct zt_write_behind *behind, struct zt_spiller *spiller,
                           struct zt_lot *lot, struct zt_error *err)
{
    struct zt_lot_writer *own = zt_alloc(1, sizeof *own);
    own->lot = *lot;
    own->spiller =
        (struct zt_spiller){spiller->store, zt_batch_open(), spiller->serial, behind->turn};
    own->done = behind->turn = zt_queue_new(ZT_QUEUE_ONE_MESSAGE);
    spiller->serial += lot->changes.count; /* it has no more records of changes than that */
    *lot = (struct zt_lot){0};
    struct zt_lot_writer **last = &behind->oldest;
    while (*last) {
        last = &(*last)->next;
    }
    *last = own;
    own->thread = zt_thread_start("write-behind", write_lot, own);
    if (++behind->count < behind->width) {
        return true;
    }
    struct zt_queue *done = behind->oldest->done;
    join_oldest(behind, lot);
    return zt_queue_went_well(done, err);
}

bool zt_write_behind_wait(struct zt_write_behind *behind, struct zt_error *err)
{
    while (behind->oldest) {
        struct zt_lot lot;
        join_oldest(behind, &lot);
        zt_lot_free(&lot);
    }
    return !behind->turn || zt_queue_went_well(behind->turn, err);
}

bool zt_write_behind_finish(struct zt_write_behind *behind, struct zt_spiller *spiller,
                            struct zt_lot *lot, struct zt_error *err)
{
    spiller->turn = behind->turn;
    bool ok = spill_lot(spiller, lot, err);
    spiller->turn = NULL;
    return ok && zt_write_behind_wait(behind, err);
}

void zt_write_behind_free(struct zt_write_behind *behind)
{
    struct zt_error ignored;
    (void)!zt_write_behind_wait(behind, &ignored);
    zt_queue_free(behind->turn);
    behind->turn = NULL;
}
