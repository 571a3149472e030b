/* MySQL's limits on names, keys and rows, applied to a mapping's tables before any is made. */
#ifndef ZT_TARGET_SIZES_H
#define ZT_TARGET_SIZES_H

#include "target/layout.h"

void zt_sizes_check(const struct zt_server *server, const struct zt_shape *shape,
                    const struct zt_layout *layout, struct zt_findings *findings);

#endif
