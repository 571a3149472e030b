#include "zipper/types.h"

#include <float.h>

#define MAX_DECIMAL_DIGITS 65
#define MAX_SET_LABELS 64
#define MAX_ENUM_LABELS 65535
#define LONGEST UINT32_MAX
/* Past this, a widened column is TEXT or BLOB, so that it leaves the row's size alone. */
#define MAX_INLINE_OCTETS 4096

bool zt_type_is_binary(const struct zt_column *column)
{
    return column->type == ZT_TYPE_BINARY || column->type == ZT_TYPE_VARBINARY ||
           column->type == ZT_TYPE_BLOB;
}

bool zt_type_has_labels(const struct zt_column *column)
{
    return column->type == ZT_TYPE_ENUM || column->type == ZT_TYPE_SET;
}

bool zt_type_travels_as_number(const struct zt_column *column)
{
    return zt_type_has_labels(column) || column->type == ZT_TYPE_BIT;
}

bool zt_type_is_case_sensitive(const struct zt_column *column)
{
    return strstr(column->collation, "_bin") || strstr(column->collation, "_cs");
}

bool zt_type_shares_charset(const struct zt_column *from, const struct zt_column *to)
{
    return strcmp(from->charset, to->charset) == 0 ||
           (strcmp(from->charset, "ascii") == 0 && strncmp(to->charset, "utf8", 4) == 0) ||
           (strcmp(from->charset, "utf8mb3") == 0 && strcmp(to->charset, "utf8mb4") == 0);
}

bool zt_type_is_large(const struct zt_column *column)
{
    return column->type == ZT_TYPE_TEXT || column->type == ZT_TYPE_BLOB;
}

static bool is_raw(const struct zt_column *column)
{
    return zt_type_is_binary(column) || column->type == ZT_TYPE_GEOMETRY ||
           column->type == ZT_TYPE_VECTOR || strcmp(column->charset, "binary") == 0;
}

static uint64_t label_octets(const struct zt_column *column)
{
    uint64_t most = 0;
    for (size_t i = 0; i < column->label_count; i++) {
        uint64_t size = column->labels[i].size;
        most = column->type == ZT_TYPE_SET ? most + size + 1 : ZT_MAX(most, size);
    }
    return most;
}

/* No printed value is longer. */
static uint64_t most_characters(const struct zt_column *column)
{
    switch (column->type) {
    case ZT_TYPE_CHAR:
    case ZT_TYPE_VARCHAR:
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
        return column->length;
    case ZT_TYPE_TEXT:
    case ZT_TYPE_BLOB:
        return (UINT64_C(1) << 8 * column->length) - 1;
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return label_octets(column);
    case ZT_TYPE_JSON:
    case ZT_TYPE_GEOMETRY:
        return LONGEST;
    case ZT_TYPE_VECTOR:
        return column->length * sizeof(float);
    case ZT_TYPE_DECIMAL:
        return column->length + sizeof "-0." - 1;
    case ZT_TYPE_UUID:
        return 36;
    case ZT_TYPE_INET:
        return 45;
    default:
        return sizeof "0000-00-00 00:00:00.000000" - 1;
    }
}

static uint64_t most_octets(const struct zt_column *column)
{
    bool is_counted = column->type == ZT_TYPE_CHAR || column->type == ZT_TYPE_VARCHAR;
    return is_counted ? column->octets : most_characters(column);
}

static void make_large(struct zt_column *column, bool is_text, uint64_t octets)
{
    column->type = is_text ? ZT_TYPE_TEXT : ZT_TYPE_BLOB;
    column->length = 1;
    while (column->length < 4 && most_characters(column) < octets) {
        column->length++;
    }
}

static void make_varying(struct zt_column *column, bool is_text, uint64_t length, uint64_t octets)
{
    if (zt_type_is_large(column) || octets > MAX_INLINE_OCTETS) {
        make_large(column, is_text, octets);
        return;
    }
    column->type = is_text ? ZT_TYPE_VARCHAR : ZT_TYPE_VARBINARY;
    column->length = (uint32_t)length;
    column->octets = (uint32_t)octets;
}

void zt_type_make_unicode(struct zt_column *column)
{
    if (strcmp(column->charset, "utf8mb4") == 0) {
        return;
    }
    bool keeps_bytes = zt_column_is_utf8(column);
    bool is_exact = zt_type_is_case_sensitive(column) || column->type == ZT_TYPE_JSON;
    column->collation = is_exact ? "utf8mb4_bin" : "utf8mb4_general_ci";
    column->charset = "utf8mb4";
    if (column->type == ZT_TYPE_TEXT) {
        make_large(column, true, most_octets(column) * (keeps_bytes ? 1 : 3));
    } else if (column->type == ZT_TYPE_CHAR) {
        column->octets = 4 * column->length;
    } else if (column->type == ZT_TYPE_VARCHAR) {
        make_varying(column, true, column->length, UINT64_C(4) * column->length);
    }
}

void zt_type_make_text(struct zt_column *column)
{
    if (!zt_column_is_text(column)) {
        zt_type_make_unicode(column);
        uint64_t length = most_characters(column);
        make_varying(column, true, length, 4 * length);
    }
}

void zt_type_make_binary(struct zt_column *column)
{
    if (!zt_type_is_binary(column)) {
        uint64_t octets = most_octets(column);
        make_varying(column, false, octets, octets);
        column->charset = column->collation = "";
    }
}

/* Both are text in one character set, or both are binary. */
static void widen_length(struct zt_column *column, const struct zt_column *other)
{
    bool is_text = zt_column_is_text(column);
    uint64_t octets = ZT_MAX(most_octets(column), most_octets(other));
    if (zt_type_is_large(column) ||
        (zt_type_is_large(other) && most_characters(other) > column->length)) {
        make_large(column, is_text, octets);
        return;
    }
    /* CHAR would trim another type's values, and BINARY would pad them. */
    if (column->type == ZT_TYPE_CHAR && other->type != ZT_TYPE_CHAR) {
        column->type = ZT_TYPE_VARCHAR;
    } else if (column->type == ZT_TYPE_BINARY &&
               (other->type != ZT_TYPE_BINARY || other->length != column->length)) {
        column->type = ZT_TYPE_VARBINARY;
    }
    if (!zt_type_is_large(other) && other->length > column->length) {
        if (octets > MAX_INLINE_OCTETS) {
            make_large(column, is_text, octets);
            return;
        }
        column->length = other->length;
        column->octets = (uint32_t)octets;
    }
}

static void share_charset(struct zt_column *column, struct zt_column *other)
{
    if (!zt_type_shares_charset(other, column)) {
        zt_type_make_unicode(column);
        zt_type_make_unicode(other);
    }
}

static void widen_string(struct zt_column *column, struct zt_column other)
{
    if (is_raw(column) || is_raw(&other)) {
        zt_type_make_binary(column);
        zt_type_make_binary(&other);
    } else {
        /* Numbers and times print in ASCII, which all but the wide character sets extend. */
        bool is_ascii = other.charset[0] == 0 && other.type != ZT_TYPE_JSON;
        zt_type_make_text(column);
        zt_type_make_text(&other);
        bool is_wide = strncmp(column->charset, "utf8", 4) != 0 && column->charset[0] == 'u';
        if (!is_ascii || is_wide) {
            share_charset(column, &other);
        }
    }
    widen_length(column, &other);
}

static bool widen_labels(struct zt_arena *arena, struct zt_column *column, struct zt_column other)
{
    if (is_raw(column) != is_raw(&other)) {
        return false;
    }
    struct zt_column merged = *column;
    merged.labels =
        zt_arena_alloc(arena, column->label_count + other.label_count, sizeof *merged.labels);
    memcpy(merged.labels, column->labels, column->label_count * sizeof *merged.labels);
    for (size_t i = 0; i < other.label_count; i++) {
        if (zt_column_find_label(column, other.labels[i]) == ZT_NOT_FOUND) {
            merged.labels[merged.label_count++] = other.labels[i];
        }
    }
    if (merged.label_count > (column->type == ZT_TYPE_SET ? MAX_SET_LABELS : MAX_ENUM_LABELS)) {
        return false;
    }
    if (merged.label_count > column->label_count) {
        share_charset(&merged, &other);
        *column = merged;
    }
    return true;
}

static uint32_t whole_digits(const struct zt_column *column)
{
    static const uint32_t by_size[] = {[1] = 3, [2] = 5, [3] = 8, [4] = 10, [8] = 19};
    return column->type == ZT_TYPE_DECIMAL
               ? column->length - column->scale
               : by_size[column->length] + (column->length == 8 && column->is_unsigned);
}

static uint32_t fraction_digits(const struct zt_column *column)
{
    return column->type == ZT_TYPE_DECIMAL ? column->scale : 0;
}

/* The size of the smallest integer type of that signedness which holds the column's values. */
static uint32_t integer_size(const struct zt_column *column, bool is_unsigned)
{
    uint32_t size = column->length + (column->is_unsigned && !is_unsigned);
    return size == 5 ? 8 : size;
}

static bool widen_number(struct zt_column *column, const struct zt_column *other)
{
    struct zt_column wide = *column;
    wide.is_unsigned = column->is_unsigned && other->is_unsigned;
    wide.length =
        ZT_MAX(integer_size(column, wide.is_unsigned), integer_size(other, wide.is_unsigned));
    if (column->type == ZT_TYPE_FLOAT || other->type == ZT_TYPE_FLOAT) {
        const struct zt_column *exact = column->type == ZT_TYPE_FLOAT ? other : column;
        bool are_floats = exact->type == ZT_TYPE_FLOAT;
        if (!are_floats && whole_digits(exact) + fraction_digits(exact) > DBL_DIG) {
            return false;
        }
        wide.type = ZT_TYPE_FLOAT;
        wide.length = are_floats ? ZT_MAX(column->length, other->length) : sizeof(double);
    } else if (column->type != ZT_TYPE_INT || other->type != ZT_TYPE_INT || wide.length > 8) {
        wide.type = ZT_TYPE_DECIMAL;
        wide.scale = ZT_MAX(fraction_digits(column), fraction_digits(other));
        wide.length = ZT_MAX(whole_digits(column), whole_digits(other)) + wide.scale;
        if (wide.length > MAX_DECIMAL_DIGITS) {
            return false;
        }
    }
    /* FLOAT(7,3) rounds, so only the same spelling holds the same values. */
    if (wide.type != column->type || wide.length != column->length || wide.scale != column->scale ||
        wide.is_unsigned != column->is_unsigned ||
        (wide.type == ZT_TYPE_FLOAT && strcmp(column->sql_type, other->sql_type) != 0)) {
        wide.sql_type = "";
    }
    *column = wide;
    return true;
}

static bool widen_same_type(struct zt_arena *arena, struct zt_column *column,
                            const struct zt_column *other)
{
    switch (column->type) {
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return widen_labels(arena, column, *other);
    case ZT_TYPE_BIT:
    case ZT_TYPE_VECTOR:
        column->length = ZT_MAX(column->length, other->length);
        return true;
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        column->scale = ZT_MAX(column->scale, other->scale);
        return true;
    case ZT_TYPE_GEOMETRY:
        column->has_srid &= other->has_srid && other->srid == column->srid;
        if (strcmp(column->sql_type, other->sql_type) != 0) {
            column->sql_type = "geometry";
        }
        return true;
    case ZT_TYPE_INET:
        return column->length == other->length;
    default:
        return !zt_column_is_text(column) && !zt_type_is_binary(column);
    }
}

bool zt_type_is_number(const struct zt_column *column)
{
    return column->type == ZT_TYPE_INT || column->type == ZT_TYPE_DECIMAL ||
           column->type == ZT_TYPE_FLOAT;
}

static bool is_date(const struct zt_column *column)
{
    return column->type == ZT_TYPE_DATE || column->type == ZT_TYPE_DATETIME ||
           column->type == ZT_TYPE_TIMESTAMP;
}

/* Leaves `column` as it is if it holds all that `other` can. */
static void widen(struct zt_arena *arena, struct zt_column *column, const struct zt_column *other)
{
    bool is_held = false;
    if (zt_type_is_number(column) && zt_type_is_number(other)) {
        is_held = widen_number(column, other);
    } else if (column->type == other->type) {
        is_held = widen_same_type(arena, column, other);
    } else if (is_date(column) && is_date(other)) {
        column->type = ZT_TYPE_DATETIME;
        column->scale = ZT_MAX(column->scale, other->scale);
        is_held = true;
    }
    if (!is_held) {
        widen_string(column, *other);
    }
}

struct zt_column zt_type_merge(struct zt_arena *arena, const struct zt_shape_column *published,
                               size_t schema_count)
{
    struct zt_column column = *published->newest;
    column.name = published->name;
    for (size_t s = schema_count; s > 0; s--) {
        const struct zt_column *version = published->versions[s - 1];
        if (version && version != published->newest) {
            widen(arena, &column, version);
        }
    }
    return column;
}
