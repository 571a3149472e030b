#include "parquet/row.h"

/* C11 has no integer of 128 bits. */
struct wide {
    uint64_t high, low;
};

static struct wide append_digit(struct wide number, unsigned digit)
{
    uint64_t lower = (number.low & UINT32_MAX) * 10 + digit;
    uint64_t upper = (number.low >> 32) * 10 + (lower >> 32);
    return (struct wide){number.high * 10 + (upper >> 32), upper << 32 | (lower & UINT32_MAX)};
}

static struct wide append_digits(struct wide number, struct zt_bytes digits)
{
    for (size_t i = 0; i < digits.size; i++) {
        number = append_digit(number, digits.data[i] - (unsigned)'0');
    }
    return number;
}

/* `number` has `decimals` of the column's already. */
static void put_scaled(struct zt_buf *row, const struct zt_parquet_column *column,
                       struct wide number, size_t decimals, bool is_negative)
{
    for (; decimals < column->scale; decimals++) {
        number = append_digit(number, 0);
    }
    if (is_negative) {
        number = (struct wide){~number.high + (number.low == 0), 0 - number.low};
    }
    size_t size = zt_parquet_decimal_size(column);
    if (size <= sizeof number.low) {
        zt_parquet_put_number(row, number.low, size);
    } else {
        uint64_t halves[] = {htobe64(number.high), htobe64(number.low)};
        zt_parquet_put_bytes(row, zt_bytes_of((uint8_t *)halves + sizeof halves - size, size));
    }
}

bool zt_parquet_put_whole(struct zt_buf *row, const struct zt_parquet_column *column,
                          uint64_t magnitude, bool is_negative)
{
    const uint32_t digits_of_any = 20;
    uint32_t room = column->precision - column->scale;
    if (room < digits_of_any) {
        uint64_t limit = 1;
        for (; room > 0; room--) {
            limit *= 10;
        }
        if (magnitude >= limit) {
            return false;
        }
    }
    put_scaled(row, column, (struct wide){0, magnitude}, 0, is_negative);
    return true;
}

bool zt_parquet_put_decimal(struct zt_buf *row, const struct zt_parquet_column *column,
                            struct zt_bytes text)
{
    struct zt_reader in = zt_reader_of(text);
    bool is_negative = zt_read_if(&in, "-");
    zt_read_if(&in, "0");
    struct zt_bytes whole = zt_read_digits(&in);
    zt_read_if(&in, ".");
    struct zt_bytes fraction = zt_read_digits(&in);
    if (in.left > 0 || whole.size > column->precision - column->scale ||
        fraction.size > column->scale) {
        return false;
    }
    struct wide number = append_digits(append_digits((struct wide){0}, whole), fraction);
    put_scaled(row, column, number, fraction.size, is_negative);
    return true;
}
