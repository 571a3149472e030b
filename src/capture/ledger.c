#include "capture/ledger.h"

void zt_ledger_suspend(struct zt_writer *writer, struct zt_table *table,
                       struct zt_suspension suspension)
{
    struct zt_arena *arena = &zt_writer_state(writer)->arena;
    if (table->state == ZT_TABLE_SUSPENDED) {
        table->suspension.has_gap |= suspension.has_gap;
        table->suspension.rows_still_fit &= suspension.rows_still_fit;
    } else {
        suspension.cause = zt_arena_text(arena, suspension.cause);
        suspension.transaction = zt_arena_text(arena, suspension.transaction);
        suspension.rows_still_fit &= table->state == ZT_TABLE_FOLLOWED;
        table->suspension = suspension;
        table->state = ZT_TABLE_SUSPENDED;
    }
    zt_writer_save_table(writer, table);
}

void zt_ledger_add_gap(struct zt_writer *writer, struct zt_table *table, struct zt_gap gap)
{
    /* Rescans after cascades follow one another for as long as the parent is busy. */
    const int64_t touching = 3600 * ZT_SECOND;
    struct zt_arena *arena = &zt_writer_state(writer)->arena;
    struct zt_gap *last = table->gap_count ? &table->gaps[table->gap_count - 1] : NULL;
    if (table->gap_count && strcmp(last->cause, gap.cause) == 0 && gap.from >= last->from &&
        gap.from <= last->to + touching) {
        last->to = ZT_MAX(last->to, gap.to);
    } else {
        struct zt_gap *gaps = zt_arena_alloc(arena, table->gap_count + 1, sizeof *gaps);
        for (size_t i = 0; i < table->gap_count; i++) {
            gaps[i] = table->gaps[i];
        }
        gaps[table->gap_count++] =
            (struct zt_gap){gap.from, gap.to, zt_arena_text(arena, gap.cause)};
        table->gaps = gaps;
    }
    zt_writer_save_table(writer, table);
}

void zt_ledger_raise_revision(struct zt_writer *writer, struct zt_table *table)
{
    table->revision++;
    zt_writer_save_table(writer, table);
}

int64_t zt_end_of_complete_days(const struct zt_progress *progress)
{
    return progress->complete_until ? zt_day_start(zt_day_of(progress->complete_until)) : INT64_MIN;
}
