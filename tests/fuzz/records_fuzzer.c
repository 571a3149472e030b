/* A record: its key after that key's size, then its value. An empty key means the stamp file,
 * and `e` a line of the erasures file. Whatever can be read must come back the same from being
 * written and read again. */
#include <stdlib.h>

#include "capture/prepared.h"
#include "model/value.h"
#include "store/erasures.h"
#include "store/records.h"
#include "store/stamp.h"
#include "store/state_fields.h"
#include "zipper/carried.h"

static void require(bool holds)
{
    if (!holds) {
        abort();
    }
}

static bool keep_short(void *context, uint64_t schema, uint64_t column_id, struct zt_bytes value)
{
    (void)context, (void)schema, (void)column_id;
    return value.size < 4;
}

static void check_carried(struct zt_bytes carried)
{
    ZT_LOCAL_BUF(first);
    ZT_LOCAL_BUF(again);
    zt_carried_filter(carried, keep_short, NULL, &first);
    zt_carried_filter(zt_buf_bytes(&first), keep_short, NULL, &again);
    require(zt_bytes_equal(zt_buf_bytes(&first), zt_buf_bytes(&again)));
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
    check_carried(first.carried);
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

static bool rewrite(struct zt_bytes text, const struct zt_field *fields, struct zt_buf *out)
{
    union {
        struct zt_store_state state;
        struct zt_head head;
        struct zt_parked_list parked;
        struct zt_table table;
        struct zt_discovery discovery;
        struct zt_gap gap;
    } object;
    memset(&object, 0, sizeof object);
    ZT_LOCAL_ARENA(arena);
    struct zt_error err;
    bool ok = zt_fields_read(text, fields, &object, &arena, &err);
    if (ok) {
        zt_fields_write(out, fields, &object);
    }
    if (fields == zt_head_fields) {
        zt_position_free(&object.head.progress.position);
    }
    return ok;
}

static void check_json(const struct zt_field *fields, struct zt_bytes value)
{
    ZT_LOCAL_BUF(first);
    ZT_LOCAL_BUF(again);
    require(!rewrite(value, fields, &first) ||
            (rewrite(zt_buf_bytes(&first), fields, &again) &&
             zt_bytes_equal(zt_buf_bytes(&first), zt_buf_bytes(&again))));
}

static const struct zt_field *const state_fields[] = {
    zt_identity_fields, zt_head_fields,        zt_parked_list_fields, zt_table_fields,
    zt_head_fields,     zt_parked_list_fields, zt_discovery_fields};
_Static_assert(ZT_COUNT(state_fields) == ZT_RECORD_END, "a kind of record is left out");

static void check_erasure(struct zt_bytes text)
{
    ZT_LOCAL_ERASURES(list);
    ZT_LOCAL_BUF(written);
    struct zt_error err;
    if (zt_erasures_take_line(&list, text, &err)) {
        zt_erasure_line_write(&written, list.lines);
        require(zt_erasures_take_line(&list, zt_buf_bytes(&written), &err) && list.count == 1);
    }
}

static void take_unclear(void *context, size_t table, bool rows_still_fit, const char *cause)
{
    (void)table, (void)rows_still_fit;
    require(strlen(cause) <= *(const size_t *)context + 200);
}

static void take_cascade(void *context, size_t table)
{
    (void)context, (void)table;
}

/* With no schema, its rows reach the sink only as unclear ones. */
static void check_part(struct zt_bytes part)
{
    struct zt_change_sink sink = {
        .unclear = take_unclear, .cascade = take_cascade, .context = &part.size};
    struct zt_error err;
    require(zt_prepared_read(part, NULL, &sink, 0, &err) || err.kind == ZT_NEEDS_FIX);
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
        check_json(state_fields[zt_read_byte(&name) % ZT_RECORD_END], value);
        break;
    case ZT_GAPS:
        check_json(zt_gap_fields, value);
        break;
    case ZT_PARTS:
        check_part(value);
        break;
    case 'e':
        check_erasure(value);
        break;
    default:
        require(zt_stamp_parse(value, "store", &stamp, &err) || err.kind == ZT_NEEDS_FIX);
    }
    return 0;
}
