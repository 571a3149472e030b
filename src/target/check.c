/* zt_target_check() of target/target.h. */
#include "sql/quote.h"
#include "target/claim.h"
#include "target/sizes.h"

enum {
    DATABASE_DENIED = 1044,
    TABLE_DENIED = 1142,
    COLUMN_DENIED = 1143,
    OPTION_PREVENTS = 1290,
};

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
        if (err.sql_code == OPTION_PREVENTS) {
            zt_findings_problem(findings, "%s; point `target` at a server that takes writes",
                                err.message);
            return false;
        }
        if (err.sql_code == DATABASE_DENIED || err.sql_code == TABLE_DENIED ||
            err.sql_code == COLUMN_DENIED) {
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

static void check_owners(const struct zt_target *target, const struct zt_store_state *store,
                         const struct zt_table *table, struct zt_findings *findings)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_inventory inventory;
    struct zt_target_state published;
    struct zt_error err;
    if (!zt_inventory_read(target, &arena, false, &inventory, &err) ||
        !zt_claim_check_names(target, &inventory, &err) ||
        !zt_state_read(target, &inventory, &arena, &published, &err) ||
        !zt_claim_check_store(target, &inventory, &published, store, table, &err)) {
        zt_findings_add(findings, &err);
        return;
    }
    /* Neither is sure to stop an export: `run` may catch up, and that day may get no rows. */
    if (store && published.exists && inventory.has_own_tables &&
        published.store_epoch != store->epoch &&
        !zt_claim_check_copy(target, &published, store, table, &err)) {
        zt_findings_warning(findings, "%s", err.message);
    }
    for (size_t i = inventory.count; i > 0; i--) {
        const struct zt_item *entry = &inventory.entries[i - 1];
        if (entry->has_place && !zt_item_check_owner(target, entry, &err)) {
            zt_findings_warning(findings, "exports will stop if they need that day's table: %s",
                                err.message);
            break;
        }
    }
}

void zt_target_check(const struct zt_target *target, const struct zt_store_state *state,
                     const struct zt_table *table, struct zt_findings *findings)
{
    if (check_privileges(target, findings)) {
        check_owners(target, state, table, findings);
    }
    ZT_LOCAL_ARENA(arena);
    struct zt_shape shape;
    struct zt_layout layout;
    struct zt_error err;
    if (zt_shape_make(&arena, table, target->mapping, INT64_MAX, &shape, &err) &&
        zt_layout_make(target->sql, &arena, &shape, &layout, &err)) {
        zt_sizes_check(zt_sql_server(target->sql), &shape, &layout, findings);
    } else {
        zt_findings_add(findings, &err);
    }
}
