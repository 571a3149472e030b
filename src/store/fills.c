#include "store/fills.h"

#include <stdlib.h>

#include "model/upgrade.h"

struct fill {
    uint32_t schema;
    struct zt_upgrade *upgrade; /* the last that it needed, */
    uint32_t from;              /* which is from this schema */
};

struct zt_fills {
    const struct zt_schema *schemas;
    size_t next;
    bool is_live;
    uint32_t schema; /* of the live row */
    struct zt_buf row, spare;
    size_t count;
    struct fill items[];
};

struct zt_fills *zt_fills_new(const struct zt_table *table, uint64_t last_sequence)
{
    struct zt_fills *fills = NULL;
    for (uint32_t s = 0; s < table->schema_count; s++) {
        uint64_t sequence = table->schemas[s].fill_sequence;
        if (sequence == 0 || sequence > last_sequence) {
            continue;
        }
        if (!fills) {
            fills = zt_alloc(1, sizeof *fills + table->schema_count * sizeof(struct fill));
            fills->schemas = table->schemas;
        }
        fills->items[fills->count++].schema = s;
    }
    return fills;
}

void zt_fills_free(struct zt_fills *fills)
{
    if (!fills) {
        return;
    }
    for (size_t i = 0; i < fills->count; i++) {
        zt_upgrade_free(fills->items[i].upgrade);
    }
    zt_buf_free(&fills->row);
    zt_buf_free(&fills->spare);
    free(fills);
}

bool zt_fills_lie_from(const struct zt_fills *fills, uint64_t sequence)
{
    return fills->schemas[fills->items[fills->count - 1].schema].fill_sequence >= sequence;
}

void zt_fills_reset(struct zt_fills *fills)
{
    fills->next = 0;
    fills->is_live = false;
}

static void apply(struct zt_fills *fills, struct fill *fill)
{
    if (!fill->upgrade || fill->from != fills->schema) {
        zt_upgrade_free(fill->upgrade);
        fill->from = fills->schema;
        fill->upgrade = zt_upgrade_new(&fills->schemas[fill->from], &fills->schemas[fill->schema]);
    }
    zt_upgrade_row(fill->upgrade, zt_buf_bytes(&fills->row), &fills->spare);
    zt_buf_swap(&fills->row, &fills->spare);
    fills->schema = fill->schema;
}

bool zt_fills_next(struct zt_fills *fills, uint64_t sequence, struct zt_operation *operation)
{
    while (fills->next < fills->count) {
        struct fill *fill = &fills->items[fills->next];
        const struct zt_schema *schema = &fills->schemas[fill->schema];
        if (schema->fill_sequence >= sequence) {
            return false;
        }
        fills->next++;
        if (fills->is_live && fills->schema < fill->schema) {
            apply(fills, fill);
            *operation = (struct zt_operation){.sequence = schema->fill_sequence,
                                               .kind = ZT_OP_OPEN,
                                               .origin = ZT_ORIGIN_RESCAN,
                                               .time.micros = schema->since,
                                               .schema = fill->schema,
                                               .row = zt_buf_bytes(&fills->row)};
            return true;
        }
    }
    return false;
}

void zt_fills_note(struct zt_fills *fills, const struct zt_operation *stored)
{
    fills->is_live = stored->kind == ZT_OP_OPEN && fills->next < fills->count;
    if (fills->is_live) {
        fills->schema = stored->schema;
        zt_buf_set(&fills->row, stored->row);
    }
}
