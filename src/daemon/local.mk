libziptail_a_SOURCES += \
    src/daemon/activity.c src/daemon/activity.h \
    src/daemon/applier.c src/daemon/applier.h \
    src/daemon/apply_loop.c src/daemon/apply_loop.h \
    src/daemon/catch_up.c src/daemon/catch_up.h \
    src/daemon/cohort.c src/daemon/cohort.h \
    src/daemon/configuration.c src/daemon/configuration.h \
    src/daemon/daemon.c src/daemon/daemon.h \
    src/daemon/dispatch.c src/daemon/dispatch.h \
    src/daemon/follower.c src/daemon/follower.h \
    src/daemon/orders.c src/daemon/orders.h \
    src/daemon/schedule.c src/daemon/schedule.h \
    src/daemon/session.c src/daemon/session.h
