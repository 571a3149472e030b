/* For any chain, mappings and horizon, the rows of the cut chain are those of the whole one that
 * end at the horizon or later. */
#include "zipper_fixture.h"

#include "zipper/pruner.h"

#define DAYS INT64_C(10)
#define MAPPINGS 3

static int64_t pick(uint64_t *seed, int64_t count)
{
    return (int64_t)(unit_random(seed) % (uint64_t)count);
}

/* Columns are dropped, return and come with a default. Commits are late, equal and undone. */
static void play(struct fixture *f, uint64_t *seed)
{
    static const enum zt_operation_kind kinds[] = {ZT_OP_CLOSE, ZT_OP_SOFT_DELETE};
    static const char *const schemas[] = {"kabc", "kab", "kac", "bka", "kabcd", "kad"};
    const char *letters = schemas[0];
    char by_letter[] = "1111......1";
    int64_t altered_at = 0;
    f->table.load_time.micros = hours(pick(seed, 72));
    if (pick(seed, 4) == 0) {
        struct zt_operation *loaded =
            add(f, pick(seed, 2) ? ZT_OP_OPEN : ZT_OP_LOADED_DELETED, pick(seed, 30), "1111");
        loaded->sequence = 0;
        loaded->until.micros = hours(pick(seed, 72));
    }
    for (int64_t clock = 0; clock < 24 * DAYS && f->operation_count < ZT_COUNT(f->operations);
         clock += pick(seed, 15)) {
        if (pick(seed, 10) == 0) {
            letters = schemas[pick(seed, ZT_COUNT(schemas))];
            struct zt_schema *schema = alter(f, altered_at = clock, letters);
            ZT_LOCAL_BUF(value);
            zt_put_integer(&value, 1);
            *ZT_APPEND(&f->arena, schema->defaults, schema->default_count) = (struct zt_default){
                4, zt_bytes_of(zt_arena_copy(&f->arena, value.data, value.size), value.size)};
            schema->default_count = strchr(letters, 'd') != NULL;
        }
        by_letter[pick(seed, 4)] = "112_"[pick(seed, 4)];
        char digits[8] = "";
        for (size_t i = 0; letters[i]; i++) {
            digits[i] = by_letter[letters[i] - 'a'];
        }
        add(f, pick(seed, 12) ? ZT_OP_OPEN : kinds[pick(seed, 2)],
            pick(seed, 8) ? clock : altered_at + pick(seed, clock - altered_at + 1), digits);
    }
}

static void choose_mapping(struct zt_mapping *mapping, uint64_t *seed)
{
    static const char *names[] = {"a", "b", "c"};
    size_t first = (size_t)pick(seed, 3);
    mapping->is_instant = pick(seed, 3) == 0;
    mapping->instant_offset = pick(seed, 2) * 3600 * ZT_SECOND;
    mapping->is_closed = !mapping->is_instant && pick(seed, 2);
    mapping->keep = (enum zt_keep)pick(seed, 3);
    mapping->backfills = pick(seed, 2);
    mapping->ignore = (struct zt_names){names + first, (size_t)pick(seed, 4 - (int64_t)first)};
}

/* Returns how many operations went. Up to `left_over` of them stay, as after a kill. */
static uint64_t prune(struct fixture *f, const struct zt_mapping *mappings, int64_t day,
                      uint64_t left_over)
{
    struct zt_shape shapes[MAPPINGS];
    struct zt_error error;
    for (size_t i = 0; i < MAPPINGS; i++) {
        assert_true(
            zt_shape_make(&f->arena, &f->table, &mappings[i], INT64_MAX, &shapes[i], &error));
    }
    f->table.retention.horizon = hours(24 * day);
    struct zt_pruner *pruner = zt_pruner_new(shapes, MAPPINGS, hours(24 * day));
    for (size_t i = 0; i < f->operation_count && zt_pruner_feed(pruner, &f->operations[i]); i++) {
    }
    struct zt_cut cut = zt_pruner_cut(pruner);
    size_t kept = 0;
    uint64_t to_go = cut.count - ZT_MIN(cut.count, left_over);
    while (to_go < cut.count && f->operations[to_go].time.micros >= hours(24 * day)) {
        to_go++;
    }
    for (size_t i = 0; i < f->operation_count; i++) {
        struct zt_operation operation = f->operations[i];
        if (cut.replacement && operation.sequence == cut.replacement->sequence) {
            struct zt_bytes carried = cut.replacement->carried;
            operation.time = cut.replacement->time;
            operation.carried =
                zt_bytes_of(zt_arena_copy(&f->arena, carried.data, carried.size), carried.size);
        } else if (to_go > 0) {
            assert_true(operation.sequence <= cut.last_sequence);
            to_go--;
            continue;
        }
        f->operations[kept++] = operation;
    }
    f->operation_count = kept;
    zt_pruner_free(pruner);
    return cut.count;
}

struct filter {
    struct fixture *f;
    int64_t day;
};

static void keep_period(void *context, const struct zt_period *period)
{
    const struct filter *filter = context;
    const struct zt_mapping *mapping = &filter->f->mapping;
    if (period->is_open ||
        (mapping->is_instant ? period->end - mapping->instant_offset >= hours(24 * filter->day)
                             : period->end + mapping->is_closed >= filter->day)) {
        note_period(filter->f, period);
    }
}

static void keep_change(void *context, const struct zt_change *change)
{
    const struct filter *filter = context;
    if (change->day >= filter->day) {
        note_change(filter->f, change);
    }
}

static const char *rows_from(struct fixture *f, const struct zt_mapping *mapping, int64_t day)
{
    f->mapping = *mapping;
    f->periods.size = f->changes.size = 0;
    fold_into(
        f, &(struct zt_zipper_sink){keep_period, keep_change, .context = &(struct filter){f, day}});
    return zt_arena_printf(&f->arena, "%s| %s", zt_buf_text(&f->periods), zt_buf_text(&f->changes));
}

UNIT_TEST(the_rows_that_remain_are_unchanged)
{
    uint64_t seed = 1;
    uint64_t removed = 0;
    for (int round = 0; round < 1500; round++) {
        FIXTURE(f, "kabc");
        play(&f, &seed);
        int64_t day = 1 + pick(&seed, DAYS);
        f.until = pick(&seed, 3) ? INT64_MAX : hours(24 * (day + 1 + pick(&seed, 3)));
        struct zt_mapping mappings[MAPPINGS];
        const char *expected[MAPPINGS];
        for (size_t i = 0; i < MAPPINGS; i++) {
            mappings[i] = f.mapping;
            choose_mapping(&mappings[i], &seed);
            expected[i] = rows_from(&f, &mappings[i], day);
        }
        removed += prune(&f, mappings, 1 + pick(&seed, day), 0);
        for (int step = 0; step < 2; step++) {
            removed += prune(&f, mappings, day, step ? 0 : (uint64_t)pick(&seed, 5));
            for (size_t i = 0; i < MAPPINGS; i++) {
                assert_string_equal(rows_from(&f, &mappings[i], -1000), expected[i]);
            }
        }
        assert_int_equal(prune(&f, mappings, day, 0), 0);
    }
    assert_true(removed > 10000);
}

UNIT_TEST(other_settings_start_a_row_no_earlier_than_is_known)
{
    static const char *ignored[] = {"b", "a"};
    FIXTURE(f, "kab");
    add(&f, ZT_OP_OPEN, 24, "111");
    add(&f, ZT_OP_OPEN, 48, "121");
    add(&f, ZT_OP_OPEN, 72, "122");
    struct zt_mapping mapping = f.mapping;
    mapping.is_instant = true;
    mapping.ignore = (struct zt_names){ignored, 1};
    prune(&f, (struct zt_mapping[]){mapping, mapping, mapping}, 5, 0);
    mapping.is_instant = false;
    assert_string_equal(rows_from(&f, &mapping, 0), "122 2-, | ");
    mapping.ignore.count = 2;
    assert_string_equal(rows_from(&f, &mapping, 0), "122 2-, | ");
    mapping.ignore.count = 0;
    assert_string_equal(rows_from(&f, &mapping, 0), "122 3-, | ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_rows_that_remain_are_unchanged),
        cmocka_unit_test(other_settings_start_a_row_no_earlier_than_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
