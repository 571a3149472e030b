libziptail_a_SOURCES += \
    src/schema/evolution/collation.c src/schema/evolution/collation.h \
    src/schema/evolution/column.c src/schema/evolution/column.h \
    src/schema/evolution/columns.c src/schema/evolution/columns.h \
    src/schema/evolution/constant.c src/schema/evolution/constant.h \
    src/schema/evolution/conversion.c src/schema/evolution/conversion.h \
    src/schema/evolution/evolution.c src/schema/evolution/evolution.h \
    src/schema/evolution/foreign_keys.c src/schema/evolution/foreign_keys.h \
    src/schema/evolution/indexes.c src/schema/evolution/indexes.h \
    src/schema/evolution/number.c src/schema/evolution/number.h \
    src/schema/evolution/table.c src/schema/evolution/table.h \
    src/schema/evolution/temporal.c src/schema/evolution/temporal.h \
    src/schema/evolution/work.c src/schema/evolution/work.h
UNIT_TESTS += tests/unit/evolution_test
EXTRA_DIST += tests/unit/evolution_fixture.h
