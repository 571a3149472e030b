#include "base/text.h"

#include <stdlib.h>
#include <unicase.h>
#include <unictype.h>
#include <unistr.h>

bool zt_text_same_name(const char *a, const char *b)
{
    const uint8_t *left = (const uint8_t *)a;
    const uint8_t *right = (const uint8_t *)b;
    /* Letter by letter: full case folding would take "ß" for "ss", and MySQL does not. */
    while (*left && *right) {
        ucs4_t from_left = 0;
        ucs4_t from_right = 0;
        left += u8_mbtouc(&from_left, left, strnlen((const char *)left, 4));
        right += u8_mbtouc(&from_right, right, strnlen((const char *)right, 4));
        if (uc_tolower(from_left) != uc_tolower(from_right)) {
            return false;
        }
    }
    return *left == *right;
}

char *zt_text_lower(struct zt_arena *arena, const char *text)
{
    ZT_LOCAL_BUF(lower);
    for (size_t at = 0, size = strlen(text); at < size;) {
        ucs4_t character = 0;
        at += (size_t)u8_mbtouc(&character, (const uint8_t *)text + at, size - at);
        uint8_t *end = zt_buf_reserve(&lower, 4);
        lower.size += (size_t)u8_uctomb(end, uc_tolower(character), 4);
    }
    return zt_arena_copy(arena, lower.data, lower.size);
}

void zt_text_add_outline(struct zt_buf *out, struct zt_bytes text)
{
    const uint32_t unseen =
        UC_CATEGORY_MASK_M | UC_CATEGORY_MASK_Z | UC_CATEGORY_MASK_Cc | UC_CATEGORY_MASK_Cf;
    size_t size = 0;
    uint8_t *folded = zt_text_is_ascii(text)
                          ? NULL
                          : u8_casefold(text.data, text.size, NULL, UNINORM_NFKD, NULL, &size);
    text = folded ? zt_bytes_of(folded, size) : text;
    for (size_t at = 0; at < text.size;) {
        ucs4_t character = 0;
        at += (size_t)u8_mbtouc(&character, text.data + at, text.size - at);
        if (!uc_is_general_category_withtable(character, unseen)) {
            uint8_t *end = zt_buf_reserve(out, 4);
            out->size += (size_t)u8_uctomb(end, uc_tolower(character), 4);
        }
    }
    free(folded);
}

char *zt_text_trim(struct zt_arena *arena, const char *text)
{
    text += strspn(text, " ");
    size_t size = strlen(text);
    while (size > 0 && text[size - 1] == ' ') {
        size--;
    }
    return zt_arena_copy(arena, text, size);
}

size_t zt_text_length(const char *text)
{
    return u8_mbsnlen((const uint8_t *)text, strlen(text));
}

bool zt_text_is_ascii(struct zt_bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] >= 0x80) {
            return false;
        }
    }
    return true;
}

void zt_text_add_printable(struct zt_buf *out, struct zt_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        ucs4_t character = 0;
        int size = u8_mbtoucr(&character, text.data + at, text.size - at);
        if (size < 0 || uc_is_cntrl(character)) {
            zt_buf_printf(out, "\\x%02x", text.data[at++]);
        } else {
            zt_buf_add(out, text.data + at, (size_t)size);
            at += (size_t)size;
        }
    }
}

bool zt_text_to_number(struct zt_bytes text, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        unsigned digit = text.data[i] - (unsigned)'0';
        if (digit > 9 || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digit, number)) {
            return false;
        }
    }
    return text.size > 0;
}
