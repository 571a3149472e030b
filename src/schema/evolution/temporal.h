/* A date or a time as its column stores it. */
#ifndef ZT_SCHEMA_EVOLUTION_TEMPORAL_H
#define ZT_SCHEMA_EVOLUTION_TEMPORAL_H

#include "schema/evolution/work.h"

/* Appends to `row` what a DATE, DATETIME, TIMESTAMP or TIME column makes of a string or a number.
 * False for a form that is not sure, and for a TIMESTAMP in a zone that we cannot reckon in. */
ZT_MUST_CHECK bool zt_put_temporal(const struct zt_work *work, struct zt_buf *row,
                                   const struct zt_column *column, struct zt_bytes text,
                                   bool is_number);

#endif
