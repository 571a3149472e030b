#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "cli/arguments.h"
#include "cli/erase_subjects.h"
#include "daemon/current.h"
#include "daemon/remove.h"
#include "daemon/socket.h"
#include "model/renaming.h"
#include "removal/erase.h"
#include "removal/erase_columns.h"
#include "schema/identity.h"
#include "target/erasures.h"

#define TARGET_TIMEOUT_SECONDS 60

/* What was found, and the order for it. */
struct plan {
    struct zt_buf report;
    struct zt_order order;
    bool finds_nothing;
    const char *history;
    const char *set_aside; /* an earlier history of the table, or NULL */
};

static void plan_free(struct plan *plan)
{
    zt_buf_free(&plan->report);
}

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static const char *verb(const struct zt_invocation *call)
{
    return zt_flag(call, "yes") ? "erasing" : "would erase";
}

static bool plan_keys(struct zt_invocation *call, const struct zt_reading *reading,
                      const struct zt_mapping *mapping, struct plan *plan, struct zt_error *err)
{
    struct zt_subjects subjects = {0};
    struct zt_key_list chains = {0};
    uint64_t operations = 0;
    if (!zt_subjects_find(call, reading, mapping, &subjects, err)) {
        return false;
    }
    for (size_t i = 0; i < subjects.count; i++) {
        const struct zt_subject *subject = &subjects.items[i];
        if (subject->operations == 0) {
            zt_buf_printf(&plan->report, "%s: no history\n", subject->text);
            continue;
        }
        zt_buf_printf(&plan->report, "%s: %" PRIu64 " operation%s%s\n", subject->text,
                      subject->operations, plural(subject->operations),
                      subject->is_live ? "; still live at the source, so its present row stays"
                                       : "");
        *ZT_APPEND(&call->arena, chains.keys, chains.count) = subject->key;
        operations += subject->operations;
    }
    zt_buf_printf(&plan->report, "%s %zu key%s, with %" PRIu64 " operation%s\n", verb(call),
                  chains.count, plural(chains.count), operations, plural(operations));
    plan->finds_nothing = chains.count == 0;
    plan->order = zt_erase_order(&call->arena, reading->table, &chains, NULL, 0);
    return true;
}

static bool plan_column(struct zt_invocation *call, const struct zt_reading *reading,
                        const struct zt_mapping *mapping, struct plan *plan, struct zt_error *err)
{
    struct zt_erasure erasure = {0};
    struct zt_erased_values count;
    if (!zt_erase_find_columns(&call->arena, reading->table, mapping, zt_option(call, "column"),
                               !zt_flag(call, "yes"), &erasure, err) ||
        !zt_erase_count_values(reading->view, reading->table, &erasure, &count, err)) {
        return false;
    }
    zt_buf_printf(&plan->report, "%s %" PRIu64 " value%s of %s, in %" PRIu64 " key%s\n", verb(call),
                  count.values, plural(count.values), zt_option(call, "column"), count.keys,
                  plural(count.keys));
    plan->order = zt_erase_order(&call->arena, reading->table, &(struct zt_key_list){0},
                                 erasure.columns, erasure.column_count);
    return true;
}

/* A new key or `renamed_from` may have left one, under the table's name and a suffix. */
static const char *find_set_aside(struct zt_invocation *call, const struct zt_store_state *state,
                                  const struct zt_capture_rules *rules)
{
    size_t size = strlen(rules->table);
    for (size_t i = 0; i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        if (strcmp(table->database, rules->database) == 0 &&
            strncmp(table->name, rules->table, size) == 0 &&
            (table->name[size] == '~' || (table->name[size] == '$' && table->is_retired)) &&
            !zt_rules_of(&call->settings, table)) {
            return zt_table_name_text(&call->arena, zt_table_own_name(table));
        }
    }
    return NULL;
}

static bool make_plan(struct zt_invocation *call, const struct zt_mapping *mapping,
                      struct plan *plan, struct zt_error *err)
{
    ZT_LOCAL_READING(reading);
    if (!zt_reading_open(&reading, call, mapping, err) ||
        !zt_reading_need_rows(&reading, mapping, err) ||
        !(zt_option(call, "column") ? plan_column : plan_keys)(call, &reading, mapping, plan,
                                                               err)) {
        return false;
    }
    const struct zt_store_state *state = zt_view_state(reading.view);
    plan->history = zt_erasure_history(&call->arena, state->id, reading.table);
    plan->set_aside = find_set_aside(call, state, &mapping->source);
    if (!zt_flag(call, "yes")) {
        zt_buf_printf(&plan->report,
                      "That is as the source stood at %s. Nothing was changed: --yes catches up "
                      "with the source, and erases for good.\n",
                      zt_instant_text(zt_table_progress(state, reading.table)->position_time).text);
    }
    fputs(zt_buf_text(&plan->report), stdout);
    return fflush(stdout) == 0 || ZT_FAIL(err, ZT_FAILED, "cannot write to standard output");
}

static bool check_left_behind(const struct zt_settings *settings, const char *history,
                              struct zt_error *err)
{
    struct zt_sql *sql = zt_sql_connect(&settings->target, TARGET_TIMEOUT_SECONDS, err);
    bool ok = sql && zt_target_check_left_behind(sql, settings, history, err);
    zt_sql_close(sql);
    return ok || ZT_FAIL_IN(err, "it is gone from the store and the mapped tables, but");
}

/* A daemon makes the preview current too. */
static bool catch_up(struct zt_invocation *call, const struct zt_mapping *mapping,
                     struct zt_error *err)
{
    if (zt_flag(call, "yes")) {
        return zt_need_passwords(call, err) &&
               zt_make_current(&call->settings, &mapping->source, err);
    }
    ZT_SCOPED(zt_file_close) int daemon = zt_socket_connect(call->settings.store_path);
    return daemon < 0 || zt_make_current(&call->settings, &mapping->source, err);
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
    ZT_SCOPED(plan_free) struct plan plan = {0};
    if (!mapping || !catch_up(call, mapping, err) || !make_plan(call, mapping, &plan, err)) {
        return false;
    }
    if (!zt_flag(call, "yes")) {
        return true;
    }
    /* Even with nothing to erase: an earlier one may have been cut short. */
    if (!zt_remove(settings, &plan.order, 1, err) ||
        (settings->target_database && !check_left_behind(settings, plan.history, err))) {
        return false;
    }
    if (plan.set_aside) {
        return ZT_FAIL(
            err, ZT_FAILED,
            "it is gone from this history, but the store has an earlier one of the table, "
            "%s: map that and erase there too, or `ziptail forget` it",
            plan.set_aside);
    }
    if (plan.finds_nothing) {
        puts("Nothing matched. Text must be given exactly, whatever the column's collation.");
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
            "Give a key as for `history`: one value for each column, and text exactly.\n\n"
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
