AC_PREREQ([2.69])
AC_INIT([ziptail], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([DEPS], [yaml-0.1 jansson zlib libzstd libcrypto libsystemd libmicrohttpd])
# RocksDB's pkg-config file carries C++ flags, so look for the library itself.
AC_CHECK_LIB([rocksdb], [rocksdb_open], [],
    [AC_MSG_ERROR([RocksDB is missing: install librocksdb-dev])])
AC_CHECK_LIB([unistring], [u8_mbtoucr], [],
    [AC_MSG_ERROR([libunistring is missing: install libunistring-dev])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([mysql],
    [AS_HELP_STRING([--with-mysql=PREFIX],
        [where libmysqlclient is installed (default: the copy that scripts/build fetched,
         or else the one that pkg-config knows)])],
    [], [with_mysql=${ZIPTAIL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ziptail}/mysql-8.4
         test -d "$with_mysql" || with_mysql=])
AS_IF([test -n "$with_mysql"],
    [# By path, not -L: the prefix has its own zlib and OpenSSL, which we must not link.
     MYSQL_CFLAGS="-isystem $with_mysql/include/mysql"
     # Its newer OpenSSL is the one that is loaded, so the system's may lack symbols at link time.
     MYSQL_LIBS="$with_mysql/lib/libmysqlclient.so -Wl,-rpath,$with_mysql/lib \
-Wl,--allow-shlib-undefined"],
    [PKG_CHECK_MODULES([MYSQL], [mysqlclient], [], [:])])
saved_LIBS=$LIBS
LIBS="$MYSQL_LIBS $LIBS"
AC_CHECK_FUNC([mysql_binlog_open], [],
    [AC_MSG_ERROR([MySQL's client library is missing (MariaDB's will not do): run scripts/build
once to fetch it, or pass --with-mysql=PREFIX])])
LIBS=$saved_LIBS

ZT_CFLAGS="-std=c11 -pthread -Wall -Wextra -Wpedantic -Wshadow -Wformat=2 -Wvla -Wundef \
-Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [ZT_CFLAGS="$ZT_CFLAGS -Werror"])
AC_ARG_WITH([sanitizers],
    [AS_HELP_STRING([--with-sanitizers=LIST], [build with -fsanitize=LIST])],
    [ZT_CFLAGS="$ZT_CFLAGS -fsanitize=$withval -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([ZT_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
