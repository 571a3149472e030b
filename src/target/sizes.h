/* MySQL's limits on names, keys and rows, applied to a mapping's tables before any is made. */
#ifndef ZT_TARGET_SIZES_H
#define ZT_TARGET_SIZES_H

#include "target/layout.h"
#include "target/target.h"

/* The limits of every server. It runs no statement. */
void zt_sizes_check(const struct zt_target *target, const struct zt_layout *layout,
                    struct zt_findings *findings);

/* Those of this server, for a layout that has passed the others. It leaves the layout as narrow as
 * an export would make it at need. An export lets the server itself judge these. */
void zt_sizes_check_server(const struct zt_target *target, struct zt_layout *layout,
                           struct zt_findings *findings);

/* If the server has refused a table or a row for its size, makes `err` say that, and the fix. */
void zt_sizes_explain(const struct zt_target *target, struct zt_layout *layout,
                      struct zt_error *err);

#endif
