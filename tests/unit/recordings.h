/* Reads the binlogs that tests/fuzz/record_binlogs.py recorded, and tells what they say as text. */
#ifndef ZT_TESTS_RECORDINGS_H
#define ZT_TESTS_RECORDINGS_H

#include <stdlib.h>
#include <zlib.h>

#include "binlog/payload.h"
#include "binlog/rows.h"
#include "model/value_text.h"
#include "schema/column_type.h"

#define MAGIC_SIZE 4
#define EVENT_TYPE_AT 4
#define EVENT_SIZE_AT 9
#define EVENT_FLAGS_AT 17
#define FORMAT_TYPE 15

/* A table's name, then "name type" for each column, with "-" before an excluded one. */
typedef const char *table_definition[11];

static const table_definition recorded_tables[] = {
    {"numbers", "y year", "i tinyint", "b bit(9)", "u mediumint unsigned", "d decimal(30,11)",
     "f float", "g double", "w bigint", "x bigint unsigned"},
    {"times", "d date", "dt datetime", "dt3 datetime(3)", "ts timestamp", "ts5 timestamp(5)",
     "t time", "t1 time(1)", "t6 time(6)"},
    {"texts", "c char(70)", "v varchar(9)", "t text", "b binary(3)", "bl mediumblob",
     "e enum('a','é')", "s set('x','y','z')", "p point"},
    {"pair", "id int", "a int"},
    {"docs", "id int", "i json", "j json"},
    {"vectors", "v vector(3)"},
    {"maria", "u uuid", "a inet6", "b inet4", "z text", "v varchar(9)", "q blob"},
};

struct playback {
    const table_definition *other; /* optional: stands in for the recorded table of its name */
    struct zt_buf events, rows;    /* a line for each */
    struct zt_error err;
    /* Private. */
    struct zt_arena arena;
    struct zt_schema schema;
    struct zt_row_format *format;
    struct zt_buf before, after;
};

static inline void playback_free(struct playback *playback)
{
    zt_row_format_free(playback->format);
    zt_arena_free(&playback->arena);
    zt_buf_free(&playback->events);
    zt_buf_free(&playback->rows);
    zt_buf_free(&playback->before);
    zt_buf_free(&playback->after);
}
#define LOCAL_PLAYBACK(name) ZT_SCOPED(playback_free) struct playback name = {0}

static inline struct zt_schema schema_of(struct zt_arena *arena, const table_definition table)
{
    struct zt_schema schema = {0};
    for (const char *const *text = table + 1; *text; text++) {
        struct zt_column *column = ZT_APPEND(arena, schema.columns, schema.column_count);
        column->is_excluded = **text == '-';
        const char *name = *text + column->is_excluded;
        size_t name_size = strcspn(name, " ");
        column->name = zt_arena_copy(arena, name, name_size);
        if (!zt_column_type_parse(arena, zt_bytes_text(name + name_size + 1), column)) {
            abort();
        }
        column->charset = column->type == ZT_TYPE_ENUM ? "latin1" : "utf8mb4";
        column->octets = column->length * (zt_column_is_text(column) ? 4 : 1);
    }
    return schema;
}

static inline void tell_row(struct playback *playback, struct zt_bytes row)
{
    struct zt_buf *out = &playback->rows;
    struct zt_reader in = zt_reader_of(row);
    for (size_t i = 0; in.left > 0; i++) {
        const struct zt_column *column = &playback->schema.columns[i];
        if (column->is_excluded) {
            continue;
        }
        struct zt_value value = zt_value_read(&in);
        if (value.kind == ZT_VALUE_NULL || value.kind == ZT_VALUE_INVALID_ENUM) {
            zt_buf_add_text(out, value.kind == ZT_VALUE_NULL ? "NULL" : "INVALID");
        } else if (column->type == ZT_TYPE_BINARY || column->type == ZT_TYPE_BLOB ||
                   column->type == ZT_TYPE_GEOMETRY || column->type == ZT_TYPE_VECTOR) {
            zt_buf_add_hex(out, value.bytes);
        } else {
            zt_value_add_text(out, column, &value);
        }
        zt_buf_add(out, "|", in.left > 0);
    }
}

static inline bool play_table_map(struct playback *playback, const struct zt_table_map_event *map)
{
    const table_definition *table = playback->other;
    for (size_t i = 0; !table || !zt_bytes_equal(zt_bytes_text(**table), map->table); i++) {
        if (i == ZT_COUNT(recorded_tables)) {
            return ZT_FAIL(&playback->err, ZT_FAILED, "no such table was recorded");
        }
        table = &recorded_tables[i];
    }
    zt_row_format_free(playback->format);
    playback->schema = schema_of(&playback->arena, *table);
    playback->format = zt_row_format_new(map, &playback->schema, &playback->err);
    return playback->format != NULL;
}

static inline bool play_rows(struct playback *playback, const struct zt_rows_event *rows)
{
    if (!playback->format) {
        return ZT_FAIL(&playback->err, ZT_FAILED, "rows came before their table map");
    }
    enum zt_step step =
        zt_row_format_open(playback->format, rows, &playback->err) ? ZT_STEP_ITEM : ZT_STEP_ERROR;
    while (step == ZT_STEP_ITEM) {
        step = zt_row_format_next(playback->format, &playback->before, &playback->after,
                                  &playback->err);
        if (step == ZT_STEP_ITEM) {
            tell_row(playback, zt_buf_bytes(&playback->before));
            zt_buf_add_text(&playback->rows, " => ");
            tell_row(playback, zt_buf_bytes(&playback->after));
            zt_buf_add_byte(&playback->rows, '\n');
        }
    }
    return step == ZT_STEP_END;
}

static inline void tell_event(struct zt_buf *out, const struct zt_event *event)
{
    static const char *const kinds[] = {"noise", "format", "rotate",  "heartbeat",
                                        "group", "query",  "map",     "rows",
                                        "xid",   "xa",     "payload", "incident"};
    static const char *const phases[] = {"", " start", " commit", " rollback"};
    const struct zt_query_event *query = &event->query;
    zt_buf_printf(out, "%s(%u) ", kinds[event->kind], event->type);
    switch (event->kind) {
    case ZT_EVENT_GROUP:
        zt_gtid_add_text(out, &event->group.gtid);
        zt_buf_printf(out, " at %lld%s%s", (long long)event->group.commit_time,
                      event->group.implies_begin ? " begins" : "",
                      phases[event->group.alter_phase]);
        break;
    case ZT_EVENT_QUERY:
        zt_buf_printf(out, "collation %u%s%s in ", query->client_collation,
                      query->ansi_quotes ? " ansi" : "", query->no_backslash_escapes ? " raw" : "");
        zt_buf_add_bytes(out, query->database);
        zt_buf_printf(out, " at %u: ", event->timestamp);
        zt_buf_add_bytes(out, query->text);
        break;
    case ZT_EVENT_ROWS:
        zt_buf_printf(out, "%s%s", event->rows.ends_statement ? "last" : "more",
                      event->rows.hides_no_cascade ? " no-cascade" : "");
        break;
    case ZT_EVENT_XA_PREPARE:
        zt_buf_add_bytes(out, event->xa.gtrid);
        zt_buf_add_byte(out, ',');
        zt_buf_add_bytes(out, event->xa.bqual);
        zt_buf_printf(out, ",%u%s", event->xa.format_id, event->xa.is_one_phase ? " whole" : "");
        break;
    case ZT_EVENT_ROTATE:
    case ZT_EVENT_HEARTBEAT:
        zt_buf_add_bytes(out, event->place.file);
        zt_buf_printf(out, ":%llu", (unsigned long long)event->place.offset);
        break;
    default:
        break;
    }
    zt_buf_add_byte(out, '\n');
}

static inline bool play_event(struct playback *playback, struct zt_decoder *decoder,
                              const struct zt_event *event)
{
    tell_event(&playback->events, event);
    if (event->kind == ZT_EVENT_TABLE_MAP) {
        return play_table_map(playback, &event->table_map);
    }
    if (event->kind == ZT_EVENT_ROWS) {
        return play_rows(playback, &event->rows);
    }
    enum zt_step step = event->kind == ZT_EVENT_PAYLOAD ? ZT_STEP_ITEM : ZT_STEP_END;
    while (step == ZT_STEP_ITEM) {
        struct zt_event inner;
        step = zt_decoder_next_inner(decoder, &inner, &playback->err);
        if (step == ZT_STEP_ITEM && !play_event(playback, decoder, &inner)) {
            return false;
        }
    }
    return step == ZT_STEP_END;
}

/* As much of the next event as the file has. */
static inline struct zt_bytes next_event(struct zt_reader *file)
{
    struct zt_reader header = *file;
    zt_read_bytes(&header, EVENT_SIZE_AT);
    uint64_t size = zt_read_le(&header, 4);
    return zt_read_bytes(file, size > 0 && size < file->left ? size : file->left);
}

/* Makes the last four bytes of an event its checksum. */
static inline void seal_event(uint8_t *event, size_t size)
{
    if (size >= ZT_EVENT_HEADER_SIZE + 4) {
        event[EVENT_FLAGS_AT] &= event[EVENT_TYPE_AT] == FORMAT_TYPE ? 0xFE : 0xFF; /* in use */
        uLong sum = crc32_z(0, event, size - 4);
        for (size_t i = 0; i < 4; i++) {
            event[size - 4 + i] = (uint8_t)(sum >> 8 * i);
        }
    }
}

/* A whole file, up to the first failure. With `reseals`, an event that fails its checksum is
 * given the right one, so that damage reaches the parsers. */
static inline bool play(struct playback *playback, struct zt_bytes file, bool reseals)
{
    struct zt_decoder *decoder = zt_decoder_new(false);
    struct zt_reader in = zt_reader_of(file);
    zt_read_bytes(&in, MAGIC_SIZE);
    bool ok = true;
    while (ok && in.left > 0) {
        struct zt_bytes raw = next_event(&in);
        /* Not a byte more, so that ASan sees a read past the end. */
        uint8_t *copy = memcpy(zt_alloc(raw.size, 1), raw.data, raw.size);
        struct zt_event event;
        ok = zt_decoder_read(decoder, zt_bytes_of(copy, raw.size), &event, &playback->err);
        if (!ok && reseals) {
            seal_event(copy, raw.size);
            ok = zt_decoder_read(decoder, zt_bytes_of(copy, raw.size), &event, &playback->err);
        }
        ok = ok && play_event(playback, decoder, &event);
        free(copy);
    }
    zt_decoder_free(decoder);
    return ok;
}

#endif
