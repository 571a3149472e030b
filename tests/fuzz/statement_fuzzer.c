/* The first byte picks the session's character set and modes; the rest is the statement. */
#include <stdlib.h>
#include <unistr.h>

#include "schema/statement/dml.h"
#include "schema/statement/statement.h"

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void require_name(const char *name)
{
    require(name && !u8_check((const uint8_t *)name, strlen(name)));
}

static void check_touch(const struct zt_touch *touch)
{
    require_name(touch->database);
    if (touch->table) {
        require_name(touch->table);
    }
    for (size_t i = 0; i < touch->renamed_column_count; i++) {
        require_name(touch->renamed_columns[i].from);
        require_name(touch->renamed_columns[i].to);
    }
    for (size_t i = 0; i < touch->dropped_column_count; i++) {
        require_name(touch->dropped_columns[i]);
    }
    for (size_t i = 0; i < touch->dropped_index_count; i++) {
        require_name(touch->dropped_indexes[i]);
    }
    require(touch->effect != ZT_EFFECT_COSMETIC ||
            touch->renamed_column_count + touch->dropped_column_count == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const charsets[] = {"utf8mb4", "latin1", "gbk",  "gb18030",
                                           "sjis",    "ujis",   "big5", "binary"};
    if (size == 0) {
        return 0;
    }
    struct zt_statement_input input = {
        .text = zt_bytes_of(data + 1, size - 1),
        .database = zt_bytes_text("d"),
        .charset = charsets[data[0] % ZT_COUNT(charsets)],
        .ansi_quotes = data[0] & 8,
        .no_backslash_escapes = data[0] & 16,
        .is_mysql = data[0] & 32,
    };
    ZT_LOCAL_ARENA(arena);
    struct zt_statement statement = zt_statement_read(&arena, &input);
    require((statement.kind == ZT_STATEMENT_DDL) == (statement.touch_count > 0));
    if (statement.name) {
        require_name(statement.name);
    }
    for (size_t i = 0; i < statement.touch_count; i++) {
        check_touch(&statement.touches[i]);
    }
    struct zt_dml dml = zt_dml_read(&arena, &input);
    require((dml.kind == ZT_DML_WRITE || dml.kind == ZT_DML_DELETE_ALL) == (dml.target_count > 0));
    for (size_t i = 0; i < dml.target_count; i++) {
        require_name(dml.targets[i].database);
        require_name(dml.targets[i].table);
    }
    return 0;
}
