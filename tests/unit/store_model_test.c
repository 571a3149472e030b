/* Plays seeded rounds of work on a store and on a model in memory. Each round ends with a commit,
 * and the store must equal the model after a whole round, whatever cut the next one short. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "store_fixture.h"

enum {
    TABLES = 3,
    KEYS = 120,
    CHAIN = 128,
    XIDS = 3,
    PARTS = 400,
    DAYS = 6
};

/* Batches alone, files alone, and both. All are small enough for transactions to spill. */
static const struct zt_write_limits limits[] = {{SIZE_MAX, 12000}, {0, 60000}, {4000, 24000}};

/* An operation is all derived from its stamp; 0 is none. */
struct chain {
    size_t count;
    struct {
        uint64_t sequence, stamp;
    } links[CHAIN];
};

struct model {
    uint64_t rounds, sequence;
    uint64_t revisions[TABLES];
    struct chain chains[TABLES][KEYS];
    uint8_t parts[XIDS][PARTS];
    size_t part_counts[XIDS];
};

struct player {
    struct model *model;
    struct zt_writer *writer; /* NULL: the model alone */
    uint64_t seed;
};

static const char *const table_names[TABLES] = {"a", "b", "c"};
static const char *const xids[XIDS] = {"x", "X'00ff',X'',1", "\xff"};

static size_t below(uint64_t *seed, size_t end)
{
    return unit_random(seed) % end;
}

static void make_key(struct zt_buf *key, size_t table, size_t number)
{
    zt_buf_set(key, zt_bytes_text(table == 1 ? "a long shared beginning" : ""));
    zt_write_be(key, number / 40, 1);
    zt_buf_add_text(key, table == 2 ? "a long shared middle" : "");
    zt_write_be(key, number % 40 * 6, 1);
}

static struct zt_operation make_operation(struct zt_buf *row, uint64_t stamp)
{
    struct zt_operation operation = {0};
    operation.kind = (enum zt_operation_kind)below(&stamp, 4);
    operation.origin = (enum zt_origin)below(&stamp, 5);
    operation.schema = (uint32_t)below(&stamp, 200);
    operation.time.micros = (int64_t)below(&stamp, DAYS * ZT_DAY) - ZT_DAY;
    operation.time.is_wall = below(&stamp, 8) == 0;
    if (operation.kind == ZT_OP_LOADED_DELETED) {
        operation.until = (struct zt_moment){(int64_t)stamp, stamp % 2};
    }
    row->size = 0;
    for (size_t words = below(&stamp, 6); words > 0; words--) {
        zt_write_le(row, unit_random(&stamp), 8);
    }
    operation.row = zt_buf_bytes(row);
    return operation;
}

static struct zt_table *table_in(const struct zt_store_state *state, size_t table)
{
    return zt_store_find_table(state, "db", table_names[table]);
}

static void put(struct player *player, size_t table, size_t number, uint64_t stamp, bool is_load)
{
    if (!player->writer) {
        return;
    }
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(row);
    make_key(&key, table, number);
    struct zt_operation operation = make_operation(&row, stamp);
    MUST((is_load ? zt_writer_put_loaded
                  : zt_writer_put)(player->writer, table_in(zt_writer_state(player->writer), table),
                                   zt_buf_bytes(&key), stamp ? &operation : NULL, &err));
}

static void reload_table(struct player *player, size_t table)
{
    if (player->writer) {
        struct zt_table *old = table_in(zt_writer_state(player->writer), table);
        if (old) {
            zt_writer_drop_table(player->writer, old);
        }
        zt_writer_add_table(player->writer, "db", table_names[table]);
    }
    memset(player->model->chains[table], 0, sizeof player->model->chains[table]);
    player->model->revisions[table] = 0;
    for (size_t left = below(&player->seed, 250); left > 0; left--) {
        size_t number = below(&player->seed, KEYS);
        uint64_t stamp = below(&player->seed, 4) ? unit_random(&player->seed) : 0;
        put(player, table, number, stamp, true);
        player->model->chains[table][number].count = stamp != 0;
        player->model->chains[table][number].links[0].stamp = stamp;
    }
}

static void play_transaction(struct player *player)
{
    struct model *model = player->model;
    uint64_t stamps[TABLES][KEYS] = {0};
    size_t size = below(&player->seed, below(&player->seed, 4) ? 6 : 500);
    bool has_operations = false;
    for (size_t i = 0; i < size; i++) {
        size_t table = below(&player->seed, TABLES);
        size_t number = below(&player->seed, below(&player->seed, 3) ? KEYS : 2);
        if (model->chains[table][number].count < CHAIN) {
            stamps[table][number] = unit_random(&player->seed) | 1;
            put(player, table, number, stamps[table][number], false);
            has_operations = true;
        }
    }
    if (below(&player->seed, 4) == 0) {
        MUST(!player->writer || zt_writer_rollback(player->writer, &err));
        return;
    }
    model->sequence += has_operations;
    for (size_t table = 0; table < TABLES; table++) {
        for (size_t number = 0; number < KEYS; number++) {
            struct chain *chain = &model->chains[table][number];
            if (stamps[table][number]) {
                chain->links[chain->count].sequence = model->sequence;
                chain->links[chain->count++].stamp = stamps[table][number];
            }
        }
    }
    if (player->writer) {
        ZT_LOCAL_BUF(label);
        zt_buf_printf(&label, "uuid:%" PRIu64, model->sequence);
        zt_writer_end(player->writer, zt_buf_bytes(&label));
    }
}

static void join_parts(const struct model *model, size_t xid, struct zt_buf *joined)
{
    for (size_t i = 0; i < model->part_counts[xid]; i++) {
        join_part(joined, &(struct zt_parked_part){.bytes = zt_bytes_of(&model->parts[xid][i], 1)},
                  &err);
    }
}

/* A table that is added has missed whatever is parked. */
static bool join_unmissed(void *joined, const struct zt_parked_part *part, struct zt_error *error)
{
    return part->is_missed || join_part(joined, part, error);
}

static void play_parking(struct player *player)
{
    struct model *model = player->model;
    size_t xid = below(&player->seed, XIDS);
    if (below(&player->seed, 3) == 0) {
        bool is_all = below(&player->seed, 4) == 0;
        memset(model->part_counts, 0, is_all ? sizeof model->part_counts : 0);
        model->part_counts[xid] = 0;
        if (player->writer) {
            zt_writer_unpark(player->writer, is_all ? NULL : xids[xid]);
        }
    }
    size_t count = below(&player->seed, below(&player->seed, 4) ? 3 : PARTS);
    for (; count > 0 && model->part_counts[xid] < PARTS; count--) {
        uint8_t part = (uint8_t)unit_random(&player->seed);
        model->parts[xid][model->part_counts[xid]++] = part;
        MUST(!player->writer ||
             zt_writer_park(player->writer, xids[xid], 0, zt_bytes_of(&part, 1), &err));
    }
    if (player->writer) {
        ZT_LOCAL_BUF(expected);
        ZT_LOCAL_BUF(found);
        bool is_parked;
        join_parts(model, xid, &expected);
        MUST(zt_writer_read_parked(player->writer, xids[xid], join_unmissed, &found, &is_parked,
                                   &err));
        assert_true(zt_bytes_equal(zt_buf_bytes(&found), zt_buf_bytes(&expected)));
    }
}

/* All but the commit. Another salt gives other work, which no leftover can pass for. */
static void play_round(struct model *model, struct zt_writer *writer, uint64_t salt)
{
    struct player player = {model, writer, salt << 32 | model->rounds};
    for (size_t table = 0; table < TABLES; table++) {
        if (model->rounds == 0 || below(&player.seed, 16) == 0) {
            reload_table(&player, table);
        }
    }
    for (size_t left = below(&player.seed, 8); left > 0; left--) {
        (below(&player.seed, 4) ? play_transaction : play_parking)(&player);
    }
    size_t table = below(&player.seed, TABLES);
    model->revisions[table]++;
    model->rounds++;
    if (writer) {
        struct zt_store_state *state = zt_writer_state(writer);
        table_in(state, table)->revision++;
        zt_writer_save_table(writer, table_in(state, table));
        state->progress.position.place.offset = model->rounds;
    }
}

/* Reads `count` of the chain's operations, or with SIZE_MAX all of them and its end. */
static void check_chain(struct zt_cursor *cursor, const struct chain *chain, size_t count)
{
    ZT_LOCAL_BUF(row);
    struct zt_operation found;
    for (size_t i = 0; i < ZT_MIN(count, chain->count); i++) {
        struct zt_operation expected = make_operation(&row, chain->links[i].stamp);
        assert_int_equal(zt_cursor_next(cursor, &found, &err), ZT_STEP_ITEM);
        assert_int_equal(found.sequence, chain->links[i].sequence);
        assert_true(found.kind == expected.kind && found.origin == expected.origin &&
                    found.schema == expected.schema && zt_bytes_equal(found.row, expected.row));
        assert_true(found.time.micros == expected.time.micros &&
                    found.time.is_wall == expected.time.is_wall &&
                    found.until.micros == expected.until.micros &&
                    found.until.is_wall == expected.until.is_wall);
    }
    if (count > chain->count) {
        assert_int_equal(zt_cursor_next(cursor, &found, &err), ZT_STEP_END);
    }
}

/* Steps to the first chain from `number` on, and returns its number, or KEYS at the end. */
static size_t check_step(struct zt_cursor *cursor, const struct model *model, size_t table,
                         size_t number)
{
    while (number < KEYS && model->chains[table][number].count == 0) {
        number++;
    }
    ZT_LOCAL_BUF(key);
    make_key(&key, table, number);
    struct zt_bytes found = {0};
    assert_int_equal(zt_cursor_next_key(cursor, &found, &err),
                     number < KEYS ? ZT_STEP_ITEM : ZT_STEP_END);
    assert_true(number == KEYS || zt_bytes_equal(found, zt_buf_bytes(&key)));
    return number;
}

static void check_cursor(struct zt_view *view, const struct model *model, size_t table,
                         uint64_t *seed)
{
    struct zt_cursor *cursor = zt_cursor_open(view, table_in(zt_view_state(view), table));
    for (size_t number = 0; (number = check_step(cursor, model, table, number)) < KEYS; number++) {
        check_chain(cursor, &model->chains[table][number], SIZE_MAX);
    }
    ZT_LOCAL_BUF(key);
    for (size_t i = 0, number = KEYS; i < 100; i++) {
        if (number < KEYS && below(seed, 3) == 0) {
            number = check_step(cursor, model, table, number + 1);
        } else {
            number = (number + below(seed, below(seed, 4) ? 3 : KEYS)) % KEYS;
            make_key(&key, table, number);
            zt_cursor_seek(cursor, zt_buf_bytes(&key));
        }
        if (number < KEYS) {
            check_chain(cursor, &model->chains[table][number],
                        below(seed, 2) ? SIZE_MAX : below(seed, 3));
        }
    }
    zt_cursor_close(cursor);
}

static bool is_listed(const struct zt_key_list *list, size_t table, size_t number)
{
    ZT_LOCAL_BUF(key);
    make_key(&key, table, number);
    bool is_found = false;
    for (size_t i = 0; i < list->count; i++) {
        assert_true(i == 0 || zt_bytes_compare(list->keys[i - 1], list->keys[i]) < 0);
        is_found |= zt_bytes_equal(list->keys[i], zt_buf_bytes(&key));
    }
    return is_found;
}

/* `since` is where a commit stood, so the list of changed keys is exact. */
static void check_index(struct zt_view *view, const struct model *model, size_t table,
                        uint64_t since, uint64_t *seed)
{
    const struct zt_table *stored = table_in(zt_view_state(view), table);
    int64_t from = (int64_t)below(seed, DAYS * ZT_DAY) - ZT_DAY;
    int64_t to = from + (int64_t)below(seed, ZT_DAY);
    struct zt_key_list changed;
    struct zt_key_list timed;
    MUST(zt_view_changed_keys(view, stored, since, 12000, &changed, &err));
    MUST(zt_view_keys_between(view, stored, from, to, 12000, &timed, &err));
    ZT_LOCAL_BUF(row);
    for (size_t number = 0; number < KEYS; number++) {
        const struct chain *chain = &model->chains[table][number];
        bool is_later = false;
        bool is_inside = false;
        for (size_t i = 0; i < chain->count; i++) {
            int64_t time = zt_moment_instant(make_operation(&row, chain->links[i].stamp).time);
            bool is_change = chain->links[i].sequence > 0;
            is_later |= chain->links[i].sequence > since;
            is_inside |= is_change && time >= from && time < to;
        }
        assert_int_equal(is_listed(&changed, table, number), is_later);
        assert_true(is_listed(&timed, table, number) || !is_inside);
    }
    zt_key_list_free(&changed);
    zt_key_list_free(&timed);
}

static void check_view(struct zt_view *view, const struct model *model, uint64_t since)
{
    const struct zt_store_state *state = zt_view_state(view);
    assert_int_equal(state->progress.position.place.offset, model->rounds);
    assert_int_equal(state->progress.sequence, model->sequence);
    assert_int_equal(state->table_count, model->rounds ? TABLES : 0);
    uint64_t seed = model->sequence;
    for (size_t table = 0; table < state->table_count; table++) {
        assert_int_equal(table_in(state, table)->revision, model->revisions[table]);
        check_cursor(view, model, table, &seed);
        check_index(view, model, table, since, &seed);
    }
    ZT_LOCAL_BUF(expected);
    ZT_LOCAL_BUF(found);
    for (uint64_t sequence = 1; sequence <= model->sequence; sequence++) {
        zt_buf_printf(&expected, "uuid:%" PRIu64, sequence);
        MUST(zt_view_add_label(view, sequence, &found, &err));
    }
    for (size_t xid = 0; xid < XIDS; xid++) {
        bool is_parked;
        join_parts(model, xid, &expected);
        MUST(zt_view_read_parked(view, ZT_MAIN_COHORT, xids[xid], join_unmissed, &found, &is_parked,
                                 &err));
        assert_int_equal(is_parked, model->part_counts[xid] > 0);
    }
    assert_true(zt_bytes_equal(zt_buf_bytes(&found), zt_buf_bytes(&expected)));
}

static void check_store(struct zt_store *store, const struct model *model, uint64_t since)
{
    struct zt_view *view = open_view(store);
    check_view(view, model, since);
    zt_view_close(view);
}

static void check_no_leftovers(struct zt_store *store, const struct model *model)
{
    size_t operations = 0;
    for (size_t i = 0; i < (size_t)TABLES * KEYS; i++) {
        operations += model->chains[i / KEYS][i % KEYS].count;
    }
    assert_int_equal(count_records(store, ZT_CHAINS), operations);
    assert_int_equal(count_records(store, ZT_CHANGES), count_records(store, ZT_DAYS));
    assert_int_equal(count_records(store, ZT_PARTS),
                     model->part_counts[0] + model->part_counts[1] + model->part_counts[2]);
}

static struct writing start_with_limits(const char *name, size_t path)
{
    struct writing writing = start_writing(name);
    writing.store->limits = limits[path];
    return writing;
}

static void play_with_restarts(size_t path, struct model *model, struct model *next)
{
    const char *name = table_names[path];
    struct writing writing = start_with_limits(name, path);
    uint64_t seed = path;
    for (uint64_t salt = 0; salt < 40; salt++) {
        *next = *model;
        play_round(next, writing.writer, unit_random(&seed) >> 32);
        struct zt_view *before = open_view(writing.store);
        bool is_abandoned = below(&seed, 4) == 0;
        MUST(is_abandoned || zt_writer_commit(writing.writer, false, &err));
        check_view(before, model, 0);
        zt_view_close(before);

        uint64_t since = model->sequence;
        if (is_abandoned) {
            stop_writing(writing);
            writing = start_with_limits(name, path);
        } else {
            *model = *next;
        }
        check_store(writing.store, model, since);
        check_no_leftovers(writing.store, model);
    }
    stop_writing(writing);
}

UNIT_TEST(views_show_whole_commits_alone)
{
    for (size_t path = 0; path < ZT_COUNT(limits); path++) {
        struct model *models = zt_arena_alloc(&test_arena, 2, sizeof *models);
        play_with_restarts(path, &models[0], &models[1]);
    }
}

/* The child. It reads the model from its input, and writes a byte for each commit. */
static int play_until_killed(const char *folder, const char *name, uint64_t salt)
{
    static struct model model;
    test_folder = folder;
    MUST(fread(&model, sizeof model, 1, stdin) == 1);
    struct writing writing = start_with_limits(name, (size_t)(name[0] - 'a'));
    do {
        play_round(&model, writing.writer, salt);
        MUST(zt_writer_commit(writing.writer, false, &err));
    } while (write(STDOUT_FILENO, "", 1) == 1);
    return 1;
}

/* Returns how many commits the child had reported. */
static uint64_t run_and_kill(const struct model *model, const char *name, uint64_t salt,
                             uint64_t *seed)
{
    FILE *input = tmpfile();
    int reports[2];
    MUST(input && fwrite(model, sizeof *model, 1, input) == 1 && fseek(input, 0, SEEK_SET) == 0 &&
         pipe(reports) == 0);
    const char *salt_text = zt_arena_printf(&test_arena, "%" PRIu64, salt);
    pid_t child = fork();
    MUST(child >= 0);
    if (child == 0) {
        /* RocksDB's threads do not survive a fork, so start afresh. */
        dup2(fileno(input), STDIN_FILENO);
        dup2(reports[1], STDOUT_FILENO);
        close(reports[0]);
        execl("/proc/self/exe", "store_model_test", test_folder, name, salt_text, (char *)NULL);
        _exit(1);
    }
    close(reports[1]);
    char report;
    uint64_t commits = below(seed, 5) ? (uint64_t)read(reports[0], &report, 1) : 0;
    usleep((useconds_t)below(seed, commits ? 8000 : 40000));
    kill(child, SIGKILL);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    while (read(reports[0], &report, 1) == 1) {
        commits++;
    }
    close(reports[0]);
    fclose(input);
    return commits;
}

UNIT_TEST(a_kill_loses_no_commit_and_leaves_no_trace)
{
    for (size_t path = 0; path < ZT_COUNT(limits); path++) {
        const char *name = table_names[path];
        struct model *model = zt_arena_alloc(&test_arena, 1, sizeof *model);
        uint64_t seed = path;
        stop_writing(start_writing(name));
        for (uint64_t salt = 1; salt <= 15; salt++) {
            uint64_t reported = model->rounds + run_and_kill(model, name, salt, &seed);
            struct zt_store *store = open_idle(name);
            struct zt_view *view = open_view(store);
            uint64_t rounds = zt_view_state(view)->progress.position.place.offset;
            assert_in_range(rounds, reported, reported + 1);
            uint64_t since = model->sequence;
            while (model->rounds < rounds) {
                play_round(model, NULL, salt);
            }
            check_view(view, model, since);
            zt_view_close(view);
            zt_store_close(store);
        }
        struct writing writing = start_writing(name);
        check_no_leftovers(writing.store, model);
        stop_writing(writing);
    }
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        return play_until_killed(argv[1], argv[2], strtoull(argv[3], NULL, 10));
    }
    /* Far from UTC, so that a wall time's instant is often on another day. */
    if (!zt_zone_set("+13:00", &err)) {
        return 1;
    }
    const struct CMUnitTest tests[] = {
        STORE_TEST(views_show_whole_commits_alone),
        STORE_TEST(a_kill_loses_no_commit_and_leaves_no_trace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
