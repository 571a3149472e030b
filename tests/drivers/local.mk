# What pytest needs to reach into ziptail. `make check` builds them.
TEST_DRIVERS = tests/drivers/evolve tests/drivers/journal.so
tests_drivers_evolve_LDADD = $(LIBRARIES_USED)

tests_drivers_journal_so_SOURCES = tests/drivers/journal.c
tests_drivers_journal_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_drivers_journal_so_LDFLAGS = -shared
tests_drivers_journal_so_LDADD = -ldl
