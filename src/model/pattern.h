/* Names of tables with wildcards. */
#ifndef ZT_MODEL_PATTERN_H
#define ZT_MODEL_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

#include "model/table_name.h"

/* In both, `*` is any run of characters, `?` is one, and a backslash makes the next one plain. */
struct zt_pattern {
    const char *database, *table;
};

struct zt_patterns {
    const struct zt_pattern *items;
    size_t count;
};

/* All text is UTF-8. With `folds_names`, letter case does not count. */
bool zt_patterns_match(struct zt_patterns patterns, const char *database, const char *table,
                       bool folds_names);

/* Whether it may match a table there that is not passed over. */
bool zt_pattern_matches_database(struct zt_pattern pattern, const char *database, bool folds_names);

/* How ziptail's own tables in a target are known: by name, or by the start of their comment. */
#define ZT_STATE_TABLE "ziptail_state"
#define ZT_ERASURES_TABLE "ziptail_erasures"
#define ZT_WORK_TABLE_PREFIX "_ziptail_"
#define ZT_PUBLISHED_COMMENT "Kept by ziptail for "

/* Whether all mappings share a table of that name. */
bool zt_name_is_reserved(const char *table);
bool zt_name_is_ziptails(const char *table);
/* That, or in the server's own schemas, or a working copy of a tool that changes schemas. */
bool zt_name_is_passed_over(struct zt_table_name name, bool folds_names);

#endif
