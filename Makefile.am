# One non-recursive build. Each folder's local.mk lists its sources and its unit tests.
COMMON_CPPFLAGS = -include config.h -I$(srcdir)/src $(DEPS_CFLAGS)
AM_CPPFLAGS = $(COMMON_CPPFLAGS) $(MYSQL_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = $(ZT_CFLAGS)
ARFLAGS = cr
LIBRARIES_USED = libziptail.a $(MYSQL_LIBS) $(DEPS_LIBS) -lm

noinst_LIBRARIES = libziptail.a
libziptail_a_SOURCES =
UNIT_TESTS =
CLEANFILES =
EXTRA_PROGRAMS =
EXTRA_DIST = LICENSE $(srcdir)/README*.md docs conf scripts debian Dockerfile docker-compose.yml \
    .dockerignore .ci .clang-format .clang-tidy setup.cfg tests/cases tests/harness tests/spark \
    tests/kept tests/threads $(srcdir)/tests/*.py

completiondir = $(datadir)/bash-completion/completions
completion_DATA = conf/completion/ziptail
pkgdata_DATA = conf/alerts.yml conf/ziptail.yaml

dist-hook:
	find $(distdir) -name __pycache__ -prune -exec rm -rf {} +

include src/base/local.mk
include src/model/local.mk
include src/model/json/local.mk
include src/config/local.mk
include src/sql/local.mk
include src/sql/library/local.mk
include src/binlog/local.mk
include src/schema/local.mk
include src/schema/statement/local.mk
include src/schema/evolution/local.mk
include src/source/local.mk
include src/store/local.mk
include src/capture/local.mk
include src/reconcile/local.mk
include src/import/local.mk
include src/zipper/local.mk
include src/rows/local.mk
include src/removal/local.mk
include src/target/local.mk
include src/parquet/local.mk
include src/files/local.mk
include src/diff/local.mk
include src/undo/local.mk
include src/control/local.mk
include src/daemon/local.mk
include src/daemon/export/local.mk
include src/daemon/mappings/local.mk
include src/daemon/service/local.mk
include src/daemon/workers/local.mk
include src/cli/local.mk
include systemd/local.mk
include man/local.mk
include tests/drivers/local.mk
include tests/fuzz/local.mk
include bench/local.mk

# Each unit test is one file, tests/unit/NAME.c.
LDADD = $(LIBRARIES_USED) $(CMOCKA_LIBS)
EXTRA_DIST += tests/unit/unit.h
if HAVE_CMOCKA
check_PROGRAMS = $(UNIT_TESTS) $(TEST_DRIVERS)
TESTS = $(UNIT_TESTS)
else
check-local:
	@echo "The unit tests need cmocka: install libcmocka-dev and configure again." >&2; exit 1
endif
