/* One entry under `tables`. */
#ifndef ZT_CONFIG_MAPPING_H
#define ZT_CONFIG_MAPPING_H

#include "config/reader.h"

/* Fills all but the mask key and the fingerprint. False if any of it is in doubt. */
bool zt_config_read_mapping(struct zt_config_reader *reader, const struct zt_node *section,
                            struct zt_mapping *mapping);

#endif
