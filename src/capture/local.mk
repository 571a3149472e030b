libziptail_a_SOURCES += \
    src/capture/arrivals.c src/capture/arrivals.h \
    src/capture/assembler.c src/capture/assembler.h \
    src/capture/capture.c src/capture/capture.h \
    src/capture/cascades.c src/capture/cascades.h \
    src/capture/changes.c src/capture/changes.h \
    src/capture/ddl.c src/capture/ddl.h \
    src/capture/departures.c src/capture/departures.h \
    src/capture/entry.c src/capture/entry.h \
    src/capture/key_audit.c src/capture/key_audit.h \
    src/capture/operations.c src/capture/operations.h \
    src/capture/prepared.c src/capture/prepared.h \
    src/capture/reach.c src/capture/reach.h \
    src/capture/redefine.c src/capture/redefine.h \
    src/capture/relatives.c src/capture/relatives.h \
    src/capture/sink.h \
    src/capture/tracking.c src/capture/tracking.h \
    src/capture/transaction_buffer.c src/capture/transaction_buffer.h \
    src/capture/watch.c src/capture/watch.h
