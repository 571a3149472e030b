#include "binlog/metadata.h"

#include "base/charset.h"
#include "base/text.h"
#include "binlog/damage.h"
#include "binlog/packed.h"

enum {
    ITEM_SIGNS = 1,
    ITEM_NAMES = 4,
    ITEM_SET_LABELS = 5,
    ITEM_ENUM_LABELS = 6,
};

#define HASH_COLUMN_PREFIX "DB_ROW_HASH_"

/* The first integer column whose sign differs, or NULL. Each number has a bit, highest first. */
static const struct zt_column *find_other_sign(struct zt_bytes bits,
                                               const struct zt_logged_column *fields, size_t count,
                                               bool year_is_number)
{
    size_t bit = 0;
    for (size_t i = 0; i < count && fields[i].column; i++) {
        const struct zt_column *column = fields[i].column;
        if (column->type == ZT_TYPE_INT && zt_bitmap_has(bits, bit ^ 7) != column->is_unsigned) {
            return column;
        }
        bit += column->type == ZT_TYPE_INT || column->type == ZT_TYPE_DECIMAL ||
               column->type == ZT_TYPE_FLOAT || (column->type == ZT_TYPE_YEAR && year_is_number);
    }
    return NULL;
}

static bool check_signs(const struct zt_table_map_event *map, struct zt_bytes bits,
                        const struct zt_logged_column *fields, size_t count, struct zt_error *err)
{
    const struct zt_column *column = find_other_sign(bits, fields, count, true);
    /* Early releases of MySQL 8 give YEAR no bit. */
    if (!column || (map->server_major == 8 && !find_other_sign(bits, fields, count, false))) {
        return true;
    }
    return ZT_FAIL(err, ZT_NEEDS_FIX, "column `%s` is %s, but in the binlog it is %s", column->name,
                   column->sql_type, column->is_unsigned ? "signed" : "unsigned");
}

static bool check_names(struct zt_reader *in, const struct zt_logged_column *fields, size_t count,
                        struct zt_error *err)
{
    ZT_LOCAL_BUF(name);
    ZT_LOCAL_BUF(shown);
    for (size_t i = 0; i < count; i++) {
        const struct zt_column *column = fields[i].column;
        zt_buf_set(&name, zt_read_packed_bytes(in));
        const char *text = zt_buf_text(&name);
        if (column ? zt_text_same_name(text, column->name)
                   : strncmp(text, HASH_COLUMN_PREFIX, strlen(HASH_COLUMN_PREFIX)) == 0) {
            continue;
        }
        zt_text_add_printable(&shown, zt_buf_bytes(&name));
        if (!column) {
            return ZT_FAIL(err, ZT_NEEDS_FIX, "the binlog has a column `%s`, which the table lacks",
                           zt_buf_text(&shown));
        }
        return ZT_FAIL(err, ZT_NEEDS_FIX, "the binlog has `%s` in the place of column `%s`",
                       zt_buf_text(&shown), column->name);
    }
    return true;
}

/* The log has them in the column's character set. */
static bool has_labels_of(struct zt_reader *in, const struct zt_column *column)
{
    ZT_LOCAL_BUF(converted);
    bool is_same = zt_read_packed(in) == column->label_count;
    for (size_t i = 0; is_same && i < column->label_count; i++) {
        struct zt_bytes label = zt_read_packed_bytes(in);
        if (zt_column_is_utf8(column)) {
            converted.size = 0;
            if (zt_label_is_unconfirmed(column->labels[i]) ||
                !zt_charset_to_utf8(&converted, column->charset, label)) {
                continue; /* one side has no Unicode form to compare */
            }
            label = zt_buf_bytes(&converted);
        }
        is_same = zt_bytes_equal(label, column->labels[i]);
    }
    return is_same;
}

static bool check_labels(struct zt_reader *in, enum zt_column_code code,
                         const struct zt_logged_column *fields, size_t count, struct zt_error *err)
{
    for (size_t i = 0; i < count; i++) {
        if (fields[i].code == code && !has_labels_of(in, fields[i].column)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX, "column `%s` has other labels in the binlog",
                           fields[i].column->name);
        }
    }
    return true;
}

bool zt_metadata_check(const struct zt_table_map_event *map, struct zt_bytes metadata,
                       const struct zt_logged_column *fields, size_t count, struct zt_error *err)
{
    bool ok = true;
    for (struct zt_reader in = zt_reader_of(metadata); ok && in.left > 0;) {
        uint8_t kind = zt_read_byte(&in);
        struct zt_reader item = zt_reader_of(zt_read_packed_bytes(&in));
        if (in.overrun) {
            ok = zt_fail_damaged("table map", err);
        } else if (kind == ITEM_SIGNS) {
            ok = check_signs(map, zt_read_rest(&item), fields, count, err);
        } else if (kind == ITEM_NAMES) {
            ok = check_names(&item, fields, count, err);
        } else if (kind == ITEM_SET_LABELS || kind == ITEM_ENUM_LABELS) {
            ok = check_labels(&item, kind == ITEM_SET_LABELS ? ZT_CODE_SET : ZT_CODE_ENUM, fields,
                              count, err);
        }
    }
    return ok;
}
