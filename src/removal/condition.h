/* Whether an operation holds a value, in its row or among those that pruning has carried over. */
#ifndef ZT_REMOVAL_CONDITION_H
#define ZT_REMOVAL_CONDITION_H

#include "model/table.h"

/* As one schema would store it in one of its columns. */
struct zt_wanted_value {
    uint32_t schema;
    size_t column;
    struct zt_bytes value;
};

/* Any of the values meets it. It borrows everything. */
struct zt_condition {
    const struct zt_table *table;
    struct zt_wanted_value *values;
    size_t count;
    bool (*is_same)(void *context, const struct zt_column *column, struct zt_bytes wanted,
                    struct zt_bytes value);
    void *context;
};

bool zt_condition_holds(struct zt_condition *condition, const struct zt_operation *operation);

#endif
