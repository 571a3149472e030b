libziptail_a_SOURCES += src/sql/library/library.h
if USES_MARIADB_LIBRARY
libziptail_a_SOURCES += src/sql/library/mariadb.c
else
libziptail_a_SOURCES += src/sql/library/mysql.c
endif

# The same program on Connector/C, for the tests. These files are all that see the library, and
# the linker takes them before their namesakes in the archive.
EXTRA_PROGRAMS += ziptail-mariadb
CLEANFILES += ziptail-mariadb
ziptail_mariadb_SOURCES = src/cli/main.c src/sql/connection.c src/sql/dump.c src/sql/failure.c \
    src/sql/login.c src/sql/query.c src/sql/upload.c src/sql/library/mariadb.c
ziptail_mariadb_CPPFLAGS = $(COMMON_CPPFLAGS) $(MARIADB_CFLAGS)
ziptail_mariadb_LDADD = libziptail.a $(MARIADB_LIBS) $(DEPS_LIBS) -lm
