#include "reconcile/verify.h"

#include <stdio.h>

#include "base/log.h"
#include "base/stop.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "control/client.h"
#include "control/fresh_store.h"
#include "daemon/daemon.h"
#include "daemon/export/once.h"
#include "target/verify.h"

/* A running daemon gets past what stands in the way; give it this long. */
#define PATIENCE (60 * ZT_SECOND)

struct verifier {
    struct zt_invocation *call;
    bool repairs;
    struct zt_store_loan store;
    uint64_t unmended;
};

static void print_result(const char *sides, const char *name, uint64_t differences)
{
    ZT_LOCAL_BUF(printable);
    zt_text_add_printable(&printable, zt_bytes_text(name));
    if (differences == 0) {
        printf("%s: %s agree\n", zt_buf_text(&printable), sides);
    } else {
        printf("%s: %s differ in %llu keys\n", zt_buf_text(&printable), sides,
               (unsigned long long)differences);
    }
    fflush(stdout);
}

struct finding {
    struct zt_verdict verdict;
    uint32_t table_id;
    bool is_running;
    struct zt_arena arena;
};

static void free_finding(struct finding *finding)
{
    zt_arena_free(&finding->arena);
}

static bool compare_once(const struct zt_settings *settings, const struct zt_capture_rules *rules,
                         struct finding *finding, struct zt_error *err)
{
    struct zt_source source = {0};
    struct zt_store *store = zt_client_open_store(settings->store_path, &finding->is_running, err);
    struct zt_view *view = store ? zt_view_open(store, err) : NULL;
    const struct zt_table *table =
        view ? zt_store_find_table(zt_view_state(view), rules->database, rules->table) : NULL;
    finding->table_id = table ? table->id : 0;
    bool ok = view && zt_source_open(&source, settings, err) &&
              zt_verify_table(&source, view, table, &finding->arena, &finding->verdict, err);
    zt_source_close(&source);
    zt_view_close(view);
    zt_store_close(store);
    return ok;
}

static bool compare_source(const struct zt_settings *settings, const struct zt_capture_rules *rules,
                           struct finding *finding, struct zt_error *err)
{
    int64_t deadline = zt_monotonic_now() + PATIENCE;
    while (compare_once(settings, rules, finding, err)) {
        if (!finding->verdict.obstacle[0]) {
            return true;
        }
        if (!finding->is_running || zt_monotonic_now() > deadline) {
            return ZT_FAIL(err, ZT_FAILED, "it cannot be verified yet, since %s: %s",
                           finding->verdict.obstacle,
                           finding->is_running ? "try again when the daemon is past that"
                                               : "run `ziptail run --once` first");
        }
        if (!zt_pause(ZT_SECOND, err)) {
            return false;
        }
    }
    return false;
}

static bool repair_store(const struct zt_settings *settings, uint32_t table_id,
                         struct zt_error *err)
{
    bool is_running = false;
    return zt_client_repair(settings->store_path, table_id, &is_running, err) &&
           (is_running ||
            zt_daemon_run(settings,
                          (struct zt_run_options){
                              .once = true, .exports_nothing = true, .repair_table = table_id},
                          err));
}

static bool verify_source(struct verifier *verifier, const struct zt_capture_rules *rules,
                          struct zt_error *err)
{
    const struct zt_settings *settings = &verifier->call->settings;
    const char *name =
        zt_arena_printf(&verifier->call->arena, "%s.%s", rules->database, rules->table);
    ZT_SCOPED(free_finding) struct finding finding = {0};
    if (!compare_source(settings, rules, &finding, err)) {
        return ZT_FAIL_IN(err, "%s", name);
    }
    for (size_t i = 0; i < finding.verdict.lines.count; i++) {
        puts(finding.verdict.lines.items[i]);
    }
    print_result("source and store", name, finding.verdict.differences);
    if (finding.verdict.differences == 0 || !verifier->repairs) {
        verifier->unmended += finding.verdict.differences;
        return true;
    }
    if (!repair_store(settings, finding.table_id, err)) {
        return false;
    }
    zt_log_info("repaired %s in the store", name);
    return true;
}

static void print_findings(const char *name, struct zt_names findings, const char *ending)
{
    for (size_t i = 0; i < findings.count; i++) {
        ZT_LOCAL_ARENA(arena);
        ZT_LOCAL_BUF(line);
        zt_text_add_printable(
            &line, zt_bytes_text(zt_arena_printf(&arena, "%s: %s", name, findings.items[i])));
        printf("%s%s\n", zt_buf_text(&line), ending);
    }
}

static bool verify_target(struct verifier *verifier, const struct zt_mapping *mapping,
                          struct zt_error *err)
{
    if (!zt_mapping_check_publishable(mapping, err)) {
        zt_log_warning("%s", err->message);
        return true;
    }
    const struct zt_settings *settings = &verifier->call->settings;
    ZT_LOCAL_ARENA(arena);
    struct zt_target_verdict verdict;
    struct zt_target target = {zt_sql_connect(&settings->target, 0, err), settings->target_database,
                               mapping, NULL};
    bool ok = target.sql &&
              zt_target_verify(&target, zt_store_loan_get, &verifier->store, &arena, &verdict, err);
    zt_sql_close(target.sql);
    if (!ok) {
        return ZT_FAIL_IN(err, "%s", mapping->target);
    }
    uint64_t differences = verdict.differences;
    print_findings(mapping->target, verdict.faults, "");
    print_findings(mapping->target, verdict.keys, " differs between the store and the target");
    print_result("store and target", mapping->target, differences);
    if (!verifier->repairs) {
        verifier->unmended += differences;
        return true;
    }
    return zt_export_mapping(settings, mapping, (struct zt_export_options){.full = differences > 0},
                             err);
}

/* Whether it is the first selected mapping of its source table. */
static bool leads(const struct zt_invocation *call, size_t index)
{
    const struct zt_mapping *mappings = call->settings.mappings;
    for (size_t i = 0; i < index; i++) {
        if (zt_table_option_selects(call, &mappings[i]) &&
            zt_same_source(&mappings[i].source, &mappings[index].source)) {
            return false;
        }
    }
    return true;
}

/* Whether no later shard of its mapping is selected. */
static bool ends_publication(const struct zt_invocation *call, size_t index)
{
    const struct zt_mapping *mappings = call->settings.mappings;
    for (size_t i = index + 1;
         i < call->settings.mapping_count && zt_same_publication(&mappings[index], &mappings[i]);
         i++) {
        if (zt_table_option_selects(call, &mappings[i])) {
            return false;
        }
    }
    return true;
}

static bool verify(struct zt_invocation *call, struct zt_error *err)
{
    const struct zt_settings *settings = &call->settings;
    struct verifier verifier = {
        .call = call,
        .repairs = zt_flag(call, "repair"),
        .store.lender = zt_fresh_store_new(settings->store_path),
    };
    bool ok = zt_table_option_check(call, err);
    for (size_t i = 0; ok && i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        ok = !zt_table_option_selects(call, mapping) ||
             ((!leads(call, i) || verify_source(&verifier, &mapping->source, err)) &&
              (!settings->target_database || !ends_publication(call, i) ||
               verify_target(&verifier, mapping, err)));
    }
    zt_store_loan_end(&verifier.store);
    zt_fresh_store_free(verifier.store.lender);
    return ok && (verifier.unmended == 0 ||
                  ZT_FAIL(err, ZT_FAILED, "%llu keys differ; `ziptail verify --repair` mends them",
                          (unsigned long long)verifier.unmended));
}

const struct zt_command zt_verify_command = {
    .name = "verify",
    .summary = "compare source, store and target exactly, under live writes",
    .help = "usage: ziptail verify [-c FILE] [--table T] [--repair]\n\n"
            "Compares the source with the store, and the store with the target. It names the\n"
            "first hundred keys that differ in each, and exits 1 if there are any.\n\n"
            "  --table T   one mapping, by its source or target name; by default all\n"
            "  --repair    store the source's rows for those keys, dated now, and export\n\n"
            "examples:\n"
            "  ziptail verify\n"
            "  ziptail verify --table mall_user --repair\n",
    .options = (const char *const[]){"table=", "repair", NULL},
    .run = verify,
};
