#include "target/ddl.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/stop.h"
#include "sql/quote.h"
#include "target/claim.h"
#include "target/dialect.h"
#include "target/indexes.h"
#include "target/lock.h"

/* MySQL 5.7 runs out of stack on a flat union of a few thousand tables. */
#define MOST_IN_ONE_UNION 1000
/* So many rows make any job large. */
#define MOST_COUNTED 20000
#define COST_OF_A_ROW 256

const char *zt_ddl_work_name(struct zt_job *job)
{
    static atomic_uint_least64_t count;
    return zt_arena_printf(&job->arena, "%s%" PRIu64 "_%" PRIu64, job->work_prefix,
                           job->connection_id, atomic_fetch_add(&count, 1) + 1);
}

const char *zt_ddl_comment(struct zt_job *job, struct zt_arena *arena, struct zt_place place)
{
    const struct zt_target *target = job->target;
    if (!job->naming_schema) {
        job->naming_schema = zt_indexes_naming_schema(&job->shape);
    }
    return zt_inventory_comment(arena, target, zt_place_name(arena, target->mapping, place),
                                zt_claim_origin(arena, &job->next), job->naming_schema);
}

bool zt_ddl_announce_copy(struct zt_job *job, const char *table, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    ZT_LOCAL_ARENA(arena);
    struct zt_result rows = {0};
    /* The server's own estimate can be a day old. */
    return (job->is_large || zt_sql_queryf(target->sql, &arena, &rows, err,
                                           "SELECT COUNT(*) FROM (SELECT 1 FROM %N.%N LIMIT %U) t",
                                           target->database, table, (uint64_t)MOST_COUNTED)) &&
           zt_job_advance(job, true, zt_result_number(&rows, 0, 0) * COST_OF_A_ROW, err);
}

bool zt_ddl_create_table(struct zt_job *job, const char *name, struct zt_place place,
                         struct zt_error *err)
{
    const struct zt_target *target = job->target;
    if (!zt_keep_going(err) ||
        !zt_item_check_owner(target, zt_inventory_find(&job->inventory, place), err)) {
        return false;
    }
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(definition);
    zt_form_add_definition(&definition, zt_sql_server(target->sql), &job->layout.forms[place.kind]);
    return zt_lock_runf(target, err, "CREATE TABLE %N.%N %s COMMENT %Q", target->database, name,
                        zt_buf_text(&definition), zt_ddl_comment(job, &arena, place));
}

void zt_ddl_changes_days(const struct zt_job *job, int64_t *first, int64_t *last)
{
    *first = ZT_MAX(zt_day_of(job->table->first_run), job->next.retained_from);
    *last = job->target->mapping->changes ? job->next.complete_through : ZT_NO_DAY;
}

struct zt_names zt_ddl_zipper_tables(struct zt_job *job)
{
    struct zt_names tables = {0};
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (zt_item_is_published(entry) && entry->place.kind != ZT_PLACE_CHANGES) {
            *ZT_APPEND(&job->arena, tables.items, tables.count) = entry->name;
        }
    }
    return tables;
}

bool zt_ddl_create_union(struct zt_job *job, const char *name, const struct zt_schema *form,
                         struct zt_names tables, struct zt_error *err)
{
    const char *database = job->target->database;
    ZT_LOCAL_BUF(columns);
    if (form) {
        zt_form_add_names(&columns, form);
    } else {
        zt_buf_add_byte(&columns, '*');
    }
    ZT_LOCAL_BUF(statement);
    zt_sql_format(&statement, "CREATE OR REPLACE %sVIEW %N.%N AS ",
                  job->target->mapping->has_invoker_view ? "SQL SECURITY INVOKER " : "", database,
                  name);
    bool is_nested =
        tables.count > MOST_IN_ONE_UNION && zt_dialect_is_mysql_57(zt_sql_server(job->target->sql));
    for (size_t i = 0; i < tables.count; i++) {
        zt_buf_add_text(&statement, i ? " UNION ALL " : "");
        if (is_nested && i % MOST_IN_ONE_UNION == 0) {
            zt_buf_add_text(&statement, "SELECT * FROM (");
        }
        zt_sql_format(&statement, "SELECT %s FROM %N.%N %s", zt_buf_text(&columns), database,
                      tables.items[i], i ? "t" : ZT_VIEW_MARK);
        if (is_nested && ((i + 1) % MOST_IN_ONE_UNION == 0 || i + 1 == tables.count)) {
            zt_buf_add_text(&statement, ") part");
        }
    }
    if (statement.size + 1 >= zt_sql_server(job->target->sql)->max_packet) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "a view of %zu tables is longer than the target's max_allowed_packet; "
                       "raise that, or set `layout: single`",
                       tables.count);
    }
    job->has_made_view = true;
    /* With no current database, MySQL 5.7 denies access to the nested parts. */
    return (!is_nested || zt_sql_runf(job->target->sql, err, "USE %N", database)) &&
           zt_lock_run(job->target, zt_buf_bytes(&statement), err);
}

bool zt_ddl_renew_view(struct zt_job *job, const struct zt_schema *form, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    if (target->mapping->is_single) {
        return true;
    }
    if (!zt_item_check_owner(target, job->inventory.view, err) ||
        !zt_ddl_create_union(job, zt_union_name(&job->arena, target->mapping), form,
                             zt_ddl_zipper_tables(job), err)) {
        return false;
    }
    zt_inventory_note_view(target, &job->arena, &job->inventory);
    return true;
}

bool zt_ddl_settle(struct zt_job *job, bool renews_view, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    if (!zt_inventory_read(target, &job->arena, false, &job->inventory, err) ||
        (renews_view && !zt_ddl_renew_view(job, &job->layout.forms[ZT_PLACE_MAIN], err))) {
        return false;
    }
    job->next.inventory_digest = zt_inventory_digest(&job->arena, &job->inventory);
    return true;
}

bool zt_ddl_drop_work(struct zt_job *job, struct zt_error *err)
{
    ZT_LOCAL_BUF(names);
    for (size_t i = 0; i < job->inventory.count; i++) {
        const struct zt_item *entry = &job->inventory.entries[i];
        if (entry->owner == ZT_OWNER_WORK) {
            zt_sql_format(&names, "%s%N.%N", names.size ? ", " : "", job->target->database,
                          entry->name);
        }
    }
    return names.size == 0 ||
           zt_lock_runf(job->target, err, "DROP TABLE IF EXISTS %s", zt_buf_text(&names));
}

void zt_ddl_abandon_work(struct zt_job *job)
{
    struct zt_error err;
    if (zt_keep_going(&err) &&
        !(zt_inventory_read(job->target, &job->arena, false, &job->inventory, &err) &&
          zt_ddl_drop_work(job, &err))) {
        zt_log_warning("%s: its work tables stay for now: %s", job->target->mapping->target,
                       err.message);
    }
}
