/* The sections `source` and `target`. */
#ifndef ZT_CONFIG_ENDPOINT_H
#define ZT_CONFIG_ENDPOINT_H

#include "config/reader.h"

void zt_config_read_servers(struct zt_config_reader *reader, const struct zt_node *root,
                            struct zt_settings *settings);

#endif
