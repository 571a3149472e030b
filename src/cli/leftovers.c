#include "cli/leftovers.h"

#include "model/renaming.h"
#include "store/shards.h"
#include "target/erasures.h"

#define TARGET_TIMEOUT_SECONDS 60

void zt_leftovers_free(struct zt_leftovers *leftovers)
{
    zt_index_free(&leftovers->histories);
    zt_buf_free(&leftovers->holders);
}

static bool is_part(const struct zt_table *table, const struct zt_table *record)
{
    for (size_t i = 0; i < zt_table_part_count(table); i++) {
        if (zt_table_part(table, i)->id == record->id) {
            return true;
        }
    }
    return false;
}

bool zt_leftovers_add(struct zt_leftovers *leftovers, struct zt_view *view,
                      const struct zt_table *table, zt_history_test *test, void *context,
                      struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_store_state *state = zt_view_state(view);
    struct zt_index *histories = &leftovers->histories;
    zt_index_put(histories, zt_erasure_history(&arena, state->id, table), leftovers);
    for (size_t p = 0; p < zt_table_part_count(table); p++) {
        const struct zt_table *part = zt_table_part(table, p);
        zt_index_put(histories, zt_erasure_history(&arena, state->id, part), leftovers);
        ZT_LOCAL_INDEX(stored);
        for (size_t t = 0; t < state->table_count; t++) {
            const struct zt_table *other = state->tables[t];
            bool holds = false;
            if (!zt_table_has_past_in(part, state->id, other) || is_part(table, other)) {
                continue;
            }
            if (!test(context, p, other, &holds, err)) {
                return false;
            }
            zt_index_put(&stored, zt_erasure_history(&arena, state->id, other), leftovers);
            if (holds) {
                zt_buf_printf(&leftovers->holders, "%s%s", leftovers->holders.size ? ", " : "",
                              zt_table_name_text(&arena, zt_table_mapped_name(other)));
            }
        }
        /* `forget` has left their tables. */
        for (size_t i = 0; i < part->other_history_count; i++) {
            if (!zt_index_get(&stored, part->other_histories[i])) {
                zt_index_put(histories, part->other_histories[i], leftovers);
            }
        }
    }
    return true;
}

bool zt_leftovers_check(struct zt_leftovers *leftovers, const struct zt_settings *settings,
                        const char *remedy, struct zt_error *err)
{
    if (leftovers->holders.size > 0) {
        return ZT_FAIL(err, ZT_FAILED,
                       "it is gone from this history, but the store has more of the table's past "
                       "as %s: map that and %s, or `ziptail forget` it and drop its tables",
                       zt_buf_text(&leftovers->holders), remedy);
    }
    if (!settings->target_database || !leftovers->histories.root) {
        return true;
    }
    struct zt_sql *sql = zt_sql_connect(&settings->target, TARGET_TIMEOUT_SECONDS, err);
    bool ok = sql && zt_target_check_left_behind(sql, settings, &leftovers->histories, err);
    zt_sql_close(sql);
    return ok || ZT_FAIL(err, ZT_FAILED, "it is gone from the store and the mapped tables, but %s",
                         err->message);
}
