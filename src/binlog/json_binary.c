#include "binlog/json_binary.h"

#include <math.h>

#include "binlog/decimal.h"
#include "binlog/temporal.h"
#include "model/json/document.h"
#include "model/json/opaque.h"

enum {
    TYPE_SMALL_OBJECT,
    TYPE_LARGE_OBJECT,
    TYPE_SMALL_ARRAY,
    TYPE_LARGE_ARRAY,
    TYPE_LITERAL,
    TYPE_INT16,
    TYPE_UINT16,
    TYPE_INT32,
    TYPE_UINT32,
    TYPE_INT64,
    TYPE_UINT64,
    TYPE_DOUBLE,
    TYPE_STRING,
    TYPE_OPAQUE = 15,
};

#define KEY_SIZE_SIZE 2

struct conversion {
    struct zt_buf *document;
    struct zt_buf *scratch;
    unsigned server_major;
    /* Bytes not yet accounted for. Offsets that overlap run out of them. */
    size_t budget;
};

static bool read_value(struct conversion *job, uint8_t type, struct zt_reader *in, unsigned depth);

static bool spend(struct conversion *job, size_t size)
{
    if (size > job->budget) {
        return false;
    }
    job->budget -= size;
    return true;
}

static struct zt_reader reader_at(struct zt_bytes container, uint64_t offset)
{
    struct zt_reader in = zt_reader_of(container);
    zt_read_bytes(&in, offset);
    return in;
}

/* Values that fit stand in their entry, in place of an offset. */
static bool is_inline(uint8_t type, size_t offset_size)
{
    return type >= TYPE_LITERAL && type <= (offset_size == 4 ? TYPE_UINT32 : TYPE_UINT16);
}

static bool read_key(struct conversion *job, struct zt_bytes container, struct zt_reader *keys,
                     size_t offset_size)
{
    struct zt_reader in = reader_at(container, zt_read_le(keys, offset_size));
    struct zt_bytes key = zt_read_bytes(&in, zt_read_le(keys, KEY_SIZE_SIZE));
    zt_json_put_text(job->document, ZT_JSON_STRING, key);
    return !in.overrun && spend(job, key.size);
}

/* A count, a size, an entry for each key, an entry for each value, and then what they point at. */
static bool read_container(struct conversion *job, uint8_t type, struct zt_reader *in,
                           unsigned depth)
{
    bool is_object = type <= TYPE_LARGE_OBJECT;
    size_t offset_size = type == TYPE_LARGE_OBJECT || type == TYPE_LARGE_ARRAY ? 4 : 2;
    struct zt_reader header = *in;
    uint64_t count = zt_read_le(&header, offset_size);
    struct zt_bytes container = zt_read_bytes(in, zt_read_le(&header, offset_size));
    header = reader_at(container, 2 * offset_size);
    struct zt_reader keys =
        zt_reader_of(zt_read_bytes(&header, is_object ? count * (offset_size + KEY_SIZE_SIZE) : 0));
    struct zt_reader values = zt_reader_of(zt_read_bytes(&header, count * (1 + offset_size)));
    bool ok = !header.overrun && depth < ZT_JSON_MAX_DEPTH && spend(job, keys.left + values.left);

    zt_json_put_mark(job->document, is_object ? ZT_JSON_OBJECT : ZT_JSON_ARRAY);
    while (ok && values.left > 0) {
        uint8_t member_type = zt_read_byte(&values);
        struct zt_reader member = zt_reader_of(zt_read_bytes(&values, offset_size));
        if (!is_inline(member_type, offset_size)) {
            member = reader_at(container, zt_read_le(&member, offset_size));
        }
        ok = (!is_object || read_key(job, container, &keys, offset_size)) &&
             read_value(job, member_type, &member, depth + 1);
    }
    zt_json_put_mark(job->document, ZT_JSON_END);
    return ok;
}

/* A value of an SQL type, in that type's own format. */
static bool read_opaque(struct conversion *job, uint8_t code, struct zt_bytes bytes)
{
    struct zt_reader in = zt_reader_of(bytes);
    struct zt_buf *text = job->scratch;
    enum zt_json_kind kind = ZT_JSON_OPAQUE;
    bool ok = true;
    text->size = 0;
    if (code == ZT_CODE_DECIMAL) {
        unsigned precision = zt_read_byte(&in);
        unsigned scale = zt_read_byte(&in);
        kind = ZT_JSON_DECIMAL;
        ok = zt_decimal_add_text(text, zt_read_rest(&in), precision, scale);
    } else if (code == ZT_CODE_DATE || code == ZT_CODE_OLD_TIME || code == ZT_CODE_OLD_DATETIME ||
               code == ZT_CODE_OLD_TIMESTAMP) {
        kind = code == ZT_CODE_DATE       ? ZT_JSON_DATE
               : code == ZT_CODE_OLD_TIME ? ZT_JSON_TIME
                                          : ZT_JSON_DATETIME;
        ok = zt_temporal_add_text(text, code, zt_read_le(&in, 8)) && bytes.size == 8;
    } else if (code == ZT_CODE_VAR_STRING && job->server_major >= 8) {
        kind = ZT_JSON_STRING; /* which is how these servers print it */
        zt_buf_add_bytes(text, bytes);
    } else {
        zt_json_opaque_add_text(text, code, bytes);
    }
    zt_json_put_text(job->document, kind, zt_buf_bytes(text));
    return ok;
}

static void read_integer(struct conversion *job, uint8_t type, struct zt_reader *in)
{
    size_t size = type <= TYPE_UINT16 ? 2 : type <= TYPE_UINT32 ? 4 : 8;
    uint64_t number = zt_read_le(in, size);
    uint64_t sign = UINT64_C(1) << (8 * size - 1);
    bool is_signed = type == TYPE_INT16 || type == TYPE_INT32 || type == TYPE_INT64;
    bool is_negative = is_signed && (number & sign);
    zt_json_put_integer(job->document, is_negative, is_negative ? sign - (number ^ sign) : number);
}

static bool read_scalar(struct conversion *job, uint8_t type, struct zt_reader *in)
{
    static const enum zt_json_kind literals[] = {ZT_JSON_NULL, ZT_JSON_TRUE, ZT_JSON_FALSE};
    if (type == TYPE_LITERAL) {
        uint8_t literal = zt_read_byte(in);
        zt_json_put_mark(job->document, literals[literal % ZT_COUNT(literals)]);
        return literal < ZT_COUNT(literals);
    }
    if (type <= TYPE_UINT64) {
        read_integer(job, type, in);
        return true;
    }
    if (type == TYPE_DOUBLE) {
        double real = zt_read_double(in);
        zt_json_put_double(job->document, real);
        return isfinite(real);
    }
    uint8_t code = type == TYPE_OPAQUE ? zt_read_byte(in) : 0;
    struct zt_bytes bytes = zt_read_sized(in);
    if (!spend(job, bytes.size)) {
        return false;
    }
    if (type == TYPE_STRING) {
        zt_json_put_text(job->document, ZT_JSON_STRING, bytes);
        return true;
    }
    return type == TYPE_OPAQUE && read_opaque(job, code, bytes);
}

static bool read_value(struct conversion *job, uint8_t type, struct zt_reader *in, unsigned depth)
{
    bool ok = type <= TYPE_LARGE_ARRAY ? read_container(job, type, in, depth)
                                       : read_scalar(job, type, in);
    return ok && !in->overrun;
}

bool zt_json_binary_read(struct zt_buf *document, struct zt_bytes binary, unsigned server_major,
                         unsigned depth, struct zt_buf *scratch)
{
    if (binary.size == 0) { /* what a NOT NULL column gets in place of a value */
        zt_json_put_mark(document, ZT_JSON_NULL);
        return true;
    }
    struct conversion job = {document, scratch, server_major, binary.size};
    struct zt_reader in = zt_reader_of(binary);
    uint8_t type = zt_read_byte(&in);
    return read_value(&job, type, &in, depth);
}
