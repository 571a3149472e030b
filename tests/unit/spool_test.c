/* The spool, with so little memory that nearly every line goes through its file. */
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "files/spool.h"

#define DAYS 40

static void assert_file_holds(const char *path, const struct zt_buf *expected)
{
    ZT_LOCAL_BUF(content);
    FILE *file = fopen(path, "rbe");
    assert_non_null(file);
    content.size = fread(zt_buf_reserve(&content, expected->size + 1), 1, expected->size + 1, file);
    fclose(file);
    assert_true(zt_bytes_equal(zt_buf_bytes(&content), zt_buf_bytes(expected)));
}

/* The days run from -DAYS up, and every other one has no lines. */
static void fill(struct zt_spool *spool, struct zt_buf expected[DAYS])
{
    uint64_t seed = 1;
    struct zt_error err;
    ZT_LOCAL_BUF(line);
    for (unsigned number = 0; number < 3000; number++) {
        int64_t index = (int64_t)(unit_random(&seed) % DAYS);
        line.size = 0;
        zt_buf_printf(&line, "%0*u\n", number % 1000 == 500 ? 700000 : 1, number);
        zt_buf_add_bytes(&expected[index], zt_buf_bytes(&line));
        assert_true(zt_spool_add(spool, 2 * index - DAYS, zt_buf_bytes(&line), &err));
    }
}

static void check_with_memory(size_t max_bytes)
{
    char folder[] = "/tmp/ziptail-spool-XXXXXX";
    assert_non_null(mkdtemp(folder));
    ZT_LOCAL_BUF(path);
    zt_buf_printf(&path, "%s/day", folder);
    struct zt_buf expected[DAYS] = {0};
    struct zt_spool *spool = zt_spool_new(folder, max_bytes);
    fill(spool, expected);

    const int64_t *days = NULL;
    assert_int_equal(zt_spool_days(spool, &days), DAYS);
    for (size_t i = 0; i < DAYS; i++) {
        struct zt_error err;
        assert_int_equal(days[i], 2 * (int64_t)i - DAYS);
        struct zt_output *output = zt_output_open(zt_buf_text(&path), &err);
        assert_non_null(output);
        assert_true(zt_spool_copy(spool, i, output, &err) && zt_output_finish(output, &err));
        zt_output_close(output);
        assert_file_holds(zt_buf_text(&path), &expected[i]);
        zt_buf_free(&expected[i]);
    }
    zt_spool_free(spool);
    assert_int_equal(unlink(zt_buf_text(&path)), 0);
    assert_int_equal(rmdir(folder), 0);
}

UNIT_TEST(each_day_gets_its_lines_in_order_however_often_memory_fills)
{
    check_with_memory(1);
    check_with_memory(300);
    check_with_memory(SIZE_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_day_gets_its_lines_in_order_however_often_memory_fills),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
