libziptail_a_SOURCES += \
    src/config/config.c src/config/config.h \
    src/config/conflicts.c src/config/conflicts.h \
    src/config/document.c src/config/document.h \
    src/config/draft.c src/config/draft.h \
    src/config/endpoint.c src/config/endpoint.h \
    src/config/fingerprint.c src/config/fingerprint.h \
    src/config/guesses.c src/config/guesses.h \
    src/config/keys.c src/config/keys.h \
    src/config/mapping.c src/config/mapping.h \
    src/config/names.c src/config/names.h \
    src/config/patterns.c src/config/patterns.h \
    src/config/reader.c src/config/reader.h \
    src/config/url.c src/config/url.h \
    src/config/values.c src/config/values.h

UNIT_TESTS += tests/unit/config_test
