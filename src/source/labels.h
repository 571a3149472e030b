/* The true labels of ENUM and SET columns. The catalog prints '?' for a character beyond U+FFFF. */
#ifndef ZT_SOURCE_LABELS_H
#define ZT_SOURCE_LABELS_H

#include "model/schema.h"
#include "sql/connection.h"

/* Replaces each label that may be misprinted with the server's own, in `arena`. MySQL 5.7 and 8
 * show only those that a row holds; the others are left marked as unconfirmed. */
ZT_MUST_CHECK bool zt_labels_confirm(struct zt_sql *sql, struct zt_arena *arena,
                                     const char *database, const char *table,
                                     struct zt_column *column, struct zt_error *err);

bool zt_schema_has_unconfirmed_label(const struct zt_schema *schema);
bool zt_row_has_unconfirmed_label(const struct zt_schema *schema, struct zt_bytes row);

#endif
