/* The store as a folder: sharing, copies, damage and a full disk. */
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/backup.h"
#include "store/purge.h"
#include "store_fixture.h"

enum {
    ROWS = 500,
    ROW_BYTES = 200
};

/* Commits one transaction that gives each key a row which will not compress. */
static bool commit_rows(struct zt_writer *writer)
{
    struct zt_store_state *state = zt_writer_state(writer);
    const struct zt_table *table =
        state->table_count ? state->tables[0] : zt_writer_add_table(writer, "db", "t");
    ZT_LOCAL_BUF(key);
    ZT_LOCAL_BUF(row);
    uint64_t seed = state->progress.sequence << 32;
    for (size_t i = 0; i < ROWS; i++) {
        key.size = row.size = 0;
        zt_write_be(&key, i, 2);
        while (row.size < ROW_BYTES) {
            zt_write_le(&row, unit_random(&seed), 8);
        }
        struct zt_operation operation = {.row = zt_buf_bytes(&row)};
        if (!zt_writer_put(writer, table, zt_buf_bytes(&key), &operation, &err)) {
            return false;
        }
    }
    zt_writer_end(writer, zt_bytes_text("label"));
    return zt_writer_commit(writer, false, &err);
}

static void add_commits(const char *name, size_t count)
{
    struct writing writing = start_writing(name);
    while (count-- > 0) {
        MUST(commit_rows(writing.writer));
    }
    stop_writing(writing);
}

/* How many transactions the store has, each of them whole; -1 if it cannot be read. */
static int64_t count_commits(struct zt_store *store)
{
    struct zt_view *view = zt_view_open(store, &err);
    if (!view) {
        return -1;
    }
    const struct zt_store_state *state = zt_view_state(view);
    struct zt_cursor *cursor = zt_cursor_open(view, &(struct zt_table){.id = 1});
    uint64_t operations = 0;
    struct zt_bytes key;
    enum zt_step step = ZT_STEP_END;
    while (step == ZT_STEP_END && (step = zt_cursor_next_key(cursor, &key, &err)) == ZT_STEP_ITEM) {
        struct zt_operation operation;
        while ((step = zt_cursor_next(cursor, &operation, &err)) == ZT_STEP_ITEM) {
            operations++;
        }
        if (step == ZT_STEP_ERROR) {
            break;
        }
    }
    int64_t commits = step == ZT_STEP_END ? (int64_t)state->progress.sequence : -1;
    zt_cursor_close(cursor);
    zt_view_close(view);
    assert_true(commits < 0 || operations == (uint64_t)commits * ROWS);
    return commits;
}

static int64_t count_idle(const char *name)
{
    struct zt_store *store = NULL;
    int64_t commits = zt_store_open_idle(path_of(name), &store, &err) ? count_commits(store) : -1;
    zt_store_close(store);
    return commits;
}

/* The largest file that matches, or NULL. */
static const char *find_file(const char *pattern)
{
    glob_t found = {0};
    const char *largest = NULL;
    off_t most = -1;
    glob(path_of(pattern), 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        if (stat(found.gl_pathv[i], &status) == 0 && status.st_size > most) {
            most = status.st_size;
            largest = zt_arena_text(&test_arena, found.gl_pathv[i]);
        }
    }
    globfree(&found);
    return largest;
}

static void assert_private(const char *pattern)
{
    glob_t found;
    assert_int_equal(glob(path_of(pattern), GLOB_BRACE, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        assert_int_equal(stat(found.gl_pathv[i], &status), 0);
        assert_int_equal(status.st_mode & (S_IRWXG | S_IRWXO), 0);
    }
    globfree(&found);
}

static bool restore(const char *backup_folder, const char *folder)
{
    ZT_LOCAL_ERASURES(erasures);
    return zt_store_restore(backup_folder, folder, &erasures, NULL, NULL, &err);
}

UNIT_TEST(one_writer_at_a_time)
{
    struct zt_store *reader = NULL;
    assert_false(zt_store_exists(path_of("deep/store")));
    assert_false(zt_store_open_idle(path_of("deep/store"), &reader, &err));
    assert_error(ZT_NEEDS_FIX, "there is no store");

    struct writing writing = start_writing("deep/store");
    assert_true(zt_store_exists(path_of("deep/store")));
    assert_null(zt_store_open(path_of("deep/store"), &err));
    assert_error(ZT_FAILED, "in use");
    MUST(zt_store_open_idle(path_of("deep/store"), &reader, &err));
    assert_null(reader);
    stop_writing(writing);

    assert_null(zt_store_open(path_of("deep/store/rocksdb/CURRENT"), &err));
    assert_error(ZT_NEEDS_FIX, "must be a folder");
}

UNIT_TEST(a_renewed_table_keeps_what_was_confirmed_but_not_its_horizon)
{
    struct writing writing = start_writing("store");
    struct zt_table *table = zt_writer_add_table(writing.writer, "db", "shard");
    table->retention =
        (struct zt_retention){.configured_days = 7, .confirmed_days = 7, .horizon = 1};
    zt_writer_renew_table(writing.writer, table);
    assert_int_equal(table->retention.configured_days, 7);
    assert_int_equal(table->retention.confirmed_days, 7);
    assert_int_equal(table->retention.horizon, 0);
    stop_writing(writing);
}

UNIT_TEST(a_reader_outlives_the_files_that_a_writer_erases)
{
    add_commits("store", 10);
    struct zt_store *reader = open_idle("store");
    struct writing writing = start_writing("store");
    zt_writer_drop_table(writing.writer, zt_writer_state(writing.writer)->tables[0]);
    MUST(zt_writer_commit(writing.writer, true, &err));
    MUST(zt_store_purge(writing.store, NULL, NULL, &err));
    assert_int_equal(zt_writer_add_table(writing.writer, "db", "t")->id, 2);
    stop_writing(writing);

    uint64_t used = 0;
    uint64_t room = 0;
    zt_store_measure(path_of("store"), &used, &room);
    assert_in_range(used, 1, 2 * ROWS * ROW_BYTES);
    assert_true(room > 0);
    assert_int_equal(count_commits(reader), 10);
    zt_store_close(reader);
}

static atomic_bool is_done;

static void *commit_until_done(void *writer)
{
    while (!is_done) {
        if (!commit_rows(writer)) {
            return NULL;
        }
    }
    return writer;
}

UNIT_TEST(checkpoints_beside_a_busy_writer_are_whole)
{
    struct writing writing = start_writing("store");
    writing.store->limits = (struct zt_write_limits){30000, 100000};
    MUST(commit_rows(writing.writer));
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, commit_until_done, writing.writer), 0);

    ZT_LOCAL_BUF(name);
    for (int64_t i = 0, seen = 1; i < 12; i++) {
        MUST(zt_store_checkpoint(writing.store, &name, &err));
        struct zt_store *reader =
            zt_store_open_checkpoint(path_of("store"), zt_buf_text(&name), &err);
        MUST(reader);
        zt_store_remove_checkpoint(writing.store, zt_buf_text(&name));
        assert_true(count_commits(reader) >= seen);
        zt_store_close(reader);
        seen = count_commits(writing.store);
    }
    is_done = true;
    void *result = NULL;
    pthread_join(thread, &result);
    assert_non_null(result);

    assert_null(zt_store_open_checkpoint(path_of("store"), zt_buf_text(&name), &err));
    assert_error(ZT_FAILED, "try again");
    zt_store_remove_checkpoint(writing.store, ZT_DATA_FOLDER);
    stop_writing(writing);
    assert_true(count_idle("store") > 0);
}

UNIT_TEST(scratch_stores_leave_nothing)
{
    MUST(zt_store_folder_make(path_of("store/ziptail-work-dead/rocksdb"), &err));
    struct zt_store *first = zt_store_open_scratch(path_of("store"), &err);
    struct zt_store *second = zt_store_open_scratch(path_of("store"), &err);
    MUST(first && second);
    assert_false(zt_store_exists(path_of("store")));
    add_commits("store", 1);

    struct zt_writer *writer = zt_writer_open(first, &err);
    MUST(writer && commit_rows(writer));
    first->limits.ingest = 0;
    MUST(commit_rows(writer));
    assert_int_equal(count_commits(first), 2);
    assert_int_equal(count_commits(second), 0);
    zt_writer_close(writer);
    zt_store_close(first);
    zt_store_close(second);
    assert_null(find_file("store/ziptail-work-*"));
}

UNIT_TEST(a_restored_store_is_the_same_but_for_its_epoch)
{
    umask(0);
    assert_int_equal(mkdir(path_of("store"), 0777), 0);
    add_commits("store", 3);
    struct zt_store *store = open_idle("store");
    add_commits("store", 1);
    umask(0);
    MUST(zt_store_backup(store, path_of("backup"), &err));
    assert_false(zt_store_backup(store, path_of("backup"), &err));
    assert_error(ZT_FAILED, "not empty");
    assert_null(zt_store_open(path_of("backup"), &err));
    assert_error(ZT_NEEDS_FIX, "ziptail restore");

    assert_false(restore(path_of("backup"), path_of("store")));
    assert_error(ZT_FAILED, "holds a store already");
    assert_false(restore(path_of("nowhere"), path_of("restored")));
    assert_error(ZT_FAILED, "no backup");
    uint64_t size = zt_folder_size(path_of("backup"));
    MUST(restore(path_of("backup"), path_of("restored")));
    assert_int_equal(zt_folder_size(path_of("backup")), size);

    struct zt_view *view = open_view(store);
    struct writing writing = start_writing("restored");
    const struct zt_store_state *old = zt_view_state(view);
    const struct zt_store_state *restored = zt_writer_state(writing.writer);
    assert_string_equal(restored->id, old->id);
    assert_int_equal(restored->server_id, old->server_id);
    assert_int_not_equal(restored->epoch, old->epoch);
    MUST(commit_rows(writing.writer));
    assert_int_equal(count_commits(writing.store), 4);
    assert_private("{*,*/*,*/*/*}");
    stop_writing(writing);
    zt_view_close(view);
    zt_store_close(store);
}

UNIT_TEST(a_newer_format_is_refused)
{
    add_commits("store", 1);
    MUST(zt_file_replace(path_of("store/rocksdb"), ZT_STAMP_FILE,
                         zt_bytes_text("format 99\nand anything\n"), &err));
    assert_null(zt_store_open(path_of("store"), &err));
    assert_error(ZT_NEEDS_FIX, "has format 99");
    assert_int_equal(count_idle("store"), -1);
    assert_error(ZT_NEEDS_FIX, "upgrade ziptail");
}

enum harm {
    REMOVE,
    HALVE,
    EMPTY,
    FLIP
};

static void do_harm(const char *path, enum harm harm)
{
    MUST(path);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    uint8_t byte = 0;
    if (harm == REMOVE) {
        assert_int_equal(unlink(path), 0);
    } else if (harm == FLIP) {
        assert_int_equal(pread(fd, &byte, 1, size / 2), 1);
        byte ^= 0x40;
        assert_int_equal(pwrite(fd, &byte, 1, size / 2), 1);
    } else {
        assert_int_equal(ftruncate(fd, harm == EMPTY ? 0 : size / 2), 0);
    }
    close(fd);
}

UNIT_TEST(damage_is_refused_and_left_as_it_is)
{
    static const char *const files[] = {"*.sst", "MANIFEST-*", "CURRENT", ZT_STAMP_FILE};
    for (size_t i = 0; i < 4 * ZT_COUNT(files); i++) {
        enum harm harm = (enum harm)(i % 4);
        const char *name = zt_arena_printf(&test_arena, "store%zu", i);
        add_commits(name, 1);
        add_commits(name, 2);
        do_harm(find_file(zt_arena_printf(&test_arena, "%s/rocksdb/%s", name, files[i / 4])), harm);

        assert_int_equal(count_idle(name), -1);
        assert_error(ZT_NEEDS_FIX, "is damaged");
        assert_false(restore(path_of(name), path_of("restored")));
        assert_error(ZT_NEEDS_FIX, "is damaged");
        assert_false(zt_store_exists(path_of("restored")));
        /* A flipped bit among the rows shows only when they are read. */
        if (i / 4 > 0 || harm != FLIP) {
            uint64_t size = zt_folder_size(path_of(name));
            assert_null(zt_store_open(path_of(name), &err));
            assert_error(ZT_NEEDS_FIX, "is damaged");
            assert_int_equal(zt_folder_size(path_of(name)), size);
        }
    }
}

static void limit_file_size(rlim_t size)
{
    struct rlimit limit;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
    limit.rlim_cur = ZT_MIN(size, limit.rlim_max);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
}

/* Only root can make a small disk. A limit on file size fails the same writes. */
UNIT_TEST(a_write_that_finds_no_room_loses_nothing)
{
    signal(SIGXFSZ, SIG_IGN);
    for (int64_t is_ingested = 0; is_ingested <= 1; is_ingested++) {
        struct writing writing = start_writing("store");
        writing.store->limits.ingest = is_ingested ? 0 : SIZE_MAX;
        MUST(commit_rows(writing.writer));
        limit_file_size((rlim_t)ROWS * ROW_BYTES * (is_ingested ? 1 : 3) / 2);
        bool ok = commit_rows(writing.writer);
        stop_writing(writing);
        limit_file_size(RLIM_INFINITY);
        assert_false(ok);
        assert_error(ZT_DISK_FULL, "make room");
        assert_int_equal(count_idle("store"), 2 * is_ingested + 1);
        add_commits("store", 1);
    }
    /* The daemon keeps trying while there is no room at all. */
    limit_file_size(0);
    struct zt_store *store = zt_store_open(path_of("store"), &err);
    limit_file_size(RLIM_INFINITY);
    assert_null(store);
    assert_error(ZT_DISK_FULL, "make room");

    store = open_idle("store");
    assert_int_equal(count_commits(store), 4);
    limit_file_size((rlim_t)ROWS * ROW_BYTES);
    bool ok = zt_store_backup(store, path_of("backup"), &err);
    limit_file_size(RLIM_INFINITY);
    assert_false(ok);
    assert_error(ZT_DISK_FULL, "make room");
    assert_null(find_file("backup"));
    zt_store_close(store);
}

/* Other threads go on until the daemon has closed the store. */
UNIT_TEST(a_failed_write_fails_those_who_come_after_it)
{
    signal(SIGXFSZ, SIG_IGN);
    ZT_LOCAL_BUF(name);
    add_commits("store", 1);
    struct writing writing = start_writing("store");
    writing.store->limits.ingest = SIZE_MAX;
    limit_file_size(0);
    bool ok = commit_rows(writing.writer);
    limit_file_size(RLIM_INFINITY);
    assert_false(ok);

    err = (struct zt_error){0};
    assert_null(zt_view_open(writing.store, &err));
    assert_error(ZT_DISK_FULL, "make room");
    err = (struct zt_error){0};
    assert_false(zt_store_checkpoint(writing.store, &name, &err));
    assert_error(ZT_DISK_FULL, "make room");
    stop_writing(writing);
    assert_int_equal(count_idle("store"), 1);
}

UNIT_TEST(no_draft_of_the_options_file_stays)
{
    add_commits("store", 1);
    assert_null(find_file("store/rocksdb/*.dbtmp"));
    MUST(zt_file_replace(path_of("store/rocksdb"), "OPTIONS-000001.dbtmp", LITERAL_BYTES("x"),
                         &err));
    add_commits("store", 1);
    assert_null(find_file("store/rocksdb/*.dbtmp"));
}

/* Each limit stops the opening at another of RocksDB's files. */
UNIT_TEST(opening_on_a_full_disk_fails_cleanly)
{
    add_commits("store", 1);
    signal(SIGXFSZ, SIG_IGN);
    unsigned failures = 0;
    for (rlim_t limit = 1; limit < 64 * ZT_KIB; limit *= 2) {
        limit_file_size(limit);
        struct zt_store *store = zt_store_open(path_of("store"), &err);
        bool has_opened = store != NULL;
        zt_store_close(store);
        limit_file_size(RLIM_INFINITY);
        if (!has_opened) {
            assert_error(ZT_DISK_FULL, "make room");
            failures++;
        }
    }
    assert_true(failures > 0);
    add_commits("store", 1);
    assert_int_equal(count_idle("store"), 2);
}

UNIT_TEST(too_many_changed_keys_cut_the_list_short)
{
    add_commits("store", 20);
    struct zt_store *store = open_idle("store");
    struct zt_view *view = open_view(store);
    const struct zt_table *table = zt_view_state(view)->tables[0];
    struct zt_key_list list;
    /* Repeats do not count. */
    MUST(zt_view_changed_keys(view, table, 0, (size_t)ROWS * 64, &list, &err));
    assert_true(!list.is_cut_short && list.count == ROWS);
    zt_key_list_free(&list);
    MUST(zt_view_keys_between(view, table, INT64_MIN, INT64_MAX, SIZE_MAX, &list, &err));
    assert_true(!list.is_cut_short && list.count == ROWS);
    zt_key_list_free(&list);
    MUST(zt_view_changed_keys(view, table, 0, ROWS, &list, &err));
    assert_true(list.is_cut_short && list.count == 0);
    zt_key_list_free(&list);
    zt_view_close(view);
    zt_store_close(store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(one_writer_at_a_time),
        STORE_TEST(a_renewed_table_keeps_what_was_confirmed_but_not_its_horizon),
        STORE_TEST(a_reader_outlives_the_files_that_a_writer_erases),
        STORE_TEST(checkpoints_beside_a_busy_writer_are_whole),
        STORE_TEST(scratch_stores_leave_nothing),
        STORE_TEST(a_restored_store_is_the_same_but_for_its_epoch),
        STORE_TEST(a_newer_format_is_refused),
        STORE_TEST(damage_is_refused_and_left_as_it_is),
        STORE_TEST(a_write_that_finds_no_room_loses_nothing),
        STORE_TEST(a_failed_write_fails_those_who_come_after_it),
        STORE_TEST(no_draft_of_the_options_file_stays),
        STORE_TEST(opening_on_a_full_disk_fails_cleanly),
        STORE_TEST(too_many_changed_keys_cut_the_list_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
