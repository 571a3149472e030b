/* Digits are stored nine to a big-endian word, outward from the point, and those left over at
 * either end in as few bytes as hold them. The top bit is set unless the number is negative, and a
 * negative number has all its bits inverted. */
#include "binlog/decimal.h"

#define WORD_DIGITS 9
#define MAX_DIGITS 81 /* of a computed value, which JSON can hold */

static const uint8_t bytes_for_digits[WORD_DIGITS + 1] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};

static unsigned part_size(unsigned digits)
{
    return digits / WORD_DIGITS * 4 + bytes_for_digits[digits % WORD_DIGITS];
}

uint8_t zt_decimal_size(unsigned precision, unsigned scale)
{
    bool exists = scale <= precision && precision <= MAX_DIGITS;
    return exists ? (uint8_t)(part_size(precision - scale) + part_size(scale)) : 0;
}

struct words {
    const uint8_t *at;
    uint8_t inversion;
    uint8_t sign_bit; /* until the first byte is read */
    bool is_damaged;
};

/* Writes the next word's digits. */
static void read_word(struct words *words, uint8_t *digits, unsigned count)
{
    uint32_t word = 0;
    for (unsigned i = 0; i < bytes_for_digits[count]; i++) {
        word = word << 8 | (uint8_t)(*words->at++ ^ words->inversion ^ words->sign_bit);
        words->sign_bit = 0;
    }
    for (; count > 0; word /= 10) {
        digits[--count] = (uint8_t)('0' + word % 10);
    }
    words->is_damaged |= word != 0;
}

bool zt_decimal_add_text(struct zt_buf *out, struct zt_bytes binary, unsigned precision,
                         unsigned scale)
{
    if (binary.size == 0 || binary.size != zt_decimal_size(precision, scale)) {
        return false;
    }
    bool is_negative = binary.data[0] < 0x80;
    struct words words = {binary.data, is_negative ? 0xFF : 0, 0x80, false};
    uint8_t digits[MAX_DIGITS] = {0};
    unsigned whole = precision - scale;
    read_word(&words, digits, whole % WORD_DIGITS);
    for (unsigned at = whole % WORD_DIGITS; at < precision; at += WORD_DIGITS) {
        read_word(&words, digits + at, ZT_MIN(WORD_DIGITS, precision - at));
    }

    unsigned zeros = 0;
    while (zeros < precision && digits[zeros] == '0') {
        zeros++;
    }
    zt_buf_add(out, "-", is_negative && zeros < precision);
    if (zeros < whole) {
        zt_buf_add(out, digits + zeros, whole - zeros);
    } else {
        zt_buf_add_byte(out, '0');
    }
    zt_buf_add(out, ".", scale > 0);
    zt_buf_add(out, digits + whole, scale);
    return !words.is_damaged;
}
