#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/log.h"
#include "cli/arguments.h"
#include "cli/erase_subjects.h"
#include "cli/leftovers.h"
#include "cli/make_current.h"
#include "cli/needs.h"
#include "cli/remove.h"
#include "control/socket.h"
#include "removal/erase.h"
#include "removal/erase_columns.h"
#include "rows/merged_table.h"
#include "schema/identity.h"

/* What was found, and the orders for it. */
struct plan {
    struct zt_invocation *call;
    const struct zt_reading *reading; /* while it is made */
    struct zt_subjects subjects;
    struct zt_buf report;
    struct zt_order *orders;
    size_t order_count;
    bool finds_nothing;
    struct zt_leftovers leftovers;
};

static void plan_free(struct plan *plan)
{
    zt_buf_free(&plan->report);
    zt_leftovers_free(&plan->leftovers);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static const char *verb(const struct zt_invocation *call)
{
    return zt_flag(call, "yes") ? "erasing" : "would erase";
}

static void add_order(struct zt_invocation *call, const struct zt_reading *reading, size_t part,
                      const struct zt_key_list *chains, const struct zt_erasure *erasure,
                      struct plan *plan)
{
    const struct zt_table *table = zt_table_part(reading->table, part);
    *ZT_APPEND(&call->arena, plan->orders, plan->order_count) =
        zt_erase_order(&call->arena, table, chains, erasure->columns, erasure->column_count);
}

/* The row that a live key keeps counts as a write, so copies in other shards go first. */
static void order_keys(struct zt_invocation *call, const struct zt_reading *reading,
                       const struct zt_subjects *subjects, struct plan *plan)
{
    size_t count = zt_table_part_count(reading->table);
    struct zt_key_list *lists = zt_arena_alloc(&call->arena, 2 * count, sizeof *lists);
    for (size_t i = 0; i < subjects->count; i++) {
        const struct zt_subject *subject = &subjects->items[i];
        for (size_t p = 0; p < subject->part_count; p++) {
            size_t part = subject->parts[p];
            struct zt_key_list *list =
                &lists[subject->is_live && part != subject->shown ? part : count + part];
            *ZT_APPEND(&call->arena, list->keys, list->count) =
                zt_bytes_after(subject->key, zt_table_part_prefix(reading->table, part).size);
        }
    }
    for (size_t i = 0; i < 2 * count; i++) {
        if (lists[i].count > 0 || (i + 1 == 2 * count && plan->order_count == 0)) {
            add_order(call, reading, i < count ? i : i - count, &lists[i], &(struct zt_erasure){0},
                      plan);
        }
    }
}

static void report_subject(struct zt_buf *out, const struct zt_subject *subject)
{
    if (subject->operations > 0) {
        zt_buf_printf(out, "%s: %" PRIu64 " operation%s%s%s%s\n", subject->text,
                      subject->operations, plural(subject->operations),
                      subject->same_as ? "; to the source it is the same key as " : "",
                      subject->same_as ? subject->same_as : "",
                      subject->is_live ? "; still live at the source, so its present row stays"
                                       : "");
    } else if (!subject->is_respelt) {
        zt_buf_printf(out, "%s: no history%s%s\n", subject->text,
                      subject->looks_like ? "; another key looks like it, and stays: " : "",
                      subject->looks_like ? subject->looks_like : "");
    }
}

static bool plan_keys(struct zt_invocation *call, const struct zt_reading *reading,
                      const struct zt_mapping *mapping, struct plan *plan, struct zt_error *err)
{
    size_t keys = 0;
    uint64_t operations = 0;
    if (!zt_subjects_find(call, reading, mapping, &plan->subjects, err)) {
        return false;
    }
    for (size_t i = 0; i < plan->subjects.count; i++) {
        const struct zt_subject *subject = &plan->subjects.items[i];
        report_subject(&plan->report, subject);
        keys += subject->operations > 0;
        operations += subject->operations;
    }
    zt_buf_printf(&plan->report, "%s %zu key%s, with %" PRIu64 " operation%s\n", verb(call), keys,
                  plural(keys), operations, plural(operations));
    plan->finds_nothing = keys == 0;
    order_keys(call, reading, &plan->subjects, plan);
    return true;
}

static bool plan_column(struct zt_invocation *call, const struct zt_reading *reading,
                        const struct zt_mapping *mapping, struct plan *plan, struct zt_error *err)
{
    const struct zt_table *whole = reading->table;
    const char *name = zt_option(call, "column");
    struct zt_erased_values all = {0};
    for (size_t part = 0; part < zt_table_part_count(whole); part++) {
        struct zt_erasure erasure = {0};
        struct zt_erased_values count;
        if (!zt_erase_find_columns(&call->arena, zt_table_part(whole, part), mapping,
                                   zt_merge_own_name(whole, part, name), !zt_flag(call, "yes"),
                                   &erasure, err)) {
            if (err->kind != ZT_USAGE) {
                return false;
            }
            continue; /* it has never had the column */
        }
        if (!zt_erase_count_values(reading->view, zt_table_part(whole, part), &erasure, &count,
                                   err)) {
            return false;
        }
        all.values += count.values;
        all.keys += count.keys;
        add_order(call, reading, part, &(struct zt_key_list){0}, &erasure, plan);
    }
    zt_buf_printf(&plan->report, "%s %" PRIu64 " value%s of %s, in %" PRIu64 " key%s\n", verb(call),
                  all.values, plural(all.values), name, all.keys, plural(all.keys));
    return plan->order_count > 0 || ZT_FAIL(err, ZT_USAGE, "%s.%s has never had a column '%s'",
                                            whole->database, whole->name, name);
}

static bool holds_subjects(void *context, size_t part, const struct zt_table *earlier, bool *holds,
                           struct zt_error *err)
{
    struct plan *plan = context;
    enum zt_presence presence = ZT_UNKNOWN;
    if (!zt_subjects_find_earlier(plan->call, plan->reading, &plan->subjects, part, earlier,
                                  &presence, err)) {
        return false;
    }
    /* Or no command could ever succeed beside it. */
    bool is_left_to_user = presence == ZT_UNKNOWN && zt_rules_of(&plan->call->settings, earlier);
    if (is_left_to_user) {
        zt_log_warning("%s.%s has more of the table's past, under another key: erase there too",
                       earlier->database, earlier->name);
    }
    *holds = presence != ZT_ABSENT && !is_left_to_user;
    return true;
}

static bool holds_column(void *context, size_t part, const struct zt_table *earlier, bool *holds,
                         struct zt_error *err)
{
    struct plan *plan = context;
    const char *name =
        zt_merge_own_name(plan->reading->table, part, zt_option(plan->call, "column"));
    return zt_erase_finds_values(plan->reading->view, earlier, name, holds, err);
}

/* Those are raw events of all tables, from which nothing can be taken out. */
static bool check_prepared(struct zt_view *view, struct zt_error *err)
{
    bool has_any = false;
    return zt_view_has_parked_events(view, &has_any, err) &&
           (!has_any || ZT_FAIL(err, ZT_FAILED,
                                "an XA transaction that was prepared before ziptail was upgraded "
                                "still has its rows in the store, so nothing was changed: commit "
                                "it or roll it back at the source, where XA RECOVER lists it"));
}

static bool make_plan(struct zt_invocation *call, const struct zt_mapping *mapping,
                      struct plan *plan, struct zt_error *err)
{
    ZT_LOCAL_READING(reading);
    bool is_of_column = zt_flag(call, "column");
    if (!zt_reading_open(&reading, call, mapping, err) ||
        !zt_reading_need_rows(&reading, mapping, err) ||
        (zt_flag(call, "yes") && !check_prepared(reading.view, err)) ||
        !(is_of_column ? plan_column : plan_keys)(call, &reading, mapping, plan, err)) {
        return false;
    }
    plan->reading = &reading;
    bool ok = zt_leftovers_add(&plan->leftovers, reading.view, reading.table,
                               is_of_column ? holds_column : holds_subjects, plan, err);
    plan->reading = NULL;
    if (!ok) {
        return false;
    }
    const struct zt_store_state *state = zt_view_state(reading.view);
    if (plan->leftovers.holders.size > 0) {
        zt_buf_printf(&plan->report, "not reached: the table's past in %s\n",
                      zt_buf_text(&plan->leftovers.holders));
    }
    if (!zt_flag(call, "yes")) {
        zt_buf_printf(&plan->report,
                      "That is as the source stood at %s. Nothing was changed: --yes catches up "
                      "with the source, and erases for good.\n",
                      zt_instant_text(zt_table_progress(state, reading.table)->position_time).text);
    }
    fputs(zt_buf_text(&plan->report), stdout);
    return fflush(stdout) == 0 || ZT_FAIL(err, ZT_FAILED, "cannot write to standard output");
}

/* A daemon makes the preview current too. */
static bool catch_up(struct zt_invocation *call, const struct zt_mapping *mapping,
                     struct zt_error *err)
{
    if (zt_flag(call, "yes")) {
        return zt_need_passwords(call, err) && zt_make_current(&call->settings, mapping, err);
    }
    ZT_SCOPED(zt_file_close) int daemon = zt_socket_connect(call->settings.store_path);
    return daemon < 0 || zt_make_current(&call->settings, mapping, err);
}

static bool erase(struct zt_invocation *call, struct zt_error *err)
{
    int ways = (call->operand_count > 0) + zt_flag(call, "keys-from") + zt_flag(call, "where") +
               zt_flag(call, "column");
    if (ways != 1) {
        return ZT_FAIL(err, ZT_USAGE, "give one of a key, --keys-from, --where and --column");
    }
    const struct zt_settings *settings = &call->settings;
    const struct zt_mapping *mapping = zt_one_source(call, err);
    ZT_SCOPED(plan_free) struct plan plan = {.call = call};
    if (!mapping || !catch_up(call, mapping, err) ||
        /* Shards may have come meanwhile. */
        !zt_expand_patterns(call, err) || !(mapping = zt_one_source(call, err)) ||
        !make_plan(call, mapping, &plan, err)) {
        return false;
    }
    if (!zt_flag(call, "yes")) {
        return true;
    }
    /* Even with nothing to erase: an earlier one may have been cut short. */
    if (!zt_remove(settings, plan.orders, plan.order_count, err) ||
        !zt_leftovers_check(&plan.leftovers, settings, "erase there too", err)) {
        return false;
    }
    if (plan.finds_nothing) {
        puts("Nothing matched.");
        return true;
    }
    printf("It is gone from the store's files%s.\n"
           "Not reached: backups, earlier files and copies, and the servers' own binlogs. A "
           "partitioned folder is rewritten by its next export.\n",
           settings->target_database ? " and the target's tables"
                                     : ". Keep a copy of the store's file `" ZT_ERASURES_FILE
                                       "`, for `restore --erasures`");
    return true;
}

const struct zt_command zt_erase_command = {
    .name = "erase",
    .summary = "remove keys' history, or a column's values, for good",
    .help = "usage: ziptail erase [-c FILE] [--table T] [--yes] KEY...\n"
            "       ziptail erase [-c FILE] [--table T] [--yes] --keys-from FILE\n"
            "       ziptail erase [-c FILE] [--table T] [--yes] --where COLUMN=VALUE\n"
            "       ziptail erase [-c FILE] [--table T] [--yes] --column C\n\n"
            "Catches up with the source, and removes the history from every file of the store\n"
            "and every table of the target. A key that is still live keeps its present row.\n"
            "Give a key as for `history`: one value for each column. Text matches as it does\n"
            "at the source.\n\n"
            "  --table T             a source or target name; needed if several are mapped\n"
            "  --keys-from FILE      a CSV of keys, with or without a header\n"
            "  --where COLUMN=VALUE  every key that ever had that value\n"
            "  --column C            every value of a column that is no longer stored\n"
            "  --yes                 do it; otherwise print what would go, and change nothing\n\n"
            "examples:\n"
            "  ziptail erase --table mall_user 1001 --yes\n"
            "  ziptail erase --table orders --where user_id=1001 --yes\n",
    .options = (const char *const[]){"table=", "keys-from=", "where=", "column=", "yes", NULL},
    .max_operands = SIZE_MAX,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = erase,
};
