# Built by scripts/bench alone.
EXTRA_PROGRAMS += bench/fetch
bench_fetch_LDADD = $(LIBRARIES_USED)
EXTRA_DIST += $(srcdir)/bench/*.py
