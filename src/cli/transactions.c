/* `transactions`: what each one did to each table. */
#include "diff/transactions.h"

#include "base/text.h"
#include "cli/arguments.h"
#include "cli/scope_options.h"
#include "diff/doubts.h"
#include "files/printer.h"

static bool print_transactions(struct zt_invocation *call, struct zt_error *err)
{
    const char *least = zt_option(call, "min-rows");
    uint64_t min_keys = 0;
    if (least && !zt_text_to_number(zt_bytes_text(least), &min_keys)) {
        return ZT_FAIL(err, ZT_USAGE, "--min-rows takes a whole number, like 1000; not '%s'",
                       least);
    }
    enum zt_format format;
    struct zt_scope scope = {0};
    ZT_LOCAL_READING(reading);
    ZT_SCOPED(zt_tallies_free) struct zt_tallies tallies = {0};
    if (!zt_format_option(call, &format, err) ||
        !zt_scope_read_time(&scope, call, "since", "until", err) ||
        !zt_scope_open(&scope, &reading, call, err) || !zt_scope_check(&scope, false, err) ||
        !zt_transactions_count(&scope, reading.folder, &tallies, err)) {
        return false;
    }
    struct zt_listing listing = zt_transactions_listing(&scope, &tallies, min_keys);
    return zt_print_listing(&listing, format, NULL, err);
}

const struct zt_command zt_transactions_command = {
    .name = "transactions",
    .summary = "list transactions, with the rows that each inserted, updated and deleted",
    .help = "usage: ziptail transactions [-c FILE] [--table T] [--format F]\n"
            "                            [--since WHEN] [--until WHEN] [--min-rows N]\n\n"
            "Prints a row for each transaction and table, oldest first. Each key counts once,\n"
            "by its net change. `ziptail diff` shows the rows, or the SQL that undoes them.\n\n"
            "  --since WHEN    from this instant, or this day's start, as `as-of` takes them\n"
            "  --until WHEN    through this instant, or this day's end\n"
            "  --min-rows N    only where it changed at least N rows of the table\n"
            "  --table T       a source or target name; by default all\n"
            "  --format F      table (the default), csv, tsv, jsonl or parquet\n"
            "  --spreadsheet   with csv: add a BOM, and keep text from being evaluated\n\n"
            "examples:\n"
            "  ziptail transactions --since today --min-rows 1000\n"
            "  ziptail transactions --table mall_user --since '2020-06-22 10:30'\n",
    .options = (const char *const[]){"since=", "until=", "min-rows=", "table=", "format=",
                                     "spreadsheet", NULL},
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = print_transactions,
};
