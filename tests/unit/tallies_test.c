/* Tallies in any order, in memory and past it, against an array. */
#include "diff/tallies.h"
#include "store_fixture.h"

#define TIMES 7
#define SEQUENCES 5
#define TABLES 3

struct model {
    uint64_t keys[TIMES * SEQUENCES * TABLES][ZT_CHANGE_TYPES];
    size_t next;
};

/* Some times are before 1970. */
static struct zt_tally tally_at(size_t place)
{
    return (struct zt_tally){(int64_t)(place / TABLES / SEQUENCES) - 3,
                             place / TABLES % SEQUENCES * 200, .table = place % TABLES};
}

static bool check(void *context, const struct zt_tally *tally,
                  __attribute__((unused)) struct zt_error *unused)
{
    struct model *model = context;
    struct zt_tally expected = tally_at(model->next);
    assert_int_equal(tally->time, expected.time);
    assert_int_equal(tally->sequence, expected.sequence);
    assert_int_equal(tally->table, expected.table);
    assert_memory_equal(tally->keys, model->keys[model->next++], sizeof tally->keys);
    return true;
}

UNIT_TEST(sums_come_in_order_whatever_fits_in_memory)
{
    for (size_t limit = 16; limit <= 1024; limit *= 8) {
        struct model model = {0};
        struct zt_tallies tallies = {.folder = path_of("store"), .limit = limit};
        uint64_t seed = limit;
        for (size_t i = 0; i < 3000; i++) {
            size_t place = unit_random(&seed) % ZT_COUNT(model.keys);
            size_t type = unit_random(&seed) % ZT_CHANGE_TYPES;
            struct zt_tally tally = tally_at(place);
            tally.keys[type] = 1;
            model.keys[place][type]++;
            MUST(zt_tallies_add(&tallies, &tally, &err));
        }
        for (int round = 0; round < 2; round++) {
            model.next = 0;
            MUST(zt_tallies_visit(&tallies, check, &model, &err));
            assert_int_equal(model.next, ZT_COUNT(model.keys));
        }
        assert_int_equal(tallies.scratch.table != NULL, limit < 1024);
        zt_tallies_free(&tallies);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(sums_come_in_order_whatever_fits_in_memory)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
