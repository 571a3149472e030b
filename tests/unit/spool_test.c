/* The spool, with so little memory that nearly every row goes through its file. */
#include "unit.h"

#include <stdlib.h>
#include <unistd.h>

#include "files/spool.h"

#define DAYS 40

static bool gather(void *rows, struct zt_bytes row, struct zt_error *err)
{
    (void)err;
    assert_ptr_equal(memchr(row.data, '\n', row.size), row.data + row.size - 1);
    zt_buf_add_bytes(rows, row);
    return true;
}

/* The days run from -DAYS up, and every other one has no rows. */
static void fill(struct zt_spool *spool, struct zt_buf expected[DAYS])
{
    uint64_t seed = 1;
    struct zt_error err;
    ZT_LOCAL_BUF(row);
    for (unsigned number = 0; number < 3000; number++) {
        int64_t index = (int64_t)(unit_random(&seed) % DAYS);
        row.size = 0;
        zt_buf_printf(&row, "%0*u\n", number % 1000 == 500 ? 700000 : 1, number);
        zt_buf_add_bytes(&expected[index], zt_buf_bytes(&row));
        assert_true(zt_spool_add(spool, 2 * index - DAYS, zt_buf_bytes(&row), &err));
    }
}

static void check_with_memory(size_t max_bytes)
{
    char folder[] = "/tmp/ziptail-spool-XXXXXX";
    assert_non_null(mkdtemp(folder));
    struct zt_buf expected[DAYS] = {0};
    struct zt_spool *spool = zt_spool_new(folder, max_bytes);
    fill(spool, expected);

    const int64_t *days = NULL;
    assert_int_equal(zt_spool_days(spool, &days), DAYS);
    for (size_t i = 0; i < DAYS; i++) {
        struct zt_error err;
        assert_int_equal(days[i], 2 * (int64_t)i - DAYS);
        ZT_LOCAL_BUF(rows);
        assert_true(zt_spool_read(spool, i, gather, &rows, &err));
        assert_true(zt_bytes_equal(zt_buf_bytes(&rows), zt_buf_bytes(&expected[i])));
        zt_buf_free(&expected[i]);
    }
    zt_spool_free(spool);
    assert_int_equal(rmdir(folder), 0);
}

UNIT_TEST(each_day_gets_its_rows_in_order_however_often_memory_fills)
{
    check_with_memory(1);
    check_with_memory(300);
    check_with_memory(SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_day_gets_its_rows_in_order_however_often_memory_fills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
