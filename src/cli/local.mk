libziptail_a_SOURCES += \
    src/cli/arguments.c src/cli/arguments.h \
    src/cli/as_of.c \
    src/cli/backup.c \
    src/cli/check.c \
    src/cli/check_cascades.c src/cli/check_cascades.h \
    src/cli/command.c src/cli/command.h \
    src/cli/diff.c \
    src/cli/erase.c \
    src/cli/erase_subjects.c src/cli/erase_subjects.h \
    src/cli/export.c \
    src/cli/export_files.c src/cli/export_files.h \
    src/cli/forget.c \
    src/cli/history.c \
    src/cli/import.c \
    src/cli/init.c \
    src/cli/init_tables.c src/cli/init_tables.h \
    src/cli/key_file.c src/cli/key_file.h \
    src/cli/leftovers.c src/cli/leftovers.h \
    src/cli/make_current.c src/cli/make_current.h \
    src/cli/needs.c src/cli/needs.h \
    src/cli/prune.c \
    src/cli/reading.c src/cli/reading.h \
    src/cli/remove.c src/cli/remove.h \
    src/cli/restore.c \
    src/cli/rollback.c \
    src/cli/run.c \
    src/cli/scope_options.c src/cli/scope_options.h \
    src/cli/spellings.c src/cli/spellings.h \
    src/cli/status.c \
    src/cli/status_report.c src/cli/status_report.h \
    src/cli/transactions.c \
    src/cli/typed_key.c src/cli/typed_key.h \
    src/cli/verify.c \
    src/cli/when.c src/cli/when.h

bin_PROGRAMS = ziptail
ziptail_SOURCES = src/cli/main.c
ziptail_LDADD = $(LIBRARIES_USED)
