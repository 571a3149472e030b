#include "files/escape.h"

#include <openssl/evp.h>
#include <strings.h>
#include <unictype.h>
#include <unistr.h>

#include "base/text.h"

/* What a spreadsheet's numbers keep. */
#define SPREADSHEET_DIGITS 15

static void add_base64(struct zt_buf *out, struct zt_bytes bytes)
{
    /* MySQL holds no value of more than 1 GiB, so the sizes fit an int. */
    uint8_t *end = zt_buf_reserve(out, (bytes.size + 2) / 3 * 4 + 1);
    out->size += (size_t)EVP_EncodeBlock(end, bytes.data, (int)bytes.size);
}

/* Most text has no entry in `letters`, and this passes over it four bytes at a time. */
static inline size_t plain_start(struct zt_bytes text, const uint8_t letters[256])
{
    size_t size = 0;
    for (; size + 4 <= text.size; size += 4) {
        const uint8_t *at = text.data + size;
        if (letters[at[0]] | letters[at[1]] | letters[at[2]] | letters[at[3]]) {
            break;
        }
    }
    return size;
}

/* Writes each byte that has an entry in `letters` as `mark` and that entry. */
static inline void add_marked(struct zt_buf *out, struct zt_bytes text, uint8_t mark,
                              const uint8_t letters[256])
{
    size_t written = 0;
    for (size_t i = plain_start(text, letters); i < text.size; i++) {
        if (letters[text.data[i]]) {
            zt_buf_add(out, text.data + written, i - written);
            zt_buf_add(out, (uint8_t[]){mark, letters[text.data[i]]}, 2);
            written = i + 1;
        }
    }
    if (written < text.size) {
        zt_buf_add_bytes(out, zt_bytes_after(text, written));
    }
}

static void add_csv_quoted(struct zt_buf *out, const char *opening, struct zt_bytes text)
{
    static const uint8_t letters[256] = {['"'] = '"'};
    zt_buf_add_text(out, opening);
    add_marked(out, text, '"', letters);
    zt_buf_add_byte(out, '"');
}

static bool needs_csv_quotes(struct zt_bytes text)
{
    static const bool is_special[256] = {['"'] = true, [','] = true, ['\r'] = true, ['\n'] = true};
    /* Some readers trim spaces that are not quoted. */
    bool needs = text.size == 0 || text.data[0] == ' ' || text.data[text.size - 1] == ' ';
    for (size_t i = 0; i < text.size && !needs; i++) {
        needs = is_special[text.data[i]];
    }
    return needs;
}

void zt_escape_csv(struct zt_buf *out, const struct zt_printed_cell *field)
{
    if (field->kind == ZT_PRINTED_BINARY && field->text.size > 0) {
        add_base64(out, field->text);
    } else if (field->kind >= ZT_PRINTED_TEXT && needs_csv_quotes(field->text)) {
        add_csv_quoted(out, "\"", field->text);
    } else {
        zt_buf_add_bytes(out, field->text);
    }
}

static bool starts_with(struct zt_bytes text, const char *start, size_t size)
{
    return text.size >= size && strncasecmp((const char *)text.data, start, size) == 0;
}

/* Like "SEPT2" and "March 1". */
static bool is_month_and_number(struct zt_bytes text)
{
    static const char *const months[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    size_t letters = 0;
    while (letters < text.size && text.data[letters] >= 'A') {
        letters++;
    }
    size_t next = letters;
    while (next < text.size && text.data[next] < '0') {
        next++;
    }
    bool has_form = letters >= 3 && next < text.size && text.data[next] <= '9';
    for (size_t i = 0; has_form && i < ZT_COUNT(months); i++) {
        if (letters <= strlen(months[i]) && starts_with(text, months[i], letters)) {
            return true;
        }
    }
    return false;
}

/* What spreadsheets convert varies with their language, so this lists what is safe. */
static bool stays_text(struct zt_bytes text)
{
    if (text.size == 0) {
        return true;
    }
    ucs4_t first = 0;
    u8_mbtouc(&first, text.data, text.size);
    bool is_boolean = (text.size == 4 && starts_with(text, "true", 4)) ||
                      (text.size == 5 && starts_with(text, "false", 5));
    return (uc_is_general_category(first, UC_LETTER) || first == '{' || first == '[' ||
            first == '_' || uc_is_general_category(first, UC_OTHER_SYMBOL)) &&
           !is_boolean && !is_month_and_number(text);
}

static size_t significant_digits(struct zt_bytes number)
{
    size_t seen = 0;
    size_t significant = 0;
    for (size_t i = 0; i < number.size; i++) {
        if (number.data[i] > '0') {
            significant = ++seen;
        } else if (number.data[i] == '0' && seen > 0) {
            seen++;
        }
    }
    return significant;
}

void zt_escape_spreadsheet(struct zt_buf *out, const struct zt_printed_cell *field)
{
    ZT_LOCAL_BUF(encoded);
    struct zt_bytes text = field->text;
    if (field->kind == ZT_PRINTED_BINARY) {
        add_base64(&encoded, text);
        text = zt_buf_bytes(&encoded);
    }
    if (field->kind >= ZT_PRINTED_TEXT) {
        /* Always quoted: where the separator is a semicolon, one in the text would begin a cell. */
        add_csv_quoted(out, stays_text(text) ? "\"" : "\"'", text);
    } else {
        bool is_exact = field->kind == ZT_PRINTED_INTEGER || field->kind == ZT_PRINTED_DECIMAL;
        zt_buf_add(out, "'", is_exact && significant_digits(text) > SPREADSHEET_DIGITS);
        zt_buf_add_bytes(out, text);
    }
}

void zt_escape_tsv(struct zt_buf *out, const struct zt_printed_cell *field)
{
    static const uint8_t letters[256] = {
        [0] = '0', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['\\'] = '\\'};
    switch (field->kind) {
    case ZT_PRINTED_NULL:
        zt_buf_add_text(out, "\\N");
        break;
    case ZT_PRINTED_TEXT:
    case ZT_PRINTED_JSON:
        add_marked(out, field->text, '\\', letters);
        break;
    case ZT_PRINTED_BINARY:
        zt_buf_add_hex(out, field->text);
        break;
    default:
        zt_buf_add_bytes(out, field->text);
    }
}

/* Inside a string's quotes. */
static void add_json_text(struct zt_buf *out, struct zt_bytes text)
{
    static const char letters[256] = {
        ['"'] = '"', ['\\'] = '\\', ['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r'};
    size_t written = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (byte < ' ' || letters[byte]) {
            zt_buf_add(out, text.data + written, i - written);
            written = i + 1;
            if (letters[byte]) {
                zt_buf_add(out, (char[]){'\\', letters[byte]}, 2);
            } else {
                zt_buf_printf(out, "\\u%04x", byte);
            }
        }
    }
    if (written < text.size) {
        zt_buf_add(out, text.data + written, text.size - written);
    }
}

void zt_escape_json(struct zt_buf *out, const struct zt_printed_cell *field)
{
    struct zt_bytes text = field->text;
    switch (field->kind) {
    case ZT_PRINTED_NULL:
        zt_buf_add_text(out, "null");
        break;
    case ZT_PRINTED_INTEGER:
        /* The YEAR 0000: no number in JSON begins with two zeros. */
        zt_buf_add(out, text.data, text.data[0] == '0' ? 1 : text.size);
        break;
    case ZT_PRINTED_REAL:
        zt_buf_add_bytes(out, text);
        /* Readers take -0 for an integer, which has no sign. */
        zt_buf_add_text(out, zt_bytes_equal(text, zt_bytes_text("-0")) ? ".0" : "");
        break;
    case ZT_PRINTED_JSON:
        zt_buf_add_bytes(out, text);
        break;
    default:
        zt_buf_add_byte(out, '"');
        (field->kind == ZT_PRINTED_BINARY ? add_base64 : add_json_text)(out, text);
        zt_buf_add_byte(out, '"');
    }
}

void zt_escape_for_people(struct zt_buf *out, const struct zt_printed_cell *field)
{
    if (field->kind == ZT_PRINTED_NULL) {
        zt_buf_add_text(out, "NULL");
    } else if (field->kind == ZT_PRINTED_BINARY) {
        zt_buf_add_text(out, "0x");
        zt_buf_add_hex(out, field->text);
    } else {
        zt_text_add_printable(out, field->text);
    }
}

void zt_escape_as_value(struct zt_buf *out, const struct zt_printed_cell *field)
{
    zt_buf_add(out, "'", field->kind == ZT_PRINTED_TEXT);
    zt_escape_for_people(out, field);
    zt_buf_add(out, "'", field->kind == ZT_PRINTED_TEXT);
}
