/* Random chains against a model that takes a snapshot at each tick's end and compares them. */
#include "zipper_fixture.h"

#define HOURS 240
#define WIDTH 4 /* the key; a tracked column; an ignored one; one that is dropped midway */

struct row {
    char digits[WIDTH + 1]; /* "": none */
};

struct model {
    struct row at_end[HOURS], soft_deleted[HOURS]; /* by hour */
    int64_t dropped_at, load_day, end;
};

struct snapshot {
    struct row live, soft_deleted;
    bool has_dropped;
};

static int64_t pick(uint64_t *seed, int64_t count)
{
    return (int64_t)(unit_random(seed) % (uint64_t)count);
}

static bool same(const struct row *a, const struct row *b, bool with_ignored, bool has_dropped)
{
    return a->digits[0] && b->digits[0] && a->digits[1] == b->digits[1] &&
           (!with_ignored || a->digits[2] == b->digits[2]) &&
           (has_dropped || a->digits[3] == b->digits[3]);
}

static void play(struct fixture *f, struct model *model, uint64_t *seed)
{
    static const enum zt_operation_kind kinds[] = {ZT_OP_OPEN, ZT_OP_OPEN, ZT_OP_OPEN, ZT_OP_CLOSE,
                                                   ZT_OP_SOFT_DELETE};
    struct row live = {""};
    int64_t last = 0;
    for (int64_t clock = 0; f->operation_count < ZT_COUNT(f->operations); clock += pick(seed, 15)) {
        if (f->table.schema_count == 1 && clock >= model->dropped_at) {
            alter(f, model->dropped_at, "kab");
        }
        if (clock >= HOURS) {
            break;
        }
        bool has_dropped = f->table.schema_count > 1;
        int64_t stamp = !has_dropped && pick(seed, 8) == 0 ? pick(seed, clock + 1) : clock;
        enum zt_operation_kind kind = kinds[pick(seed, ZT_COUNT(kinds))];
        struct row row = {{'1', "1_"[pick(seed, 2)], "12"[pick(seed, 2)]}};
        row.digits[3] = "12\0\0"[pick(seed, 2) + (has_dropped ? 2 : 0)];
        add(f, kind, stamp, row.digits);
        row.digits[3] = (char)(has_dropped ? '_' : row.digits[3]);

        if (kind == ZT_OP_OPEN ? same(&live, &row, true, has_dropped) : !live.digits[0]) {
            continue;
        }
        last = ZT_MAX(last, stamp);
        live = kind == ZT_OP_OPEN ? row : (struct row){""};
        if (kind == ZT_OP_SOFT_DELETE) {
            model->soft_deleted[last] = row;
        }
        for (int64_t hour = last; hour < HOURS; hour++) {
            model->at_end[hour] = live;
        }
    }
}

static struct snapshot take(const struct model *model, int64_t tick, int64_t length)
{
    int64_t end = (tick + 1) * length;
    struct snapshot snapshot = {model->at_end[end - 1], .has_dropped = model->dropped_at < end};
    for (int64_t hour = tick * length; hour < end && !snapshot.live.digits[0]; hour++) {
        if (model->soft_deleted[hour].digits[0]) {
            snapshot.soft_deleted = model->soft_deleted[hour];
        }
    }
    return snapshot;
}

static void expect_row(struct zt_buf *out, const struct zt_mapping *mapping, const struct row *row,
                       int64_t start, int64_t replaced)
{
    bool is_instant = mapping->is_instant;
    zt_buf_printf(out, "%s %lld-", row->digits,
                  (long long)(is_instant ? hours(start) + mapping->instant_offset : start));
    if (replaced >= 0) {
        long long end =
            is_instant ? hours(replaced) + mapping->instant_offset : replaced - mapping->is_closed;
        zt_buf_printf(out, "%lld@%lld", end, is_instant ? (long long)replaced / 24 : end);
    }
    zt_buf_add_text(out, ", ");
}

static void expect_periods(struct zt_buf *out, const struct model *model,
                           const struct zt_mapping *mapping)
{
    int64_t length = mapping->is_instant ? 1 : 24;
    struct row run = {""};
    int64_t start = 0;
    for (int64_t tick = 0; tick < model->end / length; tick++) {
        struct snapshot now = take(model, tick, length);
        if (same(&run, &now.live, mapping->ignore.count == 0, now.has_dropped)) {
            run.digits[2] = now.live.digits[2];
            continue;
        }
        enum zt_keep keep = now.soft_deleted.digits[0] ? mapping->keep : ZT_KEEP_LAST_LIVE;
        if (run.digits[0]) {
            expect_row(out, mapping, keep == ZT_KEEP_DELETED ? &now.soft_deleted : &run, start,
                       tick);
        }
        if (keep == ZT_KEEP_BOTH) {
            expect_row(out, mapping, &now.soft_deleted, tick, tick);
        }
        run = now.live;
        start = tick;
    }
    if (run.digits[0]) {
        expect_row(out, mapping, &run, start, -1);
    }
}

static void expect_changes(struct zt_buf *out, const struct model *model)
{
    struct row before = {""};
    for (int64_t day = model->load_day; day < model->end / 24; day++) {
        struct snapshot now = take(model, day, 24);
        if (now.live.digits[0] && !same(&before, &now.live, true, now.has_dropped)) {
            zt_buf_printf(out, "%s %d %s, ", now.live.digits, (int)day,
                          before.digits[0] ? "update" : "insert");
        } else if (before.digits[0] && !now.live.digits[0]) {
            zt_buf_printf(out, "%s %d delete, ",
                          now.soft_deleted.digits[0] ? now.soft_deleted.digits : before.digits,
                          (int)day);
        }
        before = now.live;
    }
}

UNIT_TEST(random_chains_give_the_snapshots_rows)
{
    uint64_t seed = 1;
    const char *ignored[] = {"b"};
    for (int round = 0; round < 4000; round++) {
        FIXTURE(f, "kabc");
        struct model model = {0};
        model.dropped_at = 1 + pick(&seed, 400);
        model.load_day = pick(&seed, 3);
        model.end = pick(&seed, 2) ? HOURS : 24 * (1 + pick(&seed, HOURS / 24));
        f.until = hours(model.end);
        f.table.load_time.micros = hours(24 * model.load_day + pick(&seed, 24));
        f.mapping.is_instant = pick(&seed, 3) == 0;
        f.mapping.instant_offset = pick(&seed, 2) * 3600 * ZT_SECOND;
        f.mapping.is_closed = !f.mapping.is_instant && pick(&seed, 2);
        f.mapping.keep = (enum zt_keep)pick(&seed, 3);
        f.mapping.ignore = (struct zt_names){ignored, (size_t)pick(&seed, 2)};
        play(&f, &model, &seed);
        fold(&f);

        ZT_LOCAL_BUF(expected);
        expect_periods(&expected, &model, &f.mapping);
        assert_string_equal(zt_buf_text(&f.periods), zt_buf_text(&expected));
        expected.size = 0;
        expect_changes(&expected, &model);
        assert_string_equal(zt_buf_text(&f.changes), zt_buf_text(&expected));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(random_chains_give_the_snapshots_rows)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
