#include "reconcile/drift.h"

#include <stdlib.h>

#include "model/key.h"
#include "model/upgrade.h"
#include "model/value.h"

struct stage {
    bool lacks_rows;
    bool *is_blurred;   /* for each column of the position's schema */
    bool has_blur;      /* any is */
    bool hides_changes; /* one of those may have changed at the position */
};

struct zt_drift {
    const struct zt_schema *schemas; /* up to the position's, which is `base` */
    const struct zt_schema *base;
    struct zt_schema plain_base; /* without its defaults */
    struct zt_impact impact;     /* of the rescan's cause */
    bool changed_no_value;

    struct zt_table ahead;
    struct stage *stages;
    size_t stage_count;
    struct zt_upgrade *back, *forth;
    uint32_t forth_from;
    struct zt_buf row, stored, merged;
    struct zt_arena arena;
};

struct zt_drift *zt_drift_new(const struct zt_table *table)
{
    struct zt_drift *drift = zt_alloc(1, sizeof *drift);
    const struct zt_schema *base = zt_table_schema(table);
    drift->schemas = table->schemas;
    drift->base = base;
    drift->plain_base = zt_schema_copy(&drift->arena, base);
    drift->impact = table->suspension.impact;
    drift->changed_no_value = true;
    for (size_t i = 0; i < base->column_count; i++) {
        drift->changed_no_value &=
            base->columns[i].is_excluded || zt_impact_keeps(&drift->impact, base->columns[i].id);
    }
    drift->ahead = *table;
    ZT_APPEND(&drift->arena, drift->stages, drift->stage_count)->is_blurred =
        zt_arena_alloc(&drift->arena, base->column_count, sizeof(bool));
    return drift;
}

void zt_drift_free(struct zt_drift *drift)
{
    if (drift) {
        zt_upgrade_free(drift->back);
        zt_upgrade_free(drift->forth);
        zt_buf_free(&drift->row);
        zt_buf_free(&drift->stored);
        zt_buf_free(&drift->merged);
        zt_arena_free(&drift->arena);
        free(drift);
    }
}

/* True if the statement blurs anything. */
static bool blur(struct zt_drift *drift, const struct zt_redefined *redefined, struct stage *stage)
{
    const struct zt_schema *schema = zt_table_schema(&drift->ahead);
    bool blurs = !redefined->impact.removes_no_row;
    stage->lacks_rows |= blurs;
    stage->is_blurred = (void *)zt_arena_copy(&drift->arena, stage->is_blurred,
                                              drift->base->column_count * sizeof(bool));
    for (size_t i = 0; i < drift->base->column_count; i++) {
        uint32_t id = drift->base->columns[i].id;
        if (!drift->base->columns[i].is_excluded && !stage->is_blurred[i] &&
            (!zt_impact_keeps(&redefined->impact, id) ||
             (redefined->has_defaults && zt_schema_find_default(schema, id)))) {
            blurs = stage->has_blur = stage->is_blurred[i] = true;
            stage->hides_changes |= !zt_impact_keeps(&drift->impact, id);
        }
    }
    return blurs;
}

/* Rows are taken back by the position's key, so that must stay unique and keep its values. */
static bool keeps_key(const struct zt_drift *drift, const struct zt_impact *impact)
{
    const struct zt_schema *base = drift->base;
    const struct zt_schema *schema = zt_table_schema(&drift->ahead);
    size_t still_in_key = 0;
    for (size_t i = 0; i < base->key_count; i++) {
        const struct zt_column *column = &base->columns[base->key[i].column];
        size_t index = zt_schema_find_id(schema, column->id);
        if (index == ZT_NOT_FOUND || !zt_impact_keeps(impact, column->id) ||
            !zt_key_survives(column, &schema->columns[index])) {
            return false;
        }
        still_in_key += zt_schema_is_key(schema, index);
    }
    return still_in_key == schema->key_count;
}

enum zt_drift_step zt_drift_follow(struct zt_drift *drift, struct zt_redefinition how)
{
    size_t schema_count = drift->ahead.schema_count;
    how.has_no_chains = true;
    struct zt_redefined redefined = zt_redefine(&drift->arena, &drift->ahead, how);
    if (!redefined.is_read) {
        return ZT_DRIFT_UNREAD;
    }
    if (!redefined.impact.adds_no_row || !keeps_key(drift, &redefined.impact)) {
        return ZT_DRIFT_LOST;
    }
    struct stage stage = drift->stages[drift->stage_count - 1];
    bool blurs = blur(drift, &redefined, &stage);
    if (!blurs && drift->ahead.schema_count == schema_count) {
        return ZT_DRIFT_STAYS;
    }
    *ZT_APPEND(&drift->arena, drift->stages, drift->stage_count) = stage;
    zt_upgrade_free(drift->back);
    drift->back = zt_upgrade_new(zt_table_schema(&drift->ahead), &drift->plain_base);
    return blurs ? ZT_DRIFT_BLURS : ZT_DRIFT_MOVES;
}

uint32_t zt_drift_stage(const struct zt_drift *drift)
{
    return (uint32_t)drift->stage_count - 1;
}

const struct zt_table *zt_drift_table(const struct zt_drift *drift)
{
    return &drift->ahead;
}

struct zt_bytes zt_drift_take_back(struct zt_drift *drift, struct zt_bytes row)
{
    if (!drift->back || row.size == 0) {
        return row;
    }
    zt_upgrade_row(drift->back, row, &drift->row);
    return zt_buf_bytes(&drift->row);
}

static struct zt_bytes merge(struct zt_drift *drift, const struct stage *stage,
                             const struct zt_image *stored, struct zt_bytes row)
{
    if (!drift->forth || drift->forth_from != stored->schema) {
        zt_upgrade_free(drift->forth);
        drift->forth = zt_upgrade_new(&drift->schemas[stored->schema], drift->base);
        drift->forth_from = stored->schema;
    }
    zt_upgrade_row(drift->forth, zt_buf_bytes(&stored->row), &drift->stored);
    struct zt_reader ours = zt_reader_of(zt_buf_bytes(&drift->stored));
    struct zt_reader theirs = zt_reader_of(row);
    drift->merged.size = 0;
    for (size_t i = 0; i < drift->base->column_count; i++) {
        if (!drift->base->columns[i].is_excluded) {
            struct zt_bytes kept = zt_value_skip(&ours);
            struct zt_bytes seen = zt_value_skip(&theirs);
            zt_buf_add_bytes(&drift->merged, stage->is_blurred[i] ? kept : seen);
        }
    }
    return zt_buf_bytes(&drift->merged);
}

enum zt_sighting zt_drift_judge(struct zt_drift *drift, uint32_t stage_number,
                                const struct zt_image *stored, struct zt_bytes *row)
{
    const struct stage *stage = &drift->stages[stage_number];
    if (row->size == 0 ? !stored || !stage->lacks_rows : !stage->has_blur) {
        return ZT_SIGHTING_CLEAR;
    }
    if (row->size == 0 || !stored) {
        bool is_untouched = stored ? drift->impact.removes_no_row && drift->changed_no_value
                                   : drift->impact.adds_no_row;
        return is_untouched ? ZT_SIGHTING_AS_STORED : ZT_SIGHTING_BLURRED;
    }
    if (stage->hides_changes) {
        return ZT_SIGHTING_BLURRED;
    }
    *row = merge(drift, stage, stored, *row);
    return ZT_SIGHTING_CLEAR;
}

bool zt_drift_hides_rows(const struct zt_drift *drift)
{
    return drift->stages[drift->stage_count - 1].lacks_rows && !drift->impact.adds_no_row;
}
