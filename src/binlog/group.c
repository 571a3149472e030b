#include "binlog/group.h"

#define LOGICAL_CLOCK_SIZE 17
#define TIME_SIZE 7
#define ORIGINAL_TIME_FOLLOWS (UINT64_C(1) << 55)

/* A tagged event's fields, in order. We need none of those that follow. */
enum {
    FIELD_FLAGS,
    FIELD_UUID,
    FIELD_NUMBER,
    FIELD_TAG,
    FIELD_LAST_COMMITTED,
    FIELD_SEQUENCE,
    FIELD_IMMEDIATE_TIME,
    FIELD_ORIGINAL_TIME,
    FIELD_COUNT = 12,
};

enum {
    MARIADB_STANDALONE = 0x01,
    MARIADB_HAS_COMMIT_ID = 0x02,
    MARIADB_HAS_XID = 0x40 | 0x80,
};

enum {
    EXTRA_START_ALTER = 0x02,
    EXTRA_COMMIT_ALTER = 0x04,
    EXTRA_ROLLBACK_ALTER = 0x08,
};

static bool is_mysql_number(uint64_t number)
{
    return number > 0 && number < INT64_MAX;
}

bool zt_group_read_mysql(struct zt_reader *in, bool is_anonymous, struct zt_group_event *group)
{
    zt_read_byte(in); /* flags */
    struct zt_bytes uuid = zt_read_bytes(in, sizeof group->gtid.uuid);
    uint64_t number = zt_read_le(in, 8);
    if (in->overrun) {
        return false;
    }
    if (!is_anonymous) {
        memcpy(group->gtid.uuid, uuid.data, uuid.size);
        group->gtid.number = number;
    }
    if (in->left >= LOGICAL_CLOCK_SIZE + TIME_SIZE) {
        zt_read_bytes(in, LOGICAL_CLOCK_SIZE);
        uint64_t time = zt_read_le(in, TIME_SIZE);
        group->commit_time =
            (int64_t)(time & ORIGINAL_TIME_FOLLOWS ? zt_read_le(in, TIME_SIZE) : time);
    }
    return is_anonymous || is_mysql_number(number);
}

/* The first byte's trailing ones count the bytes that follow it. */
static uint64_t read_serialized(struct zt_reader *in)
{
    unsigned first = zt_read_byte(in);
    unsigned more = (unsigned)__builtin_ctz(~first);
    uint64_t rest = zt_read_le(in, more);
    return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
}

static bool read_tagged_field(struct zt_reader *in, uint64_t field, struct zt_group_event *group)
{
    if (field == FIELD_UUID) {
        for (size_t i = 0; i < sizeof group->gtid.uuid; i++) {
            group->gtid.uuid[i] = (uint8_t)read_serialized(in);
        }
        return true;
    }
    uint64_t value = read_serialized(in);
    switch (field) {
    case FIELD_NUMBER:
        group->gtid.number = value >> 1; /* the lowest bit is the sign */
        return (value & 1) == 0;
    case FIELD_TAG:
        return value == 0 || zt_gtid_take_tag(&group->gtid, zt_read_bytes(in, value));
    case FIELD_IMMEDIATE_TIME:
    case FIELD_ORIGINAL_TIME: /* left out where it is the same */
        group->commit_time = (int64_t)value;
        return value < ORIGINAL_TIME_FOLLOWS;
    default:
        return true;
    }
}

bool zt_group_read_tagged(struct zt_reader *in, struct zt_group_event *group)
{
    read_serialized(in); /* the format's version */
    read_serialized(in); /* the size */
    uint64_t last_needed_field = read_serialized(in);
    bool ok = last_needed_field <= FIELD_COUNT;
    while (ok && in->left > 0) {
        uint64_t field = read_serialized(in);
        if (field > FIELD_ORIGINAL_TIME) {
            break;
        }
        ok = read_tagged_field(in, field, group);
    }
    return ok && is_mysql_number(group->gtid.number);
}

bool zt_group_read_mariadb(struct zt_reader *in, uint32_t server_id, struct zt_group_event *group)
{
    group->gtid.is_mariadb = true;
    group->gtid.server_id = server_id;
    group->gtid.number = zt_read_le(in, 8);
    group->gtid.domain = (uint32_t)zt_read_le(in, 4);
    uint8_t flags = zt_read_byte(in);
    group->implies_begin = !(flags & MARIADB_STANDALONE);
    if (flags & MARIADB_HAS_COMMIT_ID) {
        zt_read_bytes(in, 8);
    }
    if (flags & MARIADB_HAS_XID) {
        zt_read_bytes(in, 4); /* its format */
        size_t gtrid_size = zt_read_byte(in);
        zt_read_bytes(in, gtrid_size + zt_read_byte(in));
    }
    uint8_t extra = in->left > 0 ? zt_read_byte(in) : 0;
    group->alter_phase = extra & EXTRA_START_ALTER      ? ZT_ALTER_START
                         : extra & EXTRA_COMMIT_ALTER   ? ZT_ALTER_COMMIT
                         : extra & EXTRA_ROLLBACK_ALTER ? ZT_ALTER_ROLLBACK
                                                        : ZT_ALTER_WHOLE;
    return group->gtid.number > 0;
}
