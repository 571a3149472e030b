libziptail_a_SOURCES += \
    src/removal/prune.c src/removal/prune.h \
    src/removal/removal.c src/removal/removal.h
