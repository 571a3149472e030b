#include "parquet/thrift.h"

#include <assert.h>

#include "base/wire.h"

#define NIBBLE 15

static void add_field(struct zt_thrift *thrift, unsigned field, enum zt_thrift_type type)
{
    if (field != ZT_THRIFT_ELEMENT) {
        unsigned *last = &thrift->last_field[thrift->depth];
        assert(field > *last && field - *last <= NIBBLE);
        zt_buf_add_byte(thrift->out, (uint8_t)((field - *last) << 4 | type));
        *last = field;
    }
}

void zt_thrift_begin(struct zt_thrift *thrift, unsigned field)
{
    add_field(thrift, field, ZT_THRIFT_STRUCT);
    assert(thrift->depth + 1 < ZT_COUNT(thrift->last_field));
    thrift->last_field[++thrift->depth] = 0;
}

void zt_thrift_end(struct zt_thrift *thrift)
{
    zt_buf_add_byte(thrift->out, 0);
    thrift->depth--;
}

void zt_thrift_empty(struct zt_thrift *thrift, unsigned field)
{
    zt_thrift_begin(thrift, field);
    zt_thrift_end(thrift);
}

void zt_thrift_list(struct zt_thrift *thrift, unsigned field, enum zt_thrift_type type,
                    size_t count)
{
    add_field(thrift, field, ZT_THRIFT_LIST);
    zt_buf_add_byte(thrift->out, (uint8_t)(ZT_MIN(count, NIBBLE) << 4 | type));
    if (count >= NIBBLE) {
        zt_write_varint(thrift->out, count);
    }
}

void zt_thrift_bool(struct zt_thrift *thrift, unsigned field, bool truth)
{
    add_field(thrift, field, truth ? ZT_THRIFT_TRUE : ZT_THRIFT_FALSE);
}

void zt_thrift_i32(struct zt_thrift *thrift, unsigned field, int32_t number)
{
    add_field(thrift, field, ZT_THRIFT_I32);
    zt_write_signed(thrift->out, number);
}

void zt_thrift_i64(struct zt_thrift *thrift, unsigned field, int64_t number)
{
    add_field(thrift, field, ZT_THRIFT_I64);
    zt_write_signed(thrift->out, number);
}

void zt_thrift_binary(struct zt_thrift *thrift, unsigned field, struct zt_bytes bytes)
{
    add_field(thrift, field, ZT_THRIFT_BINARY);
    zt_write_sized(thrift->out, bytes);
}
