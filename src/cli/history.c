/* `history`: every operation of one key. */
#include "files/history.h"

#include "cli/arguments.h"
#include "cli/reading.h"
#include "cli/typed_key.h"
#include "files/printer.h"

static bool print_history(struct zt_invocation *call, struct zt_error *err)
{
    const struct zt_mapping *mapping = zt_one_source(call, err);
    enum zt_format format;
    struct zt_shape shape;
    struct zt_listing listing;
    ZT_LOCAL_READING(reading);
    ZT_LOCAL_BUF(key);
    return mapping && zt_format_option(call, &format, err) &&
           zt_reading_open(&reading, call, mapping, err) &&
           zt_reading_need_rows(&reading, mapping, err) &&
           zt_typed_key_check_count(reading.table, &mapping->source.key, call->operand_count,
                                    err) &&
           zt_typed_key_read(reading.table, &mapping->source.key,
                             (const char *const *)call->operands, &key, NULL, err) &&
           zt_shape_make(&call->arena, reading.table, mapping, INT64_MAX, &shape, err) &&
           zt_history_listing(&call->arena, reading.view, &shape, zt_buf_bytes(&key),
                              format == ZT_FORMAT_TABLE, &listing, err) &&
           zt_print_listing(&listing, format, NULL, err);
}

const struct zt_command zt_history_command = {
    .name = "history",
    .summary = "print every operation of one key",
    .help = "usage: ziptail history [-c FILE] [--table T] [--format F] KEY...\n\n"
            "Prints each operation's time, kind, origin and transaction, and what it changed.\n\n"
            "Give one value for each column of the key, in the key's order. Text must match\n"
            "exactly; a binary value is 0x and hex digits. Put -- before a value like -x.\n\n"
            "  --table T       a source or target name; needed if several tables are mapped\n"
            "  --format F      table (the default), csv, tsv, jsonl or parquet\n"
            "  --spreadsheet   with csv: add a BOM, and keep text from being evaluated\n\n"
            "examples:\n"
            "  ziptail history 1001\n"
            "  ziptail history --table mall.order_line 20931 2 --format jsonl\n",
    .options = (const char *const[]){"table=", "format=", "spreadsheet", NULL},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .config = ZT_CONFIG_NO_PASSWORDS,
    .run = print_history,
};
