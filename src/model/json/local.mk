libziptail_a_SOURCES += \
    src/model/json/document.c src/model/json/document.h \
    src/model/json/opaque.c src/model/json/opaque.h \
    src/model/json/parse.c src/model/json/parse.h \
    src/model/json/print.c src/model/json/print.h
UNIT_TESTS += tests/unit/json_test
