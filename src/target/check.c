/* zt_target_check() of target/target.h. */
#include "sql/codes.h"
#include "sql/quote.h"
#include "target/claim.h"
#include "target/loss.h"
#include "target/sizes.h"
#include "target/union.h"

/* Grants come by role and by pattern, so only trying tells. Each statement must fail, on a table
 * that is missing or cannot be made, but the server looks at the privilege first. */
static const struct {
    const char *privilege, *before, *after;
} probes[] = {
    {"SELECT", "SELECT 1 FROM", ""},
    {"INSERT", "INSERT INTO", "VALUES ()"},
    {"UPDATE", "UPDATE", "SET a = 1"},
    {"DELETE", "DELETE FROM", ""},
    {"CREATE", "CREATE TABLE", "(a int, a int)"},
    {"ALTER", "ALTER TABLE", "FORCE"},
    {"DROP", "TRUNCATE TABLE", ""},
    {"CREATE VIEW", "CREATE VIEW", "(a, b) AS SELECT 1"},
};

/* False if no more can be learnt from the server. */
static bool check_privileges(const struct zt_target *target, struct zt_findings *findings)
{
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_BUF(missing);
    const char *table = zt_arena_printf(&arena, "%snone", zt_inventory_work_prefix(&arena, target));
    for (size_t i = 0; i < ZT_COUNT(probes) - target->mapping->is_single; i++) {
        struct zt_error err;
        if (zt_sql_runf(target->sql, &err, "%s %N.%N %s", probes[i].before, target->database, table,
                        probes[i].after)) {
            continue;
        }
        if (err.kind == ZT_UNREACHABLE) {
            zt_findings_add(findings, &err);
            return false;
        }
        if (err.sql_code == ZT_SQL_OPTION_PREVENTS) {
            zt_findings_problem(findings, "%s; point `target` at a server that takes writes",
                                err.message);
            return false;
        }
        if (err.sql_code == ZT_SQL_DATABASE_DENIED || err.sql_code == ZT_SQL_TABLE_DENIED ||
            err.sql_code == ZT_SQL_COLUMN_DENIED) {
            zt_buf_printf(&missing, "%s%s", missing.size ? ", " : "", probes[i].privilege);
        }
    }
    if (missing.size == 0) {
        return true;
    }
    struct zt_result result;
    struct zt_error err;
    if (!zt_sql_queryf(target->sql, &arena, &result, &err,
                       "SELECT LEFT(CURRENT_USER(), CHAR_LENGTH(CURRENT_USER()) - 1 - "
                       "CHAR_LENGTH(SUBSTRING_INDEX(CURRENT_USER(), '@', -1))), "
                       "SUBSTRING_INDEX(CURRENT_USER(), '@', -1)")) {
        zt_findings_add(findings, &err);
        return false;
    }
    ZT_LOCAL_BUF(grant);
    zt_sql_format(&grant, "GRANT %s ON %N.* TO %Q@%Q", zt_buf_text(&missing), target->database,
                  zt_result_text(&result, 0, 0), zt_result_text(&result, 0, 1));
    zt_findings_problem(findings, "the target's account lacks privileges; run there: %s",
                        zt_buf_text(&grant));
    return false;
}

static bool check_history(struct zt_job *job, struct zt_findings *findings, struct zt_error *err)
{
    bool continues = false;
    bool is_behind = false;
    if (job->view && !zt_job_continues(job, &continues, err)) {
        return false;
    }
    if (zt_loss_check(job, continues, &is_behind, err)) {
        return true;
    }
    /* `run` may catch up. And a daemon's own store is behind if it has exported meanwhile. */
    if (is_behind && job->published.store_epoch != zt_view_state(job->view)->epoch) {
        zt_findings_warning(findings, "%s", err->message);
    }
    return is_behind;
}

static bool check_published(struct zt_job *job, struct zt_findings *findings, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    const char *fault = NULL;
    if (!zt_inventory_read(target, &job->arena, false, &job->inventory, err) ||
        !zt_state_read(target, &job->inventory, &job->arena, &job->published, err) ||
        !zt_union_recognize(job, err) || !zt_claim_check_names(target, &job->inventory, err) ||
        !check_history(job, findings, err) || !zt_union_probe(job, &job->published, &fault, err)) {
        return false;
    }
    if (fault) {
        zt_findings_problem(findings, "%s", fault);
    }
    /* That day may get no rows. */
    for (size_t i = job->inventory.count; i > 0; i--) {
        const struct zt_item *entry = &job->inventory.entries[i - 1];
        if (entry->has_place && !zt_item_check_owner(target, entry, err)) {
            zt_findings_warning(findings, "exports will stop if they need that day's table: %s",
                                err->message);
            break;
        }
    }
    return true;
}

static bool check_sizes(struct zt_job *job, struct zt_findings *findings, struct zt_error *err)
{
    const struct zt_target *target = job->target;
    if (!zt_shape_make(&job->arena, job->table, target->mapping, INT64_MAX, &job->shape, err) ||
        !zt_layout_make(target->sql, &job->arena, &job->shape, &job->layout, err)) {
        return false;
    }
    unsigned earlier_problems = findings->problems;
    zt_sizes_check(target, &job->layout, findings);
    if (findings->problems == earlier_problems) {
        zt_sizes_check_server(target, &job->layout, findings);
    }
    return true;
}

void zt_target_check(const struct zt_target *target, struct zt_view *view,
                     const struct zt_table *table, struct zt_findings *findings)
{
    /* It takes no lock, so it never has to speak up. */
    struct zt_job job = {.target = target, .view = view, .table = table, .speaks_at = INT64_MAX};
    struct zt_error err;
    if (check_privileges(target, findings) && !check_published(&job, findings, &err)) {
        zt_findings_add(findings, &err);
    }
    if (!check_sizes(&job, findings, &err)) {
        zt_findings_add(findings, &err);
    }
    zt_arena_free(&job.arena);
}
