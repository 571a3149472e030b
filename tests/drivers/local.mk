# Programs through which pytest reaches a part of ziptail. `make check` builds them.
TEST_DRIVERS = tests/drivers/evolve
tests_drivers_evolve_LDADD = $(LIBRARIES_USED)
