libziptail_a_SOURCES += \
    src/removal/removal.c src/removal/removal.h
