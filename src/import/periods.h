/* The imported rows, sorted by key, start and end in bounded memory. */
#ifndef ZT_IMPORT_PERIODS_H
#define ZT_IMPORT_PERIODS_H

#include "base/error.h"
#include "model/operation.h"
#include "model/schema.h"

#define ZT_NO_END ((struct zt_moment){INT64_MAX, false})

/* Half-open. Its bytes are borrowed. */
struct zt_imported_period {
    struct zt_bytes key, row;
    struct zt_moment start, end;
    bool is_deletion; /* an increment that says the key went at `start` */
};

struct zt_periods;

/* Sorts in a scratch store in `folder`. Borrows the schema. The caller closes the result. */
struct zt_periods *zt_periods_open(const char *folder, const struct zt_schema *schema,
                                   struct zt_error *err);
void zt_periods_close(struct zt_periods *periods); /* accepts NULL */

/* The key is worked out from the row. */
ZT_MUST_CHECK bool zt_periods_add(struct zt_periods *periods,
                                  const struct zt_imported_period *period, struct zt_error *err);
/* No more may be added. The period lasts until the next call. */
ZT_MUST_CHECK enum zt_step zt_periods_next(struct zt_periods *periods,
                                           struct zt_imported_period *period, struct zt_error *err);

#endif
