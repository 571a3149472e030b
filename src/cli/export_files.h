/* The half of `export` that writes files. */
#ifndef ZT_CLI_EXPORT_FILES_H
#define ZT_CLI_EXPORT_FILES_H

#include "cli/command.h"

/* For the command's declaration. */
#define ZT_EXPORT_FILES_OPTIONS                                                                    \
    "format=", "part=", "day=", "through=", "wait=", "partial", "output=", "spreadsheet",          \
        "partitioned", "partition-column=", "since="

#define ZT_EXPORT_FILES_HELP                                                                       \
    "With --format, it writes one table's rows as a file, and needs no target.\n\n"                \
    "  --format F      csv, tsv, jsonl, parquet or table\n"                                        \
    "  --part P        all (the default), open, expired or changes\n"                              \
    "  --day D         with expired or changes: the rows of that day's table\n"                    \
    "  --through D     the history as it stood at the end of day D\n"                              \
    "  --wait 10m      wait that long for the day to be complete; else the exit is 75\n"           \
    "  --partial       go on even if the day is not complete\n"                                    \
    "  --output PATH   by default standard output; a name in .gz is compressed\n"                  \
    "  --spreadsheet   with csv: add a BOM, and keep text from being evaluated\n"                  \
    "  --partitioned   with parquet or jsonl: PATH is a folder for Spark or Hive, by day.\n"       \
    "                  With several mappings and no --table, each goes to PATH/TARGET\n"           \
    "  --partition-column NAME   instead of dt\n"                                                  \
    "  --since D       with --partitioned: write only what changed after day D\n\n"                \
    "A day is 2020-06-22, 20200622, 2020/6/22, today or yesterday.\n\n"                            \
    "examples:\n"                                                                                  \
    "  ziptail export --table mall_user --format csv --output users.csv.gz\n"                      \
    "  ziptail export --format tsv --part changes --day yesterday --wait 10m\n"                    \
    "  ziptail export --format parquet --partitioned --output /data/lake \\\n"                     \
    "      --through yesterday --since yesterday --wait 1h\n"

/* Whether one of those options was given. */
bool zt_export_files_is_wanted(const struct zt_invocation *call);

ZT_MUST_CHECK bool zt_export_files(struct zt_invocation *call, struct zt_error *err);

#endif
