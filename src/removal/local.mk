libziptail_a_SOURCES += \
    src/removal/condition.c src/removal/condition.h \
    src/removal/erase.c src/removal/erase.h \
    src/removal/erase_columns.c src/removal/erase_columns.h \
    src/removal/erase_keys.c src/removal/erase_keys.h \
    src/removal/prune.c src/removal/prune.h \
    src/removal/reach.c src/removal/reach.h \
    src/removal/removal.c src/removal/removal.h \
    src/removal/siblings.c src/removal/siblings.h
