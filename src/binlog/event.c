#include "binlog/event.h"

#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "binlog/damage.h"
#include "binlog/group.h"
#include "binlog/inflate.h"
#include "binlog/packed.h"
#include "binlog/payload.h"
#include "binlog/query.h"

/* The servers' codes. Each kind of row event has three: insert, update and delete. */
enum {
    TYPE_QUERY = 2,
    TYPE_STOP = 3,
    TYPE_ROTATE = 4,
    TYPE_INTVAR = 5,
    TYPE_APPEND_BLOCK = 9,
    TYPE_DELETE_FILE = 11,
    TYPE_RAND = 13,
    TYPE_USER_VAR = 14,
    TYPE_FORMAT = 15,
    TYPE_XID = 16,
    TYPE_BEGIN_LOAD = 17,
    TYPE_EXECUTE_LOAD = 18,
    TYPE_TABLE_MAP = 19,
    TYPE_ROWS_V1 = 23,
    TYPE_INCIDENT = 26,
    TYPE_HEARTBEAT = 27,
    TYPE_IGNORABLE = 28,
    TYPE_ROWS_QUERY = 29,
    TYPE_ROWS_V2 = 30,
    TYPE_GTID = 33,
    TYPE_ANONYMOUS_GTID = 34,
    TYPE_PREVIOUS_GTIDS = 35,
    TYPE_TRANSACTION_CONTEXT = 36,
    TYPE_VIEW_CHANGE = 37,
    TYPE_XA_PREPARE = 38,
    TYPE_PARTIAL_UPDATE = 39,
    TYPE_PAYLOAD = 40,
    TYPE_HEARTBEAT_V2 = 41,
    TYPE_TAGGED_GTID = 42,
    /* MariaDB's own. */
    TYPE_ANNOTATE_ROWS = 160,
    TYPE_CHECKPOINT = 161,
    TYPE_MARIADB_GTID = 162,
    TYPE_GTID_LIST = 163,
    TYPE_START_ENCRYPTION = 164, /* of the file; the server sends it decrypted */
    TYPE_COMPRESSED_QUERY = 165,
    TYPE_COMPRESSED_ROWS_V1 = 166,
    TYPE_COMPRESSED_ROWS_V2 = 169,
    TYPE_ROWS_FRAGMENT = 172,
};

enum {
    FLAG_FILE_IN_USE = 0x01,
    FLAG_THREAD_SPECIFIC = 0x04,
    FLAG_ARTIFICIAL = 0x20,
    FLAG_IGNORABLE = 0x80,
};

enum {
    ROWS_END_STATEMENT = 0x01,
    ROWS_SKIP_FOREIGN_KEYS = 0x02,
    ROWS_LOG_CASCADES = 0x10, /* MySQL 9.6 and later */
};

enum {
    HEARTBEAT_FILE = 1,
    HEARTBEAT_OFFSET = 2,
};

enum {
    CHECKSUM_NONE,
    CHECKSUM_CRC32,
};

#define TYPE_AT 4
#define FLAGS_AT 17
#define CHECKSUM_SIZE 4
#define LOG_VERSION 4
#define SERVER_VERSION_SIZE 50
#define XID_PART_MAX_SIZE 64

struct zt_decoder {
    bool has_checksums;
    bool is_mariadb;
    unsigned server_major;
    struct zt_inflater inflater;
    struct zt_payload payload;
};

struct zt_decoder *zt_decoder_new(bool has_checksums)
{
    struct zt_decoder *decoder = zt_alloc(1, sizeof *decoder);
    decoder->has_checksums = has_checksums;
    return decoder;
}

void zt_decoder_free(struct zt_decoder *decoder)
{
    if (decoder) {
        zt_inflater_free(&decoder->inflater);
        zt_payload_free(&decoder->payload);
        free(decoder);
    }
}

static bool fail_damaged(uint8_t type, struct zt_error *err)
{
    char what[32];
    snprintf(what, sizeof what, "event of type %u", type);
    return zt_fail_damaged(what, err);
}

static bool read_format(struct zt_decoder *decoder, struct zt_reader *in)
{
    uint64_t log_version = zt_read_le(in, 2);
    struct zt_bytes server = zt_read_bytes(in, SERVER_VERSION_SIZE);
    zt_read_bytes(in, 4); /* when the file was made */
    if (zt_read_byte(in) != ZT_EVENT_HEADER_SIZE || log_version != LOG_VERSION || in->left == 0) {
        return false;
    }
    char version[SERVER_VERSION_SIZE + 1] = "";
    memcpy(version, server.data, server.size);
    decoder->is_mariadb = strcasestr(version, "mariadb") != NULL;
    decoder->server_major = (unsigned)strtoul(version, NULL, 10);
    uint8_t checksum = in->at[in->left - 1];
    decoder->has_checksums = checksum == CHECKSUM_CRC32;
    return checksum <= CHECKSUM_CRC32;
}

static void read_heartbeat(const struct zt_decoder *decoder, struct zt_reader *in,
                           struct zt_event *event)
{
    if (event->type == TYPE_HEARTBEAT) {
        bool is_past_4_gib = decoder->is_mariadb && event->end_offset == 0;
        event->place.offset = is_past_4_gib ? zt_read_le(in, 8) : event->end_offset;
        event->place.file = zt_read_rest(in);
        return;
    }
    for (uint64_t field; in->left > 0 && (field = zt_read_packed(in)) != 0;) {
        struct zt_reader value = zt_reader_of(zt_read_packed_bytes(in));
        if (field == HEARTBEAT_FILE) {
            event->place.file = zt_read_rest(&value);
        } else if (field == HEARTBEAT_OFFSET) {
            event->place.offset = zt_read_packed(&value);
        }
    }
}

static bool read_table_map(const struct zt_decoder *decoder, struct zt_reader *in,
                           struct zt_table_map_event *map)
{
    map->is_mariadb = decoder->is_mariadb;
    map->server_major = decoder->server_major;
    map->table_id = zt_read_le(in, 6);
    zt_read_bytes(in, 2); /* flags */
    map->database = zt_read_prefixed(in, 1);
    uint8_t terminators = zt_read_byte(in);
    map->table = zt_read_prefixed(in, 1);
    terminators |= zt_read_byte(in);
    map->columns = zt_read_rest(in);
    return terminators == 0;
}

/* `first` is the code of the inserts among such events. */
static void read_rows(struct zt_reader *in, uint8_t first, struct zt_event *event)
{
    struct zt_rows_event *rows = &event->rows;
    rows->has_json_diffs = event->type == TYPE_PARTIAL_UPDATE;
    rows->kind = rows->has_json_diffs ? ZT_ROWS_UPDATE : (enum zt_rows_kind)(event->type - first);
    rows->is_compressed = first >= TYPE_COMPRESSED_ROWS_V1;
    rows->table_id = zt_read_le(in, 6);
    uint64_t flags = zt_read_le(in, 2);
    rows->ends_statement = flags & ROWS_END_STATEMENT;
    rows->hides_no_cascade = flags & (ROWS_SKIP_FOREIGN_KEYS | ROWS_LOG_CASCADES);
    if (first == TYPE_ROWS_V2 || first == TYPE_COMPRESSED_ROWS_V2) {
        zt_read_bytes(in, zt_read_le(in, 2) - 2); /* partitions; the size counts itself */
    }
    rows->body = zt_read_rest(in);
}

static bool read_xa(struct zt_reader *in, struct zt_xa_event *xa)
{
    xa->is_one_phase = zt_read_byte(in) != 0;
    xa->format_id = (uint32_t)zt_read_le(in, 4);
    uint64_t gtrid_size = zt_read_le(in, 4);
    uint64_t bqual_size = zt_read_le(in, 4);
    xa->gtrid = zt_read_bytes(in, gtrid_size);
    xa->bqual = zt_read_bytes(in, bqual_size);
    return gtrid_size <= XID_PART_MAX_SIZE && bqual_size <= XID_PART_MAX_SIZE;
}

/* The code of the inserts among the row events that have this code, or 0. */
static uint8_t first_of_rows(uint8_t type)
{
    static const uint8_t firsts[] = {TYPE_ROWS_V2, TYPE_ROWS_V1, TYPE_COMPRESSED_ROWS_V1,
                                     TYPE_COMPRESSED_ROWS_V2};
    for (size_t i = 0; i < ZT_COUNT(firsts); i++) {
        if (type >= firsts[i] && type <= firsts[i] + ZT_ROWS_DELETE) {
            return firsts[i];
        }
    }
    return type == TYPE_PARTIAL_UPDATE ? TYPE_ROWS_V2 : 0;
}

/* False, and noise, if the code is unknown. */
static bool find_kind(uint8_t type, enum zt_event_kind *kind)
{
    switch (type) {
    case TYPE_FORMAT:
        *kind = ZT_EVENT_FORMAT;
        return true;
    case TYPE_ROTATE:
        *kind = ZT_EVENT_ROTATE;
        return true;
    case TYPE_HEARTBEAT:
    case TYPE_HEARTBEAT_V2:
        *kind = ZT_EVENT_HEARTBEAT;
        return true;
    case TYPE_GTID:
    case TYPE_ANONYMOUS_GTID:
    case TYPE_TAGGED_GTID:
    case TYPE_MARIADB_GTID:
        *kind = ZT_EVENT_GROUP;
        return true;
    case TYPE_QUERY:
    case TYPE_COMPRESSED_QUERY:
    case TYPE_EXECUTE_LOAD:
        *kind = ZT_EVENT_QUERY;
        return true;
    case TYPE_TABLE_MAP:
        *kind = ZT_EVENT_TABLE_MAP;
        return true;
    case TYPE_XID:
        *kind = ZT_EVENT_XID;
        return true;
    case TYPE_XA_PREPARE:
        *kind = ZT_EVENT_XA_PREPARE;
        return true;
    case TYPE_PAYLOAD:
        *kind = ZT_EVENT_PAYLOAD;
        return true;
    case TYPE_INCIDENT:
        *kind = ZT_EVENT_INCIDENT;
        return true;
    /* These only prepare for the statement that follows them. */
    case TYPE_INTVAR:
    case TYPE_RAND:
    case TYPE_USER_VAR:
    case TYPE_BEGIN_LOAD:
    case TYPE_APPEND_BLOCK:
    case TYPE_DELETE_FILE:
    /* And these are the servers' bookkeeping. */
    case TYPE_STOP:
    case TYPE_IGNORABLE:
    case TYPE_ROWS_QUERY:
    case TYPE_PREVIOUS_GTIDS:
    case TYPE_TRANSACTION_CONTEXT:
    case TYPE_VIEW_CHANGE:
    case TYPE_ANNOTATE_ROWS:
    case TYPE_CHECKPOINT:
    case TYPE_GTID_LIST:
    case TYPE_START_ENCRYPTION:
        *kind = ZT_EVENT_NOISE;
        return true;
    default:
        *kind = first_of_rows(type) ? ZT_EVENT_ROWS : ZT_EVENT_NOISE;
        return first_of_rows(type) != 0;
    }
}

static bool read_group(struct zt_reader *in, struct zt_event *event)
{
    switch (event->type) {
    case TYPE_MARIADB_GTID:
        return zt_group_read_mariadb(in, event->server_id, &event->group);
    case TYPE_TAGGED_GTID:
        return zt_group_read_tagged(in, &event->group);
    default:
        return zt_group_read_mysql(in, event->type == TYPE_ANONYMOUS_GTID, &event->group);
    }
}

static bool read_body(struct zt_decoder *decoder, struct zt_reader *in, struct zt_event *event)
{
    switch (event->kind) {
    case ZT_EVENT_FORMAT:
        event->is_artificial |= event->end_offset == 0;
        return read_format(decoder, in);
    case ZT_EVENT_ROTATE:
        event->place.offset = zt_read_le(in, 8);
        event->place.file = zt_read_rest(in);
        return event->place.file.size > 0;
    case ZT_EVENT_HEARTBEAT:
        event->is_artificial = true;
        read_heartbeat(decoder, in, event);
        return true;
    case ZT_EVENT_GROUP:
        return read_group(in, event);
    case ZT_EVENT_QUERY:
        return zt_query_read(in, event->type == TYPE_EXECUTE_LOAD, &event->query) &&
               (event->type != TYPE_COMPRESSED_QUERY ||
                zt_inflate(&decoder->inflater, &event->query.text));
    case ZT_EVENT_TABLE_MAP:
        return read_table_map(decoder, in, &event->table_map);
    case ZT_EVENT_ROWS:
        read_rows(in, first_of_rows(event->type), event);
        return true;
    case ZT_EVENT_XA_PREPARE:
        return read_xa(in, &event->xa);
    case ZT_EVENT_PAYLOAD:
        return zt_payload_open(&decoder->payload, in);
    default:
        return true;
    }
}

/* `raw` has a whole header, and lacks the last `cut` bytes of the event. */
static bool decode(struct zt_decoder *decoder, struct zt_bytes raw, size_t cut,
                   struct zt_event *event, struct zt_error *err)
{
    struct zt_reader in = zt_reader_of(raw);
    memset(event, 0, sizeof *event); /* an initializer would zero only the union's first member */
    event->timestamp = (uint32_t)zt_read_le(&in, 4);
    event->type = zt_read_byte(&in);
    event->server_id = (uint32_t)zt_read_le(&in, 4);
    uint64_t size = zt_read_le(&in, 4);
    event->end_offset = (uint32_t)zt_read_le(&in, 4);
    uint64_t flags = zt_read_le(&in, 2);
    event->is_artificial = flags & FLAG_ARTIFICIAL;
    event->is_session_bound = flags & FLAG_THREAD_SPECIFIC;
    if (event->type == TYPE_ROWS_FRAGMENT && decoder->is_mariadb) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the binlog has a row event in fragments, which this ziptail does not join; "
                       "keep binlog_row_event_fragment_threshold at its default of 1 GiB");
    }
    event->is_unknown = !find_kind(event->type, &event->kind);
    if (event->is_unknown && !(flags & FLAG_IGNORABLE)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the binlog has an event of type %u, which this ziptail does not know; "
                       "upgrade ziptail, or turn off the server's feature that writes it",
                       event->type);
    }
    return (size == raw.size + cut && read_body(decoder, &in, event) && !in.overrun) ||
           fail_damaged(event->type, err);
}

static bool checksum_holds(struct zt_bytes raw)
{
    size_t size = raw.size - CHECKSUM_SIZE;
    struct zt_reader stored = zt_reader_of(zt_bytes_of(raw.data + size, CHECKSUM_SIZE));
    uint32_t sum = 0;
    size_t summed = 0;
    if (raw.data[TYPE_AT] == TYPE_FORMAT) {
        /* The server clears this flag when it closes the file, and so leaves it out. */
        uint8_t flags = raw.data[FLAGS_AT] & ~FLAG_FILE_IN_USE;
        sum = libdeflate_crc32(libdeflate_crc32(0, raw.data, FLAGS_AT), &flags, 1);
        summed = FLAGS_AT + 1;
    }
    return libdeflate_crc32(sum, raw.data + summed, size - summed) ==
           zt_read_le(&stored, CHECKSUM_SIZE);
}

bool zt_decoder_read(struct zt_decoder *decoder, struct zt_bytes raw, struct zt_event *event,
                     struct zt_error *err)
{
    if (raw.size > ZT_EVENT_MAX_SIZE) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "the binlog has an event of %zu bytes; the limit is %zu",
                       raw.size, ZT_EVENT_MAX_SIZE);
    }
    uint8_t type = raw.size > TYPE_AT ? raw.data[TYPE_AT] : 0;
    /* A format description always has room for a checksum, and says itself if it is one. */
    size_t cut = decoder->has_checksums || type == TYPE_FORMAT ? CHECKSUM_SIZE : 0;
    if (raw.size < ZT_EVENT_HEADER_SIZE + cut) {
        return fail_damaged(type, err);
    }
    bool has_checksum = type == TYPE_FORMAT ? raw.data[raw.size - cut - 1] != CHECKSUM_NONE
                                            : decoder->has_checksums;
    if (has_checksum && !checksum_holds(raw)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "a binlog event of type %u fails its checksum; check the file with "
                       "mysqlbinlog --verify-binlog-checksum",
                       type);
    }
    return decode(decoder, zt_bytes_of(raw.data, raw.size - cut), cut, event, err);
}

static bool can_be_inside_payload(uint8_t type)
{
    return type != TYPE_PAYLOAD && type != TYPE_FORMAT && type != TYPE_ROTATE;
}

enum zt_step zt_decoder_next_inner(struct zt_decoder *decoder, struct zt_event *event,
                                   struct zt_error *err)
{
    struct zt_bytes raw;
    enum zt_step step = zt_payload_next(&decoder->payload, &raw);
    if (step == ZT_STEP_END) {
        return step;
    }
    if (step == ZT_STEP_ERROR || !can_be_inside_payload(raw.data[TYPE_AT])) {
        fail_damaged(TYPE_PAYLOAD, err);
        return ZT_STEP_ERROR;
    }
    bool ok = decode(decoder, raw, 0, event, err);
    event->end_offset = 0;
    return ok ? ZT_STEP_ITEM : ZT_STEP_ERROR;
}
