/* Names of tables with wildcards. */
#ifndef ZT_MODEL_PATTERN_H
#define ZT_MODEL_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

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

#endif
