#include "files/heading.h"

enum zt_family zt_family_of(const struct zt_column *column)
{
    switch (column->type) {
    case ZT_TYPE_INT:
    case ZT_TYPE_DECIMAL:
    case ZT_TYPE_BIT:
    case ZT_TYPE_YEAR:
        return ZT_FAMILY_EXACT;
    case ZT_TYPE_FLOAT:
        return ZT_FAMILY_REAL;
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
        return ZT_FAMILY_DATETIME;
    case ZT_TYPE_TIMESTAMP:
        return ZT_FAMILY_TIMESTAMP;
    case ZT_TYPE_TIME:
        return ZT_FAMILY_TIME;
    case ZT_TYPE_BINARY:
    case ZT_TYPE_VARBINARY:
    case ZT_TYPE_BLOB:
    case ZT_TYPE_GEOMETRY:
    case ZT_TYPE_VECTOR:
        return ZT_FAMILY_BINARY;
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return zt_column_is_utf8(column) ? ZT_FAMILY_TEXT : ZT_FAMILY_BINARY;
    case ZT_TYPE_JSON:
        return ZT_FAMILY_JSON;
    default:
        return ZT_FAMILY_TEXT;
    }
}

uint32_t zt_magnitude_bits(const struct zt_column *column)
{
    if (column->type == ZT_TYPE_INT) {
        return 8 * column->length - !column->is_unsigned;
    }
    return column->type == ZT_TYPE_BIT ? column->length : 12;
}

static uint32_t whole_digits(const struct zt_column *column)
{
    /* A bit is worth 0.302 digits, rounded up. */
    return column->type == ZT_TYPE_DECIMAL ? column->length - column->scale
                                           : zt_magnitude_bits(column) * 302 / 1000 + 1;
}

static void widen_exact(struct zt_column *wide, const struct zt_column *other)
{
    if (wide->type == ZT_TYPE_DECIMAL || other->type == ZT_TYPE_DECIMAL) {
        uint32_t digits = ZT_MAX(whole_digits(wide), whole_digits(other));
        wide->type = ZT_TYPE_DECIMAL;
        wide->scale = ZT_MAX(wide->scale, other->scale);
        wide->length = digits + wide->scale;
    } else if (zt_magnitude_bits(other) > zt_magnitude_bits(wide)) {
        wide->type = other->type;
        wide->length = other->length;
        wide->is_unsigned = other->is_unsigned;
    }
}

static void widen(struct zt_column *wide, const struct zt_column *other)
{
    enum zt_family family = zt_family_of(wide);
    enum zt_family other_family = zt_family_of(other);
    if (family != other_family) {
        bool is_binary = family == ZT_FAMILY_BINARY || other_family == ZT_FAMILY_BINARY;
        wide->type = is_binary ? ZT_TYPE_BLOB : ZT_TYPE_TEXT;
        wide->charset = is_binary ? "" : "utf8mb4";
    } else if (family == ZT_FAMILY_EXACT) {
        widen_exact(wide, other);
    } else {
        wide->type = other->type == ZT_TYPE_DATETIME ? other->type : wide->type;
        wide->length = ZT_MAX(wide->length, other->length);
        wide->scale = ZT_MAX(wide->scale, other->scale);
    }
}

struct zt_column zt_heading_of(const struct zt_shape *shape, size_t column)
{
    const struct zt_shape_column *published = &shape->columns[column];
    struct zt_column wide = *published->newest;
    wide.name = published->name;
    for (size_t s = 0; s < shape->schema_count; s++) {
        if (published->versions[s]) {
            widen(&wide, published->versions[s]);
        }
    }
    return wide;
}

struct zt_column zt_heading_added(const char *name, enum zt_type type)
{
    return (struct zt_column){
        .name = name,
        .type = type,
        .sql_type = "",
        .scale = type == ZT_TYPE_DATETIME || type == ZT_TYPE_TIMESTAMP ? 6 : 0,
        .charset = type == ZT_TYPE_TEXT ? "utf8mb4" : "",
        .collation = "",
        .comment = "",
    };
}
