AC_PREREQ([2.69])
AC_INIT([ziptail], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/base/error.h])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([DEPS], [yaml-0.1 jansson zlib libdeflate libzstd libssl libcrypto libsystemd libmicrohttpd])
# RocksDB's pkg-config file carries C++ flags, so look for the library itself.
AC_CHECK_LIB([rocksdb], [rocksdb_open], [],
    [AC_MSG_ERROR([RocksDB is missing: install librocksdb-dev])])
AC_CHECK_LIB([unistring], [u8_mbtoucr], [],
    [AC_MSG_ERROR([libunistring is missing: install libunistring-dev])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_ARG_WITH([mysql],
    [AS_HELP_STRING([--with-mysql=PREFIX|system],
        [where libmysqlclient is installed, or "system" for the client library that pkg-config
         knows, MySQL's or MariaDB's (default: the copy that scripts/build fetched, or else
         system)])],
    [], [with_mysql=${ZIPTAIL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ziptail}/mysql-8.4
         test -f "$with_mysql/lib/libmysqlclient.so" || with_mysql=system])
PKG_CHECK_MODULES([MARIADB], [libmariadb >= 3.3], [], [:])
AS_IF([test "$with_mysql" != system],
    [# By path, not -L: the prefix has its own zlib and OpenSSL, which we must not link.
     MYSQL_CFLAGS="-isystem $with_mysql/include/mysql"
     # Its newer OpenSSL is the one that is loaded, so the system's may lack symbols at link time.
     MYSQL_LIBS="$with_mysql/lib/libmysqlclient.so -Wl,-rpath,$with_mysql/lib \
-Wl,--allow-shlib-undefined"],
    [PKG_CHECK_MODULES([MYSQL], [mysqlclient], [],
        [MYSQL_CFLAGS=$MARIADB_CFLAGS MYSQL_LIBS=$MARIADB_LIBS])])
saved_LIBS=$LIBS
LIBS="$MYSQL_LIBS $LIBS"
AC_CHECK_FUNC([mysql_binlog_open], [client_library=mysql],
    [AC_CHECK_FUNC([mariadb_rpl_errno], [client_library=mariadb],
        [AC_MSG_ERROR([found neither MariaDB Connector/C 3.3.5 or later, nor a libmysqlclient that
exports mysql_binlog_open() (the shared library of 8.0.33 does not):
install default-libmysqlclient-dev, or pass --with-mysql=PREFIX])])])
LIBS=$saved_LIBS
AM_CONDITIONAL([USES_MARIADB_LIBRARY], [test "$client_library" = mariadb])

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
