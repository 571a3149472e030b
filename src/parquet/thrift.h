/* Writes Thrift's compact protocol, in which Parquet describes its pages and files. The numbers of
 * fields are those of parquet.thrift, in Apache's parquet-format. */
#ifndef ZT_PARQUET_THRIFT_H
#define ZT_PARQUET_THRIFT_H

#include "base/buffer.h"

/* In the place of a field's number: the next element of a list, or the outermost struct. */
#define ZT_THRIFT_ELEMENT 0

enum zt_thrift_type {
    ZT_THRIFT_TRUE = 1,
    ZT_THRIFT_FALSE = 2,
    ZT_THRIFT_I32 = 5,
    ZT_THRIFT_I64 = 6,
    ZT_THRIFT_BINARY = 8,
    ZT_THRIFT_LIST = 9,
    ZT_THRIFT_STRUCT = 12,
};

/* Set `out`, and leave the rest zero. */
struct zt_thrift {
    struct zt_buf *out;
    unsigned depth;
    unsigned last_field[8];
};

/* A struct's fields must come in rising order, at most 15 apart. */
void zt_thrift_begin(struct zt_thrift *thrift, unsigned field);
void zt_thrift_end(struct zt_thrift *thrift);
/* A struct with no fields. */
void zt_thrift_empty(struct zt_thrift *thrift, unsigned field);
/* Its elements follow, and nothing ends it. */
void zt_thrift_list(struct zt_thrift *thrift, unsigned field, enum zt_thrift_type type,
                    size_t count);

void zt_thrift_bool(struct zt_thrift *thrift, unsigned field, bool truth);
void zt_thrift_i32(struct zt_thrift *thrift, unsigned field, int32_t number);
void zt_thrift_i64(struct zt_thrift *thrift, unsigned field, int64_t number);
void zt_thrift_binary(struct zt_thrift *thrift, unsigned field, struct zt_bytes bytes);

#endif
