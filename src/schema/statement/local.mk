libziptail_a_SOURCES += \
    src/schema/statement/alter.c src/schema/statement/alter.h \
    src/schema/statement/column.c src/schema/statement/column.h \
    src/schema/statement/ddl.c src/schema/statement/ddl.h \
    src/schema/statement/dml.c src/schema/statement/dml.h \
    src/schema/statement/key.c src/schema/statement/key.h \
    src/schema/statement/literal.c src/schema/statement/literal.h \
    src/schema/statement/options.c src/schema/statement/options.h \
    src/schema/statement/parser.c src/schema/statement/parser.h \
    src/schema/statement/statement.c src/schema/statement/statement.h \
    src/schema/statement/syntax.h \
    src/schema/statement/tokens.c src/schema/statement/tokens.h \
    src/schema/statement/touches.c src/schema/statement/touches.h
UNIT_TESTS += tests/unit/dml_test tests/unit/statement_test
