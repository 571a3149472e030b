/* The keys of all records, and the values of the binary ones. docs/store-format.md describes
 * them; nothing here may change without a new format number. */
#ifndef ZT_STORE_RECORDS_H
#define ZT_STORE_RECORDS_H

#include "base/wire.h"
#include "model/operation.h"

/* A key's first byte. */
enum zt_family {
    ZT_CHAINS = 'C',     /* table, row key, sequence: an operation */
    ZT_GAPS = 'G',       /* table, number: JSON, a gap that the table's record no longer lists */
    ZT_CHANGES = 'I',    /* table, last sequence, serial: row keys that changed on one day */
    ZT_LABELS = 'L',     /* last sequence: the first one, and a label for each */
    ZT_PARTS = 'P',      /* parking number, part: a piece of a prepared transaction */
    ZT_REFERENCES = 'R', /* table, foreign key, hash, row key: a row that may have that value */
    ZT_STATE = 'S',      /* one of the below: JSON */
    ZT_DAYS = 'T',   /* table, day, last sequence, serial: the times in that record of changes */
    ZT_PURGES = 'X', /* a random number: a range whose deleted records are still in the files */
    ZT_FAMILY_END = 0xFF,
};

enum zt_state_record {
    ZT_RECORD_IDENTITY,
    ZT_RECORD_HEAD,
    ZT_RECORD_PARKED,
    ZT_RECORD_TABLE, /* then its id */
    /* As the head and the parked list, for a cohort other than the main one; then its id. */
    ZT_RECORD_COHORT_HEAD,
    ZT_RECORD_COHORT_PARKED,
    ZT_RECORD_DISCOVERY, /* alone, and only once there is a pattern */
    ZT_RECORD_END,
};

/* A key, or the start of one, that holds no row key. */
struct zt_name {
    size_t size;
    uint8_t data[32];
};

/* The bytes of a name that a function returned, until the end of the block. */
#define ZT_NAME(name) zt_name_bytes((const struct zt_name[]){(name)})

static inline struct zt_bytes zt_name_bytes(const struct zt_name *name)
{
    return zt_bytes_of(name->data, name->size);
}

struct zt_name zt_family_name(enum zt_family family);
/* Where a table's records start in a family. */
struct zt_name zt_table_start(enum zt_family family, uint32_t table);
struct zt_name zt_state_name(enum zt_state_record record);
struct zt_name zt_table_record_name(uint32_t table);
struct zt_name zt_head_name(uint32_t cohort);
struct zt_name zt_parked_name(uint32_t cohort);
struct zt_name zt_gap_name(uint32_t table, uint64_t number);
struct zt_name zt_labels_name(uint64_t last_sequence);
struct zt_name zt_part_name(uint64_t parking_number, uint64_t part);
/* Where the entries of a 32-bit hash start; one more gives their end. */
struct zt_name zt_referrers_start(uint32_t table, size_t list, uint64_t hash);

/* Tells one record of changes from all others. */
struct zt_change_id {
    uint32_t table;
    uint64_t last_sequence; /* no change in it is later */
    uint64_t serial;
};

struct zt_name zt_changes_name(struct zt_change_id id);
struct zt_name zt_day_name(struct zt_change_id id, int64_t day);
/* From a key of either family. */
ZT_MUST_CHECK bool zt_change_id_read(struct zt_bytes key, struct zt_change_id *id);

/* What begins a record of changes. A list of its row keys follows. */
struct zt_changes_head {
    int64_t day;
    bool is_one_transaction; /* every operation has the record's last sequence */
};

void zt_changes_head_write(struct zt_buf *out, struct zt_changes_head head);
/* A failure shows when the list is read. */
struct zt_changes_head zt_changes_head_read(struct zt_reader *in);

/* The value of a day's record. */
struct zt_time_span {
    int64_t earliest, latest;
    bool has_wall_time;
};

void zt_time_span_write(struct zt_buf *out, struct zt_time_span span);
ZT_MUST_CHECK bool zt_time_span_read(struct zt_bytes value, struct zt_time_span *span);

#define ZT_CHAIN_KEY_HEAD 5 /* the family and the table */
#define ZT_CHAIN_KEY_TAIL 8 /* the sequence */

struct zt_chain_key {
    uint32_t table;
    struct zt_bytes row_key;
    uint64_t sequence;
};

/* Replaces the contents of `out`. */
void zt_chain_key_write(struct zt_buf *out, struct zt_chain_key key);
ZT_MUST_CHECK bool zt_chain_key_read(struct zt_bytes bytes, struct zt_chain_key *key);

/* Replaces the contents of `out` with all of an operation's value but the row that ends it. */
void zt_operation_write_head(struct zt_buf *out, const struct zt_operation *operation);
/* Leaves the sequence as it is. */
ZT_MUST_CHECK bool zt_operation_read(struct zt_bytes value, struct zt_operation *operation);

/* Appends to a list of byte strings, each written as what it does not share with the last. */
void zt_list_write(struct zt_buf *out, struct zt_bytes previous, struct zt_bytes item);
/* Turns `item` from the previous one, or empty, into the next. An error sets no message. */
ZT_MUST_CHECK enum zt_step zt_list_read(struct zt_reader *in, struct zt_buf *item);

#endif
