/* One entry under `tables`. */
#ifndef ZT_CONFIG_MAPPING_H
#define ZT_CONFIG_MAPPING_H

#include "config/reader.h"

/* Fills all but the mask key and the fingerprint. An entry that names one table gets no `text`, and
 * its mapping is the `model`. False if any of it is in doubt. */
bool zt_config_read_mapping(struct zt_config_reader *reader, const struct zt_node *section,
                            struct zt_table_pattern *entry);

/* Counts through the written mappings, and then the patterns' models. NULL past the end. */
struct zt_mapping *zt_config_written(struct zt_settings *settings, size_t number);

#endif
