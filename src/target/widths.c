#include "target/widths.h"

#include "zipper/types.h"

/* InnoDB keeps a value of up to 40 bytes in the page, and points to one outside with 20. Each has
 * a byte for its length. */
#define KEPT_WIDTH 41
#define POINTER_WIDTH 21
#define RECORD_OVERHEAD 18 /* the header, the transaction's id and the undo pointer */
#define PAGE_OVERHEAD 132
#define MAX_RECORD_WIDTH 16383
#define MAX_FIXED_WIDTH 768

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

static size_t prefix_size(const struct zt_schema *form, size_t part)
{
    return form->key[part].prefix * character_size(&form->columns[form->key[part].column]);
}

size_t zt_width_of_key(const struct zt_schema *form)
{
    size_t size = 0;
    for (size_t i = 0; i < form->key_count; i++) {
        size += form->key[i].prefix ? prefix_size(form, i)
                                    : stored_size(&form->columns[form->key[i].column]);
    }
    return size;
}

static size_t null_bits_size(const struct zt_schema *form)
{
    return (form->column_count - form->key_count + 7) / 8;
}

static size_t length_size(size_t octets)
{
    return octets > UINT8_MAX ? 2 : 1;
}

static bool is_varying(const struct zt_column *column)
{
    return column->type == ZT_TYPE_VARCHAR || column->type == ZT_TYPE_VARBINARY;
}

size_t zt_width_of_row(const struct zt_schema *form)
{
    size_t size = null_bits_size(form);
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        size += stored_size(column) + (is_varying(column) ? length_size(column->octets) : 0);
    }
    return size;
}

static bool is_blob(const struct zt_column *column)
{
    return zt_type_is_large(column) || column->type == ZT_TYPE_JSON ||
           column->type == ZT_TYPE_GEOMETRY || column->type == ZT_TYPE_VECTOR;
}

/* To InnoDB, that includes a CHAR whose characters differ in size. */
static bool has_length(const struct zt_column *column)
{
    bool is_even = character_size(column) == 1 || strcmp(column->charset, "ucs2") == 0 ||
                   strcmp(column->charset, "utf32") == 0;
    return is_blob(column) || is_varying(column) ||
           (column->type == ZT_TYPE_CHAR && (!is_even || column->octets > MAX_FIXED_WIDTH));
}

static bool can_leave_page(const struct zt_column *column)
{
    return is_blob(column) || (has_length(column) && column->octets > UINT8_MAX);
}

static size_t full_size(const struct zt_column *column)
{
    return stored_size(column) + (has_length(column) ? length_size(column->octets) : 0);
}

static size_t size_in_page(const struct zt_schema *form, size_t index)
{
    bool stays = !can_leave_page(&form->columns[index]);
    for (size_t i = 0; i < form->key_count; i++) {
        stays |= form->key[i].column == index && !form->key[i].prefix;
    }
    return stays ? full_size(&form->columns[index]) : KEPT_WIDTH;
}

/* A prefix in the key is a field of its own, beside the column. */
static size_t overhead_in_page(const struct zt_schema *form)
{
    size_t size = RECORD_OVERHEAD + null_bits_size(form);
    for (size_t i = 0; i < form->key_count; i++) {
        size += form->key[i].prefix ? prefix_size(form, i) + length_size(prefix_size(form, i)) : 0;
    }
    return size;
}

size_t zt_width_in_page(const struct zt_schema *form)
{
    size_t size = overhead_in_page(form);
    for (size_t i = 0; i < form->column_count; i++) {
        size += size_in_page(form, i);
    }
    return size;
}

size_t zt_width_presumed_in_page(const struct zt_server *server, const struct zt_schema *form)
{
    size_t size = overhead_in_page(form);
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        if (can_leave_page(column)) {
            size += server->is_mariadb ? POINTER_WIDTH : KEPT_WIDTH;
        } else { /* MySQL presumes that any value with a length can leave */
            size += ZT_MIN(full_size(column),
                           has_length(column) && !server->is_mariadb ? KEPT_WIDTH : SIZE_MAX);
        }
    }
    return size;
}

size_t zt_width_allowed_in_page(size_t page_size)
{
    return ZT_MIN((page_size - PAGE_OVERHEAD) / 2, MAX_RECORD_WIDTH) - 1;
}

size_t zt_width_find_longest(const struct zt_schema *form, bool in_page)
{
    size_t longest = ZT_NOT_FOUND;
    size_t most = KEPT_WIDTH;
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        size_t size = in_page ? size_in_page(form, i) : stored_size(column);
        if (size > most && !zt_schema_is_key(form, i)) { /* only strings are that long */
            longest = i;
            most = size;
        }
    }
    return longest;
}
