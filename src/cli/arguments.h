/* Arguments that several commands share. A bad one is ZT_USAGE. */
#ifndef ZT_CLI_ARGUMENTS_H
#define ZT_CLI_ARGUMENTS_H

#include "cli/command.h"
#include "files/listing.h"

/* Whether --table names this mapping, by source or by target. True if it was not given. */
bool zt_table_option_selects(const struct zt_invocation *call, const struct zt_mapping *mapping);
/* The same, but one shard's name selects all shards. */
bool zt_table_option_selects_whole(const struct zt_invocation *call,
                                   const struct zt_mapping *mapping);
/* Fails if --table names no mapping. */
ZT_MUST_CHECK bool zt_table_option_check(const struct zt_invocation *call, struct zt_error *err);

/* The one mapping that --table names, or the only one there is. NULL on failure. */
const struct zt_mapping *zt_one_mapping(const struct zt_invocation *call, struct zt_error *err);
/* The same, but any of several mappings will do if they have one source table. */
const struct zt_mapping *zt_one_source(const struct zt_invocation *call, struct zt_error *err);

/* The index of the option's value, in any letter case, in `words`, which NULL ends; or 0 if the
 * option was not given. */
ZT_MUST_CHECK bool zt_choice_option(const struct zt_invocation *call, const char *name,
                                    const char *const *words, unsigned *choice,
                                    struct zt_error *err);

/* Reads --format, by default `table`, and --spreadsheet. */
ZT_MUST_CHECK bool zt_format_option(const struct zt_invocation *call, enum zt_format *format,
                                    struct zt_error *err);
/* Reads --output, by default NULL. */
ZT_MUST_CHECK bool zt_output_option(const struct zt_invocation *call, const char **path,
                                    struct zt_error *err);

#endif
