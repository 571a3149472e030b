libziptail_a_SOURCES += src/sql/library/library.h
if USES_MARIADB_LIBRARY
libziptail_a_SOURCES += src/sql/library/mariadb.c
else
libziptail_a_SOURCES += src/sql/library/mysql.c
endif
