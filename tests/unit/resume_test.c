/* Walks that go on from bookmarks, against the fold of whole chains. */
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#include "rows/resume.h"
#include "rows/walk.h"
#include "store/bookmarks.h"
#include "store_fixture.h"
#include "zipper_fixture.h"

#define KEYS 3
/* The first operations of a chain, and those after its last bookmark. */
#define FEW (2 * (uint64_t)ZT_BOOKMARK_SPACING)

static struct zt_bytes key_bytes[KEYS] = {
    {(const uint8_t *)"a", 1}, {(const uint8_t *)"b", 1}, {(const uint8_t *)"c", 1}};
static const struct zt_key_list all_keys = {key_bytes, .count = KEYS};

/* A store, and the same chains in memory. */
struct world {
    struct fixture f;
    struct writing writing;
    struct zt_table *stored;
    struct zt_operation *chains[KEYS];
    size_t lengths[KEYS];
    uint64_t sequence;
    uint64_t folded; /* by the last walk */
    uint64_t seed;
};

static struct world make_world(const char *name, uint64_t seed)
{
    struct world w = {make_fixture("kabc"), start_writing(name), .seed = seed};
    w.stored = zt_writer_add_table(w.writing.writer, "d", "t");
    w.f.table.id = w.stored->id;
    w.f.table.state = ZT_TABLE_FOLLOWED;
    w.f.mapping.target = "t";
    w.f.mapping.fingerprint = "";
    w.f.mapping.mask_key = LITERAL_BYTES("key");
    return w;
}

static void free_world(struct world *w)
{
    stop_writing(w->writing);
    free_fixture(&w->f);
}

#define WORLD(name, folder, seed) ZT_SCOPED(free_world) struct world name = make_world(folder, seed)

static int64_t pick(struct world *w, int64_t count)
{
    return (int64_t)(unit_random(&w->seed) % (uint64_t)count);
}

static struct zt_operation make(struct world *w, enum zt_operation_kind kind, int64_t hour,
                                const char *digits)
{
    w->f.operation_count = 0;
    return *add(&w->f, kind, hour, digits);
}

static void store(struct world *w, size_t key, struct zt_operation operation)
{
    struct zt_writer *writer = w->writing.writer;
    if (operation.origin == ZT_ORIGIN_LOAD) {
        MUST(zt_writer_put_loaded(writer, w->stored, key_bytes[key], &operation, &err));
    } else {
        MUST(zt_writer_put(writer, w->stored, key_bytes[key], &operation, &err));
        zt_writer_end(writer, (struct zt_bytes){0});
        w->sequence = zt_writer_state(writer)->progress.sequence;
    }
    operation.sequence = w->sequence;
    *ZT_APPEND(&w->f.arena, w->chains[key], w->lengths[key]) = operation;
}

static void commit(struct world *w, int64_t complete_hour)
{
    zt_writer_state(w->writing.writer)->progress.complete_until = hours(complete_hour);
    MUST(zt_writer_commit(w->writing.writer, false, &err));
}

/* Which walk: of these days; or with no days, since a sequence or else of all. */
struct request {
    const struct zt_selection *days;
    bool is_increment;
    uint64_t since;
};

struct transcript {
    const struct zt_shape *shape;
    const struct zt_selection *days;
    struct zt_bytes key;
    bool is_outdated;
    struct zt_buf text;
};

static void write_row(struct transcript *t, const struct zt_cell *cells, int64_t day, int64_t from,
                      int64_t to)
{
    if (t->days && (day < t->days->first_day || day > t->days->last_day)) {
        return;
    }
    zt_buf_printf(&t->text, "%c%c %" PRId64 " %" PRId64 " %" PRId64, t->is_outdated ? '-' : '+',
                  t->key.data[0], day, from, to);
    for (size_t i = 0; i < t->shape->column_count; i++) {
        zt_buf_add_byte(&t->text, ' ');
        zt_buf_add_hex(&t->text, cells[i].value);
    }
    zt_buf_add_byte(&t->text, '\n');
}

static void write_period(void *context, const struct zt_period *period)
{
    write_row(context, period->cells, period->is_open ? ZT_OPEN_PARTITION : period->filed_under,
              period->start, period->end);
}

static void write_change(void *context, const struct zt_change *change)
{
    write_row(context, change->cells, change->day, -1, change->type);
}

static bool write_walked(void *context, const struct zt_typed_row *row, struct zt_error *error)
{
    (void)error;
    struct transcript *t = context;
    t->key = row->key;
    t->is_outdated = row->is_outdated;
    if (row->period) {
        write_period(t, row->period);
    } else {
        write_change(t, row->change);
    }
    return true;
}

static void fold_whole_chains(struct world *w, struct request request, struct transcript *t)
{
    static const struct zt_zipper_sink nowhere = {0};
    bool has_changes = request.days ? request.days->is_changes : w->f.mapping.changes != NULL;
    const struct zt_zipper_sink sink = {request.days && has_changes ? NULL : write_period,
                                        has_changes ? write_change : NULL, .context = t};
    struct zt_zipper *zipper = zt_zipper_new(t->shape);
    for (size_t key = 0; key < KEYS; key++) {
        bool is_new = !request.is_increment;
        t->key = key_bytes[key];
        zt_zipper_reset(zipper);
        for (size_t i = 0; i < w->lengths[key]; i++) {
            const struct zt_operation *operation = &w->chains[key][i];
            if (!is_new && operation->sequence > request.since && !zt_zipper_has_ended(zipper)) {
                is_new = t->is_outdated = true;
                zt_zipper_tail(zipper, &sink);
                t->is_outdated = false;
            }
            zt_zipper_feed(zipper, operation, is_new ? &sink : &nowhere);
        }
        zt_zipper_tail(zipper, is_new ? &sink : &nowhere);
    }
    zt_zipper_free(zipper);
}

static void check(struct world *w, struct request request)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_shape shape;
    MUST(zt_shape_make(&arena, &w->f.table, &w->f.mapping, w->f.until, &shape, &err));
    struct transcript expected = {&shape, .days = request.days};
    struct transcript found = {.shape = &shape};
    fold_whole_chains(w, request, &expected);

    struct zt_walk walk = {open_view(w->writing.store), &shape, write_walked, .context = &found};
    MUST(request.days           ? zt_walk_days(&walk, *request.days, &err)
         : request.is_increment ? zt_walk_since(&walk, &all_keys, request.since, &err)
                                : zt_walk_all(&walk, UINT64_MAX, &err));
    zt_view_close(walk.view);
    w->folded = walk.operations_folded;
    assert_string_equal(zt_buf_text(&found.text), zt_buf_text(&expected.text));
    zt_buf_free(&found.text);
    zt_buf_free(&expected.text);
}

static void check_all(struct world *w)
{
    check(w, (struct request){0});
}

static void check_since(struct world *w, uint64_t sequence)
{
    check(w, (struct request){.is_increment = true, .since = sequence});
}

static void check_days(struct world *w, bool is_changes, int64_t first, int64_t last)
{
    check(w, (struct request){.days = &(struct zt_selection){is_changes, first, last}});
}

static void write_value(struct zt_buf *text, struct zt_value value)
{
    zt_buf_printf(text, " %d:", value.kind);
    if (zt_kind_has_bytes(value.kind)) {
        zt_buf_add_hex(text, value.bytes);
    } else if (value.kind != ZT_VALUE_NULL) {
        zt_buf_add_digits(text, value.number, 1);
    }
}

static void write_live(void *context, const struct zt_cell *cells)
{
    struct transcript *t = context;
    for (size_t i = 0; i < t->shape->column_count; i++) {
        write_value(&t->text, zt_value_of(cells[i].value));
    }
}

static bool write_walked_live(void *context, const struct zt_typed_row *row, struct zt_error *error)
{
    (void)error;
    struct transcript *t = context;
    for (size_t i = 0; i < t->shape->column_count; i++) {
        write_value(&t->text, row->values[i].value);
    }
    return true;
}

static void check_live(struct world *w, int64_t until)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_shape shape;
    MUST(zt_shape_make(&arena, &w->f.table, &w->f.mapping, until, &shape, &err));
    struct transcript expected = {.shape = &shape};
    struct transcript found = {.shape = &shape};
    const struct zt_zipper_sink sink = {.live = write_live, .context = &expected};
    struct zt_zipper *zipper = zt_zipper_new(&shape);
    for (size_t key = 0; key < KEYS; key++) {
        zt_zipper_reset(zipper);
        for (size_t i = 0; i < w->lengths[key]; i++) {
            zt_zipper_feed(zipper, &w->chains[key][i], &sink);
        }
        zt_zipper_tail(zipper, &sink);
    }
    zt_zipper_free(zipper);

    struct zt_walk walk = {open_view(w->writing.store), &shape, write_walked_live,
                           .context = &found};
    MUST(zt_walk_live(&walk, &err));
    zt_view_close(walk.view);
    w->folded = walk.operations_folded;
    assert_string_equal(zt_buf_text(&found.text), zt_buf_text(&expected.text));
    zt_buf_free(&found.text);
    zt_buf_free(&expected.text);
}

static void choose_settings(struct world *w)
{
    static const char *names[] = {"b", "c", "a"};
    struct zt_mapping *mapping = &w->f.mapping;
    mapping->is_instant = pick(w, 3) == 0;
    mapping->is_closed = !mapping->is_instant && pick(w, 2);
    mapping->keep = (enum zt_keep)pick(w, 3);
    mapping->changes = pick(w, 2) ? "changes" : NULL;
    mapping->ignore = (struct zt_names){names, (size_t)pick(w, 4)};
    mapping->mask = (struct zt_names){names + pick(w, 3), pick(w, 6) == 0};
    mapping->fingerprint = zt_arena_printf(&w->f.arena, "%" PRIu64, w->seed);
}

static void load(struct world *w)
{
    w->f.table.load_time.micros = hours(30);
    for (size_t key = 1; key < KEYS; key++) {
        struct zt_operation operation =
            make(w, pick(w, 2) ? ZT_OP_OPEN : ZT_OP_LOADED_DELETED, pick(w, 30), "1111");
        operation.origin = ZT_ORIGIN_LOAD;
        operation.until.micros = operation.kind == ZT_OP_OPEN ? 0 : hours(3 + pick(w, 40));
        store(w, key, operation);
    }
}

/* Each burst has its own pace, and changes its own few columns. */
static void play_burst(struct world *w, size_t key, int64_t *clock, char row[static 5])
{
    size_t width = zt_table_schema(&w->f.table)->column_count;
    int64_t changing = pick(w, 8);
    int64_t calm = 1 + pick(w, 150);
    bool deletes = pick(w, 3) == 0;
    for (int64_t left = pick(w, 2) ? pick(w, 4) : pick(w, 300); left > 0; left--) {
        *clock += pick(w, calm) == 0 ? pick(w, 20) : 0;
        for (size_t i = 1; i < width; i++) {
            row[i] = (char)(changing >> (i - 1) & 1 ? "12_"[pick(w, 3)] : row[i]);
        }
        enum zt_operation_kind kind = ZT_OP_OPEN;
        if (deletes && pick(w, 3) == 0) {
            kind = pick(w, 2) ? ZT_OP_CLOSE : ZT_OP_SOFT_DELETE;
        }
        int64_t hour = pick(w, 10) == 0 ? pick(w, *clock + 1) : *clock;
        hour += pick(w, 400) == 0 ? pick(w, 100) : 0;
        struct zt_operation operation =
            make(w, kind, hour, zt_arena_copy(&w->f.arena, row, kind == ZT_OP_CLOSE ? 0 : width));
        operation.time.is_wall = pick(w, 50) == 0;
        store(w, key, operation);
    }
}

static void check_random_days(struct world *w, int64_t today)
{
    int64_t first = today - pick(w, pick(w, 4) ? 2 : today + 1);
    w->f.until = pick(w, 3) ? INT64_MAX : hours(24 * (1 + first + pick(w, 2)));
    if (pick(w, 2)) {
        check_days(w, pick(w, 2), first, first);
    } else {
        check_days(w, false, pick(w, 8) ? first : INT64_MIN, ZT_OPEN_PARTITION);
    }
}

UNIT_TEST(random_walks_give_the_rows_of_whole_folds)
{
    static const char *const schemas[] = {"kab", "kac", "kabc", "kdab", "kb"};
    size_t resumed_increments = 0;
    size_t resumed_days = 0;
    for (uint64_t seed = 1; seed <= 40; seed++) {
        WORLD(w, zt_arena_printf(&test_arena, "%" PRIu64, seed), seed);
        char rows[KEYS][5] = {"1111", "2111", "3111"};
        int64_t clock = 30;
        int64_t pin = INT64_MAX;
        uint64_t published = 0;
        choose_settings(&w);
        load(&w);
        for (int round = 0; round < 30; round++) {
            if (pick(&w, 12) == 0) {
                alter(&w.f, clock - pick(&w, 30), schemas[pick(&w, ZT_COUNT(schemas))]);
            }
            if (pick(&w, 20) == 0) {
                choose_settings(&w);
            }
            if (pick(&w, 8) == 0) {
                pin = pick(&w, 3) ? INT64_MAX : hours(24 * (1 + pick(&w, clock / 24 + 2)));
            }
            uint64_t total = 0;
            for (size_t key = 0; key < KEYS; key++) {
                play_burst(&w, key, &clock, rows[key]);
                total += w.lengths[key];
            }
            commit(&w, clock - pick(&w, 30));

            w.f.until = pin;
            if (pick(&w, 10) == 0) {
                check_all(&w);
            } else {
                check_since(&w,
                            pick(&w, 10) ? published : (uint64_t)pick(&w, 1 + (int64_t)published));
                resumed_increments += pin == INT64_MAX && w.folded < total;
            }
            published = pick(&w, 5) ? w.sequence : published;
            for (int i = 0; i < 2; i++) {
                check_random_days(&w, clock / 24);
            }
            w.f.until = INT64_MAX;
            check_days(&w, false, clock / 24, ZT_OPEN_PARTITION);
            resumed_days += w.folded < total;
            check_live(&w, hours(round % 3 ? clock + round % 2 : clock * round / 30));
        }
    }
    assert_true(resumed_increments > 500 && resumed_days > 500);
}

/* Changes the column `b` of the first key, and moves on an hour after every `per_hour` times. */
static int64_t add_updates(struct world *w, int64_t hour, int64_t count, int64_t per_hour)
{
    for (int64_t i = 1; i <= count; i++) {
        hour += i % per_hour == 0;
        store(w, 0, make(w, ZT_OP_OPEN, hour, w->lengths[0] % 2 ? "1111" : "1121"));
    }
    commit(w, hour);
    return hour;
}

UNIT_TEST(one_more_change_folds_few_operations)
{
    const char *ignored[] = {"b"};
    for (int kind = 0; kind < 16; kind++) {
        WORLD(w, zt_arena_printf(&test_arena, "%d", kind), 1);
        w.f.mapping.is_instant = kind & 1;
        w.f.mapping.is_closed = kind == 2;
        w.f.mapping.ignore = (struct zt_names){ignored, (kind & 4) != 0};
        w.f.mapping.changes = "changes";
        int64_t hour = add_updates(&w, 30, 5000, kind & 8 ? 10 : INT64_MAX);
        if (kind & 2) {
            check_all(&w);
        } else {
            check_since(&w, 0);
        }
        assert_int_equal(w.folded, 5000);
        hour = add_updates(&w, hour + 24, 1, 1);
        int64_t first_day = hour / 24 - w.f.mapping.is_closed;
        check_days(&w, false, INT64_MIN, ZT_OPEN_PARTITION);
        check_days(&w, true, hour / 24 - 1, hour / 24 - 1);

        for (int i = 0; i < 2; i++) {
            /* The second time, as after an export that failed. */
            check_since(&w, 5000);
            assert_in_range(w.folded, 1, FEW + 1);
            check_days(&w, false, first_day, ZT_OPEN_PARTITION);
            assert_in_range(w.folded, 1, FEW + 1);
            check_days(&w, true, hour / 24, hour / 24);
            assert_in_range(w.folded, 1, FEW + 1);
        }
        add_updates(&w, hour, 1000, INT64_MAX);
        for (int i = 0; i < 2; i++) {
            check_since(&w, 5001);
            assert_in_range(w.folded, 1000, FEW + 1000);
        }
        add_updates(&w, hour, 1, 1);
        check_since(&w, 6001);
        assert_in_range(w.folded, 1, FEW + 1);
    }
}

UNIT_TEST(live_rows_fold_few_operations_once_a_walk_has_come_by)
{
    WORLD(w, "store", 1);
    int64_t hour = add_updates(&w, 30, 5000, 10);
    check_live(&w, hours(31));
    assert_int_equal(w.folded, 10);
    check_live(&w, hours(hour + 1));
    assert_int_equal(w.folded, 5000);
    hour = add_updates(&w, hour + 1, 30, 10);
    check_live(&w, hours(hour + 1));
    assert_in_range(w.folded, 30, FEW + 30);
    check_live(&w, hours(130));
    assert_int_equal(w.folded, 1000);
}

UNIT_TEST(a_late_stamp_ends_the_live_rows_only_if_it_changes_something)
{
    static const char *const late_rows[] = {"1111", "1911"};
    for (size_t i = 0; i < ZT_COUNT(late_rows); i++) {
        WORLD(w, late_rows[i], 1);
        store(&w, 0, make(&w, ZT_OP_OPEN, 30, "1111"));
        store(&w, 0, make(&w, ZT_OP_OPEN, 99, late_rows[i]));
        store(&w, 0, make(&w, ZT_OP_OPEN, 31, "1121"));
        store(&w, 1, make(&w, ZT_OP_OPEN, 31, "2111"));
        commit(&w, 100);
        check_live(&w, hours(40));
        assert_int_equal(w.folded, 4 - i);
    }
}

/* Gives one of the first key's operations another row, or with NULL removes it. */
static void rewrite(struct world *w, size_t index, const char *digits)
{
    struct zt_operation *operation = &w->chains[0][index];
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(value);
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_chain_key_write(&key,
                       (struct zt_chain_key){w->stored->id, key_bytes[0], operation->sequence});
    if (digits) {
        operation->row = make(w, ZT_OP_OPEN, 0, digits).row;
        zt_operation_write_head(&value, operation);
        zt_buf_add_bytes(&value, operation->row);
        zt_batch_put(batch, zt_buf_bytes(&key), zt_buf_bytes(&value));
    } else {
        memmove(operation, operation + 1, (--w->lengths[0] - index) * sizeof *operation);
        zt_batch_delete(batch, zt_buf_bytes(&key));
    }
    MUST(zt_db_write(w->writing.store->db, batch, &err));
}

UNIT_TEST(a_bookmark_is_dropped_with_the_operations_that_it_rests_on)
{
    /* One that the fold no longer holds, the run's first row, and the last before the bookmark. */
    static const struct {
        size_t index;
        const char *digits;
    } edits[] = {{0, NULL}, {239, NULL}, {239, "1911"}, {639, NULL}, {639, "1911"}};
    const char *ignored[] = {"b"};
    for (size_t i = 0; i < ZT_COUNT(edits); i++) {
        WORLD(w, zt_arena_printf(&test_arena, "%zu", i), 1);
        w.f.mapping.ignore = (struct zt_names){ignored, 1};
        add_updates(&w, 30, 240, INT64_MAX);
        add_updates(&w, 50, 410, 10);
        check_all(&w);
        rewrite(&w, edits[i].index, edits[i].digits);
        add_updates(&w, 100, 1, 1);
        check_since(&w, 650);
        assert_int_equal(w.folded, w.lengths[0]);
    }
}

UNIT_TEST(damage_to_the_bookmarks_costs_only_time)
{
    WORLD(w, "store", 1);
    add_updates(&w, 30, 201, 10);
    check_all(&w);
    ZT_SCOPED(zt_file_close)
    int file = open(path_of("store/" ZT_DATA_FOLDER "/" ZT_BOOKMARKS_FILE), O_RDWR);
    off_t size = lseek(file, 0, SEEK_END);
    assert_true(size > 0);
    for (off_t at = size - size % 4096; at < size; at++) {
        uint8_t byte = 0;
        assert_int_equal(pread(file, &byte, 1, at), 1);
        byte ^= 1;
        assert_int_equal(pwrite(file, &byte, 1, at), 1);
        check_since(&w, 200);
        assert_int_equal(w.folded, 201);
        check_all(&w);
    }
    check_since(&w, 200);
    assert_in_range(w.folded, 1, FEW);
}

UNIT_TEST(a_full_cache_keeps_the_heaviest)
{
    static const uint8_t value[1500];
    struct writing writing = start_writing("store");
    struct zt_view *view = open_view(writing.store);
    struct zt_bookmarks *cache = zt_bookmarks_open(view);
    const uint64_t count = 20000;
    size_t kept = 0;
    for (uint64_t i = 0; i < count; i++) {
        zt_bookmarks_put(cache, zt_bytes_of(&i, sizeof i), i % 1000 == 0 ? 1000 : 1,
                         zt_bytes_of(value, sizeof value));
    }
    for (uint64_t i = 0; i < count; i++) {
        size_t size = zt_bookmarks_get(cache, zt_bytes_of(&i, sizeof i)).size;
        assert_true(size == sizeof value || (size == 0 && i % 1000 != 0));
        kept += size > 0;
    }
    assert_in_range(kept, 7000, 8192);
    zt_bookmarks_close(cache);
    zt_view_close(view);
    stop_writing(writing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(random_walks_give_the_rows_of_whole_folds),
        STORE_TEST(one_more_change_folds_few_operations),
        STORE_TEST(live_rows_fold_few_operations_once_a_walk_has_come_by),
        STORE_TEST(a_late_stamp_ends_the_live_rows_only_if_it_changes_something),
        STORE_TEST(a_bookmark_is_dropped_with_the_operations_that_it_rests_on),
        STORE_TEST(damage_to_the_bookmarks_costs_only_time),
        STORE_TEST(a_full_cache_keeps_the_heaviest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
