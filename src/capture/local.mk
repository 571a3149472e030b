libziptail_a_SOURCES += \
    src/capture/assembler.c src/capture/assembler.h \
    src/capture/capture.c src/capture/capture.h \
    src/capture/changes.c src/capture/changes.h \
    src/capture/entry.c src/capture/entry.h \
    src/capture/ledger.c src/capture/ledger.h \
    src/capture/open_rows.c src/capture/open_rows.h \
    src/capture/tape.c src/capture/tape.h \
    src/capture/watch.c src/capture/watch.h
