libziptail_a_SOURCES += \
    src/daemon/service/control.c src/daemon/service/control.h \
    src/daemon/service/http.c src/daemon/service/http.h \
    src/daemon/service/metrics.c src/daemon/service/metrics.h \
    src/daemon/service/notifier.c src/daemon/service/notifier.h \
    src/daemon/service/purger.c src/daemon/service/purger.h \
    src/daemon/service/reload.c src/daemon/service/reload.h
