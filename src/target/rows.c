#include "target/rows.h"

#include <stdlib.h>

#include "rows/cast.h"
#include "rows/columns.h"

/* Puts a walk's rows in their tables. */
struct placer {
    const struct zt_target_rows *rows;
    struct zt_caster *caster;
    struct zt_value *values;
};

static struct zt_target_row place(const struct zt_mapping *mapping, const struct zt_typed_row *row)
{
    const struct zt_period *period = row->period;
    if (!period) {
        return (struct zt_target_row){{ZT_PLACE_CHANGES, row->day}, .slot = row->change->type};
    }
    bool is_main = mapping->is_single || period->is_open;
    return (struct zt_target_row){
        .place = {is_main ? ZT_PLACE_MAIN : ZT_PLACE_EXPIRED, is_main ? 0 : row->day},
        .slot = mapping->is_single || !period->is_open ? period->start : 0,
        .end = period->is_open ? INT64_MAX : period->end,
    };
}

static bool take_row(void *context, const struct zt_typed_row *typed, struct zt_error *err)
{
    const struct placer *placer = context;
    const struct zt_target_rows *rows = placer->rows;
    struct zt_target_row row = place(rows->shape->mapping, typed);
    row.form = &rows->layout->forms[row.place.kind];
    row.values = placer->values;
    row.key = typed->key;
    row.sequence = typed->sequence;
    row.is_outdated = typed->is_outdated;
    for (size_t i = rows->shape->column_count; i < row.form->column_count; i++) {
        placer->values[i] = typed->values[i].value;
    }
    return zt_cast(placer->caster, typed->values, placer->values, err) &&
           rows->visit(rows->context, &row, err);
}

static struct placer placer_of(const struct zt_target_rows *rows)
{
    size_t count = rows->shape->column_count;
    return (struct placer){rows, zt_caster_new(rows->layout->forms[ZT_PLACE_MAIN].columns, count),
                           zt_alloc(count + ZT_MOST_ADDED_COLUMNS, sizeof(struct zt_value))};
}

static void placer_free(struct placer *placer)
{
    zt_caster_free(placer->caster);
    free(placer->values);
}

bool zt_target_rows_of_all(const struct zt_target_rows *rows, uint64_t sequence,
                           struct zt_error *err)
{
    ZT_SCOPED(placer_free) struct placer placer = placer_of(rows);
    struct zt_walk walk = {rows->view, rows->shape, take_row, .context = &placer};
    return zt_walk_all(&walk, sequence, err);
}

bool zt_target_rows_of_changes(const struct zt_target_rows *rows, const struct zt_key_list *keys,
                               uint64_t sequence, bool *is_reordered, struct zt_error *err)
{
    ZT_SCOPED(placer_free) struct placer placer = placer_of(rows);
    struct zt_walk walk = {rows->view, rows->shape, take_row, .context = &placer};
    bool ok = zt_walk_since(&walk, keys, sequence, err);
    *is_reordered = walk.is_reordered;
    return ok;
}
