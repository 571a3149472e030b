#include "schema/evolution/conversion.h"

#include "base/index.h"
#include "schema/column_type.h"
#include "schema/evolution/collation.h"
#include "schema/evolution/number.h"

/* The functions that give a text say why the values are unknown, or give NULL. */

#define NOT_WIDER "got a type that may not hold its values"

static bool has_same_labels(const struct zt_column *from, const struct zt_column *to)
{
    bool is_same = from->label_count == to->label_count;
    for (size_t i = 0; is_same && i < from->label_count; i++) {
        is_same = zt_bytes_equal(from->labels[i], to->labels[i]);
    }
    return is_same;
}

static bool has_same_type(const struct zt_column *from, const struct zt_column *to)
{
    return strcmp(from->sql_type, to->sql_type) == 0 &&
           strcmp(from->collation, to->collation) == 0 && has_same_labels(from, to);
}

static uint32_t whole_digits(const struct zt_column *column)
{
    static const uint32_t digits[2][9] = {{[1] = 3, [2] = 5, [3] = 7, [4] = 10, [8] = 19},
                                          {[1] = 3, [2] = 5, [3] = 8, [4] = 10, [8] = 20}};
    return column->type == ZT_TYPE_INT ? digits[column->is_unsigned][column->length]
                                       : column->length - column->scale;
}

static bool holds_exact_number(const struct zt_column *from, const struct zt_column *to)
{
    if (to->is_unsigned && !from->is_unsigned) {
        return false;
    }
    if (to->type == ZT_TYPE_DECIMAL) {
        return to->scale >= from->scale && whole_digits(to) >= whole_digits(from);
    }
    if (to->type != ZT_TYPE_INT) {
        return false;
    }
    if (from->type == ZT_TYPE_DECIMAL) {
        return from->scale == 0 && whole_digits(to) > whole_digits(from);
    }
    return to->length >= from->length + (from->is_unsigned && !to->is_unsigned);
}

static bool is_wider(const struct zt_column *from, const struct zt_column *to)
{
    bool is_same_kind = from->type == to->type;
    switch (from->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
        return holds_exact_number(from, to);
    case ZT_TYPE_FLOAT:
        return is_same_kind && to->length >= from->length && !zt_float_is_rounded(to) &&
               to->is_unsigned <= from->is_unsigned;
    case ZT_TYPE_BIT:
    case ZT_TYPE_VECTOR:
        return is_same_kind && to->length >= from->length;
    case ZT_TYPE_DATE:
        return to->type == ZT_TYPE_DATETIME;
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return is_same_kind && to->scale >= from->scale;
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
        return (to->type == ZT_TYPE_VARBINARY || to->type == ZT_TYPE_BLOB) &&
               zt_column_capacity(to) >= zt_column_capacity(from);
    case ZT_TYPE_GEOMETRY:
        return strcmp(to->sql_type, "geometry") == 0;
    default:
        return false;
    }
}

static const char *label_key(struct zt_buf *key, struct zt_bytes label)
{
    key->size = 0;
    zt_buf_add_hex(key, label);
    return zt_buf_text(key);
}

/* The server converts each value by its text. A SET's is stored in the labels' order. */
static const char *judge_labels(const struct zt_work *work, const struct zt_column *from,
                                const struct zt_column *to)
{
    if (to->type != from->type || zt_column_is_utf8(from) != zt_column_is_utf8(to)) {
        return NOT_WIDER;
    }
    if (!zt_has_mode(work, ZT_MODES_STRICT) && !zt_labels_are_distinct(to)) {
        return "got labels outside strict mode, which lets two be alike";
    }
    ZT_LOCAL_INDEX(labels);
    ZT_LOCAL_BUF(key);
    for (size_t i = 0; i < to->label_count; i++) {
        zt_index_put(&labels, label_key(&key, to->labels[i]), &to->labels[i]);
    }
    const struct zt_bytes *last = NULL;
    for (size_t i = 0; i < from->label_count; i++) {
        const struct zt_bytes *found = zt_index_get(&labels, label_key(&key, from->labels[i]));
        if (!found) {
            return "lost a label";
        }
        if (found->size == 0 && strcmp(from->collation, to->collation) != 0) {
            return "has the label '', which a conversion may lose";
        }
        if (from->type == ZT_TYPE_SET && (found->size == 0 || (last && found <= last))) {
            return "is a SET whose values may be spelled anew";
        }
        last = found;
    }
    return NULL;
}

static bool keeps_bytes(const char *from, const char *to)
{
    return strcmp(from, to) == 0 || (strcmp(from, "utf8mb3") == 0 && strcmp(to, "utf8mb4") == 0);
}

static bool holds_every_character(const char *from, const char *to)
{
    bool is_whole_unicode = strcmp(to, "utf8mb4") == 0 || strcmp(to, "utf32") == 0 ||
                            strncmp(to, "utf16", strlen("utf16")) == 0;
    bool is_basic_plane = strcmp(to, "utf8mb3") == 0 || strcmp(to, "ucs2") == 0;
    return is_whole_unicode ||
           (is_basic_plane && !holds_every_character("", from) && strcmp(from, "gb18030") != 0);
}

static bool has_room(const struct zt_work *work, const struct zt_column *from,
                     const struct zt_column *to)
{
    uint64_t characters = from->type == ZT_TYPE_TEXT ? zt_column_capacity(from) : from->length;
    if (to->type != ZT_TYPE_TEXT) {
        return to->length >= characters;
    }
    if (keeps_bytes(from->charset, to->charset)) {
        return zt_column_capacity(to) >= zt_column_capacity(from);
    }
    /* No value is larger than a packet, which is a quarter of what LONGTEXT holds. */
    const struct zt_collation *collation = zt_collation_by_name(work->server, to->collation);
    return to->length == 4 ||
           (collation && zt_column_capacity(to) >= characters * collation->max_bytes);
}

static const char *judge_text(const struct zt_work *work, const struct zt_column *from,
                              const struct zt_column *to)
{
    /* CHAR drops spaces at the end, and one mode adds them when it is read. */
    if (!zt_column_is_text(to) || !has_room(work, from, to) ||
        (to->type == ZT_TYPE_CHAR && from->type != ZT_TYPE_CHAR) ||
        (from->type == ZT_TYPE_CHAR && zt_has_mode(work, ZT_MODE_PAD_CHAR))) {
        return NOT_WIDER;
    }
    if (keeps_bytes(from->charset, to->charset)) {
        return NULL;
    }
    if (!holds_every_character(from->charset, to->charset)) {
        return "got a character set that may not hold its text";
    }
    /* In other character sets, some codes stand for no character. */
    return zt_has_mode(work, ZT_MODES_STRICT) || strcmp(from->charset, "latin1") == 0 ||
                   strncmp(from->charset, "utf8", strlen("utf8")) == 0
               ? NULL
               : "was converted outside strict mode";
}

static const char *judge_type(const struct zt_work *work, const struct zt_column *from,
                              const struct zt_column *to)
{
    if (zt_column_is_text(from)) {
        return judge_text(work, from, to);
    }
    if (from->label_count > 0) {
        return judge_labels(work, from, to);
    }
    int64_t offset = 0;
    /* MySQL converts through the zone's clock, where an hour can come twice. */
    if (from->type == ZT_TYPE_TIMESTAMP && work->session->time_zone.size > 0 &&
        !zt_zone_offset(work, &offset)) {
        return "was converted in a time zone whose clock may go back";
    }
    return is_wider(from, to) ? NULL : NOT_WIDER;
}

static const char *judge(const struct zt_work *work, const struct zt_column *from,
                         const struct zt_column *to, bool may_copy)
{
    bool is_strict = zt_has_mode(work, ZT_MODES_STRICT);
    /* Strict mode refuses a NULL, but for a TIMESTAMP, where it stands for the time. */
    if (from->is_nullable && !to->is_nullable && (!is_strict || to->type == ZT_TYPE_TIMESTAMP)) {
        return "became NOT NULL, which replaces any NULL";
    }
    bool keeps_any_date = zt_has_mode(work, ZT_MODE_ALLOW_INVALID_DATES) &&
                          !zt_has_mode(work, ZT_MODES_NO_ZERO_DATES);
    if ((from->type == ZT_TYPE_DATE || from->type == ZT_TYPE_DATETIME) && may_copy && !is_strict &&
        !keeps_any_date) {
        return "may have been copied outside strict mode, which zeroes invalid dates";
    }
    /* Fewer decimals leave the values as they are, until MariaDB next copies the table. */
    if (work->server->is_mariadb && may_copy && to->type == ZT_TYPE_FLOAT &&
        zt_float_is_rounded(to)) {
        return "may have been rounded in a copy";
    }
    return has_same_type(from, to) ? NULL : judge_type(work, from, to);
}

enum zt_column_values zt_conversion_judge(const struct zt_work *work, const struct zt_column *from,
                                          const struct zt_column *to, bool may_copy,
                                          const char **cause)
{
    *cause = judge(work, from, to, may_copy);
    if (*cause) {
        return ZT_COLUMN_UNKNOWN;
    }
    return zt_column_is_text(from) && !keeps_bytes(from->charset, to->charset) ? ZT_COLUMN_CONVERTED
                                                                               : ZT_COLUMN_SAME;
}

bool zt_computes_alike(const struct zt_column *from, const struct zt_column *to)
{
    bool is_plain_integer = from->type == ZT_TYPE_INT && from->is_unsigned == to->is_unsigned &&
                            !strstr(from->sql_type, "zerofill") &&
                            !strstr(to->sql_type, "zerofill");
    return has_same_type(from, to) ||
           (from->type == to->type && strcmp(from->collation, to->collation) == 0 &&
            (is_plain_integer || from->type == ZT_TYPE_VARCHAR || from->type == ZT_TYPE_TEXT));
}
