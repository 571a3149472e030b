#include "target/summary.h"

#include "target/inventory.h"

bool zt_summary_read(struct zt_sql *sql, const char *database, struct zt_arena *arena,
                     struct zt_index *summary, struct zt_error *err)
{
    struct zt_result rows;
    if (!zt_sql_queryf(sql, arena, &rows, err,
                       "SELECT target_table, pinned_to, TIMESTAMPDIFF(MICROSECOND, '1970-01-01', "
                       "exported_at) FROM %N." ZT_STATE_TABLE,
                       database)) {
        return false;
    }
    for (size_t row = 0; row < rows.row_count; row++) {
        struct zt_published *published = zt_arena_alloc(arena, 1, sizeof *published);
        const char *pin = zt_result_text(&rows, row, 1);
        *published =
            (struct zt_published){pin[0] ? pin : NULL, (int64_t)zt_result_number(&rows, row, 2)};
        zt_index_put(summary, zt_result_text(&rows, row, 0), published);
    }
    return true;
}
