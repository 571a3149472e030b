/* What each mapping must have in common with the others, and what it must not. */
#ifndef ZT_CONFIG_CONFLICTS_H
#define ZT_CONFIG_CONFLICTS_H

#include "config/reader.h"

/* A mapping that is in no doubt, and where it was written. */
struct zt_written_mapping {
    const struct zt_mapping *mapping;
    const struct zt_node *section;
};

void zt_config_check_conflicts(struct zt_config_reader *reader, struct zt_written_mapping *written,
                               size_t count);

/* Sets their `rules_like`. Whether two of them meet in a table is not known yet. */
void zt_config_compare_patterns(struct zt_table_pattern *patterns, size_t count);

#endif
