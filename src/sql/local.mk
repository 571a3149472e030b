libziptail_a_SOURCES += \
    src/sql/codes.h \
    src/sql/connection.c src/sql/connection.h \
    src/sql/dump.c src/sql/dump.h \
    src/sql/failure.c src/sql/failure.h \
    src/sql/handle.h \
    src/sql/json_literal.c src/sql/json_literal.h \
    src/sql/literal.c src/sql/literal.h \
    src/sql/login.c src/sql/login.h \
    src/sql/portable.c src/sql/portable.h \
    src/sql/query.c src/sql/query.h \
    src/sql/quote.c src/sql/quote.h \
    src/sql/server.h \
    src/sql/tls_files.c src/sql/tls_files.h \
    src/sql/upload.c src/sql/upload.h
