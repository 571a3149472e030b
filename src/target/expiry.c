#include "target/expiry.h"

#include "base/log.h"
#include "model/retention.h"
#include "sql/quote.h"
#include "target/ddl.h"
#include "target/lock.h"

/* Each statement reads the table from its start, and is one transaction. */
#define ROWS_AT_ONCE 100000

bool zt_expiry_takes_table(const struct zt_mapping *mapping, struct zt_place place, int64_t day)
{
    return place.kind != ZT_PLACE_MAIN &&
           place.day + (place.kind == ZT_PLACE_EXPIRED && mapping->is_closed) < day;
}

const char *zt_expiry_condition(struct zt_arena *arena, const struct zt_mapping *mapping,
                                int64_t day)
{
    if (day == ZT_NO_DAY) {
        return "FALSE";
    }
    int64_t end = zt_retention_first_end(mapping, day);
    struct zt_civil civil = zt_civil_from_micros(mapping->is_instant ? end : end * ZT_DAY);
    ZT_LOCAL_BUF(time);
    zt_civil_add_datetime(&time, &civil, 0);
    ZT_LOCAL_BUF(condition);
    zt_sql_format(&condition, "%N < TIMESTAMP %Q", mapping->end_column, zt_buf_text(&time));
    return zt_arena_text(arena, zt_buf_text(&condition));
}

/* The view lets go of them first. */
static bool drop_tables(struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    bool has_any = false;
    bool has_expired = false;
    for (size_t i = 0; i < job->inventory.count; i++) {
        struct zt_item *entry = &job->inventory.entries[i];
        if (zt_item_is_published(entry) &&
            zt_expiry_takes_table(target->mapping, entry->place, job->next.retained_from)) {
            entry->owner = ZT_OWNER_WORK;
            has_any = true;
            has_expired |= entry->place.kind == ZT_PLACE_EXPIRED;
        }
    }
    if (!has_any) {
        return true;
    }
    if ((has_expired && !zt_ddl_renew_view(job, &job->layout.forms[ZT_PLACE_MAIN], err)) ||
        !zt_ddl_drop_work(job, err) || !zt_ddl_settle(job, false, err)) {
        return false;
    }
    job->published.inventory_digest = job->next.inventory_digest;
    return zt_state_write_inventory(target, job->next.inventory_digest, err);
}

/* Of the daily tables, only the load's day's has rows that ended before their table's day. */
static const struct zt_item *find_mixed_table(const struct zt_job *job)
{
    int64_t load_day = zt_day_of(zt_moment_instant(job->table->load_time));
    if (job->target->mapping->is_single) {
        return zt_inventory_find(&job->inventory, (struct zt_place){ZT_PLACE_MAIN, 0});
    }
    return zt_inventory_find(&job->inventory, (struct zt_place){ZT_PLACE_EXPIRED, load_day});
}

static bool delete_rows(struct zt_job *job, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    const struct zt_item *table = find_mixed_table(job);
    if (!table || !zt_item_is_published(table)) {
        return true;
    }
    const char *is_gone =
        zt_expiry_condition(&job->arena, target->mapping, job->next.retained_from);
    do {
        if (!zt_ddl_announce_copy(job, table->name, err) ||
            !zt_lock_runf(target, err, "DELETE FROM %N.%N WHERE %s LIMIT %U", target->database,
                          table->name, is_gone, (uint64_t)ROWS_AT_ONCE)) {
            return false;
        }
    } while (zt_sql_affected_rows(target->sql) == ROWS_AT_ONCE);
    return true;
}

bool zt_expiry_apply(struct zt_job *job, const char **obstacle, struct zt_error *err)
{
    if (job->published.retained_from == job->next.retained_from) {
        return true;
    }
    if (drop_tables(job, err) && delete_rows(job, err)) {
        zt_log_info("%s: removed what ended before %s", job->target->mapping->target,
                    zt_day_text(job->next.retained_from).text);
        return true;
    }
    if (err->kind != ZT_FAILED || zt_lock_is_the_cause(err)) {
        return false;
    }
    *obstacle = zt_arena_printf(&job->arena, "its old rows could not be removed: %s", err->message);
    return zt_ddl_settle(job, false, err);
}
