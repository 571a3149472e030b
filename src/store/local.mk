libziptail_a_SOURCES += \
    src/store/backup.c src/store/backup.h \
    src/store/bookmarks.c src/store/bookmarks.h \
    src/store/changes.c src/store/changes.h \
    src/store/cohorts.c src/store/cohorts.h \
    src/store/compaction.c \
    src/store/cursor.c src/store/cursor.h \
    src/store/database.c src/store/database.h \
    src/store/discard.c src/store/discard.h \
    src/store/erasures.c src/store/erasures.h \
    src/store/fields.c src/store/fields.h \
    src/store/files.c src/store/files.h \
    src/store/fills.c src/store/fills.h \
    src/store/handle.h \
    src/store/ingestion.c src/store/ingestion.h \
    src/store/labels.c src/store/labels.h \
    src/store/latest.c src/store/latest.h \
    src/store/open_rows.c src/store/open_rows.h \
    src/store/parking.c src/store/parking.h \
    src/store/purge.c src/store/purge.h \
    src/store/read_ahead.c src/store/read_ahead.h \
    src/store/records.c src/store/records.h \
    src/store/references.c src/store/references.h \
    src/store/refiling.c src/store/refiling.h \
    src/store/rewrite.c src/store/rewrite.h \
    src/store/rocks.h \
    src/store/savepoint.c src/store/savepoint.h \
    src/store/scratch.c src/store/scratch.h \
    src/store/shards.h \
    src/store/sorter.c src/store/sorter.h \
    src/store/spill.c src/store/spill.h \
    src/store/stamp.c src/store/stamp.h \
    src/store/state.c src/store/state.h \
    src/store/state_fields.c src/store/state_fields.h \
    src/store/store.c src/store/store.h \
    src/store/table_records.c src/store/table_records.h \
    src/store/view.c src/store/view.h \
    src/store/work_folder.c src/store/work_folder.h \
    src/store/write_behind.c src/store/write_behind.h \
    src/store/writer.c src/store/writer.h \
    src/store/writer_handle.h

UNIT_TESTS += tests/unit/store_test
UNIT_TESTS += tests/unit/store_model_test
EXTRA_DIST += tests/unit/store_fixture.h
UNIT_TESTS += tests/unit/store_format_test
UNIT_TESTS += tests/unit/cohort_test
UNIT_TESTS += tests/unit/label_test
UNIT_TESTS += tests/unit/references_test
