#include "store/records.h"

#include <endian.h>

/* The flags that begin an operation. */
enum {
    KIND_MASK = 7,
    ORIGIN_SHIFT = 3,
    ORIGIN_MASK = 7,
    TIME_IS_WALL = 1 << 6,
    HAS_UNTIL = 1 << 7,
    UNTIL_IS_WALL = 1 << 8,
    HAS_CARRIED = 1 << 9,
    PREDECESSOR_SHIFT = 10,
    PREDECESSOR_MASK = 3,
    FLAGS_END = 1 << 12,
};

/* Puts days before 1970 in order too. */
#define DAY_BIAS (INT64_C(1) << 31)

static struct zt_name with(struct zt_name name, uint64_t number, size_t size)
{
    while (size > 0) {
        name.data[name.size++] = (uint8_t)(number >> 8 * --size);
    }
    return name;
}

struct zt_name zt_family_name(enum zt_family family)
{
    return with((struct zt_name){0}, family, 1);
}

struct zt_name zt_table_start(enum zt_family family, uint32_t table)
{
    return with(zt_family_name(family), table, 4);
}

struct zt_name zt_state_name(enum zt_state_record record)
{
    return with(zt_family_name(ZT_STATE), record, 1);
}

struct zt_name zt_table_record_name(uint32_t table)
{
    return with(zt_state_name(ZT_RECORD_TABLE), table, 4);
}

struct zt_name zt_head_name(uint32_t cohort)
{
    return cohort ? with(zt_state_name(ZT_RECORD_COHORT_HEAD), cohort, 4)
                  : zt_state_name(ZT_RECORD_HEAD);
}

struct zt_name zt_parked_name(uint32_t cohort)
{
    return cohort ? with(zt_state_name(ZT_RECORD_COHORT_PARKED), cohort, 4)
                  : zt_state_name(ZT_RECORD_PARKED);
}

struct zt_name zt_gap_name(uint32_t table, uint64_t number)
{
    return with(zt_table_start(ZT_GAPS, table), number, 8);
}

struct zt_name zt_labels_name(uint64_t last_sequence)
{
    return with(zt_family_name(ZT_LABELS), last_sequence, 8);
}

struct zt_name zt_part_name(uint64_t parking_number, uint64_t part)
{
    return with(with(zt_family_name(ZT_PARTS), parking_number, 8), part, 8);
}

struct zt_name zt_referrers_start(uint32_t table, size_t list, uint64_t hash)
{
    return with(zt_table_start(ZT_REFERENCES, table), ((uint64_t)list << 32) + hash, 6);
}

struct zt_name zt_changes_name(struct zt_change_id id)
{
    return with(with(zt_table_start(ZT_CHANGES, id.table), id.last_sequence, 8), id.serial, 8);
}

struct zt_name zt_day_name(struct zt_change_id id, int64_t day)
{
    struct zt_name name = with(zt_table_start(ZT_DAYS, id.table), (uint64_t)day + DAY_BIAS, 4);
    return with(with(name, id.last_sequence, 8), id.serial, 8);
}

bool zt_change_id_read(struct zt_bytes key, struct zt_change_id *id)
{
    struct zt_reader in = zt_reader_of(key);
    bool has_day = zt_read_byte(&in) == ZT_DAYS;
    id->table = (uint32_t)zt_read_be(&in, 4);
    zt_read_bytes(&in, has_day ? 4 : 0);
    id->last_sequence = zt_read_be(&in, 8);
    id->serial = zt_read_be(&in, 8);
    return !in.overrun && in.left == 0;
}

void zt_changes_head_write(struct zt_buf *out, struct zt_changes_head head)
{
    zt_write_signed(out, head.day);
    zt_buf_add_byte(out, head.is_one_transaction);
}

struct zt_changes_head zt_changes_head_read(struct zt_reader *in)
{
    int64_t day = zt_read_signed(in);
    return (struct zt_changes_head){day, zt_read_byte(in) != 0};
}

void zt_time_span_write(struct zt_buf *out, struct zt_time_span span)
{
    zt_buf_add_byte(out, span.has_wall_time);
    zt_write_signed(out, span.earliest);
    zt_write_varint(out, (uint64_t)span.latest - (uint64_t)span.earliest);
}

bool zt_time_span_read(struct zt_bytes value, struct zt_time_span *span)
{
    struct zt_reader in = zt_reader_of(value);
    span->has_wall_time = zt_read_byte(&in) != 0;
    span->earliest = zt_read_signed(&in);
    span->latest = (int64_t)((uint64_t)span->earliest + zt_read_varint(&in));
    return !in.overrun && in.left == 0 && span->earliest <= span->latest;
}

/* These two run for every row, so they move whole words. */
void zt_chain_key_write(struct zt_buf *out, struct zt_chain_key key)
{
    uint32_t table = htobe32(key.table);
    uint64_t sequence = htobe64(key.sequence);
    out->size = 0;
    zt_buf_add_byte(out, ZT_CHAINS);
    zt_buf_add(out, &table, sizeof table);
    zt_buf_add_bytes(out, key.row_key);
    zt_buf_add(out, &sequence, sizeof sequence);
}

bool zt_chain_key_read(struct zt_bytes bytes, struct zt_chain_key *key)
{
    if (bytes.size < ZT_CHAIN_KEY_HEAD + ZT_CHAIN_KEY_TAIL) {
        return false;
    }
    uint32_t table;
    uint64_t sequence;
    memcpy(&table, bytes.data + 1, sizeof table);
    memcpy(&sequence, bytes.data + bytes.size - ZT_CHAIN_KEY_TAIL, sizeof sequence);
    key->table = be32toh(table);
    key->row_key = zt_bytes_of(bytes.data + ZT_CHAIN_KEY_HEAD,
                               bytes.size - ZT_CHAIN_KEY_HEAD - ZT_CHAIN_KEY_TAIL);
    key->sequence = be64toh(sequence);
    return true;
}

static void write_time(struct zt_buf *out, int64_t micros)
{
    uint64_t word = htobe64((uint64_t)micros);
    zt_buf_add(out, &word, sizeof word);
}

static int64_t read_time(struct zt_reader *in)
{
    uint64_t word = 0;
    struct zt_bytes bytes = zt_read_bytes(in, sizeof word);
    if (bytes.size > 0) {
        memcpy(&word, bytes.data, sizeof word);
    }
    return (int64_t)be64toh(word);
}

void zt_operation_write_head(struct zt_buf *out, const struct zt_operation *operation)
{
    bool has_until = operation->until.micros != 0;
    out->size = 0;
    zt_write_varint(out, operation->kind | operation->origin << ORIGIN_SHIFT |
                             (operation->time.is_wall ? TIME_IS_WALL : 0) |
                             (has_until ? HAS_UNTIL : 0) |
                             operation->predecessor << PREDECESSOR_SHIFT |
                             (operation->carried.size ? HAS_CARRIED : 0) |
                             (operation->until.is_wall ? UNTIL_IS_WALL : 0));
    zt_write_varint(out, operation->schema);
    write_time(out, operation->time.micros);
    if (has_until) {
        write_time(out, operation->until.micros);
    }
    if (operation->carried.size) {
        zt_write_sized(out, operation->carried);
    }
}

bool zt_operation_read(struct zt_bytes value, struct zt_operation *operation)
{
    struct zt_reader in = zt_reader_of(value);
    uint64_t flags = zt_read_varint(&in);
    uint64_t schema = zt_read_varint(&in);
    uint64_t kind = flags & KIND_MASK;
    uint64_t origin = flags >> ORIGIN_SHIFT & ORIGIN_MASK;
    operation->kind = (enum zt_operation_kind)kind;
    operation->origin = (enum zt_origin)origin;
    operation->predecessor = (enum zt_predecessor)(flags >> PREDECESSOR_SHIFT & PREDECESSOR_MASK);
    operation->schema = (uint32_t)schema;
    operation->time = (struct zt_moment){read_time(&in), (flags & TIME_IS_WALL) != 0};
    operation->until =
        (struct zt_moment){flags & HAS_UNTIL ? read_time(&in) : 0, (flags & UNTIL_IS_WALL) != 0};
    operation->carried = flags & HAS_CARRIED ? zt_read_sized(&in) : (struct zt_bytes){0};
    operation->row = zt_read_rest(&in);
    return !in.overrun && flags < FLAGS_END && kind <= ZT_OP_LOADED_DELETED &&
           origin <= ZT_ORIGIN_ERASURE && schema <= UINT32_MAX;
}

void zt_list_write(struct zt_buf *out, struct zt_bytes previous, struct zt_bytes item)
{
    size_t shared = 0;
    size_t most = ZT_MIN(previous.size, item.size);
    for (const size_t word = sizeof(uint64_t);
         most - shared >= word && memcmp(previous.data + shared, item.data + shared, word) == 0;) {
        shared += word;
    }
    while (shared < most && previous.data[shared] == item.data[shared]) {
        shared++;
    }
    struct zt_reader in = zt_reader_of(item);
    zt_read_bytes(&in, shared);
    zt_write_varint(out, shared);
    zt_write_sized(out, zt_read_rest(&in));
}

enum zt_step zt_list_read(struct zt_reader *in, struct zt_buf *item)
{
    if (in->left == 0) {
        return in->overrun ? ZT_STEP_ERROR : ZT_STEP_END;
    }
    uint64_t shared = zt_read_varint(in);
    struct zt_bytes rest = zt_read_sized(in);
    if (in->overrun || shared > item->size) {
        return ZT_STEP_ERROR;
    }
    item->size = (size_t)shared;
    zt_buf_add_bytes(item, rest);
    return ZT_STEP_ITEM;
}
