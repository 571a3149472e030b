libziptail_a_SOURCES += \
    src/daemon/export/exporter.c src/daemon/export/exporter.h \
    src/daemon/export/listener.h \
    src/daemon/export/log.c src/daemon/export/log.h \
    src/daemon/export/once.c src/daemon/export/once.h \
    src/daemon/export/pool.c src/daemon/export/pool.h \
    src/daemon/export/rounds.c src/daemon/export/rounds.h
