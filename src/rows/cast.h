/* A walk gives each value in the type that it had. This is for outputs whose columns have one type
 * each. One thread per caster. */
#ifndef ZT_ROWS_CAST_H
#define ZT_ROWS_CAST_H

#include "rows/walk.h"

struct zt_caster;

/* To the types of these columns, which it borrows. The caller frees the result. */
struct zt_caster *zt_caster_new(const struct zt_column *columns, size_t count);
void zt_caster_free(struct zt_caster *caster);

/* One value for each of the columns. They last until the next call, and may borrow from `typed`.
 * Fails if one does not fit. */
ZT_MUST_CHECK bool zt_cast(struct zt_caster *caster, const struct zt_typed_value *typed,
                           struct zt_value *values, struct zt_error *err);

#endif
