#include "cli/make_current.h"

#include "base/log.h"
#include "base/stop.h"
#include "control/client.h"
#include "daemon/daemon.h"
#include "model/table_state.h"
#include "rows/merged_table.h"
#include "store/view.h"

#define POLL (ZT_SECOND / 5)
/* A daemon that has the source passes a probe every second. */
#define LONGEST_STANDSTILL (15 * ZT_SECOND)

struct standing {
    bool is_running, is_current;
    int64_t mark; /* it changes while the daemon gets on */
};

static bool judge(const struct zt_store_state *state, const struct zt_mapping *mapping,
                  int64_t since, struct standing *standing, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_table *table = zt_published_table(&arena, state, mapping);
    standing->mark = state->progress.caught_up_at + state->progress.position_time +
                     (int64_t)state->progress.position.place.offset;
    if (!table || table->state == ZT_TABLE_UNLOADED) {
        return ZT_FAIL(err, ZT_FAILED, "the first load of %s.%s is not done",
                       zt_mapping_source(mapping).database, zt_mapping_source(mapping).table);
    }
    const struct zt_table *worst = table->shards ? table->shards->worst : table;
    standing->is_current = zt_table_progress(state, table)->caught_up_at >= since &&
                           zt_table_has_erased_all(table) && !worst->hold.problem &&
                           !(table->shards && table->shards->stand_apart);
    for (size_t i = 0; i < zt_table_part_count(table); i++) {
        standing->is_current &= !zt_table_awaits_scan(zt_table_part(table, i));
    }
    return !worst->hold.problem || !standing->is_running ||
           ZT_FAIL(err, ZT_FAILED, "%s.%s is held: %s", worst->database, worst->name,
                   worst->hold.problem);
}

static bool look(const struct zt_settings *settings, const struct zt_mapping *mapping,
                 int64_t since, struct standing *standing, struct zt_error *err)
{
    struct zt_store *store = zt_client_open_store(settings->store_path, &standing->is_running, err);
    struct zt_view *view = store ? zt_view_open(store, err) : NULL;
    standing->is_current = false;
    bool ok = view &&
              (judge(zt_view_state(view), mapping, since, standing, err) || !standing->is_running);
    zt_view_close(view);
    zt_store_close(store);
    return ok;
}

/* Another table's trouble is no obstacle. */
static bool run_once(const struct zt_settings *settings, const struct zt_mapping *mapping,
                     int64_t since, struct zt_error *err)
{
    struct zt_error failure;
    struct standing standing = {0};
    struct zt_run_options options = {.once = true, .exports_nothing = true};
    if (zt_daemon_run(settings, options, &failure)) {
        zt_error_set(&failure, ZT_FAILED, "`ziptail status` says what %s.%s waits for",
                     zt_mapping_source(mapping).database, zt_mapping_source(mapping).table);
    }
    return look(settings, mapping, since, &standing, err) &&
           (standing.is_current || ZT_FAIL(err, ZT_FAILED, "%s", failure.message));
}

static bool wait_for_it(const struct zt_settings *settings, const struct zt_mapping *mapping,
                        struct zt_error *err)
{
    int64_t since = zt_clock_now();
    int64_t moved_at = zt_monotonic_now();
    struct standing standing = {0};
    for (int64_t mark = 0; look(settings, mapping, since, &standing, err); mark = standing.mark) {
        if (standing.is_current || !standing.is_running) {
            return standing.is_current || run_once(settings, mapping, since, err);
        }
        moved_at = standing.mark != mark ? zt_monotonic_now() : moved_at;
        if (zt_monotonic_now() - moved_at > LONGEST_STANDSTILL) {
            return ZT_FAIL(err, ZT_FAILED, "the daemon has lost the source");
        }
        if (zt_clock_now() - since > LONGEST_STANDSTILL) {
            zt_log_progress("waiting for %s.%s to catch up", zt_mapping_source(mapping).database,
                            zt_mapping_source(mapping).table);
        }
        if (!zt_pause(POLL, err)) {
            break;
        }
    }
    return false;
}

bool zt_make_current(const struct zt_settings *settings, const struct zt_mapping *mapping,
                     struct zt_error *err)
{
    return wait_for_it(settings, mapping, err) ||
           ZT_FAIL(err, ZT_FAILED, "cannot catch up with the source, so nothing was changed: %s",
                   err->message);
}
