/* What becomes of a column's values when the server converts them to its new definition. */
#ifndef ZT_SCHEMA_EVOLUTION_CONVERSION_H
#define ZT_SCHEMA_EVOLUTION_CONVERSION_H

#include "schema/evolution/work.h"

/* Never ZT_COLUMN_CONSTANT. For ZT_COLUMN_UNKNOWN it sets *cause, to words that may follow the
 * column's name. `may_copy` is false only if the server surely left the rows where they were. */
enum zt_column_values zt_conversion_judge(const struct zt_work *work, const struct zt_column *from,
                                          const struct zt_column *to, bool may_copy,
                                          const char **cause);

/* Whether an expression surely computes the same from both, given the same value. */
bool zt_computes_alike(const struct zt_column *from, const struct zt_column *to);

#endif
