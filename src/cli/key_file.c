#include "cli/key_file.h"

#include <unistr.h>

#include "base/charset.h"
#include "base/file.h"
#include "base/text.h"
#include "base/wire.h"

struct csv {
    struct zt_reader in;
    uint8_t separator;
    size_t line, next_line;
    struct zt_arena arena; /* of the present record */
    struct zt_names fields;
    size_t width; /* with the empty ones */
};

static void csv_free(struct csv *csv)
{
    zt_arena_free(&csv->arena);
}

static bool read_line_end(struct csv *csv)
{
    bool is_end =
        zt_read_if(&csv->in, "\r\n") || zt_read_if(&csv->in, "\n") || zt_read_if(&csv->in, "\r");
    csv->next_line += is_end;
    return is_end;
}

static bool read_field(struct csv *csv, struct zt_error *err)
{
    struct zt_reader *in = &csv->in;
    ZT_LOCAL_BUF(field);
    bool is_quoted = zt_read_if(in, "\"");
    while (in->left > 0 &&
           (is_quoted || (*in->at != csv->separator && *in->at != '\r' && *in->at != '\n'))) {
        uint8_t byte = zt_read_byte(in);
        csv->next_line += byte == '\n';
        if (is_quoted && byte == '"' && !zt_read_if(in, "\"")) {
            is_quoted = false;
        } else {
            zt_buf_add_byte(&field, byte);
        }
    }
    const char *text = zt_buf_text(&field);
    *ZT_APPEND(&csv->arena, csv->fields.items, csv->fields.count) =
        zt_arena_text(&csv->arena, text);
    if (strlen(text) < field.size || u8_check(field.data, field.size)) {
        return ZT_FAIL(err, ZT_USAGE, "it is not UTF-8: save the file as \"CSV UTF-8\"");
    }
    return !is_quoted || ZT_FAIL(err, ZT_USAGE, "a quote is never closed");
}

/* The next that has anything in it, without the empty fields at its end. */
static enum zt_step read_record(struct csv *csv, struct zt_error *err)
{
    zt_arena_free(&csv->arena);
    struct zt_names *fields = &csv->fields;
    for (*fields = (struct zt_names){0}; fields->count == 0 && csv->in.left > 0;) {
        *fields = (struct zt_names){0};
        csv->line = csv->next_line;
        do {
            if (!read_field(csv, err)) {
                return ZT_STEP_ERROR;
            }
        } while (!read_line_end(csv) && zt_read_byte(&csv->in) == csv->separator);
        csv->width = fields->count;
        while (fields->count > 0 &&
               !fields->items[fields->count - 1][strspn(fields->items[fields->count - 1], " ")]) {
            fields->count--;
        }
    }
    return fields->count > 0 ? ZT_STEP_ITEM : ZT_STEP_END;
}

/* If the record is a header, finds each column in it. */
static bool is_header(struct csv *csv, struct zt_names columns, size_t *places)
{
    size_t found = 0;
    for (size_t c = 0; c < columns.count; c++) {
        for (size_t i = 0; i < csv->fields.count && found == c; i++) {
            const char *name = zt_text_trim(&csv->arena, csv->fields.items[i]);
            places[c] = i;
            found += zt_text_same_name(name, columns.items[c]);
        }
    }
    return found == columns.count;
}

/* Read as keys, it and the title above it would just have no history. */
static bool check_no_header(struct csv *csv, struct zt_names columns, size_t header_width,
                            struct zt_error *err)
{
    size_t *places = zt_arena_alloc(&csv->arena, columns.count, sizeof *places);
    return header_width > 0 || !is_header(csv, columns, places) ||
           ZT_FAIL(err, ZT_USAGE,
                   "it looks like a header: remove the lines above it, or if it is a key, give the "
                   "file a header");
}

/* The first that makes a header of the first record, or else a key of it, or else splits it. */
static uint8_t choose_separator(struct zt_reader in, struct zt_names columns, size_t *places)
{
    uint8_t chosen = 0;
    uint8_t splitting = 0;
    for (const char *separator = ",;\t"; *separator; separator++) {
        ZT_SCOPED(csv_free) struct csv csv = {in, (uint8_t)*separator, .line = 0};
        struct zt_error ignored;
        if (read_record(&csv, &ignored) != ZT_STEP_ITEM) {
            continue;
        }
        if (is_header(&csv, columns, places)) {
            return csv.separator;
        }
        if (!splitting && csv.width > 1) {
            splitting = csv.separator;
        }
        if (!chosen && csv.width > 1 && csv.fields.count == columns.count) {
            chosen = csv.separator;
        }
    }
    return chosen ? chosen : splitting ? splitting : ',';
}

static bool read_text(const char *path, struct zt_buf *text, struct zt_error *err)
{
    ZT_LOCAL_BUF(raw);
    if (!zt_file_read(path, 1024 * ZT_MIB, &raw, err)) {
        err->kind = ZT_USAGE;
        return false;
    }
    struct zt_bytes rest = zt_buf_bytes(&raw);
    const char *charset = zt_charset_take_mark(&rest);
    if (charset && strcmp(charset, "utf8mb4") != 0) {
        return zt_charset_to_utf8(text, charset, rest) ||
               ZT_FAIL(err, ZT_USAGE, "%s is not valid UTF-16: save it as \"CSV UTF-8\"", path);
    }
    zt_buf_set(text, rest); /* checked later, so as to name the line */
    return true;
}

static bool check_width(const struct csv *csv, struct zt_names columns, size_t header_width,
                        const size_t *places, struct zt_error *err)
{
    for (size_t c = 0; c < columns.count; c++) {
        if (places[c] >= csv->fields.count) {
            return ZT_FAIL(err, ZT_USAGE, "it has no value for the key's column %s",
                           columns.items[c]);
        }
    }
    if (header_width > 0 && csv->fields.count > header_width) {
        return ZT_FAIL(err, ZT_USAGE,
                       "it has %zu values, and the header has %zu: put a value with a separator in "
                       "it in quotes",
                       csv->fields.count, header_width);
    }
    return header_width > 0 || csv->fields.count == columns.count ||
           ZT_FAIL(err, ZT_USAGE,
                   "it has %zu values, and the key has %zu: remove the other columns, or name the "
                   "key's in a header",
                   csv->fields.count, columns.count);
}

bool zt_key_file_read(const char *path, struct zt_names columns, zt_typed_key_visitor *visit,
                      void *context, struct zt_error *err)
{
    ZT_LOCAL_BUF(text);
    ZT_LOCAL_ARENA(arena);
    if (!read_text(path, &text, err)) {
        return false;
    }
    size_t *places = zt_arena_alloc(&arena, columns.count, sizeof *places);
    const char **values = zt_arena_alloc(&arena, columns.count, sizeof *values);
    ZT_SCOPED(csv_free) struct csv csv = {zt_reader_of(zt_buf_bytes(&text)), .next_line = 1};
    if (zt_read_if(&csv.in, "sep=")) {
        csv.separator = zt_read_byte(&csv.in);
    } else {
        csv.separator = choose_separator(csv.in, columns, places);
    }
    enum zt_step step = read_record(&csv, err);
    size_t header_width = 0;
    if (step == ZT_STEP_ITEM && is_header(&csv, columns, places)) {
        header_width = csv.width;
        step = read_record(&csv, err);
    }
    for (size_t c = 0; header_width == 0 && c < columns.count; c++) {
        places[c] = c;
    }
    for (; step == ZT_STEP_ITEM && check_no_header(&csv, columns, header_width, err) &&
           check_width(&csv, columns, header_width, places, err);
         step = read_record(&csv, err)) {
        for (size_t c = 0; c < columns.count; c++) {
            values[c] = csv.fields.items[places[c]];
        }
        if (!visit(context, values, err)) {
            break;
        }
    }
    return step == ZT_STEP_END || ZT_FAIL_IN(err, "%s, line %zu", path, csv.line);
}
