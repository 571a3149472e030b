libziptail_a_SOURCES += \
    src/daemon/client.c src/daemon/client.h \
    src/daemon/socket.c src/daemon/socket.h
