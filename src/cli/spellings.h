/* Texts that differ in their bytes, and are one value to the source, as `Ann` and `ann` mostly are.
 * Only the server knows its collations, so it is asked about each pair that looks alike. */
#ifndef ZT_CLI_SPELLINGS_H
#define ZT_CLI_SPELLINGS_H

#include "base/index.h"
#include "cli/command.h"
#include "model/table.h"

/* Set `call`, and zero the rest. It connects at the first question. The owner frees it. */
struct zt_spellings {
    struct zt_invocation *call;
    struct zt_sql *sql;
    struct zt_index answers;
    struct zt_error failure; /* of the first question that had no answer; its kind is 0 if none */
};

void zt_spellings_free(struct zt_spellings *spellings);

/* Appends a text that is the same for two keys of the schema if they look alike. */
void zt_key_add_outline(struct zt_buf *out, const struct zt_schema *schema, struct zt_bytes key);

/* For two values of model/value.h. Both are false after a failure, unless the bytes are equal. */
bool zt_spellings_same_value(struct zt_spellings *spellings, const struct zt_column *column,
                             struct zt_bytes a, struct zt_bytes b);
/* For two keys, under every collation that the table has had. */
bool zt_spellings_same_key(struct zt_spellings *spellings, const struct zt_table *table,
                           struct zt_bytes a, struct zt_bytes b);

#endif
