#include "target/sizes.h"

#include "base/text.h"

#define MAX_NAME_LENGTH 64
#define MAX_KEY_SIZE 3072
#define MAX_ROW_SIZE 65535
#define MAX_COLUMNS 1017

static size_t decimal_size(uint32_t digits)
{
    return digits / 9 * 4 + (digits % 9 + 1) / 2;
}

/* What the value takes in a row; for the large types, what points to it. */
static size_t stored_size(const struct zt_column *column)
{
    size_t fraction = (column->scale + 1) / 2;
    size_t label_bytes = (column->label_count + 7) / 8;
    switch (column->type) {
    case ZT_TYPE_DECIMAL:
        return decimal_size(column->length - column->scale) + decimal_size(column->scale);
    case ZT_TYPE_BIT:
        return (column->length + 7) / 8;
    case ZT_TYPE_YEAR:
        return 1;
    case ZT_TYPE_DATE:
    case ZT_TYPE_TIME:
        return 3 + fraction;
    case ZT_TYPE_DATETIME:
        return 5 + fraction;
    case ZT_TYPE_TIMESTAMP:
        return 4 + fraction;
    case ZT_TYPE_CHAR:
    case ZT_TYPE_VARCHAR:
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
        return column->octets;
    case ZT_TYPE_TEXT:
    case ZT_TYPE_BLOB:
        return 8 + column->length;
    case ZT_TYPE_ENUM:
        return column->label_count > UINT8_MAX ? 2 : 1;
    case ZT_TYPE_SET:
        return label_bytes > 4 ? 8 : label_bytes;
    case ZT_TYPE_JSON:
    case ZT_TYPE_GEOMETRY:
    case ZT_TYPE_VECTOR:
        return 12;
    case ZT_TYPE_UUID:
        return 16;
    default:
        return column->length;
    }
}

static size_t row_size(const struct zt_schema *form)
{
    size_t size = (form->column_count - form->key_count + 7) / 8; /* a bit for each NULL */
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        size += stored_size(column);
        if (column->type == ZT_TYPE_VARCHAR || column->type == ZT_TYPE_VARBINARY) {
            size += column->octets > UINT8_MAX ? 2 : 1;
        }
    }
    return size;
}

static size_t character_size(const struct zt_column *column)
{
    static const char *const by_size[] = {
        " utf8mb4 utf16 utf16le utf32 gb18030 ",
        " utf8mb3 ujis eucjpms ",
        " ucs2 big5 gbk gb2312 sjis cp932 euckr ",
    };
    ZT_LOCAL_BUF(word);
    zt_buf_printf(&word, " %s ", column->charset);
    size_t i = 0;
    while (i < ZT_COUNT(by_size) && !strstr(by_size[i], zt_buf_text(&word))) {
        i++;
    }
    return 4 - i;
}

static size_t key_size(const struct zt_schema *form)
{
    size_t size = 0;
    for (size_t i = 0; i < form->key_count; i++) {
        const struct zt_column *column = &form->columns[form->key[i].column];
        uint32_t prefix = form->key[i].prefix;
        size += prefix ? prefix * character_size(column) : stored_size(column);
    }
    return size;
}

static void check_name(const struct zt_mapping *mapping, enum zt_place_kind kind,
                       struct zt_findings *findings)
{
    ZT_LOCAL_ARENA(arena);
    size_t length = zt_text_length(zt_place_name(&arena, mapping, (struct zt_place){kind, 0}));
    if (length > MAX_NAME_LENGTH) {
        const char *stem = kind == ZT_PLACE_CHANGES ? mapping->changes : mapping->target;
        zt_findings_problem(findings,
                            "the tables named after '%s' would have names of %zu characters, and "
                            "MySQL allows %d; set a `%s` that is %zu shorter",
                            stem, length, MAX_NAME_LENGTH,
                            kind == ZT_PLACE_CHANGES ? "changes" : "target",
                            length - MAX_NAME_LENGTH);
    }
}

/* False if it has a problem. */
static bool check_form(const struct zt_server *server, const struct zt_mapping *mapping,
                       const struct zt_schema *form, struct zt_findings *findings)
{
    unsigned before = findings->problems;
    const char *last = form->columns[form->key[form->key_count - 1].column].name;
    size_t max_parts = server->is_mariadb ? 32 : 16;
    if (key_size(form) > MAX_KEY_SIZE || form->key_count > max_parts) {
        zt_findings_problem(findings,
                            "%s: the key of %s.%s together with '%s' is too long: %zu bytes in %zu "
                            "columns, where MySQL allows %d in %zu; name a shorter unique index "
                            "under `key`, list its long column under `mask`, or export to files",
                            mapping->target, mapping->source.database, mapping->source.table, last,
                            key_size(form), form->key_count, MAX_KEY_SIZE, max_parts);
    }
    if (row_size(form) > MAX_ROW_SIZE || form->column_count > MAX_COLUMNS) {
        zt_findings_problem(findings,
                            "%s: a row of %s.%s with the columns that ziptail adds is too large: "
                            "%zu bytes in %zu columns, where MySQL allows %d in %d; list a wide "
                            "column under `exclude`, or export to files",
                            mapping->target, mapping->source.database, mapping->source.table,
                            row_size(form), form->column_count, MAX_ROW_SIZE, MAX_COLUMNS);
    }
    return findings->problems == before;
}

void zt_sizes_check(const struct zt_server *server, const struct zt_shape *shape,
                    const struct zt_layout *layout, struct zt_findings *findings)
{
    const struct zt_mapping *mapping = shape->mapping;
    check_name(mapping, mapping->is_single ? ZT_PLACE_MAIN : ZT_PLACE_EXPIRED, findings);
    bool is_legal = check_form(server, mapping, &layout->forms[ZT_PLACE_EXPIRED], findings) &&
                    check_form(server, mapping, &layout->forms[ZT_PLACE_MAIN], findings);
    if (mapping->changes) {
        check_name(mapping, ZT_PLACE_CHANGES, findings);
        if (is_legal) {
            check_form(server, mapping, &layout->forms[ZT_PLACE_CHANGES], findings);
        }
    }
}
