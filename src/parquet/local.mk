libziptail_a_SOURCES += \
    src/parquet/chunk.c src/parquet/chunk.h \
    src/parquet/column.c src/parquet/column.h \
    src/parquet/dictionary.c src/parquet/dictionary.h \
    src/parquet/packing.c src/parquet/packing.h \
    src/parquet/row.c src/parquet/row.h \
    src/parquet/statistics.c src/parquet/statistics.h \
    src/parquet/thrift.c src/parquet/thrift.h \
    src/parquet/writer.c src/parquet/writer.h
UNIT_TESTS += tests/unit/parquet_test
