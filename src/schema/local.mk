libziptail_a_SOURCES += \
    src/schema/ancestry.c src/schema/ancestry.h \
    src/schema/column_type.c src/schema/column_type.h \
    src/schema/identity.c src/schema/identity.h \
    src/schema/key_choice.c src/schema/key_choice.h \
    src/schema/publications.c src/schema/publications.h \
    src/schema/soft_delete.c src/schema/soft_delete.h
