/* A legacy character set is read out of iconv once, into tables, and corrected where MySQL
 * differs. After that a conversion takes no lock and no descriptor. */
#include "base/charset.h"

#include <iconv.h>
#include <pthread.h>
#include <stdlib.h>
#include <sysexits.h>
#include <unistr.h>

#include "base/charset_catalog.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/wire.h"

#define NONE 0xFFFFFFFFU /* in place of a character or a code */
#define REPLACEMENT 0xFFFD
#define BMP_SIZE 0x10000U
#define EUC_THREE_BYTES 0x8F

/* Of gb18030's four-byte codes in order, the first fill the rest of the BMP, and those from
 * 0x90308130 on are the higher planes. */
#define GB_BMP_CODES 39420U
#define GB_HIGHER_PLANES 189000U
#define SLOT_COUNT (BMP_SIZE + GB_BMP_CODES)

struct tables {
    uint32_t characters[SLOT_COUNT]; /* by slot_of() */
    uint32_t codes[BMP_SIZE];        /* by character */
    bool keeps_ascii;
};

const struct zt_charset *zt_charset_find(const char *name)
{
    const struct zt_charset *charset = zt_charsets;
    while (charset < &zt_charsets[ZT_CHARSET_COUNT - 1] && strcmp(charset->name, name) != 0) {
        charset++;
    }
    return charset;
}

const char *zt_charset_take_mark(struct zt_bytes *text)
{
    static const struct {
        const char *mark, *charset;
    } marks[] = {{"\xEF\xBB\xBF", "utf8mb4"}, {"\xFF\xFE", "utf16le"}, {"\xFE\xFF", "utf16"}};
    for (size_t i = 0; i < ZT_COUNT(marks); i++) {
        if (zt_bytes_start_with(*text, zt_bytes_text(marks[i].mark))) {
            *text = zt_bytes_after(*text, strlen(marks[i].mark));
            return marks[i].charset;
        }
    }
    return NULL;
}

const char *zt_charset_modern_name(struct zt_arena *arena, const char *name)
{
    bool is_old = strcmp(name, "utf8") == 0 || strncmp(name, "utf8_", 5) == 0;
    return is_old ? zt_arena_printf(arena, "utf8mb3%s", name + 4) : name;
}

static bool is_in(const char *ranges, uint8_t byte)
{
    for (; *ranges; ranges += 2) {
        if (byte >= (uint8_t)ranges[0] && byte <= (uint8_t)ranges[1]) {
            return true;
        }
    }
    return false;
}

size_t zt_charset_step(const struct zt_charset *charset, struct zt_bytes text)
{
    const uint8_t *at = text.data;
    if (charset->form == ZT_FORM_EUC_JP && at[0] == EUC_THREE_BYTES && text.size >= 3) {
        return is_in(charset->trails, at[1]) && is_in(charset->trails, at[2]) ? 3 : 1;
    }
    if (text.size < 2 || !is_in(charset->leads, at[0])) {
        return 1;
    }
    if (charset->form == ZT_FORM_GB18030 && text.size >= 4 && is_in("09", at[1]) &&
        is_in(charset->leads, at[2]) && is_in("09", at[3])) {
        return 4;
    }
    return is_in(charset->trails, at[1]) ? 2 : 1;
}

static uint32_t gb_code_at(uint32_t index)
{
    return 0x81308130U +
           (index / 12600 << 24 | index / 1260 % 10 << 16 | index / 10 % 126 << 8 | index % 10);
}

/* Two-byte codes have their top bit set, which leaves room below for the three-byte ones. */
static uint32_t slot_of(uint32_t code)
{
    if (code >> 24) {
        code -= 0x81308130U;
        return BMP_SIZE + (code >> 24) * 12600 + (code >> 16 & 0xFF) * 1260 +
               (code >> 8 & 0xFF) * 10 + (code & 0xFF);
    }
    return code >> 16 ? code & 0x7FFF : code;
}

static uint32_t code_in(uint32_t slot)
{
    if (slot >= BMP_SIZE) {
        return gb_code_at(slot - BMP_SIZE);
    }
    return slot > 0xFF && slot < 0x8000 ? EUC_THREE_BYTES << 16 | 0x8000 | slot : slot;
}

static size_t size_of(uint32_t code)
{
    return 1U + (code > 0xFF) + (code > 0xFFFF) + (code > 0xFFFFFF);
}

static bool is_well_formed(const struct zt_charset *charset, uint32_t code, struct zt_buf *scratch)
{
    scratch->size = 0;
    zt_write_be(scratch, code, size_of(code));
    return zt_charset_step(charset, zt_buf_bytes(scratch)) == scratch->size;
}

/* One character, in and out as a big-endian number. */
static uint32_t ask_iconv(iconv_t converter, uint32_t input, size_t size, struct zt_buf *scratch)
{
    scratch->size = 0;
    zt_write_be(scratch, input, size);
    char output[4];
    char *from = (char *)scratch->data;
    char *to = output;
    size_t room = sizeof output;
    if (iconv(converter, &from, &size, &to, &room) != 0) {
        return NONE;
    }
    struct zt_reader result = zt_reader_of(zt_bytes_of(output, sizeof output - room));
    return (uint32_t)zt_read_be(&result, result.left);
}

static void read_characters(const struct zt_charset *charset, iconv_t decoder,
                            struct tables *tables)
{
    ZT_LOCAL_BUF(scratch);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        uint32_t code = code_in(slot);
        if (is_well_formed(charset, code, &scratch)) {
            tables->characters[slot] = ask_iconv(decoder, code, size_of(code), &scratch);
        }
    }
    for (size_t i = 0; i < charset->difference_count; i++) {
        const struct zt_charset_run *run = &charset->differences[i];
        uint32_t next = run->character;
        for (uint32_t slot = slot_of(run->first); slot <= slot_of(run->last); slot++) {
            if (is_well_formed(charset, code_in(slot), &scratch)) {
                tables->characters[slot] = run->character ? next++ : NONE;
            }
        }
    }
}

static void invert(iconv_t encoder, struct tables *tables)
{
    ZT_LOCAL_BUF(scratch);
    for (uint32_t slot = 0; slot < SLOT_COUNT; slot++) {
        uint32_t character = tables->characters[slot];
        /* Of several codes for one character, iconv knows the usual one. */
        if (character < BMP_SIZE && (tables->codes[character] == NONE ||
                                     ask_iconv(encoder, character, 4, &scratch) == code_in(slot))) {
            tables->codes[character] = code_in(slot);
        }
    }
    tables->keeps_ascii = true;
    for (uint32_t byte = 0; byte < 0x80; byte++) {
        tables->keeps_ascii &= tables->characters[byte] == byte;
    }
}

static struct tables *make_tables(const struct zt_charset *charset)
{
    struct tables *tables = zt_alloc(1, sizeof *tables);
    memset(tables->characters, 0xFF, sizeof tables->characters);
    memset(tables->codes, 0xFF, sizeof tables->codes);
    iconv_t decoder = iconv_open("UCS-4BE", charset->iconv_name);
    iconv_t encoder = iconv_open(charset->iconv_name, "UCS-4BE");
    if ((intptr_t)decoder == -1 || (intptr_t)encoder == -1) {
        /* Going on would publish U+FFFD for good text. */
        zt_log_error("the C library cannot convert %s (MySQL's %s); install its gconv modules",
                     charset->iconv_name, charset->name);
        _Exit(EX_CONFIG);
    }
    read_characters(charset, decoder, tables);
    invert(encoder, tables);
    iconv_close(decoder);
    iconv_close(encoder);
    return tables;
}

/* NULL for the forms of Unicode. */
static const struct tables *tables_of(const struct zt_charset *charset)
{
    static struct tables *_Atomic made[ZT_CHARSET_COUNT];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t index = (size_t)(charset - zt_charsets);
    if (charset->iconv_name && !made[index]) {
        pthread_mutex_lock(&lock);
        if (!made[index]) {
            made[index] = make_tables(charset);
        }
        pthread_mutex_unlock(&lock);
    }
    return made[index];
}

static uint32_t read_utf8(struct zt_reader *in)
{
    ucs4_t character = 0;
    int size = u8_mbtoucr(&character, in->at, in->left);
    zt_read_bytes(in, size > 0 ? (size_t)size : 1);
    return size > 0 ? character : NONE;
}

static uint32_t read_utf16(struct zt_reader *in, uint64_t (*read)(struct zt_reader *, size_t))
{
    uint32_t high = (uint32_t)read(in, 2);
    struct zt_reader ahead = *in;
    uint32_t low = (uint32_t)read(&ahead, 2);
    if (high >> 10 != 0xD800 >> 10 || low >> 10 != 0xDC00 >> 10) {
        return high;
    }
    *in = ahead;
    return BMP_SIZE + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

static uint32_t read_legacy(const struct zt_charset *charset, const struct tables *tables,
                            struct zt_reader *in)
{
    size_t size = zt_charset_step(charset, zt_bytes_of(in->at, in->left));
    uint32_t slot = slot_of((uint32_t)zt_read_be(in, size));
    if (slot < SLOT_COUNT) {
        return tables->characters[slot];
    }
    return slot >= BMP_SIZE + GB_HIGHER_PLANES ? slot - GB_HIGHER_PLANES : NONE;
}

/* The result may be no character at all: see is_character(). */
static uint32_t read_code(const struct zt_charset *charset, const struct tables *tables,
                          struct zt_reader *in)
{
    if (tables) {
        return read_legacy(charset, tables, in);
    }
    switch (charset->form) {
    case ZT_FORM_UTF8:
        return read_utf8(in);
    case ZT_FORM_UTF16_BE:
        return read_utf16(in, zt_read_be);
    case ZT_FORM_UTF16_LE:
        return read_utf16(in, zt_read_le);
    default:
        return (uint32_t)zt_read_be(in, charset->form == ZT_FORM_UCS2 ? 2 : 4);
    }
}

static bool is_character(uint32_t character)
{
    return character <= 0x10FFFF && (character < 0xD800 || character >= 0xE000);
}

static void add_utf8(struct zt_buf *out, uint32_t character)
{
    out->size += (size_t)u8_uctomb(zt_buf_reserve(out, 4), character, 4);
}

static bool add_code(struct zt_buf *out, const struct zt_charset *charset,
                     const struct tables *tables, uint32_t character)
{
    if (character > charset->highest) {
        return false;
    }
    if (tables) {
        uint32_t code = character < BMP_SIZE ? tables->codes[character]
                                             : gb_code_at(GB_HIGHER_PLANES + character - BMP_SIZE);
        if (code != NONE) {
            zt_write_be(out, code, size_of(code));
        }
        return code != NONE;
    }
    if (charset->form == ZT_FORM_UTF8) {
        add_utf8(out, character);
    } else if (charset->form == ZT_FORM_UTF32) {
        zt_write_be(out, character, 4);
    } else {
        uint16_t units[2];
        int count = u16_uctomb(units, character, 2);
        for (int i = 0; i < count; i++) {
            (charset->form == ZT_FORM_UTF16_LE ? zt_write_le : zt_write_be)(out, units[i], 2);
        }
    }
    return true;
}

static size_t count_ascii(struct zt_bytes text)
{
    size_t count = 0;
    for (uint64_t word = 0; text.size - count >= sizeof word; count += sizeof word) {
        memcpy(&word, text.data + count, sizeof word);
        if (word & 0x8080808080808080U) {
            break;
        }
    }
    while (count < text.size && text.data[count] < 0x80) {
        count++;
    }
    return count;
}

/* Copies the ASCII that comes next, where that needs no conversion. False at the end. */
static bool copy_ascii(struct zt_buf *out, const struct zt_charset *charset,
                       const struct tables *tables, struct zt_reader *in)
{
    if (in->left > 0 && *in->at < 0x80 &&
        (tables ? tables->keeps_ascii : charset->form == ZT_FORM_UTF8)) {
        zt_buf_add_bytes(out, zt_read_bytes(in, count_ascii(zt_bytes_of(in->at, in->left))));
    }
    return in->left > 0;
}

bool zt_charset_to_utf8(struct zt_buf *out, const char *charset, struct zt_bytes text)
{
    const struct zt_charset *from = zt_charset_find(charset);
    const struct tables *tables = tables_of(from);
    struct zt_reader in = zt_reader_of(text);
    if (from->form == ZT_FORM_UTF8 && copy_ascii(out, from, tables, &in) &&
        !u8_check(in.at, in.left)) {
        zt_buf_add_bytes(out, zt_read_rest(&in));
    }
    bool is_exact = true;
    while (copy_ascii(out, from, tables, &in)) {
        uint32_t character = read_code(from, tables, &in);
        bool is_known = is_character(character) && !in.overrun;
        add_utf8(out, is_known ? character : REPLACEMENT);
        is_exact &= is_known;
    }
    return is_exact;
}

bool zt_charset_from_utf8(struct zt_buf *out, const char *charset, struct zt_bytes text)
{
    const struct zt_charset *to = zt_charset_find(charset);
    const struct tables *tables = tables_of(to);
    struct zt_reader in = zt_reader_of(text);
    while (copy_ascii(out, to, tables, &in)) {
        if (!add_code(out, to, tables, read_utf8(&in))) {
            return false;
        }
    }
    return true;
}
