/* A record: its key after that key's size, then its value. An empty key means the stamp file.
 * Whatever can be read must come back the same from being written and read again. */
#include <stdlib.h>

#include "model/value.h"
#include "store/records.h"
#include "store/stamp.h"
#include "store/state_fields.h"

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static void check_operation(struct zt_bytes key, struct zt_bytes value)
{
    ZT_LOCAL_BUF(written);
    struct zt_chain_key parts;
    if (zt_chain_key_read(key, &parts)) {
        zt_chain_key_write(&written, parts);
        require(zt_bytes_equal(zt_buf_bytes(&written), key));
    }
    struct zt_operation first;
    struct zt_operation again;
    if (!zt_operation_read(value, &first)) {
        return;
    }
    zt_operation_write_head(&written, &first);
    zt_buf_add_bytes(&written, first.row);
    require(zt_operation_read(zt_buf_bytes(&written), &again) && again.kind == first.kind &&
            again.origin == first.origin && again.schema == first.schema &&
            again.time.micros == first.time.micros && again.until.micros == first.until.micros &&
            zt_bytes_equal(again.row, first.row));
    for (struct zt_reader row = zt_reader_of(first.row); row.left > 0 && !row.overrun;) {
        zt_value_read(&row);
    }
}

static void check_list(struct zt_reader *in)
{
    ZT_LOCAL_BUF(item);
    ZT_LOCAL_BUF(again);
    ZT_LOCAL_BUF(written);
    while (zt_list_read(in, &item) == ZT_STEP_ITEM) {
        written.size = 0;
        zt_list_write(&written, zt_buf_bytes(&again), zt_buf_bytes(&item));
        struct zt_reader one = zt_reader_of(zt_buf_bytes(&written));
        require(zt_list_read(&one, &again) == ZT_STEP_ITEM &&
                zt_bytes_equal(zt_buf_bytes(&again), zt_buf_bytes(&item)));
    }
}

static void check_day(struct zt_bytes value)
{
    struct zt_time_span first;
    struct zt_time_span again;
    if (zt_time_span_read(value, &first)) {
        ZT_LOCAL_BUF(written);
        zt_time_span_write(&written, first);
        require(zt_time_span_read(zt_buf_bytes(&written), &again) &&
                again.earliest == first.earliest && again.latest == first.latest);
    }
}

static bool rewrite(struct zt_bytes text, enum zt_state_record record, struct zt_buf *out)
{
    static const struct zt_field *const fields[ZT_RECORD_END] = {
        zt_identity_fields, zt_head_fields, zt_parked_list_fields,
        zt_table_fields,    zt_head_fields, zt_parked_list_fields};
    struct zt_store_state state = {0};
    struct zt_head head = {0};
    struct zt_parked_list parked = {0};
    struct zt_table table = {0};
    void *objects[ZT_RECORD_END] = {&state, &head, &parked, &table, &head, &parked};

    ZT_LOCAL_ARENA(arena);
    struct zt_error err;
    bool ok = zt_fields_read(text, fields[record], objects[record], &arena, &err);
    if (ok) {
        zt_fields_write(out, fields[record], objects[record]);
    }
    zt_position_free(&head.progress.position);
    return ok;
}

static void check_state(enum zt_state_record record, struct zt_bytes value)
{
    ZT_LOCAL_BUF(first);
    ZT_LOCAL_BUF(again);
    require(!rewrite(value, record, &first) ||
            (rewrite(zt_buf_bytes(&first), record, &again) &&
             zt_bytes_equal(zt_buf_bytes(&first), zt_buf_bytes(&again))));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct zt_reader in = zt_reader_of(zt_bytes_of(data, size));
    struct zt_bytes key = zt_read_sized(&in);
    struct zt_bytes value = zt_bytes_of(in.at, in.left);
    struct zt_reader name = zt_reader_of(key);
    struct zt_change_id id;
    struct zt_stamp stamp;
    struct zt_error err;
    switch (zt_read_byte(&name)) {
    case ZT_CHAINS:
        check_operation(key, value);
        break;
    case ZT_CHANGES:
        require(!zt_change_id_read(key, &id) || zt_bytes_equal(ZT_NAME(zt_changes_name(id)), key));
        zt_changes_head_read(&in);
        check_list(&in);
        break;
    case ZT_LABELS:
        zt_read_varint(&in);
        check_list(&in);
        break;
    case ZT_DAYS:
        check_day(value);
        break;
    case ZT_STATE:
        check_state(zt_read_byte(&name) % ZT_RECORD_END, value);
        break;
    default:
        require(zt_stamp_parse(value, "store", &stamp, &err) || err.kind == ZT_NEEDS_FIX);
    }
    return 0;
}
