#include "rows/conflict.h"

#include "model/value_text.h"

static bool refuse(const struct zt_shape *shape, const struct zt_cell *cells,
                   const struct zt_holding holdings[2], size_t column, int64_t day,
                   struct zt_error *err)
{
    ZT_LOCAL_BUF(key);
    for (size_t i = 0; i < shape->key_count; i++) {
        const struct zt_cell *cell = &cells[shape->key[i]];
        struct zt_value value = zt_value_of(cell->value);
        zt_buf_add_text(&key, i ? ", " : "");
        zt_value_add_labelled(&key, cell->column, &value);
    }
    return ZT_FAIL(err, ZT_NEEDS_FIX,
                   "conflict: %s and %s both held the key %s %s%s, with different values in '%s'. "
                   "If those are two rows, set `shard_column` to keep both; or set `merge: latest` "
                   "to show the latest write",
                   holdings[0].shard, holdings[1].shard, zt_buf_text(&key),
                   day == ZT_NO_DAY ? "at the first load" : "at the end of ",
                   day == ZT_NO_DAY ? "" : zt_day_text(day).text, shape->columns[column].name);
}

bool zt_conflict_check(struct zt_conflict_test *test, struct zt_holding a, struct zt_holding b,
                       int64_t day, struct zt_error *err)
{
    const struct zt_holding holdings[] = {a, b};
    const struct zt_cell *cells[2];
    for (size_t i = 0; i < 2; i++) {
        test->cells[i] = test->cells[i] ? test->cells[i] : zt_cells_new(test->shape);
        cells[i] = zt_cells_of(test->cells[i], holdings[i].image);
    }
    for (size_t i = 0; i < test->shape->column_count; i++) {
        const struct zt_cell *x = &cells[0][i];
        const struct zt_cell *y = &cells[1][i];
        if (x->column && y->column && !zt_values_equal(x->column, x->value, y->column, y->value)) {
            return refuse(test->shape, cells[0], holdings, i, day, err);
        }
    }
    return true;
}

void zt_conflict_test_free(struct zt_conflict_test *test)
{
    for (size_t i = 0; i < ZT_COUNT(test->cells); i++) {
        if (test->cells[i]) {
            zt_cells_free(test->cells[i]);
        }
    }
}
