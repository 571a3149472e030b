/* database.table, where `*` and `?` are wildcards except inside backticks. */
#ifndef ZT_CONFIG_PATTERNS_H
#define ZT_CONFIG_PATTERNS_H

#include "config/reader.h"
#include "model/pattern.h"

/* False unless the text is a pattern, and has a wildcard. */
bool zt_config_split_pattern(struct zt_arena *arena, const char *text, struct zt_pattern *pattern);

/* A list of patterns, or one; `otherwise` if the key is left out or has no value. */
struct zt_patterns zt_config_patterns(struct zt_config_reader *reader,
                                      const struct zt_node *section, const char *key,
                                      struct zt_patterns otherwise);

#endif
