#include "binlog/cell.h"

#include <math.h>

#include "binlog/decimal.h"
#include "binlog/temporal.h"
#include "model/value.h"

void zt_cell_workspace_free(struct zt_cell_workspace *workspace)
{
    zt_buf_free(&workspace->scratch);
    zt_inflater_free(&workspace->inflater);
}

static uint64_t little_endian(struct zt_bytes image)
{
    struct zt_reader in = zt_reader_of(image);
    return zt_read_le(&in, image.size);
}

static void put_integer(struct zt_buf *row, const struct zt_column *column, struct zt_bytes image)
{
    uint64_t number = little_endian(image);
    if (column->is_unsigned) {
        zt_put_unsigned(row, number);
    } else {
        uint64_t sign = UINT64_C(1) << (8 * image.size - 1) % 64;
        zt_put_integer(row, (int64_t)((number ^ sign) - sign));
    }
}

static bool put_real(struct zt_buf *row, struct zt_bytes image)
{
    struct zt_reader in = zt_reader_of(image);
    double real = image.size == sizeof(float) ? zt_read_float(&in) : zt_read_double(&in);
    zt_put_real(row, real);
    return isfinite(real);
}

/* The log drops the zeros at the end, as it drops the spaces of a CHAR. */
static bool put_padded(struct zt_buf *row, struct zt_bytes image, size_t size,
                       struct zt_buf *padded)
{
    if (image.size > size) {
        return false;
    }
    zt_buf_set(padded, image);
    memset(zt_buf_reserve(padded, size - image.size), 0, size - image.size);
    zt_put_bytes(row, zt_bytes_of(padded->data, size));
    return true;
}

static bool put_char(struct zt_buf *row, const struct zt_column *column, struct zt_bytes image,
                     struct zt_buf *scratch)
{
    switch (column->type) {
    case ZT_TYPE_CHAR:
        zt_put_bytes(row, image);
        return image.size <= column->octets;
    case ZT_TYPE_UUID:
        return put_padded(row, image, ZT_UUID_SIZE, scratch);
    default:
        return put_padded(row, image, column->length, scratch);
    }
}

/* Empty, or a zero and the plain bytes, or a compression header. */
static bool put_compressed(struct zt_buf *row, struct zt_bytes image, struct zt_inflater *inflater)
{
    if (image.size > 0 && image.data[0] == 0) {
        image = zt_bytes_of(image.data + 1, image.size - 1);
    } else if (image.size > 0 && !zt_inflate(inflater, &image)) {
        return false;
    }
    zt_put_bytes(row, image);
    return true;
}

bool zt_cell_put(struct zt_buf *row, const struct zt_logged_column *field, struct zt_bytes image,
                 struct zt_cell_workspace *workspace)
{
    const struct zt_column *column = field->column;
    struct zt_buf *scratch = &workspace->scratch;
    switch (column->type) {
    case ZT_TYPE_INT:
        put_integer(row, column, image);
        return true;
    case ZT_TYPE_DECIMAL:
        scratch->size = 0;
        return zt_decimal_add_text(scratch, image, column->length, column->scale) &&
               zt_put_decimal(row, zt_buf_bytes(scratch));
    case ZT_TYPE_FLOAT:
        return put_real(row, image);
    case ZT_TYPE_BIT: {
        struct zt_reader in = zt_reader_of(image);
        zt_put_unsigned(row, zt_read_be(&in, image.size));
        return true;
    }
    case ZT_TYPE_YEAR:
        zt_put_unsigned(row, image.data[0] ? 1900U + image.data[0] : 0);
        return true;
    case ZT_TYPE_DATE:
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return zt_temporal_put(row, field->code, column->scale, image);
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return zt_put_choice(row, column, little_endian(image));
    case ZT_TYPE_CHAR:
    case ZT_TYPE_BINARY:
    case ZT_TYPE_UUID:
    case ZT_TYPE_INET:
        return put_char(row, column, image, scratch);
    default:
        if (field->code == ZT_CODE_COMPRESSED_BLOB || field->code == ZT_CODE_COMPRESSED_VARCHAR) {
            return put_compressed(row, image, &workspace->inflater);
        }
        zt_put_bytes(row, image);
        return true;
    }
}
