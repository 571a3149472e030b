#include "zipper/pruner.h"

#include <stdlib.h>

#include "zipper/calendar.h"

struct zt_pruner {
    int64_t horizon;
    struct zt_calendar calendar;

    /* Of the present chain. */
    uint64_t fed, passed; /* operations; those up to `last_sequence` */
    uint64_t last_sequence, next_sequence;
    bool is_live;
    struct zt_operation last_link;
    struct zt_buf row, carried;

    size_t count;
    struct zt_zipper *zippers[];
};

struct zt_pruner *zt_pruner_new(const struct zt_shape *shapes, size_t count, int64_t horizon)
{
    struct zt_pruner *pruner = zt_alloc(1, sizeof *pruner + count * sizeof(struct zt_zipper *));
    for (; pruner->count < count; pruner->count++) {
        pruner->zippers[pruner->count] = zt_zipper_new(&shapes[pruner->count]);
    }
    zt_pruner_reset(pruner, horizon);
    return pruner;
}

void zt_pruner_free(struct zt_pruner *pruner)
{
    if (!pruner) {
        return;
    }
    for (size_t i = 0; i < pruner->count; i++) {
        zt_zipper_free(pruner->zippers[i]);
    }
    zt_buf_free(&pruner->row);
    zt_buf_free(&pruner->carried);
    free(pruner);
}

void zt_pruner_reset(struct zt_pruner *pruner, int64_t horizon)
{
    pruner->horizon = horizon;
    for (size_t i = 0; i < pruner->count; i++) {
        zt_zipper_reset(pruner->zippers[i]);
    }
    pruner->fed = pruner->passed = pruner->last_sequence = 0;
    pruner->next_sequence = UINT64_MAX;
    pruner->is_live = false;
}

static void take_link(struct zt_pruner *pruner, const struct zt_operation *operation, int64_t time)
{
    static const struct zt_zipper_sink nowhere = {0};
    for (size_t i = 0; i < pruner->count; i++) {
        zt_zipper_feed(pruner->zippers[i], operation, &nowhere);
    }
    pruner->is_live = operation->kind == ZT_OP_OPEN;
    zt_buf_set(&pruner->row, operation->row);
    pruner->last_link = *operation;
    pruner->last_link.row = zt_buf_bytes(&pruner->row);
    /* A late one counts at the time of an earlier one, which is about to go. */
    if (time != zt_calendar_instant(&pruner->calendar, operation->time)) {
        pruner->last_link.time = (struct zt_moment){time, false};
    }
}

/* For one that no mapping counts. In a later schema, it is what the next default is added to. */
static bool is_spare(struct zt_pruner *pruner, const struct zt_operation *operation)
{
    return pruner->passed + 1 == pruner->fed &&
           zt_calendar_instant(&pruner->calendar, operation->time) < pruner->horizon &&
           (!pruner->is_live || operation->schema == pruner->last_link.schema);
}

bool zt_pruner_feed(struct zt_pruner *pruner, const struct zt_operation *operation)
{
    int64_t time = INT64_MIN;
    for (size_t i = 0; i < pruner->count; i++) {
        int64_t its_time = zt_zipper_time_of(pruner->zippers[i], operation);
        time = ZT_MAX(time, its_time);
    }
    pruner->fed++;
    if (time == INT64_MIN ? !is_spare(pruner, operation) : time >= pruner->horizon) {
        pruner->next_sequence = ZT_MIN(pruner->next_sequence, operation->sequence);
        return time == INT64_MIN;
    }
    if (time != INT64_MIN) {
        take_link(pruner, operation, time);
    }
    pruner->passed = pruner->fed;
    pruner->last_sequence = operation->sequence;
    pruner->next_sequence = UINT64_MAX;
    return true;
}

struct zt_cut zt_pruner_cut(struct zt_pruner *pruner)
{
    struct zt_cut cut = {pruner->passed - pruner->is_live, pruner->last_sequence, NULL,
                         pruner->next_sequence};
    if (cut.count > 0 && pruner->is_live) {
        pruner->carried.size = 0;
        for (size_t i = 0; i < pruner->count; i++) {
            zt_zipper_carry(pruner->zippers[i], &pruner->last_link, &pruner->carried);
        }
        pruner->last_link.carried = zt_buf_bytes(&pruner->carried);
        cut.replacement = &pruner->last_link;
    }
    return cut;
}
