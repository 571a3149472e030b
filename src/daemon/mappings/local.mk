libziptail_a_SOURCES += \
    src/daemon/mappings/matching.c src/daemon/mappings/matching.h \
    src/daemon/mappings/newcomers.c src/daemon/mappings/newcomers.h \
    src/daemon/mappings/renames.c src/daemon/mappings/renames.h
