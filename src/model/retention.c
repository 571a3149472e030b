#include "model/retention.h"

#include "base/time.h"

/* After a change of time_zone, the horizon falls within a day. */
int64_t zt_retained_from(const struct zt_table *table)
{
    return table && table->retention.horizon ? zt_day_of(table->retention.horizon - 1) + 1
                                             : ZT_NO_DAY;
}

bool zt_retention_check_day(const struct zt_table *table, int64_t day, struct zt_error *err)
{
    int64_t first = zt_retained_from(table);
    return day >= first ||
           ZT_FAIL(err, ZT_FAILED,
                   "the history of %s.%s is retained from %s, and `retain` has removed what came "
                   "before: ask for that day or a later one",
                   table->database, table->name, zt_day_text(first).text);
}

int64_t zt_retention_first_end(const struct zt_mapping *mapping, int64_t day)
{
    return mapping->is_instant ? zt_day_start(day) + mapping->instant_offset
                               : day - mapping->is_closed;
}

/* A daemon that has not read the file again has an older setting than `prune` had. */
void zt_retention_follow(struct zt_table *table, const struct zt_capture_rules *rules)
{
    struct zt_retention *retention = &table->retention;
    uint32_t days = rules->retain_days;
    if (days != retention->configured_days && retention->confirmed_days) {
        retention->confirmed_days = days ? ZT_MAX(days, retention->confirmed_days) : 0;
    }
    retention->configured_days = days;
}

const char *zt_retention_explain_wait(struct zt_arena *arena, const struct zt_table *table,
                                      const struct zt_capture_rules *rules)
{
    uint32_t confirmed = table->retention.confirmed_days;
    if (!rules->retain_days || (confirmed && confirmed <= rules->retain_days)) {
        return NULL;
    }
    return zt_arena_printf(arena,
                           "%s.%s: `retain: %ud` takes effect only through `ziptail prune --yes`; "
                           "until then %s",
                           table->database, table->name, rules->retain_days,
                           confirmed ? zt_arena_printf(arena, "%ud holds", confirmed)
                                     : "nothing is removed");
}

static int64_t move_horizon(const struct zt_table *table, int64_t day)
{
    return day > zt_retained_from(table) ? zt_day_start(day) : table->retention.horizon;
}

int64_t zt_retention_ordered(const struct zt_table *table, uint32_t days, int64_t complete_until)
{
    int64_t complete = zt_table_complete_through(table, complete_until);
    return complete == ZT_NO_DAY
               ? table->retention.horizon
               : move_horizon(table, ZT_MIN(zt_day_of(zt_clock_now()) - days, complete + 1));
}

/* With nobody looking, this machine's clock and the source's must both have come that far. */
int64_t zt_retention_daily(const struct zt_table *table, const struct zt_capture_rules *rules,
                           int64_t complete_until)
{
    uint32_t confirmed = table->retention.confirmed_days;
    int64_t now = ZT_MIN(zt_clock_now(), zt_table_complete_until(table, complete_until));
    return confirmed && rules->retain_days && now > 0
               ? move_horizon(table, zt_day_of(now) - ZT_MAX(confirmed, rules->retain_days))
               : table->retention.horizon;
}

const struct zt_table *zt_retention_for_output(struct zt_arena *arena, const struct zt_table *table,
                                               const struct zt_capture_rules *rules, int64_t day)
{
    if (!rules->retain_days || day <= zt_retained_from(table)) {
        return table;
    }
    struct zt_table *copy = zt_arena_alloc(arena, 1, sizeof *copy);
    *copy = *table;
    copy->retention.horizon =
        move_horizon(table, ZT_MIN(day, zt_day_of(zt_clock_now()) - rules->retain_days));
    return copy;
}
