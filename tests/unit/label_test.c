/* Reading transactions' labels, from records with holes between them. */
#include <inttypes.h>

#include "store/labels.h"
#include "store_fixture.h"

static void put_record(struct zt_store *store, uint64_t first, uint64_t count, uint64_t last)
{
    ZT_LOCAL_BUF(value);
    const char *previous = "";
    zt_write_varint(&value, first);
    for (uint64_t sequence = first; sequence < first + count; sequence++) {
        const char *label = zt_arena_printf(&test_arena, "uuid:%" PRIu64, sequence);
        zt_list_write(&value, zt_bytes_text(previous), zt_bytes_text(label));
        previous = label;
    }
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    zt_batch_put(batch, ZT_NAME(zt_labels_name(last)), zt_buf_bytes(&value));
    MUST(zt_db_write(store->db, batch, &err));
}

UNIT_TEST(labels_are_found_in_any_order_and_holes_have_none)
{
    struct writing writing = start_writing("store");
    put_record(writing.store, 1, 12, 12);
    put_record(writing.store, 13, 1, 13);
    put_record(writing.store, 20, 10, 29);
    put_record(writing.store, 40, 2, 42); /* cut short */
    struct zt_view *view = open_view(writing.store);
    struct zt_labels *labels = zt_labels_open(view);
    ZT_LOCAL_BUF(found);
    uint64_t seed = 1;
    for (uint64_t i = 0; i < 2000; i++) {
        uint64_t sequence = i < 40 ? i : unit_random(&seed) % 40;
        bool is_given = (sequence >= 1 && sequence <= 13) || (sequence >= 20 && sequence <= 29);
        found.size = 0;
        MUST(zt_labels_add(labels, sequence, &found, &err));
        assert_string_equal(zt_buf_text(&found),
                            is_given ? zt_arena_printf(&test_arena, "uuid:%" PRIu64, sequence)
                                     : "");
    }
    found.size = 0;
    MUST(zt_labels_add(labels, 43, &found, &err) && zt_view_add_label(view, 41, &found, &err));
    assert_string_equal(zt_buf_text(&found), "uuid:41");
    assert_false(zt_labels_add(labels, 42, &found, &err));
    assert_error(ZT_NEEDS_FIX, "a transaction's label");
    zt_labels_close(labels);
    zt_view_close(view);
    stop_writing(writing);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(labels_are_found_in_any_order_and_holes_have_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
