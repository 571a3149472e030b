/* Tables that move between cohorts, whose writers work at once, against a model. */
#include "store_fixture.h"

#define TABLES 5
#define KEYS 4
#define STEPS 400

static const char *const names[TABLES] = {"a", "b", "c", "d", "e"};

/* A table's operations on each key, as the stamps that their rows hold. */
struct chains {
    uint32_t stamps[KEYS][STEPS];
    size_t counts[KEYS];
};

struct game {
    uint64_t seed;
    struct zt_store *store;
    struct zt_writers writers;
    struct chains written[TABLES], committed[TABLES];
};

static size_t below(struct game *game, size_t limit)
{
    return unit_random(&game->seed) % limit;
}

static size_t number_of(const struct zt_table *table)
{
    return (size_t)(table->name[0] - 'a');
}

static void note_commit(struct game *game, struct zt_writer *writer)
{
    const struct zt_store_state *state = zt_writer_state(writer);
    for (size_t i = 0; i < state->table_count; i++) {
        game->committed[number_of(state->tables[i])] = game->written[number_of(state->tables[i])];
    }
}

static void note_loss(struct game *game, struct zt_writer *writer)
{
    const struct zt_store_state *state = zt_writer_state(writer);
    for (size_t i = 0; i < state->table_count; i++) {
        game->written[number_of(state->tables[i])] = game->committed[number_of(state->tables[i])];
    }
}

static void write_one(struct game *game, struct zt_writer *writer, const struct zt_table *table,
                      uint32_t stamp)
{
    uint8_t key = (uint8_t)below(game, KEYS);
    struct zt_bytes row = zt_bytes_of(&stamp, sizeof stamp);
    struct chains *chains = &game->written[number_of(table)];
    MUST(zt_writer_put(writer, table, zt_bytes_of(&key, 1), &(struct zt_operation){.row = row},
                       &err));
    zt_writer_end(writer, row);
    chains->stamps[key][chains->counts[key]++] = stamp;
}

static void assert_chain(struct zt_view *view, struct zt_cursor *cursor,
                         const struct chains *chains, uint8_t key)
{
    struct zt_operation operation;
    zt_cursor_seek(cursor, zt_bytes_of(&key, 1));
    for (size_t i = 0; i < chains->counts[key]; i++) {
        struct zt_bytes expected = zt_bytes_of(&chains->stamps[key][i], sizeof(uint32_t));
        ZT_LOCAL_BUF(label);
        assert_int_equal(zt_cursor_next(cursor, &operation, &err), ZT_STEP_ITEM);
        assert_true(zt_bytes_equal(operation.row, expected));
        MUST(zt_view_add_label(view, operation.sequence, &label, &err));
        assert_true(zt_bytes_equal(zt_buf_bytes(&label), expected));
    }
    assert_int_equal(zt_cursor_next(cursor, &operation, &err), ZT_STEP_END);
}

static void assert_committed(struct game *game)
{
    uint32_t only = (uint32_t)below(game, TABLES + 1);
    struct zt_view *view = zt_view_open_table(game->store, only, &err);
    MUST(view);
    const struct zt_store_state *state = zt_view_state(view);
    assert_int_equal(state->table_count, only ? 1 : TABLES);
    for (size_t i = 0; i < state->table_count; i++) {
        struct zt_cursor *cursor = zt_cursor_open(view, state->tables[i]);
        for (uint8_t key = 0; key < KEYS; key++) {
            assert_chain(view, cursor, &game->committed[number_of(state->tables[i])], key);
        }
        zt_cursor_close(cursor);
    }
    zt_view_close(view);
}

static void split(struct game *game, struct zt_writer *writer, struct zt_table *table)
{
    struct zt_writers *writers = &game->writers;
    note_commit(game, writer);
    writers->items = zt_realloc(writers->items, writers->count + 1, sizeof(struct zt_writer *));
    MUST(writers->items[writers->count++] = zt_writer_split(writer, &table, 1, &err));
}

static void play_step(struct game *game, uint32_t step)
{
    struct zt_writers *writers = &game->writers;
    struct zt_writer *writer = NULL;
    struct zt_table *table =
        zt_writers_find_table(writers, "db", names[below(game, TABLES)], &writer);
    MUST(table);
    size_t other = below(game, writers->count);
    size_t choice = below(game, 20);
    if (choice < 12) {
        write_one(game, writer, table, step);
    } else if (choice < 14) {
        MUST(zt_writer_commit(writer, false, &err));
        note_commit(game, writer);
    } else if (choice < 16) {
        split(game, writer, table);
    } else if (choice < 18 && other > 0) {
        MUST(zt_writer_absorb(writers->items[0], writers->items[other], &err));
        writers->items[other] = writers->items[--writers->count];
        note_commit(game, writers->items[0]);
    } else if (choice == 18) {
        note_loss(game, writers->items[other]);
        MUST(writers->items[other] = zt_writer_reopen(writers->items[other], &err));
    } else if (choice == 19) {
        zt_writers_close(writers);
        memcpy(game->written, game->committed, sizeof game->written);
        MUST(zt_writers_open(game->store, writers, &err));
    }
}

UNIT_TEST(each_table_shows_its_own_cohorts_commits_in_order)
{
    for (uint64_t seed = 1; seed <= 4; seed++) {
        struct game *game = zt_arena_alloc(&test_arena, 1, sizeof *game);
        game->seed = seed;
        MUST(game->store = zt_store_open(path_of(names[seed]), &err));
        if (seed % 2) {
            /* So that every operation is written ahead of its commit. */
            game->store->limits.memory = game->store->side_limits.memory = 1;
        }
        MUST(zt_writers_open(game->store, &game->writers, &err));
        for (size_t i = 0; i < TABLES; i++) {
            zt_writer_add_table(game->writers.items[0], "db", names[i]);
        }
        MUST(zt_writer_commit(game->writers.items[0], false, &err));
        for (uint32_t step = 0; step < STEPS; step++) {
            play_step(game, step);
            assert_committed(game);
        }
        zt_writers_close(&game->writers);
        zt_store_close(game->store);
    }
}

static bool describe_part(void *text, const struct zt_parked_part *part, struct zt_error *error)
{
    zt_buf_printf(text, "%u%s", part->table, part->is_missed ? " missed" : " ");
    return join_part(text, part, error);
}

static void assert_parked(struct zt_writer *writer, const char *xid, const char *expected)
{
    ZT_LOCAL_BUF(text);
    bool is_parked = false;
    MUST(zt_writer_read_parked(writer, xid, describe_part, &text, &is_parked, &err));
    assert_string_equal(is_parked ? zt_buf_text(&text) : "unknown", expected);
}

static void park(struct zt_writer *writer, const char *xid, uint32_t table, const char *part)
{
    MUST(zt_writer_park(writer, xid, 0, (struct zt_bytes){0}, &err));
    MUST(zt_writer_park(writer, xid, table, zt_bytes_text(part), &err));
}

UNIT_TEST(a_table_takes_its_share_of_prepared_transactions_along)
{
    struct writing writing = start_writing("store");
    struct zt_writer *writer = writing.writer;
    zt_writer_add_table(writer, "db", "a");
    struct zt_table *table = zt_writer_add_table(writer, "db", "b");
    park(writer, "both", 1, "x");
    park(writer, "both", 2, "y");
    park(writer, "format 1", 0, "events");
    struct zt_writer *apart = zt_writer_split(writer, &table, 1, &err);
    MUST(apart);
    assert_parked(writer, "both", "1 x;");
    assert_parked(apart, "both", "2 y;");
    assert_parked(apart, "format 1", "unknown");

    park(writer, "main alone", 1, "z");
    park(apart, "apart alone", 2, "w");
    MUST(zt_writer_absorb(writer, apart, &err));
    assert_parked(writer, "both", "1 x;2 y;");
    assert_parked(writer, "format 1", "0 events;");
    assert_parked(writer, "main alone", "1 z;2 missed;");
    assert_parked(writer, "apart alone", "unknown");
    assert_int_equal(count_records(writing.store, ZT_PARTS), 4);
    stop_writing(writing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(each_table_shows_its_own_cohorts_commits_in_order),
        STORE_TEST(a_table_takes_its_share_of_prepared_transactions_along),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
