/* `as-of`: the source's rows at a time in the past. */
#include <sys/stat.h>

#include "base/log.h"
#include "cli/arguments.h"
#include "cli/reading.h"
#include "cli/when.h"
#include "files/printer.h"
#include "files/rows.h"
#include "model/retention.h"
#include "rows/merged_table.h"

/* The first instant whose commits are left out. */
static bool read_until(struct zt_invocation *call, int64_t *until, struct zt_error *err)
{
    /* A day and a time that were not quoted. */
    const char *text =
        call->operand_count == 1
            ? call->operands[0]
            : zt_arena_printf(&call->arena, "%s %s", call->operands[0], call->operands[1]);
    return zt_when_bound(text, true, until, err);
}

static bool warn_of_doubts(const struct zt_reading *reading, int64_t until, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_gap *gaps = NULL;
    size_t gap_count = 0;
    if (!zt_view_read_gaps(reading->view, reading->table, &arena, &gaps, &gap_count, err)) {
        return false;
    }
    const struct zt_table *table = reading->table;
    int64_t began = zt_moment_instant(table->load_time);
    if (until <= began) {
        zt_log_warning("that is before capture began, at %s: rows may be missing, or show later "
                       "values",
                       zt_instant_text(began).text);
    }
    for (size_t i = 0; i < gap_count; i++) {
        const struct zt_gap *gap = &gaps[i];
        if (gap->from < until && until <= gap->to) {
            zt_log_warning("that is in a gap from %s to %s (%s): its changes are dated at its end",
                           zt_instant_text(gap->from).text, zt_instant_text(gap->to).text,
                           gap->cause);
        }
    }
    int64_t stored = zt_table_complete_until(
        table, zt_table_progress(zt_view_state(reading->view), table)->complete_until);
    if (until > stored) {
        zt_log_warning("that is not yet stored in full: changes%s%s may be missing",
                       stored > 0 ? " after " : "", stored > 0 ? zt_instant_text(stored).text : "");
    }
    return true;
}

static bool print_as_of(struct zt_invocation *call, struct zt_error *err)
{
    const struct zt_mapping *mapping = zt_one_source(call, err);
    enum zt_format format;
    const char *path = NULL;
    int64_t until = 0;
    struct zt_shape shape;
    ZT_LOCAL_READING(reading);
    if (!mapping || !zt_format_option(call, &format, err) || !zt_output_option(call, &path, err) ||
        !read_until(call, &until, err) || !zt_reading_open(&reading, call, mapping, err) ||
        !zt_reading_need_rows(&reading, mapping, err) ||
        !zt_retention_check_day(reading.table, zt_day_of(until - 1), err) ||
        !zt_shape_make(&call->arena, reading.table, mapping,
                       zt_merge_whole_until(reading.table, until), &shape, err) ||
        !warn_of_doubts(&reading, until, err)) {
        return false;
    }
    struct zt_listing listing = zt_snapshot_listing(&call->arena, reading.view, &shape);
    /* The store is open, so every file made from here on is the user's. */
    umask(call->user_umask);
    return zt_print_listing(&listing, format, path, err);
}

const struct zt_command zt_as_of_command = {
    .name = "as-of",
    .summary = "print a table's rows as they were at a day's end or an instant",
    .help = "usage: ziptail as-of [-c FILE] [--table T] [--format F] [--output PATH] WHEN\n\n"
            "Prints the source's live rows, in its columns of then, from the store. It warns if\n"
            "WHEN is before capture began, in a gap, or not yet stored.\n\n"
            "WHEN is a day, and means its end: 2020-06-22, 20200622, 2020/6/22 or yesterday.\n"
            "Or it is an instant: now, a time in time_zone, or ISO 8601 with an offset.\n\n"
            "  --table T       a source or target name; needed if several tables are mapped\n"
            "  --format F      table (the default), csv, tsv, jsonl or parquet\n"
            "  --output PATH   by default standard output; a name in .gz is compressed\n"
            "  --spreadsheet   with csv: add a BOM, and keep text from being evaluated\n\n"
            "examples:\n"
            "  ziptail as-of 2020-06-22\n"
            "  ziptail as-of --table mall_user '2020-06-22 10:30:00'\n"
            "  ziptail as-of 2020-06-22T02:30:00Z --format csv > users.csv\n"
            "  ziptail as-of yesterday --format parquet --output users.parquet\n",
    .options = (const char *const[]){"table=", "format=", "output=", "spreadsheet", NULL},
    .min_operands = 1,
    .max_operands = 2,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = print_as_of,
};
