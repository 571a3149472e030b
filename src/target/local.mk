libziptail_a_SOURCES += \
    src/target/alter.c src/target/alter.h \
    src/target/audit.c \
    src/target/balance.c src/target/balance.h \
    src/target/batch.c src/target/batch.h \
    src/target/carry.c src/target/carry.h \
    src/target/check.c \
    src/target/claim.c src/target/claim.h \
    src/target/copy.c src/target/copy.h \
    src/target/ddl.c src/target/ddl.h \
    src/target/dialect.c src/target/dialect.h \
    src/target/difference.c src/target/difference.h \
    src/target/digest.h \
    src/target/erasures.c src/target/erasures.h \
    src/target/expiry.c src/target/expiry.h \
    src/target/export.c \
    src/target/increment.c src/target/increment.h \
    src/target/indexes.c src/target/indexes.h \
    src/target/inventory.c src/target/inventory.h \
    src/target/job.c src/target/job.h \
    src/target/layout.c src/target/layout.h \
    src/target/loader.c src/target/loader.h \
    src/target/lock.c src/target/lock.h \
    src/target/loss.c src/target/loss.h \
    src/target/migration.c src/target/migration.h \
    src/target/outbox.c src/target/outbox.h \
    src/target/readback.c src/target/readback.h \
    src/target/rebuild.c src/target/rebuild.h \
    src/target/refold.c src/target/refold.h \
    src/target/review.c \
    src/target/round.h \
    src/target/rows.c src/target/rows.h \
    src/target/shown.c src/target/shown.h \
    src/target/sizes.c src/target/sizes.h \
    src/target/staging.c src/target/staging.h \
    src/target/state.c src/target/state.h \
    src/target/summary.c src/target/summary.h \
    src/target/swap.c src/target/swap.h \
    src/target/tally.c src/target/tally.h \
    src/target/target.h \
    src/target/ties.c src/target/ties.h \
    src/target/type_sql.c src/target/type_sql.h \
    src/target/unchanged.c src/target/unchanged.h \
    src/target/union.c src/target/union.h \
    src/target/verify.c src/target/verify.h \
    src/target/widths.c src/target/widths.h
