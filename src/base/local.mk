libziptail_a_SOURCES += \
    src/base/buffer.c src/base/buffer.h \
    src/base/charset.c src/base/charset.h \
    src/base/charset_catalog.c src/base/charset_catalog.h \
    src/base/error.c src/base/error.h \
    src/base/file.c src/base/file.h \
    src/base/folder.c src/base/folder.h \
    src/base/index.c src/base/index.h \
    src/base/log.c src/base/log.h \
    src/base/macros.h \
    src/base/memory.c src/base/memory.h \
    src/base/watchdog.c src/base/watchdog.h \
    src/base/multimap.c src/base/multimap.h \
    src/base/queue.c src/base/queue.h \
    src/base/secret.c src/base/secret.h \
    src/base/stop.c src/base/stop.h \
    src/base/temp_file.c src/base/temp_file.h \
    src/base/text.c src/base/text.h \
    src/base/thread.c src/base/thread.h \
    src/base/time.c src/base/time.h \
    src/base/wire.h

UNIT_TESTS += tests/unit/base_test
UNIT_TESTS += tests/unit/queue_test
