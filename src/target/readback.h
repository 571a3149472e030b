/* The rows of a published table, read back as values. */
#ifndef ZT_TARGET_READBACK_H
#define ZT_TARGET_READBACK_H

#include "target/inventory.h"
#include "target/rows.h"

/* Sets only a row's place, form and values. A value that the form's column could not hold comes
 * as its text, in bytes. */
ZT_MUST_CHECK bool zt_readback(const struct zt_target *target, const struct zt_item *table,
                               const struct zt_schema *form, zt_target_row_visitor *visit,
                               void *context, struct zt_error *err);

/* Appends bytes that are equal for a value of the store and that value read back, and for no
 * other value that the server can tell from it. */
void zt_readback_add_comparable(struct zt_buf *out, const struct zt_server *server,
                                const struct zt_column *column, const struct zt_value *value);

#endif
