libziptail_a_SOURCES += \
    src/daemon/workers/pool.c src/daemon/workers/pool.h \
    src/daemon/workers/removals.c src/daemon/workers/removals.h \
    src/daemon/workers/review.c src/daemon/workers/review.h \
    src/daemon/workers/table_sync.c src/daemon/workers/table_sync.h \
    src/daemon/workers/task_queue.c src/daemon/workers/task_queue.h \
    src/daemon/workers/worker.c src/daemon/workers/worker.h
