#include "store/latest.h"

#include <stdlib.h>

#include "model/upgrade.h"
#include "store/fills.h"
#include "store/records.h"

struct zt_latest {
    struct zt_db *db;
    const struct zt_table *table;
    struct zt_range *range;
    bool is_walking;
    struct zt_fills *fills;
    struct zt_upgrade *upgrade; /* the last that it needed, */
    uint32_t from;              /* which is from this schema */
    struct zt_buf name, value, row;
};

struct zt_latest *zt_latest_open(struct zt_db *db, const struct zt_table *table)
{
    struct zt_latest *latest = zt_alloc(1, sizeof *latest);
    latest->db = db;
    latest->table = table;
    latest->range = zt_range_open(db, ZT_NAME(zt_table_start(ZT_CHAINS, table->id + 1)));
    latest->fills = zt_fills_new(table, UINT64_MAX);
    return latest;
}

void zt_latest_close(struct zt_latest *latest)
{
    if (latest) {
        zt_range_close(&latest->range);
        zt_fills_free(latest->fills);
        zt_upgrade_free(latest->upgrade);
        zt_buf_free(&latest->name);
        zt_buf_free(&latest->value);
        zt_buf_free(&latest->row);
        free(latest);
    }
}

static struct zt_bytes bring_up(struct zt_latest *latest, struct zt_operation operation)
{
    const struct zt_table *table = latest->table;
    if (latest->fills && operation.schema + 1 < table->schema_count) {
        zt_fills_reset(latest->fills);
        zt_fills_note(latest->fills, &operation);
        while (zt_fills_next(latest->fills, UINT64_MAX, &operation)) {
        }
    }
    if (operation.schema + 1 == table->schema_count) {
        return operation.row;
    }
    if (!latest->upgrade || latest->from != operation.schema) {
        zt_upgrade_free(latest->upgrade);
        latest->from = operation.schema;
        latest->upgrade = zt_upgrade_new(&table->schemas[latest->from], zt_table_schema(table));
    }
    zt_upgrade_row(latest->upgrade, operation.row, &latest->row);
    return zt_buf_bytes(&latest->row);
}

bool zt_latest_read(struct zt_latest *latest, struct zt_record record, struct zt_latest_row *found,
                    struct zt_error *err)
{
    struct zt_chain_key key;
    struct zt_operation operation;
    if (!zt_chain_key_read(record.key, &key) || !zt_operation_read(record.value, &operation) ||
        operation.schema >= latest->table->schema_count) {
        return zt_db_bad_record(latest->db, "an operation", err);
    }
    *found = (struct zt_latest_row){key.row_key, .sequence = key.sequence};
    if (operation.kind == ZT_OP_OPEN) {
        found->row = bring_up(latest, operation);
    }
    return true;
}

/* No key is a prefix of another, so only the sequence may differ. */
static bool is_same_chain(struct zt_bytes a, struct zt_bytes b)
{
    return a.size == b.size && memcmp(a.data, b.data, a.size - ZT_CHAIN_KEY_TAIL) == 0;
}

bool zt_latest_find(struct zt_latest *latest, struct zt_bytes key, uint64_t sequence,
                    struct zt_latest_row *found, struct zt_error *err)
{
    struct zt_record record;
    zt_chain_key_write(&latest->name, (struct zt_chain_key){latest->table->id, key, sequence});
    zt_range_seek_back(latest->range, zt_buf_bytes(&latest->name));
    enum zt_step step = zt_range_peek(latest->range, &record, err);
    if (step == ZT_STEP_ITEM && is_same_chain(zt_buf_bytes(&latest->name), record.key)) {
        return zt_latest_read(latest, record, found, err);
    }
    *found = (struct zt_latest_row){.key = key};
    return step != ZT_STEP_ERROR;
}

enum zt_step zt_latest_next(struct zt_latest *latest, uint64_t sequence,
                            struct zt_latest_row *found, struct zt_error *err)
{
    if (!latest->is_walking) {
        latest->is_walking = true;
        zt_range_seek(latest->range, ZT_NAME(zt_table_start(ZT_CHAINS, latest->table->id)));
    }
    struct zt_record record;
    enum zt_step step;
    latest->name.size = 0;
    while ((step = zt_range_peek(latest->range, &record, err)) == ZT_STEP_ITEM &&
           (latest->name.size == 0 || is_same_chain(zt_buf_bytes(&latest->name), record.key))) {
        struct zt_chain_key key;
        if (!zt_chain_key_read(record.key, &key)) {
            zt_db_bad_record(latest->db, "an operation", err);
            return ZT_STEP_ERROR;
        }
        if (key.sequence <= sequence) {
            zt_buf_set(&latest->name, record.key);
            zt_buf_set(&latest->value, record.value);
        }
        zt_range_advance(latest->range);
    }
    if (step == ZT_STEP_ERROR || latest->name.size == 0) {
        return step;
    }
    record = (struct zt_record){zt_buf_bytes(&latest->name), zt_buf_bytes(&latest->value)};
    return zt_latest_read(latest, record, found, err) ? ZT_STEP_ITEM : ZT_STEP_ERROR;
}
