libziptail_a_SOURCES += \
    src/rows/columns.c src/rows/columns.h \
    src/rows/cast.c src/rows/cast.h \
    src/rows/resume.c src/rows/resume.h \
    src/rows/row_id.c src/rows/row_id.h \
    src/rows/walk.c src/rows/walk.h
UNIT_TESTS += tests/unit/resume_test
