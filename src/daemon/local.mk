libziptail_a_SOURCES += \
    src/daemon/activity.c src/daemon/activity.h \
    src/daemon/agenda.c src/daemon/agenda.h \
    src/daemon/client.c src/daemon/client.h \
    src/daemon/configuration.c src/daemon/configuration.h \
    src/daemon/control.c src/daemon/control.h \
    src/daemon/daemon.c src/daemon/daemon.h \
    src/daemon/exporter.c src/daemon/exporter.h \
    src/daemon/follower.c src/daemon/follower.h \
    src/daemon/http.c src/daemon/http.h \
    src/daemon/metrics.c src/daemon/metrics.h \
    src/daemon/notifier.c src/daemon/notifier.h \
    src/daemon/pump.c src/daemon/pump.h \
    src/daemon/roster.c src/daemon/roster.h \
    src/daemon/session.c src/daemon/session.h \
    src/daemon/socket.c src/daemon/socket.h \
    src/daemon/waiting.c src/daemon/waiting.h
