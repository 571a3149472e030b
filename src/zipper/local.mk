libziptail_a_SOURCES += \
    src/zipper/calendar.c src/zipper/calendar.h \
    src/zipper/carried.c src/zipper/carried.h \
    src/zipper/cells.c src/zipper/cells.h \
    src/zipper/chain.c src/zipper/chain.h \
    src/zipper/image.c src/zipper/image.h \
    src/zipper/mask.c src/zipper/mask.h \
    src/zipper/pruner.c src/zipper/pruner.h \
    src/zipper/shape.c src/zipper/shape.h \
    src/zipper/types.c src/zipper/types.h \
    src/zipper/zipper.c src/zipper/zipper.h
UNIT_TESTS += tests/unit/pruner_test
UNIT_TESTS += tests/unit/zipper_test
UNIT_TESTS += tests/unit/zipper_model_test
EXTRA_DIST += tests/unit/zipper_fixture.h
