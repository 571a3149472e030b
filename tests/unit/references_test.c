/* Lookups by a foreign key's value, held against an array, through commits, rollbacks, spills and
 * crashes. */
#include "store/references.h"

#include "model/table_state.h"
#include "model/value.h"
#include "store_fixture.h"

enum {
    KEYS = 60,
    VALUES = 7,
    GONE = VALUES, /* and one more is NULL */
    STEPS = 3000,
};

struct rows {
    uint8_t values[KEYS];
};

struct game {
    struct writing writing;
    struct zt_table *table;
    struct zt_references *references;
    struct rows current, ended, committed;
    uint64_t seed, visits;
    uint8_t wanted;
};

static struct zt_column columns[] = {{.id = 1, .name = "id"}, {.id = 2, .name = "parent"}};
static const struct zt_column_list parent = {(const size_t[]){1}, 1};

static void put(struct game *game, uint8_t key, uint8_t value)
{
    ZT_LOCAL_BUF(row);
    if (value != GONE) {
        zt_put_unsigned(&row, key);
        value < GONE ? zt_put_unsigned(&row, value) : zt_put_null(&row);
    }
    struct zt_operation operation = {.kind = value == GONE ? ZT_OP_CLOSE : ZT_OP_OPEN,
                                     .row = zt_buf_bytes(&row)};
    MUST(zt_writer_put(game->writing.writer, game->table, zt_bytes_of(&key, 1), &operation, &err));
    game->current.values[key] = value;
}

static bool move_away(void *context, struct zt_bytes row, struct zt_error *error)
{
    (void)error;
    struct game *game = context;
    struct zt_reader in = zt_reader_of(row);
    uint8_t key = (uint8_t)zt_value_read(&in).number;
    assert_int_equal(game->current.values[key], game->wanted);
    put(game, key,
        (uint8_t)((game->wanted + 1 + unit_random(&game->seed) % (VALUES + 1)) % (VALUES + 2)));
    game->visits++;
    return true;
}

static void cascade(struct game *game)
{
    ZT_LOCAL_BUF(value);
    game->wanted = (uint8_t)(unit_random(&game->seed) % VALUES);
    zt_put_unsigned(&value, game->wanted);
    MUST(zt_references_visit(game->references, 0, zt_buf_bytes(&value), move_away, game, &err));
    assert_null(memchr(game->current.values, game->wanted, KEYS));
}

static void open_store(struct game *game)
{
    game->writing = start_writing("store");
    game->writing.store->limits = (struct zt_write_limits){1500, 4000};
    struct zt_writer *writer = game->writing.writer;
    struct zt_store_state *state = zt_writer_state(writer);
    if (state->table_count == 0) {
        static struct zt_schema schema = {.columns = columns, .column_count = ZT_COUNT(columns)};
        struct zt_table *table = zt_writer_add_table(writer, "db", "t");
        table->schemas = &schema;
        table->schema_count = 1;
        zt_table_finish_load(table);
        MUST(zt_writer_commit(writer, false, &err));
    }
    game->table = state->tables[0];
    game->references = zt_references_new(writer, game->table, &parent, 1);
    game->current = game->ended = game->committed;
}

static void close_store(struct game *game)
{
    zt_references_free(game->references);
    stop_writing(game->writing);
}

static void step(struct game *game)
{
    struct zt_writer *writer = game->writing.writer;
    uint64_t choice = unit_random(&game->seed) % 200;
    if (choice < 130) {
        put(game, (uint8_t)(unit_random(&game->seed) % KEYS),
            (uint8_t)(unit_random(&game->seed) % (VALUES + 2)));
    } else if (choice < 175) {
        cascade(game);
    } else if (choice < 193) {
        zt_writer_end(writer, (struct zt_bytes){0});
        game->ended = game->current;
        if (choice >= 187) {
            MUST(zt_writer_commit(writer, false, &err));
            game->committed = game->current;
        }
    } else if (choice < 199) {
        MUST(zt_writer_rollback(writer, &err));
        game->current = game->ended;
    } else {
        close_store(game);
        open_store(game);
    }
}

static void finds_just_the_rows_that_hold_a_value(__attribute__((unused)) void **state)
{
    struct game game = {.seed = 1};
    for (size_t i = 0; i < ZT_COUNT(columns); i++) {
        columns[i].collation = "";
    }
    memset(&game.committed, GONE, sizeof game.committed);
    open_store(&game);
    for (size_t i = 0; i < STEPS; i++) {
        step(&game);
    }
    assert_true(game.visits > STEPS / 4);

    assert_true(count_records(game.writing.store, ZT_REFERENCES) > 0);
    zt_writer_end(game.writing.writer, (struct zt_bytes){0});
    zt_writer_drop_table(game.writing.writer, game.table);
    MUST(zt_writer_commit(game.writing.writer, false, &err));
    assert_int_equal(count_records(game.writing.store, ZT_REFERENCES), 0);
    close_store(&game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {STORE_TEST(finds_just_the_rows_that_hold_a_value)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
