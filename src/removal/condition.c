#include "removal/condition.h"

#include "zipper/carried.h"

static bool is_unwanted(void *context, uint64_t schema, uint64_t id, struct zt_bytes value)
{
    const struct zt_condition *condition = context;
    for (size_t i = 0; i < condition->count; i++) {
        const struct zt_wanted_value *wanted = &condition->values[i];
        const struct zt_column *column =
            &condition->table->schemas[wanted->schema].columns[wanted->column];
        if (wanted->schema == schema && column->id == id &&
            condition->is_same(condition->context, column, wanted->value, value)) {
            return false;
        }
    }
    return true;
}

bool zt_condition_holds(struct zt_condition *condition, const struct zt_operation *operation)
{
    const struct zt_schema *schema = &condition->table->schemas[operation->schema];
    for (size_t i = 0; operation->kind != ZT_OP_CLOSE && i < condition->count; i++) {
        const struct zt_wanted_value *wanted = &condition->values[i];
        if (wanted->schema == operation->schema &&
            condition->is_same(condition->context, &schema->columns[wanted->column], wanted->value,
                               zt_row_cell(schema, operation->row, wanted->column))) {
            return true;
        }
    }
    ZT_LOCAL_BUF(rest);
    zt_carried_filter(operation->carried, is_unwanted, condition, &rest);
    return rest.size < operation->carried.size;
}
