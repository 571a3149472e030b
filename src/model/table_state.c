#include "model/table_state.h"

#include <assert.h>

#define TO(state) (1U << ZT_TABLE_##state)

static void move(struct zt_table *table, enum zt_table_state to)
{
    static const unsigned allowed[] = {
        /* An import makes chains that wait for a rescan. */
        [ZT_TABLE_UNLOADED] = TO(FOLLOWED) | TO(SUSPENDED),
        /* A rescan for a cascade or a repair does not suspend. */
        [ZT_TABLE_FOLLOWED] = TO(FOLLOWED) | TO(DROPPED) | TO(SUSPENDED),
        [ZT_TABLE_DROPPED] = TO(FOLLOWED) | TO(DROPPED) | TO(SUSPENDED),
        [ZT_TABLE_SUSPENDED] = TO(FOLLOWED) | TO(DROPPED),
    };
    assert(allowed[table->state] & 1U << to);
    assert(table->schema_count > 0);
    /* Only a worker that has found it mended may go on with a held table. */
    assert(!table->hold.problem || to == ZT_TABLE_SUSPENDED);
    table->state = to;
    table->suspension = (struct zt_suspension){0};
}

enum zt_table_status zt_table_status(const struct zt_table *table)
{
    if (!table) {
        return ZT_STATUS_WAITING;
    }
    if (table->hold.problem) {
        return ZT_STATUS_HELD;
    }
    if (zt_table_awaits_scan(table)) {
        return table->state == ZT_TABLE_UNLOADED ? ZT_STATUS_LOADING : ZT_STATUS_RESCANNING;
    }
    if (table->state == ZT_TABLE_DROPPED) {
        return ZT_STATUS_DROPPED;
    }
    return table->cohort ? ZT_STATUS_CATCHING_UP : ZT_STATUS_FOLLOWING;
}

enum zt_table_status zt_table_status_of_both(enum zt_table_status a, enum zt_table_status b)
{
    static const int attention[] = {
        [ZT_STATUS_DROPPED] = 0,    [ZT_STATUS_FOLLOWING] = 1, [ZT_STATUS_CATCHING_UP] = 2,
        [ZT_STATUS_RESCANNING] = 3, [ZT_STATUS_WAITING] = 4,   [ZT_STATUS_LOADING] = 5,
        [ZT_STATUS_HELD] = 6,
    };
    return attention[b] > attention[a] ? b : a;
}

bool zt_table_awaits_scan(const struct zt_table *table)
{
    return table->state == ZT_TABLE_UNLOADED || table->state == ZT_TABLE_SUSPENDED ||
           table->cascaded_since || zt_table_awaits_refile(table);
}

bool zt_table_awaits_refile(const struct zt_table *table)
{
    return table->key_change.since != 0 || table->is_misfiled;
}

bool zt_table_awaits_confirmation(const struct zt_table *table)
{
    return table->state == ZT_TABLE_FOLLOWED &&
           (!table->definition.exists || table->unconfirmed_since);
}

bool zt_table_takes_rows(const struct zt_table *table)
{
    return !zt_table_awaits_refile(table) &&
           (table->state == ZT_TABLE_FOLLOWED ||
            (table->state == ZT_TABLE_SUSPENDED && table->suspension.rows_still_fit));
}

bool zt_table_has_cause_in_log(const struct zt_table *table)
{
    return table->state == ZT_TABLE_SUSPENDED && table->suspension.transaction[0];
}

bool zt_table_is_detached(const struct zt_table *table)
{
    return table->state == ZT_TABLE_SUSPENDED && !table->suspension.transaction[0];
}

bool zt_table_loads_in_place(const struct zt_table *table)
{
    return table->state == ZT_TABLE_UNLOADED && table->arrival.transaction;
}

bool zt_table_needs_no_log(const struct zt_table *table)
{
    if (table->is_retired) {
        return true;
    }
    return table->state == ZT_TABLE_UNLOADED
               ? table->load_bookmark.size == 0 && !zt_table_loads_in_place(table)
               : zt_table_is_detached(table) && table->suspension.has_gap &&
                     !table->suspension.rows_still_fit;
}

void zt_table_finish_load(struct zt_table *table)
{
    assert(table->state == ZT_TABLE_UNLOADED);
    move(table, ZT_TABLE_FOLLOWED);
    table->load_bookmark = (struct zt_bytes){0};
}

void zt_table_note_drop(struct zt_table *table)
{
    assert(table->state != ZT_TABLE_SUSPENDED);
    move(table, ZT_TABLE_DROPPED);
}

void zt_table_note_definition(struct zt_table *table)
{
    assert(table->state != ZT_TABLE_UNLOADED && !zt_table_is_detached(table));
    if (table->state == ZT_TABLE_SUSPENDED) {
        table->suspension.rows_still_fit = true;
        table->suspension.doubts_definition = false;
    } else {
        move(table, ZT_TABLE_FOLLOWED);
    }
}

void zt_table_note_cascade(struct zt_table *table, int64_t time)
{
    assert(table->state != ZT_TABLE_UNLOADED);
    /* The rescan cannot tell which of the two causes made a difference. */
    if (table->state == ZT_TABLE_SUSPENDED && table->suspension.has_gap) {
        time = ZT_MIN(time, ZT_MAX(table->suspension.since, 1));
    }
    table->cascaded_since = table->cascaded_since ? ZT_MIN(table->cascaded_since, time) : time;
}

void zt_table_suspend(struct zt_arena *arena, struct zt_table *table, struct zt_suspension cause)
{
    struct zt_suspension *own = &table->suspension;
    bool waits = table->state == ZT_TABLE_SUSPENDED;
    cause.rows_still_fit &= zt_table_takes_rows(table);
    cause.is_keyless |= waits && own->is_keyless;
    cause.doubts_definition |= waits && own->doubts_definition;
    if (waits && !own->changed_no_row) {
        own->has_gap |= cause.has_gap;
        own->rows_still_fit = cause.rows_still_fit;
        own->is_keyless = cause.is_keyless;
        own->doubts_definition = cause.doubts_definition;
        own->impact = (struct zt_impact){0};
        return;
    }
    if (!waits) {
        move(table, ZT_TABLE_SUSPENDED);
    }
    *own = cause;
    own->impact.kept_columns =
        (void *)zt_arena_copy(arena, cause.impact.kept_columns,
                              cause.impact.kept_count * sizeof *cause.impact.kept_columns);
    own->cause = zt_arena_text(arena, cause.cause);
    own->transaction = zt_arena_text(arena, cause.transaction ? cause.transaction : "");
}

void zt_table_detach(struct zt_arena *arena, struct zt_table *table, int64_t since,
                     const char *cause)
{
    if (table->is_retired) {
        return;
    }
    table->key_change = (struct zt_key_change){0};
    zt_table_suspend(arena, table,
                     (struct zt_suspension){.since = since, .cause = cause, .has_gap = true});
    table->suspension.transaction = "";
    table->relative_count = 0;
    table->relatives = NULL;
}

void zt_table_put_off(struct zt_table *table)
{
    table->suspension.has_gap |=
        table->state == ZT_TABLE_SUSPENDED && !table->suspension.changed_no_row;
    table->suspension.impact = (struct zt_impact){0};
}

void zt_table_finish_rescan(struct zt_table *table, bool exists, int64_t cascaded_since)
{
    assert(table->state != ZT_TABLE_UNLOADED);
    move(table, exists ? ZT_TABLE_FOLLOWED : ZT_TABLE_DROPPED);
    table->cascaded_since = cascaded_since;
    table->has_covered_cascade = false;
}

void zt_table_note_key_change(struct zt_arena *arena, struct zt_table *table,
                              struct zt_key_change change)
{
    assert(table->state != ZT_TABLE_UNLOADED && table->definition.exists);
    struct zt_lineage *lineages = zt_arena_alloc(arena, change.lineage_count, sizeof *lineages);
    for (size_t i = 0; i < change.lineage_count; i++) {
        struct zt_bytes constant = change.lineages[i].constant;
        lineages[i] = change.lineages[i];
        lineages[i].constant =
            zt_bytes_of(zt_arena_copy(arena, constant.data, constant.size), constant.size);
    }
    change.lineages = lineages;
    change.since = ZT_MAX(change.since, 1);
    change.transaction = zt_arena_text(arena, change.transaction ? change.transaction : "");
    table->key_change = change;
}

void zt_table_retire(struct zt_table *table)
{
    zt_table_release(table);
    move(table, ZT_TABLE_DROPPED);
    table->is_retired = true;
    table->key_change = (struct zt_key_change){0};
    table->definition = zt_definition_absent();
    table->cascaded_since = table->unconfirmed_since = 0;
    table->relative_count = table->departure_count = 0;
    table->renaming = (struct zt_renaming){0};
}

void zt_table_hold(struct zt_arena *arena, struct zt_table *table, struct zt_hold hold)
{
    assert(table->cohort);
    table->hold = (struct zt_hold){zt_arena_text(arena, hold.problem), hold.is_log_lost};
}

void zt_table_release(struct zt_table *table)
{
    table->hold = (struct zt_hold){0};
}

void zt_table_add_gap(struct zt_arena *arena, struct zt_table *table, struct zt_gap gap)
{
    struct zt_gap *last = table->gap_count ? &table->gaps[table->gap_count - 1] : NULL;
    if (table->gap_count && strcmp(last->cause, gap.cause) == 0 && gap.from >= last->from &&
        gap.from <= last->to) {
        last->to = ZT_MAX(last->to, gap.to);
        return;
    }
    struct zt_gap *gaps = zt_arena_alloc(arena, table->gap_count + 1, sizeof *gaps);
    for (size_t i = 0; i < table->gap_count; i++) {
        gaps[i] = table->gaps[i];
    }
    gaps[table->gap_count++] = (struct zt_gap){gap.from, gap.to, zt_arena_text(arena, gap.cause)};
    table->gaps = gaps;
}
