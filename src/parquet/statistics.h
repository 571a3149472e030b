/* What lets a reader skip a column chunk: bounds that none of its values lies outside. */
#ifndef ZT_PARQUET_STATISTICS_H
#define ZT_PARQUET_STATISTICS_H

#include "parquet/column.h"

/* Long values get bounds of about this size, which are not among the values. */
#define ZT_BOUND_SIZE 64

struct zt_statistics {
    bool has_bounds;
    struct zt_bound {
        uint8_t bytes[ZT_BOUND_SIZE + 1];
        size_t size;
        bool is_exact;
    } min, max;
};

/* Of the values that are not NULL, as parquet/row.h has them. Beside a NaN there are no bounds,
 * since readers disagree on where it sorts. */
struct zt_statistics zt_statistics_of(const struct zt_parquet_column *column,
                                      const struct zt_bytes *values, size_t count);

void zt_statistics_describe(struct zt_thrift *thrift, unsigned field,
                            const struct zt_statistics *statistics, size_t null_count);

#endif
