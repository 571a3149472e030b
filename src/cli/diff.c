/* `diff`: the rows that transactions or a time changed, or the SQL that undoes them. */
#include <strings.h>

#include "base/log.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/scope_options.h"
#include "diff/differences.h"
#include "diff/doubts.h"
#include "files/printer.h"
#include "undo/undo.h"

static void add_label(struct zt_invocation *call, struct zt_scope *scope, const char *text)
{
    *ZT_APPEND(&call->arena, scope->labels, scope->label_count) = zt_text_trim(&call->arena, text);
}

static bool read_question(struct zt_invocation *call, struct zt_scope *scope, struct zt_error *err)
{
    for (size_t i = 0; i < call->option_count; i++) {
        if (strcmp(call->options[i].name, "transaction") == 0) {
            add_label(call, scope, call->options[i].value);
        }
    }
    bool has_labels = scope->label_count > 0;
    if (has_labels ? zt_flag(call, "from") || zt_flag(call, "to")
                   : !zt_flag(call, "from") || !zt_flag(call, "to") || call->operand_count > 0) {
        return ZT_FAIL(err, ZT_USAGE,
                       "give either --transaction ID, or --from WHEN and --to WHEN, with quotes "
                       "around a day and a time");
    }
    for (size_t i = 0; i < call->operand_count; i++) {
        add_label(call, scope, call->operands[i]);
    }
    for (size_t i = 0; i < scope->label_count; i++) {
        if (!scope->labels[i][0]) {
            return ZT_FAIL(err, ZT_USAGE, "--transaction is empty");
        }
    }
    return zt_scope_read_time(scope, call, "from", "to", err);
}

static bool read_format(const struct zt_invocation *call, bool *is_undo, enum zt_format *format,
                        struct zt_error *err)
{
    const char *name = zt_option(call, "format");
    *is_undo = name && strcasecmp(name, "undo-sql") == 0;
    if (!*is_undo) {
        return zt_format_option(call, format, err) ||
               ZT_FAIL(err, ZT_USAGE, "%s. There is also --format undo-sql", err->message);
    }
    return (zt_flag(call, "transaction") && !zt_flag(call, "spreadsheet")) ||
           ZT_FAIL(err, ZT_USAGE,
                   "--format undo-sql needs --transaction, and no --spreadsheet; `ziptail "
                   "transactions` lists the ids of a time");
}

static bool print_undo(const struct zt_scope *scope, struct zt_error *err)
{
    struct zt_undo_plan plan;
    if (!zt_undo_plan_make(scope, &plan, err)) {
        return false;
    }
    for (size_t i = 0; i < plan.warnings.count; i++) {
        zt_log_warning("%s", plan.warnings.items[i]);
    }
    struct zt_output *output = zt_output_open(NULL, err);
    bool ok = output && ((zt_undo_write(&plan, output, err) && zt_output_finish(output, err)) ||
                         zt_output_lost_its_reader(output));
    zt_output_close(output);
    return ok;
}

static bool print_diff(struct zt_invocation *call, struct zt_error *err)
{
    bool is_undo = false;
    enum zt_format format = ZT_FORMAT_TABLE;
    struct zt_scope scope = {0};
    ZT_LOCAL_READING(reading);
    if (!read_format(call, &is_undo, &format, err) || !read_question(call, &scope, err) ||
        !zt_scope_open(&scope, &reading, call, err) || !zt_scope_find_commits(&scope, err) ||
        !zt_scope_check(&scope, is_undo, err)) {
        return false;
    }
    if (is_undo) {
        return print_undo(&scope, err);
    }
    struct zt_listing listing = zt_differences_listing(&scope, format == ZT_FORMAT_TABLE);
    return zt_print_listing(&listing, format, NULL, err);
}

const struct zt_command zt_diff_command = {
    .name = "diff",
    .summary = "print the rows that a transaction or a time changed, or SQL to undo it",
    .help = "usage: ziptail diff [-c FILE] [--table T] [--format F] --transaction ID...\n"
            "       ziptail diff [-c FILE] [--table T] [--format F] --from WHEN --to WHEN\n\n"
            "Prints each key that differs, with its row before and after.\n\n"
            "With --format undo-sql, it prints one SQL transaction that puts the source back,\n"
            "for you to run with the mysql client. That passes over later edits, and rows\n"
            "that would break a unique index or a foreign key, and reports how many. Where the\n"
            "undo cannot be exact, it prints nothing and exits 1.\n\n"
            "  --transaction ID   as `transactions` and `history` print it; there may be several\n"
            "  --from WHEN        from this instant, or this day's start, as `as-of` takes them\n"
            "  --to WHEN          through this instant, or this day's end\n"
            "  --table T          a source or target name; by default all\n"
            "  --format F         table (the default), csv, tsv, jsonl, parquet or undo-sql\n"
            "  --spreadsheet      with csv: add a BOM, and keep text from being evaluated\n\n"
            "examples:\n"
            "  ziptail diff --from yesterday --to now --table mall_user\n"
            "  ziptail diff --transaction binlog.000042:1871\n"
            "  ziptail diff --transaction binlog.000042:1871 --format undo-sql > undo.sql\n",
    .options = (const char *const[]){"transaction=*",
                                     "from=", "to=", "table=", "format=", "spreadsheet", NULL},
    .max_operands = SIZE_MAX,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = print_diff,
};
