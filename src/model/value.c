#include "model/value.h"

#include <float.h>
#include <math.h>

#include "base/text.h"

/* A value's first byte. */
enum {
    TAG_NULL,
    TAG_UNSIGNED, /* varint */
    TAG_NEGATIVE, /* varint of the complement */
    TAG_DECIMAL,  /* sized text */
    TAG_FLOAT,    /* 4 bytes, whenever they hold the value exactly */
    TAG_DOUBLE,   /* 8 bytes */
    TAG_DATETIME, /* each of these three: signed seconds; the tag after it: microseconds */
    TAG_TIMESTAMP = TAG_DATETIME + 2,
    TAG_TIME = TAG_TIMESTAMP + 2,
    TAG_BYTES = TAG_TIME + 2, /* sized */
    TAG_JSON,                 /* sized */
    TAG_INVALID_ENUM,
    TAG_SMALL_NUMBER = 0x40, /* plus the number, up to 63 */
    TAG_SHORT_BYTES = 0x80,  /* plus the size, up to 127 */
};

void zt_put_null(struct zt_buf *row)
{
    zt_buf_add_byte(row, TAG_NULL);
}

void zt_put_unsigned(struct zt_buf *row, uint64_t number)
{
    if (number < TAG_SHORT_BYTES - TAG_SMALL_NUMBER) {
        zt_buf_add_byte(row, (uint8_t)(TAG_SMALL_NUMBER + number));
    } else {
        zt_buf_add_byte(row, TAG_UNSIGNED);
        zt_write_varint(row, number);
    }
}

void zt_put_integer(struct zt_buf *row, int64_t integer)
{
    if (integer >= 0) {
        zt_put_unsigned(row, (uint64_t)integer);
    } else {
        zt_buf_add_byte(row, TAG_NEGATIVE);
        zt_write_varint(row, ~(uint64_t)integer);
    }
}

void zt_put_real(struct zt_buf *row, double real)
{
    if (fabs(real) <= FLT_MAX && (double)(float)real == real) {
        zt_buf_add_byte(row, TAG_FLOAT);
        zt_write_le(row, (union zt_float_bits){(float)real}.bits, 4);
    } else {
        zt_buf_add_byte(row, TAG_DOUBLE);
        zt_write_double(row, real);
    }
}

static void put_temporal(struct zt_buf *row, uint8_t tag, int64_t micros)
{
    bool has_fraction = micros % ZT_SECOND != 0;
    zt_buf_add_byte(row, tag + has_fraction);
    zt_write_signed(row, has_fraction ? micros : micros / ZT_SECOND);
}

void zt_put_datetime(struct zt_buf *row, const struct zt_civil *civil)
{
    int64_t days = ((int64_t)civil->year * 13 + civil->month) * 32 + civil->day;
    int64_t seconds = ((days * 24 + civil->hour) * 60 + civil->minute) * 60 + civil->second;
    put_temporal(row, TAG_DATETIME, seconds * ZT_SECOND + civil->microsecond);
}

struct zt_civil zt_datetime_fields(uint64_t packed)
{
    uint64_t seconds = packed / ZT_SECOND;
    uint64_t days = seconds / 86400;
    return (struct zt_civil){
        .year = (unsigned)(days / 32 / 13),
        .month = (unsigned)(days / 32 % 13),
        .day = (unsigned)(days % 32),
        .hour = (unsigned)(seconds / 3600 % 24),
        .minute = (unsigned)(seconds / 60 % 60),
        .second = (unsigned)(seconds % 60),
        .microsecond = (unsigned)(packed % ZT_SECOND),
    };
}

void zt_put_timestamp(struct zt_buf *row, int64_t instant)
{
    put_temporal(row, TAG_TIMESTAMP, instant);
}

void zt_put_time(struct zt_buf *row, int64_t micros)
{
    put_temporal(row, TAG_TIME, micros);
}

static void put_bytes_tag(struct zt_buf *row, size_t size)
{
    if (size < 0x100 - TAG_SHORT_BYTES) {
        zt_buf_add_byte(row, (uint8_t)(TAG_SHORT_BYTES + size));
    } else {
        zt_buf_add_byte(row, TAG_BYTES);
        zt_write_varint(row, size);
    }
}

void zt_put_bytes(struct zt_buf *row, struct zt_bytes bytes)
{
    put_bytes_tag(row, bytes.size);
    zt_buf_add_bytes(row, bytes);
}

void zt_put_json(struct zt_buf *row, struct zt_bytes document)
{
    zt_buf_add_byte(row, TAG_JSON);
    zt_write_sized(row, document);
}

bool zt_put_decimal(struct zt_buf *row, struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    bool is_negative = zt_read_if(&in, "-");
    struct zt_bytes whole = zt_read_digits(&in);
    struct zt_bytes fraction = zt_read_if(&in, ".") ? zt_read_digits(&in) : (struct zt_bytes){0};
    if (in.left > 0 || whole.size == 0) {
        return false;
    }
    while (whole.size > 1 && whole.data[0] == '0') {
        whole = zt_bytes_of(whole.data + 1, whole.size - 1);
    }
    while (fraction.size > 0 && fraction.data[fraction.size - 1] == '0') {
        fraction.size--;
    }

    uint64_t number = 0;
    bool is_integer = fraction.size == 0 && zt_text_to_number(whole, &number);
    if (is_integer && !is_negative) {
        zt_put_unsigned(row, number);
    } else if (is_integer && number <= (uint64_t)INT64_MAX + 1) {
        zt_put_integer(row, (int64_t)(0 - number));
    } else {
        bool has_point = fraction.size > 0;
        zt_buf_add_byte(row, TAG_DECIMAL);
        zt_write_varint(row, is_negative + whole.size + has_point + fraction.size);
        zt_buf_add(row, "-", is_negative);
        zt_buf_add_bytes(row, whole);
        zt_buf_add(row, ".", has_point);
        zt_buf_add_bytes(row, fraction);
    }
    return true;
}

/* After the label of the lowest of `bits`. The label '' keeps its comma even at the end, or it
 * would read as no label. */
static bool has_comma(struct zt_bytes label, uint64_t bits)
{
    return (bits & (bits - 1)) != 0 || label.size == 0;
}

static bool put_set(struct zt_buf *row, const struct zt_column *column, uint64_t bits)
{
    if (column->label_count < 64 && bits >> column->label_count != 0) {
        return false;
    }
    size_t size = 0;
    for (uint64_t left = bits; left != 0; left &= left - 1) {
        struct zt_bytes label = column->labels[__builtin_ctzll(left)];
        size += label.size + has_comma(label, left);
    }
    put_bytes_tag(row, size);
    for (uint64_t left = bits; left != 0; left &= left - 1) {
        struct zt_bytes label = column->labels[__builtin_ctzll(left)];
        zt_buf_add_bytes(row, label);
        zt_buf_add(row, ",", has_comma(label, left));
    }
    return true;
}

bool zt_put_choice(struct zt_buf *row, const struct zt_column *column, uint64_t number)
{
    if (column->type == ZT_TYPE_SET) {
        return put_set(row, column, number);
    }
    if (number > column->label_count) {
        return false;
    }
    if (number == 0) {
        zt_buf_add_byte(row, TAG_INVALID_ENUM);
    } else {
        zt_put_bytes(row, column->labels[number - 1]);
    }
    return true;
}

bool zt_choice_number(const struct zt_column *column, const struct zt_value *value,
                      uint64_t *number)
{
    *number = 0;
    if (value->kind != ZT_VALUE_BYTES) {
        return value->kind == ZT_VALUE_INVALID_ENUM;
    }
    if (column->type == ZT_TYPE_ENUM) {
        size_t index = zt_column_find_label(column, value->bytes);
        *number = index + 1;
        return index != ZT_NOT_FOUND;
    }
    for (struct zt_reader in = zt_reader_of(value->bytes); in.left > 0; zt_read_if(&in, ",")) {
        const uint8_t *comma = memchr(in.at, ',', in.left);
        size_t index = zt_column_find_label(
            column, zt_read_bytes(&in, comma ? (size_t)(comma - in.at) : in.left));
        if (index >= 64) {
            return false;
        }
        *number |= UINT64_C(1) << index;
    }
    return true;
}

static struct zt_value read_temporal(struct zt_reader *row, enum zt_value_kind kind, bool is_micros)
{
    uint64_t count = (uint64_t)zt_read_signed(row);
    return (struct zt_value){kind, .number = is_micros ? count : count * ZT_SECOND};
}

static struct zt_value read_tagged(struct zt_reader *row, uint8_t tag)
{
    switch (tag) {
    case TAG_UNSIGNED:
        return (struct zt_value){ZT_VALUE_UNSIGNED, .number = zt_read_varint(row)};
    case TAG_NEGATIVE:
        return (struct zt_value){ZT_VALUE_NEGATIVE, .number = ~zt_read_varint(row)};
    case TAG_DECIMAL:
        return (struct zt_value){ZT_VALUE_DECIMAL, .bytes = zt_read_sized(row)};
    case TAG_FLOAT:
        return (struct zt_value){ZT_VALUE_REAL, .real = zt_read_float(row)};
    case TAG_DOUBLE:
        return (struct zt_value){ZT_VALUE_REAL, .real = zt_read_double(row)};
    case TAG_DATETIME:
    case TAG_DATETIME + 1:
        return read_temporal(row, ZT_VALUE_DATETIME, tag != TAG_DATETIME);
    case TAG_TIMESTAMP:
    case TAG_TIMESTAMP + 1:
        return read_temporal(row, ZT_VALUE_TIMESTAMP, tag != TAG_TIMESTAMP);
    case TAG_TIME:
    case TAG_TIME + 1:
        return read_temporal(row, ZT_VALUE_TIME, tag != TAG_TIME);
    case TAG_BYTES:
        return (struct zt_value){ZT_VALUE_BYTES, .bytes = zt_read_sized(row)};
    case TAG_JSON:
        return (struct zt_value){ZT_VALUE_JSON, .bytes = zt_read_sized(row)};
    case TAG_INVALID_ENUM:
        return (struct zt_value){.kind = ZT_VALUE_INVALID_ENUM};
    default:
        return (struct zt_value){.kind = ZT_VALUE_NULL};
    }
}

struct zt_value zt_value_read(struct zt_reader *row)
{
    return zt_value_of(zt_value_skip(row));
}

static inline void skip_varint(struct zt_reader *in)
{
    const size_t most = ZT_MIN(in->left, 10);
    size_t size = 0;
    while (size < most && in->at[size] >= 0x80) {
        size++;
    }
    zt_read_bytes(in, size < most ? size + 1 : UINT64_MAX);
}

/* Every row is stepped through several times, so this decodes nothing. */
static inline void skip(struct zt_reader *in)
{
    uint8_t tag = zt_read_byte(in);
    if (tag >= TAG_SMALL_NUMBER) {
        zt_read_bytes(in, tag >= TAG_SHORT_BYTES ? tag - TAG_SHORT_BYTES : 0);
    } else if (tag == TAG_DECIMAL || tag == TAG_BYTES || tag == TAG_JSON) {
        zt_read_sized(in);
    } else if (tag == TAG_FLOAT || tag == TAG_DOUBLE) {
        zt_read_bytes(in, tag == TAG_FLOAT ? sizeof(float) : sizeof(double));
    } else if (tag != TAG_NULL && tag < TAG_BYTES) {
        skip_varint(in);
    } else if (tag > TAG_INVALID_ENUM) {
        in->overrun = true;
    }
}

struct zt_bytes zt_value_skip(struct zt_reader *row)
{
    struct zt_reader in = *row;
    skip(&in);
    struct zt_bytes encoded = zt_bytes_of(row->at, row->left - in.left);
    *row = in;
    return in.overrun ? zt_null_encoding() : encoded;
}

struct zt_value zt_value_of(struct zt_bytes encoded)
{
    struct zt_reader in = zt_reader_of(encoded);
    uint8_t tag = zt_read_byte(&in);
    if (tag >= TAG_SHORT_BYTES) {
        return (struct zt_value){ZT_VALUE_BYTES,
                                 .bytes = zt_read_bytes(&in, tag - TAG_SHORT_BYTES)};
    }
    if (tag >= TAG_SMALL_NUMBER) {
        return (struct zt_value){ZT_VALUE_UNSIGNED, .number = tag - TAG_SMALL_NUMBER};
    }
    return read_tagged(&in, tag);
}

struct zt_bytes zt_null_encoding(void)
{
    static const uint8_t null = TAG_NULL;
    return zt_bytes_of(&null, 1);
}

struct zt_bytes zt_row_cell(const struct zt_schema *schema, struct zt_bytes row, size_t column)
{
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; i < column; i++) {
        if (!schema->columns[i].is_excluded) {
            skip(&in);
        }
    }
    return schema->columns[column].is_excluded ? zt_null_encoding() : zt_value_skip(&in);
}
