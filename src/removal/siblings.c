#include "removal/siblings.h"

#include <stdlib.h>

#include "model/renaming.h"
#include "rows/merged_table.h"
#include "rows/merger.h"
#include "zipper/zipper.h"

struct reading {
    struct zt_shape shape;
    struct zt_zipper *zipper;
};

struct zt_siblings {
    struct zt_view *view;
    int64_t complete_until; /* a shard that is behind may yet get a row that another has lost */
    struct reading *readings;
    size_t count;
    struct zt_arena arena;
};

static const struct zt_mapping *next_by_key(const struct zt_settings *settings,
                                            const struct zt_table *table,
                                            const struct zt_mapping *mapping)
{
    do {
        mapping = zt_next_mapping_of(settings, zt_table_mapped_name(table), mapping);
    } while (mapping && (mapping->merge == ZT_MERGE_NONE || mapping->shard_column));
    return mapping;
}

bool zt_table_has_siblings(const struct zt_settings *settings, const struct zt_table *table)
{
    return next_by_key(settings, table, NULL);
}

struct zt_siblings *zt_siblings_new(struct zt_view *view, const struct zt_settings *settings,
                                    const struct zt_table *table, struct zt_error *err)
{
    struct zt_siblings *siblings = zt_alloc(1, sizeof *siblings);
    struct zt_arena *arena = &siblings->arena;
    siblings->view = view;
    siblings->complete_until = INT64_MAX;
    siblings->readings = zt_arena_alloc(arena, settings->pattern_count, sizeof *siblings->readings);
    for (const struct zt_mapping *mapping = NULL;
         (mapping = next_by_key(settings, table, mapping));) {
        const struct zt_table *merged = zt_published_table(arena, zt_view_state(view), mapping);
        if (!merged || merged->state == ZT_TABLE_UNLOADED) {
            siblings->complete_until = INT64_MIN;
            break;
        }
        struct zt_table *unpruned = (void *)zt_arena_copy(arena, merged, sizeof *merged);
        struct reading *reading = &siblings->readings[siblings->count];
        unpruned->retention = (struct zt_retention){0};
        if (!zt_shape_make(arena, unpruned, mapping, INT64_MAX, &reading->shape, err)) {
            zt_siblings_free(&siblings);
            return NULL;
        }
        reading->zipper = zt_zipper_new(&reading->shape);
        siblings->count++;
        siblings->complete_until =
            ZT_MIN(siblings->complete_until, zt_end_of_complete_days(&merged->shards->progress));
    }
    return siblings;
}

void zt_siblings_free(struct zt_siblings **siblings)
{
    if (*siblings) {
        for (size_t i = 0; i < (*siblings)->count; i++) {
            zt_zipper_free((*siblings)->readings[i].zipper);
        }
        zt_arena_free(&(*siblings)->arena);
        free(*siblings);
    }
}

struct run {
    const struct zt_mapping *mapping;
    int64_t first_day; /* ZT_NO_DAY if the key is not live */
};

static void take_period(void *context, const struct zt_period *period)
{
    struct run *run = context;
    if (period->is_open) {
        run->first_day = run->mapping->is_instant
                             ? zt_day_of(period->start - run->mapping->instant_offset)
                             : period->start;
    }
}

/* The day on which the row that is open at that instant began, if another shard has had the key
 * since. Otherwise ZT_NO_DAY: the row is its own shard's affair. */
static bool find_shared_run(const struct zt_siblings *siblings, const struct reading *reading,
                            struct zt_bytes key, int64_t until, int64_t *day, struct zt_error *err)
{
    struct zt_key_list keys = {&key, .count = 1};
    struct zt_merger *merger =
        zt_merger_open(siblings->view, &reading->shape,
                       (struct zt_merging){&keys, UINT64_MAX, UINT64_MAX, until, false});
    struct zt_bytes found;
    struct zt_operation operation;
    zt_zipper_reset(reading->zipper);
    enum zt_step step = zt_merger_next_key(merger, &found, err);
    while (step == ZT_STEP_ITEM &&
           (step = zt_merger_next(merger, &operation, err)) == ZT_STEP_ITEM) {
        zt_zipper_feed(reading->zipper, &operation, &(struct zt_zipper_sink){0});
    }
    struct run run = {reading->shape.mapping, ZT_NO_DAY};
    zt_zipper_tail(reading->zipper, &(struct zt_zipper_sink){take_period, .context = &run});
    *day =
        run.first_day != ZT_NO_DAY && zt_merger_shared_until(merger) >= zt_day_start(run.first_day)
            ? run.first_day
            : ZT_NO_DAY;
    zt_merger_close(merger);
    return step != ZT_STEP_ERROR;
}

/* At that day's end, if the row was one shard's then; or else at its start, which leaves the row
 * before it in the store too. */
bool zt_siblings_limit(struct zt_siblings *siblings, struct zt_bytes key, int64_t *horizon,
                       struct zt_error *err)
{
    const int64_t wanted = *horizon = ZT_MIN(*horizon, siblings->complete_until);
    for (size_t i = 0; i < siblings->count; i++) {
        const struct reading *reading = &siblings->readings[i];
        int64_t day = ZT_NO_DAY;
        int64_t again = ZT_NO_DAY;
        if (!find_shared_run(siblings, reading, key, wanted, &day, err) ||
            (day != ZT_NO_DAY &&
             !find_shared_run(siblings, reading, key, zt_day_start(day + 1), &again, err))) {
            return false;
        }
        if (day != ZT_NO_DAY) {
            *horizon = ZT_MIN(*horizon, zt_day_start(day + (again == ZT_NO_DAY)));
        }
    }
    return true;
}
