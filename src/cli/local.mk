libziptail_a_SOURCES += \
    src/cli/arguments.c src/cli/arguments.h \
    src/cli/as_of.c \
    src/cli/backup.c \
    src/cli/command.c src/cli/command.h \
    src/cli/export_files.c src/cli/export_files.h \
    src/cli/history.c \
    src/cli/init.c \
    src/cli/reading.c src/cli/reading.h \
    src/cli/rollback.c \
    src/cli/when.c src/cli/when.h

bin_PROGRAMS = ziptail
ziptail_SOURCES = src/cli/main.c
ziptail_LDADD = $(LIBRARIES_USED)
