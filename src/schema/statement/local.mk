libziptail_a_SOURCES += \
    src/schema/statement/alter.c src/schema/statement/alter.h \
    src/schema/statement/ddl.c src/schema/statement/ddl.h \
    src/schema/statement/statement.c src/schema/statement/statement.h \
    src/schema/statement/tokens.c src/schema/statement/tokens.h \
    src/schema/statement/touches.c src/schema/statement/touches.h
UNIT_TESTS += tests/unit/statement_test

libziptail_a_SOURCES += src/schema/statement/dml.c src/schema/statement/dml.h
UNIT_TESTS += tests/unit/dml_test
