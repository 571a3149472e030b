# A fuzz target is tests/fuzz/NAME_fuzzer.c with its inputs in tests/fuzz/corpus/NAME/. Targets
# are found by name and need no entry here.
EXTRA_DIST += tests/fuzz/corpus $(srcdir)/tests/fuzz/*.[ch] $(srcdir)/tests/fuzz/*.py
CLEANFILES += tests/fuzz/*_fuzzer

# scripts/fuzz sets this to libFuzzer instead.
FUZZ_MAIN = $(srcdir)/tests/fuzz/replay.c

.PHONY: fuzzer replay-corpora

# make fuzzer FUZZ_TARGET=NAME
fuzzer: config.h libziptail.a
	@$(MKDIR_P) tests/fuzz
	$(AM_V_at)$(COMPILE) -Wno-missing-prototypes $(LDFLAGS) -o tests/fuzz/$(FUZZ_TARGET)_fuzzer \
	    $(srcdir)/tests/fuzz/$(FUZZ_TARGET)_fuzzer.c $(FUZZ_MAIN) $(LDADD) $(LIBS)

replay-corpora:
	@set -e; for name in `ls $(srcdir)/tests/fuzz | sed -n 's/_fuzzer\.c$$//p'`; do \
	    $(MAKE) $(AM_MAKEFLAGS) fuzzer FUZZ_TARGET=$$name; \
	    tests/fuzz/$${name}_fuzzer $(srcdir)/tests/fuzz/corpus/$$name/*; \
	done
