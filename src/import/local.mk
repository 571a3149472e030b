libziptail_a_SOURCES += \
    src/import/convert.c src/import/convert.h \
    src/import/import.c src/import/import.h \
    src/import/old_table.c src/import/old_table.h \
    src/import/periods.c src/import/periods.h \
    src/import/stitch.c src/import/stitch.h
