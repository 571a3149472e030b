libziptail_a_SOURCES += \
    src/control/client.c src/control/client.h \
    src/control/fresh_store.c src/control/fresh_store.h \
    src/control/socket.c src/control/socket.h \
    src/control/waiting.c src/control/waiting.h
