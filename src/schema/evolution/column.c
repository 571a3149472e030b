#include "schema/evolution/column.h"

#include <unistr.h>

#include "base/charset.h"
#include "base/text.h"
#include "schema/column_type.h"
#include "schema/evolution/collation.h"

#define HIDES_WIDTHS 80019 /* the version from which MySQL prints no display widths */
#define MAX_COMMENT_LENGTH 1024
#define MAX_VARCHAR_BYTES 65535
#define MARIADB_MAX_VARCHAR_BYTES 65532
#define DEFAULT_DIMENSIONS 2048
#define FLOAT_BITS 24
#define UNKNOWN_TYPE "a type that ziptail does not know"

static bool parse(struct zt_work *work, const char *spelling, struct zt_column *column)
{
    return zt_column_type_parse(work->arena, zt_bytes_text(spelling), column) ||
           zt_give_up(work, UNKNOWN_TYPE);
}

static const char *with_sign(struct zt_work *work, const struct zt_column_syntax *said,
                             const char *type)
{
    return zt_arena_printf(work->arena, "%s%s%s", type, said->is_unsigned ? " unsigned" : "",
                           said->is_zerofill ? " zerofill" : "");
}

static const char *spell_integer(struct zt_work *work, const struct zt_column_syntax *said,
                                 uint32_t bytes)
{
    static const uint32_t digits[] = {[1] = 3, [2] = 5, [3] = 8, [4] = 10, [8] = 20};
    uint32_t width = said->arguments[0];
    if (width == 0) {
        width = digits[bytes] + (!said->is_unsigned && bytes < 8);
    }
    bool shows_width = !zt_is_mysql_from(work, HIDES_WIDTHS) || said->is_zerofill ||
                       (bytes == 1 && width == 1 && !said->is_unsigned);
    return with_sign(work, said,
                     shows_width ? zt_arena_printf(work->arena, "%s(%u)", said->type, width)
                                 : said->type);
}

static const char *spell_float(struct zt_work *work, const struct zt_column_syntax *said,
                               const char *type)
{
    const uint32_t *arguments = said->arguments;
    if (said->argument_count == 2 && arguments[0] > 0) {
        type = zt_arena_printf(work->arena, "%s(%u,%u)", type, arguments[0], arguments[1]);
    } else if (arguments[0] > FLOAT_BITS) {
        type = "double";
    }
    return with_sign(work, said, type);
}

/* For the types that hold no strings. `column` has what the type's bare name gives. */
static const char *spell(struct zt_work *work, const struct zt_column_syntax *said,
                         const struct zt_column *column)
{
    struct zt_arena *arena = work->arena;
    const char *type = column->sql_type;
    uint32_t first = said->arguments[0];
    switch (column->type) {
    case ZT_TYPE_INT:
        return spell_integer(work, said, column->length);
    case ZT_TYPE_DECIMAL:
        return with_sign(
            work, said,
            zt_arena_printf(arena, "decimal(%u,%u)", first ? first : 10, said->arguments[1]));
    case ZT_TYPE_FLOAT:
        return spell_float(work, said, type);
    case ZT_TYPE_BIT:
        return zt_arena_printf(arena, "bit(%u)", ZT_MAX(first, 1));
    case ZT_TYPE_VECTOR:
        return zt_arena_printf(arena, "vector(%u)", first ? first : DEFAULT_DIMENSIONS);
    case ZT_TYPE_YEAR:
        if (zt_is_mysql_from(work, HIDES_WIDTHS)) {
            return type;
        }
        return first == 2 ? "year(2)" : "year(4)";
    case ZT_TYPE_DATETIME:
    case ZT_TYPE_TIMESTAMP:
    case ZT_TYPE_TIME:
        return first ? zt_arena_printf(arena, "%s(%u)", type, first) : type;
    default:
        return zt_is_mysql_from(work, 80000) && strcmp(type, "geometrycollection") == 0
                   ? "geomcollection"
                   : type;
    }
}

static void set_collation(struct zt_column *column, const struct zt_collation *collation)
{
    column->charset = collation->charset;
    column->collation = collation->name;
}

/* The smallest TEXT or BLOB that holds so many bytes. */
static bool define_large(struct zt_work *work, const struct zt_collation *collation, uint64_t bytes,
                         struct zt_column *column)
{
    static const char *const sizes[] = {"tiny", "", "medium", "long"};
    size_t size = 0;
    while (size + 1 < ZT_COUNT(sizes) && bytes >> 8 * (size + 1) != 0) {
        size++;
    }
    bool is_binary = strcmp(collation->charset, "binary") == 0;
    if (!is_binary) {
        set_collation(column, collation);
    }
    column->octets = 0;
    return parse(work,
                 zt_arena_printf(work->arena, "%s%s", sizes[size], is_binary ? "blob" : "text"),
                 column);
}

/* CHAR, VARCHAR, BINARY or VARBINARY. One that is too long becomes large, where it is allowed. */
static bool define_small(struct zt_work *work, const struct zt_collation *collation,
                         bool is_varying, uint32_t length, struct zt_column *column)
{
    uint64_t bytes = (uint64_t)length * collation->max_bytes;
    if (bytes > (work->server->is_mariadb ? MARIADB_MAX_VARCHAR_BYTES : MAX_VARCHAR_BYTES)) {
        return define_large(work, collation, bytes, column);
    }
    bool is_binary = strcmp(collation->charset, "binary") == 0;
    if (!is_binary) {
        set_collation(column, collation);
    }
    column->octets = (uint32_t)bytes;
    return parse(work,
                 zt_arena_printf(work->arena, "%s%s(%u)", is_varying ? "var" : "",
                                 is_binary ? "binary" : "char", length),
                 column);
}

static bool define_labels(struct zt_work *work, const struct zt_column_syntax *said,
                          const struct zt_collation *collation, struct zt_column *column)
{
    set_collation(column, collation);
    column->label_count = said->label_count;
    column->labels = zt_arena_alloc(work->arena, said->label_count, sizeof *column->labels);
    bool is_utf8 = zt_column_is_utf8(column);
    for (size_t i = 0; i < said->label_count; i++) {
        ZT_LOCAL_BUF(bytes);
        ZT_LOCAL_BUF(utf8);
        if (!zt_literal_add_as(work, &bytes, &said->labels[i], column->charset) ||
            (is_utf8 && !zt_charset_to_utf8(&utf8, column->charset, zt_buf_bytes(&bytes)))) {
            return zt_give_up(work, "a label that the column's character set may change");
        }
        struct zt_buf *label = is_utf8 ? &utf8 : &bytes;
        while (is_utf8 && label->size > 0 && label->data[label->size - 1] == ' ') {
            label->size--;
        }
        column->labels[i] =
            zt_bytes_of(zt_arena_copy(work->arena, label->data, label->size), label->size);
    }
    return said->label_count > 0 || zt_give_up(work, UNKNOWN_TYPE);
}

static bool define_string(struct zt_work *work, const struct zt_column_syntax *said,
                          const struct zt_collation *inherited, struct zt_column *column)
{
    enum zt_type type = column->type;
    struct zt_charset_syntax text = said->text;
    if (type == ZT_TYPE_BINARY || type == ZT_TYPE_VARBINARY || type == ZT_TYPE_BLOB) {
        text = (struct zt_charset_syntax){.collation = "binary"};
    } else if (type == ZT_TYPE_JSON && !text.collation) {
        text = (struct zt_charset_syntax){.collation = "utf8mb4_bin"};
    }
    const struct zt_collation *collation = zt_collation_resolve(work, &text, inherited);
    uint32_t length = said->arguments[0];
    if (!collation) {
        return false;
    }
    switch (type) {
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return define_labels(work, said, collation, column);
    case ZT_TYPE_JSON:
        return define_large(work, collation, UINT32_MAX, column);
    case ZT_TYPE_TEXT:
    case ZT_TYPE_BLOB:
        return define_large(
            work, collation,
            length ? (uint64_t)length * collation->max_bytes : zt_column_capacity(column), column);
    default:
        return define_small(work, collation, type == ZT_TYPE_VARCHAR || type == ZT_TYPE_VARBINARY,
                            said->argument_count ? length : 1, column);
    }
}

static bool holds_strings(const struct zt_work *work, enum zt_type type)
{
    return (type >= ZT_TYPE_CHAR && type <= ZT_TYPE_SET) ||
           (type == ZT_TYPE_JSON && work->server->is_mariadb);
}

/* The server keeps it in utf8mb3, with '?' for a character that this lacks. */
static bool define_comment(struct zt_work *work, const struct zt_literal *said,
                           struct zt_column *column)
{
    ZT_LOCAL_BUF(utf8);
    ZT_LOCAL_BUF(kept);
    if (said->kind != ZT_LITERAL_NONE &&
        !(zt_add_valid_text(&utf8, said->charset, said->bytes) &&
          (strcmp(said->charset, "binary") != 0 || zt_text_is_ascii(said->bytes)))) {
        return zt_give_up(work, "a comment that is not valid text");
    }
    for (size_t at = 0, length = 0; at < utf8.size && length < MAX_COMMENT_LENGTH; length++) {
        ucs4_t character = 0;
        size_t size = (size_t)u8_mbtouc(&character, utf8.data + at, utf8.size - at);
        zt_buf_add_bytes(&kept, size < 4 ? zt_bytes_of(utf8.data + at, size) : zt_bytes_text("?"));
        at += size;
    }
    column->comment = zt_arena_copy(work->arena, kept.data, kept.size);
    return true;
}

bool zt_column_define(struct zt_work *work, const struct zt_column_syntax *said,
                      const struct zt_collation *inherited, struct zt_column *column)
{
    if (work->server->is_mariadb
            ? zt_has_mode(work, ZT_MODE_ORACLE | ZT_MODE_MAXDB | ZT_MODE_MARIADB_EMPTY_IS_NULL)
            : zt_has_mode(work, ZT_MODE_MAXDB)) {
        return zt_give_up(work, "an sql_mode that changes what types or strings mean");
    }
    const char *type = said->type;
    if (strcmp(type, "real") == 0) {
        type = zt_has_mode(work, ZT_MODE_REAL_AS_FLOAT) ? "float" : "double";
    }
    column->charset = column->collation = "";
    if (!zt_column_type_find(type, column)) {
        return zt_give_up(work, UNKNOWN_TYPE);
    }
    bool is_implicitly_not_null = column->type == ZT_TYPE_TIMESTAMP &&
                                  !(said->traits.is_generated && work->server->is_mariadb) &&
                                  !zt_has_explicit_timestamps(work);
    column->is_nullable = said->nullability == ZT_NULL_UNSAID
                              ? !is_implicitly_not_null
                              : said->nullability == ZT_NULL_ALLOWED;
    column->has_srid = said->has_srid;
    column->srid = said->srid;
    return define_comment(work, &said->comment, column) &&
           (holds_strings(work, column->type) ? define_string(work, said, inherited, column)
                                              : parse(work, spell(work, said, column), column));
}

/* The server keeps the labels' bytes, and reads them in the new character set. */
static bool convert_labels(struct zt_work *work, const struct zt_collation *to,
                           struct zt_column *column)
{
    bool is_same = strcmp(column->charset, to->charset) == 0 ||
                   (strcmp(column->charset, "utf8mb3") == 0 && strcmp(to->charset, "utf8mb4") == 0);
    bool is_ascii = zt_extends_ascii(column->charset) && zt_extends_ascii(to->charset);
    for (size_t i = 0; i < column->label_count; i++) {
        is_ascii &= zt_text_is_ascii(column->labels[i]);
    }
    set_collation(column, to);
    return is_same || is_ascii || zt_give_up(work, "labels that a conversion may garble");
}

bool zt_column_convert(struct zt_work *work, const struct zt_collation *to,
                       struct zt_column *column)
{
    if (!column->charset[0] || strcmp(column->charset, "binary") == 0) {
        return true;
    }
    const struct zt_collation *from = zt_collation_by_name(work->server, column->collation);
    if (!from || strcmp(to->charset, "binary") == 0) {
        return zt_give_up(work, "a collation that ziptail cannot work out");
    }
    switch (column->type) {
    case ZT_TYPE_TEXT:
        return define_large(work, to, zt_column_capacity(column) / from->max_bytes * to->max_bytes,
                            column);
    case ZT_TYPE_ENUM:
    case ZT_TYPE_SET:
        return convert_labels(work, to, column);
    default:
        return define_small(work, to, column->type == ZT_TYPE_VARCHAR, column->length, column) &&
               (column->type != ZT_TYPE_TEXT ||
                zt_give_up(work, "a VARCHAR that a conversion makes too long"));
    }
}
