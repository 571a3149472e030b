#include "model/json/print.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/json/document.h"

/* The places of the point, counted from before the first digit, that print with no exponent. */
#define LOWEST_POINT (-14)
#define HIGHEST_POINT 15

void zt_json_print_string(struct zt_buf *out, struct zt_bytes text)
{
    static const char named[] = "\"\\\b\f\n\r\t";
    static const char names[] = "\"\\bfnrt";
    zt_buf_add_byte(out, '"');
    for (struct zt_reader in = zt_reader_of(text); in.left > 0;) {
        size_t plain = 0;
        while (plain < in.left && in.at[plain] >= ' ' && in.at[plain] != '"' &&
               in.at[plain] != '\\') {
            plain++;
        }
        zt_buf_add_bytes(out, zt_read_bytes(&in, plain));
        if (in.left > 0) {
            uint8_t byte = zt_read_byte(&in);
            const char *found = memchr(named, byte, sizeof named - 1);
            if (found) {
                zt_buf_add(out, (char[]){'\\', names[found - named]}, 2);
            } else {
                zt_buf_printf(out, "\\u%04x", byte);
            }
        }
    }
    zt_buf_add_byte(out, '"');
}

/* A positive number as digits × 10^exponent. */
struct scientific {
    uint64_t digits;
    int exponent;
};

static struct scientific round_to(double real, int count)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", count - 1, real);
    struct scientific number = {0};
    const char *at = text;
    for (; *at != 'e'; at++) {
        number.digits = *at == '.' ? number.digits : number.digits * 10 + (uint64_t)(*at - '0');
    }
    number.exponent = (int)strtol(at + 1, NULL, 10) - (count - 1);
    return number;
}

static bool reads_as(struct scientific number, double real)
{
    char text[40];
    snprintf(text, sizeof text, "%llue%d", (unsigned long long)number.digits, number.exponent);
    return strtod(text, NULL) == real;
}

/* The fewest digits that read back as `real`, and of those the nearest. */
static struct scientific shortest(double real)
{
    int unused = 0;
    /* The gap above a power of two is twice that below, so the nearest may miss where the next
     * one up does not. */
    bool is_power_of_two = frexp(real, &unused) == 0.5;
    for (int count = real < DBL_MIN ? 1 : DBL_DIG; count < DBL_DECIMAL_DIG; count++) {
        struct scientific number = round_to(real, count);
        if (reads_as(number, real)) {
            return number;
        }
        number.digits++;
        if (is_power_of_two && reads_as(number, real)) {
            return number;
        }
    }
    return round_to(real, DBL_DECIMAL_DIG);
}

static void add_zeros(struct zt_buf *out, int count)
{
    for (; count > 0; count--) {
        zt_buf_add_byte(out, '0');
    }
}

void zt_json_print_double(struct zt_buf *out, double real)
{
    zt_buf_add(out, "-", signbit(real) != 0);
    if (real == 0) {
        zt_buf_add_text(out, "0.0");
        return;
    }
    struct scientific number = shortest(fabs(real));
    for (; number.digits % 10 == 0; number.digits /= 10) {
        number.exponent++;
    }
    char digits[24];
    int count = snprintf(digits, sizeof digits, "%llu", (unsigned long long)number.digits);
    int point = count + number.exponent;
    if (point < LOWEST_POINT || (point > HIGHEST_POINT && point >= count)) {
        zt_buf_printf(out, "%c%s%se%d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    } else if (point <= 0) {
        zt_buf_add_text(out, "0.");
        add_zeros(out, -point);
        zt_buf_add_text(out, digits);
    } else if (point < count) {
        zt_buf_printf(out, "%.*s.%s", point, digits, digits + point);
    } else {
        zt_buf_add_text(out, digits);
        add_zeros(out, point - count);
        zt_buf_add_text(out, ".0");
    }
}

static void print_value(struct zt_buf *out, struct zt_reader *in, unsigned depth);

static void print_container(struct zt_buf *out, struct zt_reader *in, bool is_object,
                            unsigned depth)
{
    if (depth == ZT_JSON_MAX_DEPTH) {
        zt_read_rest(in); /* only damage nests so deep */
    }
    zt_buf_add_byte(out, is_object ? '{' : '[');
    for (const char *comma = ""; zt_json_has_more(in); comma = ", ") {
        zt_buf_add_text(out, comma);
        if (is_object) {
            zt_json_print_string(out, zt_json_read(in).text);
            zt_buf_add_text(out, ": ");
        }
        print_value(out, in, depth + 1);
    }
    zt_json_read(in);
    zt_buf_add_byte(out, is_object ? '}' : ']');
}

static void print_value(struct zt_buf *out, struct zt_reader *in, unsigned depth)
{
    struct zt_json_token token = zt_json_read(in);
    switch (token.kind) {
    case ZT_JSON_END:
    case ZT_JSON_NULL:
        zt_buf_add_text(out, "null");
        break;
    case ZT_JSON_FALSE:
    case ZT_JSON_TRUE:
        zt_buf_add_text(out, token.kind == ZT_JSON_TRUE ? "true" : "false");
        break;
    case ZT_JSON_ARRAY:
    case ZT_JSON_OBJECT:
        print_container(out, in, token.kind == ZT_JSON_OBJECT, depth);
        break;
    case ZT_JSON_UNSIGNED:
    case ZT_JSON_NEGATIVE:
        zt_buf_add(out, "-", token.kind == ZT_JSON_NEGATIVE);
        zt_buf_add_digits(out, token.magnitude, 1);
        break;
    case ZT_JSON_DOUBLE:
        zt_json_print_double(out, token.real);
        break;
    case ZT_JSON_DECIMAL:
        zt_buf_add_bytes(out, token.text);
        break;
    default:
        zt_json_print_string(out, token.text);
    }
}

void zt_json_print(struct zt_buf *out, struct zt_bytes document)
{
    struct zt_reader in = zt_reader_of(document);
    print_value(out, &in, 0);
}
