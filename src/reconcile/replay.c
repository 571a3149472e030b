#include "reconcile/replay.h"

#include "base/log.h"
#include "capture/capture.h"

static bool pump(struct zt_assembler *assembler, struct zt_capture *capture,
                 const struct zt_log_place *goal, struct zt_error *err)
{
    struct zt_capture_tally tally = {0};
    while (!zt_assembler_has_reached(assembler, goal)) {
        const struct zt_transaction *transaction = NULL;
        switch (zt_assembler_next(assembler, &transaction, err)) {
        case ZT_READ_ITEM:
            if (!zt_capture_apply(capture, transaction, &tally, err)) {
                return false;
            }
            zt_assembler_accept(assembler);
            break;
        case ZT_READ_IDLE:
            break;
        case ZT_READ_END:
            return zt_assembler_has_reached(assembler, goal) ||
                   ZT_FAIL(err, ZT_UNREACHABLE, "the source's log ended early");
        case ZT_READ_ERROR:
            return false;
        }
    }
    zt_log_info("replayed %llu earlier changes", (unsigned long long)tally.operations);
    return true;
}

bool zt_replay(struct zt_reconcile_job *job, const struct zt_position *from, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    /* Under the whole watch, since XA transactions that are parked again hold all tables' rows. */
    struct zt_table **tables =
        zt_arena_alloc(&arena, job->watch->followed_count, sizeof(struct zt_table *));
    tables[job->index] = job->table;
    struct zt_capture *capture = zt_capture_new(
        (struct zt_capture_setup){job->store, job->writer, job->watch, tables, true}, err);
    struct zt_assembler *assembler =
        capture ? zt_assembler_open(job->source, job->watch, from, 0, err) : NULL;
    bool ok = assembler &&
              pump(assembler, capture, &zt_writer_state(job->writer)->progress.position.place, err);
    zt_assembler_close(assembler);
    zt_capture_free(capture);
    return ok;
}
