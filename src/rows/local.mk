libziptail_a_SOURCES += \
    src/rows/columns.c src/rows/columns.h \
    src/rows/cast.c src/rows/cast.h \
    src/rows/conflict.c src/rows/conflict.h \
    src/rows/key_reader.c src/rows/key_reader.h \
    src/rows/matching.c src/rows/matching.h \
    src/rows/merged_schemas.c src/rows/merged_schemas.h \
    src/rows/merged_table.c src/rows/merged_table.h \
    src/rows/merger.c src/rows/merger.h \
    src/rows/resume.c src/rows/resume.h \
    src/rows/row_id.c src/rows/row_id.h \
    src/rows/shard_reader.c src/rows/shard_reader.h \
    src/rows/walk.c src/rows/walk.h
UNIT_TESTS += tests/unit/resume_test
