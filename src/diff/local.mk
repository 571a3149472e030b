libziptail_a_SOURCES += \
    src/diff/differences.c src/diff/differences.h \
    src/diff/doubts.c src/diff/doubts.h \
    src/diff/net.c src/diff/net.h \
    src/diff/scope.c src/diff/scope.h \
    src/diff/tallies.c src/diff/tallies.h \
    src/diff/transactions.c src/diff/transactions.h
UNIT_TESTS += tests/unit/tallies_test
