libziptail_a_SOURCES += \
    src/reconcile/compare.c src/reconcile/compare.h \
    src/reconcile/drift.c src/reconcile/drift.h \
    src/reconcile/job.c src/reconcile/job.h \
    src/reconcile/key_change.c src/reconcile/key_change.h \
    src/reconcile/load.c src/reconcile/load.h \
    src/reconcile/load_times.c src/reconcile/load_times.h \
    src/reconcile/reconcile.c src/reconcile/reconcile.h \
    src/reconcile/refile.c src/reconcile/refile.h \
    src/reconcile/renamed.c src/reconcile/renamed.h \
    src/reconcile/rescan.c src/reconcile/rescan.h \
    src/reconcile/rewind.c src/reconcile/rewind.h \
    src/reconcile/survey.c src/reconcile/survey.h \
    src/reconcile/verify.c src/reconcile/verify.h
