#include "import/periods.h"

#include <stdlib.h>

#include "base/wire.h"
#include "model/key.h"
#include "store/scratch.h"

/* The start, the end, and a count that keeps equal periods apart. */
#define SUFFIX_BYTES 24

struct zt_periods {
    const struct zt_schema *schema;
    struct zt_scratch scratch;
    struct zt_buf key, row;
    uint64_t count;
};

struct zt_periods *zt_periods_open(const char *folder, const struct zt_schema *schema,
                                   struct zt_error *err)
{
    struct zt_periods *periods = zt_alloc(1, sizeof *periods);
    periods->schema = schema;
    if (!zt_scratch_open(&periods->scratch, folder, err)) {
        zt_periods_close(periods);
        return NULL;
    }
    return periods;
}

void zt_periods_close(struct zt_periods *periods)
{
    if (periods) {
        zt_scratch_close(&periods->scratch);
        zt_buf_free(&periods->key);
        zt_buf_free(&periods->row);
        free(periods);
    }
}

static void write_moment(struct zt_buf *out, struct zt_moment moment)
{
    zt_write_le(out, (uint64_t)moment.micros, 8);
    zt_buf_add_byte(out, moment.is_wall);
}

static struct zt_moment read_moment(struct zt_reader *in)
{
    int64_t micros = (int64_t)zt_read_le(in, 8);
    return (struct zt_moment){micros, zt_read_byte(in)};
}

bool zt_periods_add(struct zt_periods *periods, const struct zt_imported_period *period,
                    struct zt_error *err)
{
    const uint64_t sign = UINT64_C(1) << 63;
    zt_key_of_row(&periods->key, periods->schema, period->row);
    zt_write_be(&periods->key, (uint64_t)zt_moment_instant(period->start) ^ sign, 8);
    zt_write_be(&periods->key, (uint64_t)zt_moment_instant(period->end) ^ sign, 8);
    zt_write_be(&periods->key, periods->count++, 8);
    periods->row.size = 0;
    write_moment(&periods->row, period->start);
    write_moment(&periods->row, period->end);
    zt_buf_add_byte(&periods->row, period->is_deletion);
    zt_buf_add_bytes(&periods->row, period->row);
    struct zt_operation operation = {.origin = ZT_ORIGIN_LOAD, .row = zt_buf_bytes(&periods->row)};
    return zt_writer_put_loaded(periods->scratch.writer, periods->scratch.table,
                                zt_buf_bytes(&periods->key), &operation, err);
}

enum zt_step zt_periods_next(struct zt_periods *periods, struct zt_imported_period *period,
                             struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step = zt_scratch_next_key(&periods->scratch, &period->key, err);
    step = step == ZT_STEP_ITEM ? zt_cursor_next(periods->scratch.cursor, &operation, err) : step;
    if (step == ZT_STEP_ITEM) {
        struct zt_reader in = zt_reader_of(operation.row);
        period->key.size -= SUFFIX_BYTES;
        period->start = read_moment(&in);
        period->end = read_moment(&in);
        period->is_deletion = zt_read_byte(&in);
        period->row = zt_read_rest(&in);
    }
    return step;
}
