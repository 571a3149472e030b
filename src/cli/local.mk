libziptail_a_SOURCES += \
    src/cli/arguments.c src/cli/arguments.h \
    src/cli/backup.c \
    src/cli/command.c src/cli/command.h

bin_PROGRAMS = ziptail
ziptail_SOURCES = src/cli/main.c
ziptail_LDADD = $(LIBRARIES_USED)
