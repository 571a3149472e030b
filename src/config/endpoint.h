/* The sections `source` and `target`. */
#ifndef ZT_CONFIG_ENDPOINT_H
#define ZT_CONFIG_ENDPOINT_H

#include "config/reader.h"

#define ZT_DEFAULT_PORT 3306
/* In the order of enum zt_tls_mode. */
#define ZT_TLS_MODES "preferred, disabled, required, verify_ca, verify_identity"

void zt_config_read_servers(struct zt_config_reader *reader, const struct zt_node *root,
                            struct zt_settings *settings);

#endif
