libziptail_a_SOURCES += \
    src/model/ddl_settings.h \
    src/model/definition.c src/model/definition.h \
    src/model/discovery.c src/model/discovery.h \
    src/model/erasure.c src/model/erasure.h \
    src/model/expansion.c src/model/expansion.h \
    src/model/gtid.c src/model/gtid.h \
    src/model/key.c src/model/key.h \
    src/model/operation.h \
    src/model/pattern.c src/model/pattern.h \
    src/model/position.c src/model/position.h \
    src/model/renaming.c src/model/renaming.h \
    src/model/retention.c src/model/retention.h \
    src/model/schema.c src/model/schema.h \
    src/model/settings.c src/model/settings.h \
    src/model/table.c src/model/table.h \
    src/model/table_name.c src/model/table_name.h \
    src/model/table_state.c src/model/table_state.h \
    src/model/upgrade.c src/model/upgrade.h \
    src/model/value.c src/model/value.h \
    src/model/value_text.c src/model/value_text.h

UNIT_TESTS += tests/unit/gtid_test
UNIT_TESTS += tests/unit/pattern_test
UNIT_TESTS += tests/unit/value_test
