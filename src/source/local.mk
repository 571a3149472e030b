libziptail_a_SOURCES += \
    src/source/ancestors.c src/source/ancestors.h \
    src/source/catalog.c src/source/catalog.h \
    src/source/ddl_settings.c src/source/ddl_settings.h \
    src/source/feed.c src/source/feed.h \
    src/source/foreign_keys.c src/source/foreign_keys.h \
    src/source/json_scan.c src/source/json_scan.h \
    src/source/labels.c src/source/labels.h \
    src/source/listing.c src/source/listing.h \
    src/source/log_loss.c src/source/log_loss.h \
    src/source/refusal.c src/source/refusal.h \
    src/source/requirements.c src/source/requirements.h \
    src/source/resume.c src/source/resume.h \
    src/source/role.c src/source/role.h \
    src/source/scan.c src/source/scan.h \
    src/source/scan_plan.c src/source/scan_plan.h \
    src/source/scan_query.c src/source/scan_query.h \
    src/source/scan_rows.c src/source/scan_rows.h \
    src/source/source.c src/source/source.h \
    src/source/stream.c src/source/stream.h \
    src/source/visibility.c src/source/visibility.h

UNIT_TESTS += tests/unit/requirements_test
