/* A row, as a later schema of its table would hold it. */
#ifndef ZT_MODEL_UPGRADE_H
#define ZT_MODEL_UPGRADE_H

#include "model/schema.h"

struct zt_upgrade;

/* Borrows the schemas. The caller frees the result. */
struct zt_upgrade *zt_upgrade_new(const struct zt_schema *from, const struct zt_schema *to);
void zt_upgrade_free(struct zt_upgrade *upgrade); /* accepts NULL */

/* Replaces the contents of `out`. Each column has the default of `to`, or else the row's value in
 * the column's character set, or else NULL. The value fits only if the types in between kept it. */
void zt_upgrade_row(struct zt_upgrade *upgrade, struct zt_bytes row, struct zt_buf *out);

#endif
