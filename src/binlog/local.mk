libziptail_a_SOURCES += \
    src/binlog/cell.c src/binlog/cell.h \
    src/binlog/column_code.h \
    src/binlog/damage.h \
    src/binlog/decimal.c src/binlog/decimal.h \
    src/binlog/event.c src/binlog/event.h \
    src/binlog/logged_column.h \
    src/binlog/group.c src/binlog/group.h \
    src/binlog/inflate.c src/binlog/inflate.h \
    src/binlog/json_binary.c src/binlog/json_binary.h \
    src/binlog/json_diff.c src/binlog/json_diff.h \
    src/binlog/metadata.c src/binlog/metadata.h \
    src/binlog/packed.h \
    src/binlog/payload.c src/binlog/payload.h \
    src/binlog/query.c src/binlog/query.h \
    src/binlog/rows.c src/binlog/rows.h \
    src/binlog/table_map.c src/binlog/table_map.h \
    src/binlog/temporal.c src/binlog/temporal.h
UNIT_TESTS += tests/unit/binlog_test
EXTRA_DIST += tests/unit/recordings.h
