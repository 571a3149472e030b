#include "schema/evolution/collation.h"

#include <ctype.h>
#include <unistr.h>

#include "base/charset.h"
#include "base/index.h"
#include "base/text.h"

#define FIRST_IDEOGRAPH 0x4E00
#define LAST_IDEOGRAPH 0x9FA5

const struct zt_collation *zt_collation_by_name(const struct zt_server_settings *server,
                                                const char *name)
{
    for (size_t i = 0; name && i < server->collation_count; i++) {
        if (strcmp(server->collations[i].name, name) == 0) {
            return &server->collations[i];
        }
    }
    return NULL;
}

const struct zt_collation *zt_collation_by_id(const struct zt_server_settings *server, unsigned id)
{
    for (size_t i = 0; i < server->collation_count; i++) {
        if (server->collations[i].id == id) {
            return &server->collations[i];
        }
    }
    return NULL;
}

static const struct zt_collation *default_of(const struct zt_work *work, const char *charset)
{
    const struct zt_server_settings *server = work->server;
    if (work->session->utf8mb4_collation && strcmp(charset, "utf8mb4") == 0) {
        return zt_collation_by_id(server, work->session->utf8mb4_collation);
    }
    for (size_t i = 0; !work->session->remaps_collations && i < server->collation_count; i++) {
        if (server->collations[i].is_default &&
            strcmp(server->collations[i].charset, charset) == 0) {
            return &server->collations[i];
        }
    }
    return NULL;
}

/* Of a character set or a collation. */
static const char *full_name(const struct zt_work *work, const char *name)
{
    bool is_alias = strcmp(name, "utf8") == 0 || strncmp(name, "utf8_", strlen("utf8_")) == 0;
    return is_alias ? zt_arena_printf(work->arena, "%s%s", work->server->utf8_charset,
                                      name + strlen("utf8"))
                    : name;
}

static const struct zt_collation *of_charset(const struct zt_work *work, const char *charset,
                                             const char *ending)
{
    return zt_collation_by_name(work->server,
                                zt_arena_printf(work->arena, "%s_%s", charset, ending));
}

static const struct zt_collation *resolve(const struct zt_work *work,
                                          const struct zt_charset_syntax *said,
                                          const struct zt_collation *inherited)
{
    const char *charset = said->charset ? full_name(work, said->charset)
                          : inherited   ? inherited->charset
                                        : "";
    if (said->is_binary && strcmp(charset, "binary") != 0) {
        /* Servers differ on whether BINARY or COLLATE wins. */
        const struct zt_collation *binary = of_charset(work, charset, "bin");
        bool agrees =
            !said->collation ||
            binary == zt_collation_by_name(work->server, full_name(work, said->collation));
        return agrees ? binary : NULL;
    }
    if (!said->collation) {
        return said->charset ? default_of(work, charset) : inherited;
    }
    const struct zt_collation *named =
        zt_collation_by_name(work->server, full_name(work, said->collation));
    if (named) {
        return !said->charset || strcmp(named->charset, charset) == 0 ? named : NULL;
    }
    /* MariaDB has names that take their character set from around them, like uca1400_ai_ci. */
    if (!work->server->is_mariadb) {
        return NULL;
    }
    return strcmp(said->collation, "default") == 0 ? default_of(work, charset)
                                                   : of_charset(work, charset, said->collation);
}

const struct zt_collation *zt_collation_resolve(struct zt_work *work,
                                                const struct zt_charset_syntax *said,
                                                const struct zt_collation *inherited)
{
    const struct zt_collation *collation = resolve(work, said, inherited);
    if (!collation) {
        zt_give_up(work, "a collation that ziptail cannot work out");
    }
    return collation;
}

bool zt_extends_ascii(const char *name)
{
    static const char *const others[] = {"utf16", "utf32", "ucs2", "swe7"};
    bool does = true;
    for (size_t i = 0; i < ZT_COUNT(others); i++) {
        does &= strncmp(name, others[i], strlen(others[i])) != 0;
    }
    return does;
}

bool zt_add_valid_text(struct zt_buf *out, const char *charset, struct zt_bytes text)
{
    ZT_LOCAL_BUF(back);
    size_t start = out->size;
    /* The way back finds what utf8mb3 lacks. */
    return zt_charset_to_utf8(out, charset, text) &&
           (out->size == start ||
            zt_charset_from_utf8(&back, charset,
                                 zt_bytes_of(out->data + start, out->size - start)));
}

/* The server converts a string to the connection's character set first. */
static bool survives_connection(const struct zt_work *work, const struct zt_literal *literal,
                                const char *charset)
{
    const struct zt_collation *connection =
        zt_collation_by_id(work->server, work->session->connection_collation);
    return connection && (strcmp(connection->charset, charset) == 0 ||
                          (zt_text_is_ascii(literal->bytes) && zt_extends_ascii(charset) &&
                           zt_extends_ascii(connection->charset)));
}

bool zt_literal_add_as(const struct zt_work *work, struct zt_buf *out,
                       const struct zt_literal *literal, const char *charset)
{
    const char *from = "binary";
    if (literal->kind != ZT_LITERAL_BINARY && literal->kind != ZT_LITERAL_HEX_STRING) {
        from = literal->has_introducer ? full_name(work, literal->charset)
                                       : zt_charset_modern_name(work->arena, literal->charset);
        if (!literal->has_introducer && !survives_connection(work, literal, from)) {
            return false;
        }
    }
    bool is_raw = strcmp(from, "binary") == 0;
    from = is_raw ? charset : from;
    /* Bytes are padded on the left to whole characters. */
    if (!zt_extends_ascii(from)) {
        return false;
    }
    ZT_LOCAL_BUF(utf8);
    ZT_LOCAL_BUF(converted);
    if (strcmp(charset, "binary") != 0 &&
        !(zt_add_valid_text(&utf8, from, literal->bytes) &&
          zt_charset_from_utf8(&converted, charset, zt_buf_bytes(&utf8)))) {
        return false;
    }
    if (strcmp(charset, "binary") == 0 || strcmp(charset, from) == 0) {
        zt_buf_add_bytes(out, literal->bytes);
        return true;
    }
    zt_buf_add_bytes(out, zt_buf_bytes(&converted));
    /* These have two codes for some characters, the backslash among them. */
    return (strcmp(charset, "sjis") != 0 && strcmp(charset, "ujis") != 0 &&
            strcmp(charset, "cp932") != 0 && strcmp(charset, "eucjpms") != 0) ||
           (zt_text_is_ascii(literal->bytes) && !zt_bytes_have(literal->bytes, '\\'));
}

static bool ends_with(const char *text, const char *end)
{
    return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

/* Appends the label in lower case. False unless, in the usual collations, each of its characters
 * equals no other but for case. */
static bool add_folded(struct zt_buf *out, struct zt_bytes label)
{
    bool is_plain = true;
    for (size_t at = 0; at < label.size;) {
        ucs4_t character = 0;
        size_t size = (size_t)u8_mbtouc(&character, label.data + at, label.size - at);
        if (size == 1 && character < 0x80) {
            is_plain &= isalnum((int)character) || (character && strchr(" _-.:/+", (int)character));
            zt_buf_add_byte(out, (uint8_t)tolower((int)character));
        } else {
            is_plain &= character >= FIRST_IDEOGRAPH && character <= LAST_IDEOGRAPH;
            zt_buf_add(out, label.data + at, size);
        }
        at += size;
    }
    return is_plain;
}

bool zt_labels_are_distinct(const struct zt_column *column)
{
    static const char *const usual[] = {"_general_ci",   "_unicode_ci",    "_unicode_520_ci",
                                        "_0900_ai_ci",   "_uca1400_ai_ci", "latin1_swedish_ci",
                                        "gbk_chinese_ci"};
    bool is_exact = ends_with(column->collation, "_bin") || !zt_column_is_utf8(column);
    bool is_sure = is_exact;
    for (size_t i = 0; i < ZT_COUNT(usual); i++) {
        is_sure |= ends_with(column->collation, usual[i]);
    }
    ZT_LOCAL_INDEX(seen);
    ZT_LOCAL_BUF(folded);
    for (size_t i = 0; is_sure && i < column->label_count; i++) {
        folded.size = 0;
        if (is_exact) {
            zt_buf_add_hex(&folded, column->labels[i]);
        }
        is_sure = (is_exact || add_folded(&folded, column->labels[i])) &&
                  !zt_index_put(&seen, zt_buf_text(&folded), &seen);
    }
    return is_sure;
}
