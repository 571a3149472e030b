/* Keys and values as a person types them. One that does not fit is ZT_USAGE. `listed` is the
 * mapping's `key`, which may give the index's columns in another order. */
#ifndef ZT_CLI_TYPED_KEY_H
#define ZT_CLI_TYPED_KEY_H

#include "base/error.h"
#include "model/table.h"

/* Appends the value to a row. */
ZT_MUST_CHECK bool zt_typed_value_put(struct zt_buf *row, const struct zt_column *column,
                                      const char *typed, struct zt_error *err);

/* In the order in which their values are typed. The list lives in `arena`. */
struct zt_names zt_typed_key_columns(struct zt_arena *arena, const struct zt_table *table,
                                     const struct zt_names *listed);
ZT_MUST_CHECK bool zt_typed_key_check_count(const struct zt_table *table,
                                            const struct zt_names *listed, size_t count,
                                            struct zt_error *err);
/* Replaces the contents of `key` with the store's, and appends it for a person to any `text`. */
ZT_MUST_CHECK bool zt_typed_key_read(const struct zt_table *table, const struct zt_names *listed,
                                     const char *const *values, struct zt_buf *key,
                                     struct zt_buf *text, struct zt_error *err);

#endif
