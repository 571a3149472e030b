/* Which keys exist, and where. */
#ifndef ZT_CONFIG_KEYS_H
#define ZT_CONFIG_KEYS_H

#include "config/reader.h"

/* Reports every unknown, misplaced or repeated key, and every section that is none. */
void zt_config_check_keys(struct zt_config_reader *reader, struct zt_node *root);

#endif
