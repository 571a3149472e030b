/* `prune`: shows what `retain` would remove, or confirms and applies it. */
#include <inttypes.h>
#include <stdio.h>

#include "base/index.h"
#include "base/log.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/leftovers.h"
#include "cli/needs.h"
#include "cli/reading.h"
#include "cli/remove.h"
#include "model/retention.h"
#include "removal/prune.h"
#include "rows/merged_table.h"
#include "schema/identity.h"

struct plan {
    struct zt_invocation *call;
    struct zt_view *view;
    struct zt_order *orders;
    size_t order_count;
    int64_t horizon; /* of the table at hand */
    struct zt_leftovers leftovers;
};

static void plan_free(struct plan *plan)
{
    zt_leftovers_free(&plan->leftovers);
}

static bool add_mapping(struct zt_buf *out, const struct plan *plan, const struct zt_table *table,
                        const struct zt_mapping *mapping, int64_t day, struct zt_error *err)
{
    struct zt_pruned_rows loss;
    ZT_LOCAL_ARENA(arena);
    if (mapping->merge != ZT_MERGE_NONE) {
        /* Counted once, with its first shard. */
        table = mapping == mapping->pattern->mappings
                    ? zt_published_table(&arena, zt_view_state(plan->view), mapping)
                    : NULL;
    }
    if (!table || table->state == ZT_TABLE_UNLOADED) {
        return true;
    }
    if (!zt_prune_count_rows(plan->view, table, mapping, day, &loss, err)) {
        return false;
    }
    zt_buf_printf(out, "  %" PRIu64 " rows of ", loss.rows);
    zt_text_add_printable(out, zt_bytes_text(mapping->target));
    if (mapping->changes) {
        zt_buf_printf(out, ", and %" PRIu64 " of ", loss.changes);
        zt_text_add_printable(out, zt_bytes_text(mapping->changes));
    }
    zt_buf_add_byte(out, '\n');
    return true;
}

static bool print_loss(const struct plan *plan, const struct zt_table *table,
                       const struct zt_capture_rules *rules, int64_t horizon, struct zt_error *err)
{
    const struct zt_settings *settings = &plan->call->settings;
    struct zt_table pruned = {.retention.horizon = horizon};
    int64_t day = zt_retained_from(&pruned);
    ZT_LOCAL_BUF(text);
    zt_text_add_printable(&text, zt_bytes_text(zt_arena_printf(&plan->call->arena, "%s.%s",
                                                               table->database, table->name)));
    zt_buf_printf(&text, ": `retain: %ud` %s what ended before %s\n", rules->retain_days,
                  zt_flag(plan->call, "yes") ? "removes" : "would remove", zt_day_text(day).text);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        if (zt_same_source(&mapping->source, rules) &&
            !add_mapping(&text, plan, table, mapping, day, err)) {
            return false;
        }
    }
    struct zt_prune_measure measure;
    if (!zt_prune_measure(plan->view, table, settings, horizon, &measure, err)) {
        return false;
    }
    printf("%s  %" PRIu64 " operations in the store, with all that it has of %" PRIu64 " keys\n",
           zt_buf_text(&text), measure.operations, measure.keys);
    fflush(stdout);
    return true;
}

static bool holds_expired(void *context, size_t part, const struct zt_table *earlier, bool *holds,
                          struct zt_error *err)
{
    (void)part, (void)err;
    const struct plan *plan = context;
    const struct zt_capture_rules *rules = zt_rules_of(&plan->call->settings, earlier);
    *holds =
        !(rules && rules->retain_days) && zt_moment_instant(earlier->load_time) < plan->horizon;
    return true;
}

static bool plan_table(struct plan *plan, const struct zt_capture_rules *rules,
                       struct zt_error *err)
{
    struct zt_invocation *call = plan->call;
    const struct zt_store_state *state = zt_view_state(plan->view);
    const struct zt_table *table = zt_store_find_mapped(state, rules);
    int64_t complete_until = zt_table_progress(state, table)->complete_until;
    int64_t complete = zt_table_complete_through(table, complete_until);
    if (complete == ZT_NO_DAY) {
        return ZT_FAIL(err, ZT_FAILED,
                       "%s.%s has no complete day yet, so nothing was pruned: let `ziptail run` "
                       "load it and catch up, or name another table with --table",
                       rules->database, rules->table);
    }
    if (complete + 1 < zt_day_of(zt_clock_now()) - rules->retain_days) {
        zt_log_warning("%s.%s is complete only through %s: later days go once it has caught up",
                       rules->database, rules->table, zt_day_text(complete).text);
    }
    int64_t horizon = zt_retention_ordered(table, rules->retain_days, complete_until);
    *ZT_APPEND(&call->arena, plan->orders, plan->order_count) =
        zt_prune_order(&call->arena, table, &call->settings, horizon);
    plan->horizon = horizon;
    return !horizon ||
           (print_loss(plan, table, rules, horizon, err) &&
            zt_leftovers_add(&plan->leftovers, plan->view, table, holds_expired, plan, err));
}

static bool make_plan(struct plan *plan, struct zt_error *err)
{
    const struct zt_settings *settings = &plan->call->settings;
    ZT_LOCAL_READING(reading);
    ZT_LOCAL_INDEX(planned);
    ZT_LOCAL_BUF(name);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        const struct zt_capture_rules *rules = &mapping->source;
        if (!rules->retain_days || !zt_table_option_selects_whole(plan->call, mapping) ||
            zt_index_put(&planned, zt_table_index_name(&name, rules->database, rules->table),
                         plan)) {
            continue;
        }
        if (!reading.view && !zt_reading_open(&reading, plan->call, mapping, err)) {
            return false;
        }
        plan->view = reading.view;
        if (!plan_table(plan, rules, err)) {
            return false;
        }
    }
    return plan->order_count > 0 ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "there is nothing to apply: give %s a `retain`, like 730d",
                   zt_flag(plan->call, "table") ? "that mapping" : "a mapping");
}

static bool prune(struct zt_invocation *call, struct zt_error *err)
{
    ZT_SCOPED(plan_free) struct plan plan = {.call = call};
    bool is_meant = zt_flag(call, "yes");
    if (!zt_table_option_check(call, err) ||
        (is_meant && call->settings.target_database && !zt_need_passwords(call, err)) ||
        !make_plan(&plan, err) ||
        (is_meant &&
         !(zt_remove(&call->settings, plan.orders, plan.order_count, err) &&
           zt_leftovers_check(&plan.leftovers, &call->settings, "give it a `retain` too", err)))) {
        return false;
    }
    puts(is_meant ? "Pruned. `ziptail run` applies it daily from now on, once it has read this "
                    "configuration.\nA partitioned folder follows at its next export. Backups, "
                    "other exported files and the servers' binlogs are out of reach."
                  : "Nothing was changed. With --yes this is done for good, and then daily.");
    return true;
}

const struct zt_command zt_prune_command = {
    .name = "prune",
    .summary = "remove the history that is older than `retain`",
    .help = "usage: ziptail prune [-c FILE] [--table T] [--yes]\n\n"
            "Prints what `retain` would remove: the rows that ended more than that long ago. A\n"
            "first or a shorter `retain` takes effect only through --yes; from then on `ziptail\n"
            "run` applies it daily. It works whether the daemon runs or not.\n\n"
            "  --table T   a source or target name; by default all that have `retain`\n"
            "  --yes       remove them for good, from the store's files and from the target\n\n"
            "example:\n"
            "  ziptail prune --table mall_user --yes\n",
    .options = (const char *const[]){"table=", "yes", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = prune,
};
