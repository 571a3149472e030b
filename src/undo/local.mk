libziptail_a_SOURCES += \
    src/undo/constraints.c src/undo/constraints.h \
    src/undo/fit.c src/undo/fit.h \
    src/undo/phrases.c src/undo/phrases.h \
    src/undo/plan.c src/undo/plan.h \
    src/undo/script.c src/undo/script.h \
    src/undo/staging.c src/undo/staging.h \
    src/undo/undo.c src/undo/undo.h
