libziptail_a_SOURCES += \
    src/files/all_tables.c src/files/all_tables.h \
    src/files/create_table.c src/files/create_table.h \
    src/files/escape.c src/files/escape.h \
    src/files/export.c src/files/export.h \
    src/files/field.c src/files/field.h \
    src/files/folder.c src/files/folder.h \
    src/files/heading.c src/files/heading.h \
    src/files/history.c src/files/history.h \
    src/files/lines.c src/files/lines.h \
    src/files/listing.h \
    src/files/manifest.c src/files/manifest.h \
    src/files/output.c src/files/output.h \
    src/files/parquet_rows.c src/files/parquet_rows.h \
    src/files/printer.c src/files/printer.h \
    src/files/rows.c src/files/rows.h \
    src/files/spool.c src/files/spool.h
UNIT_TESTS += tests/unit/spool_test
