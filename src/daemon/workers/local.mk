libziptail_a_SOURCES += \
    src/daemon/workers/failures.c src/daemon/workers/failures.h \
    src/daemon/workers/handover.c src/daemon/workers/handover.h \
    src/daemon/workers/pool.c src/daemon/workers/pool.h \
    src/daemon/workers/refiles.c src/daemon/workers/refiles.h \
    src/daemon/workers/removals.c src/daemon/workers/removals.h \
    src/daemon/workers/review.c src/daemon/workers/review.h \
    src/daemon/workers/scans.c src/daemon/workers/scans.h \
    src/daemon/workers/table_sync.c src/daemon/workers/table_sync.h \
    src/daemon/workers/task_queue.c src/daemon/workers/task_queue.h \
    src/daemon/workers/worker.c src/daemon/workers/worker.h
