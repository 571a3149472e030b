/* A throwaway folder for each test, and a store in it. */
#ifndef ZT_TESTS_STORE_FIXTURE_H
#define ZT_TESTS_STORE_FIXTURE_H

#include <stdlib.h>

#include "store/cohorts.h"
#include "store/handle.h"
#include "store/records.h"
#include "store/view.h"
#include "unit.h"

static _Thread_local struct zt_error err;
static struct zt_arena test_arena;
static const char *test_folder;

#define MUST(holds) must((holds), __FILE__, __LINE__)
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, make_folder, remove_folder)

static inline void must(bool holds, const char *file, int line)
{
    if (!holds) {
        fail_msg("%s:%d: %s", file, line, err.message);
        abort(); /* not reached, which the analyzer cannot know */
    }
}

static inline void assert_error(enum zt_failure kind, const char *words)
{
    if (err.kind != kind || !strstr(err.message, words)) {
        fail_msg("expected kind %d and \"%s\", got %d: %s", kind, words, err.kind, err.message);
    }
    err = (struct zt_error){0};
}

static inline int make_folder(__attribute__((unused)) void **state)
{
    const char *parent = getenv("TMPDIR");
    test_folder =
        mkdtemp(zt_arena_printf(&test_arena, "%s/ziptail-test-XXXXXX", parent ? parent : "/tmp"));
    return test_folder ? 0 : -1;
}

static inline int remove_folder(__attribute__((unused)) void **state)
{
    zt_folder_remove(test_folder);
    zt_arena_free(&test_arena);
    return 0;
}

static inline const char *path_of(const char *name)
{
    return zt_arena_printf(&test_arena, "%s/%s", test_folder, name);
}

struct writing {
    struct zt_store *store;
    struct zt_writer *writer;
};

static inline struct writing start_writing(const char *name)
{
    struct zt_store *store = zt_store_open(path_of(name), &err);
    MUST(store);
    struct zt_writer *writer = zt_writer_open(store, &err);
    MUST(writer);
    return (struct writing){store, writer};
}

static inline void stop_writing(struct writing writing)
{
    zt_writer_close(writing.writer);
    zt_store_close(writing.store);
}

static inline struct zt_store *open_idle(const char *name)
{
    struct zt_store *store = NULL;
    MUST(zt_store_open_idle(path_of(name), &store, &err) && store);
    return store;
}

static inline struct zt_view *open_view(struct zt_store *store)
{
    struct zt_view *view = zt_view_open(store, &err);
    MUST(view);
    return view;
}

/* Appends each part and a semicolon to a buffer. */
static inline bool join_part(void *joined, const struct zt_parked_part *part,
                             __attribute__((unused)) struct zt_error *error)
{
    zt_buf_add_bytes(joined, part->bytes);
    zt_buf_add_byte(joined, ';');
    return true;
}

/* Seen or not. */
static inline size_t count_records(struct zt_store *store, enum zt_family family)
{
    ZT_SCOPED(zt_range_close)
    struct zt_range *range = zt_range_open(store->db, ZT_NAME(zt_family_name(family + 1)));
    zt_range_seek(range, ZT_NAME(zt_family_name(family)));
    size_t count = 0;
    for (struct zt_record record; zt_range_peek(range, &record, &err) == ZT_STEP_ITEM; count++) {
        zt_range_advance(range);
    }
    return count;
}

#endif
