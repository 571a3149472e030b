/* Formats 1 and 2, record by record. Users have such stores: never edit these records to make a
 * test pass. A new format gets a list of its own, and this one must still be read. */
#include "store/sorter.h"
#include "store/state.h"
#include "store_fixture.h"

static const char stamp[] = "format 1\nbackup 0\ncommits 1\n";

/* In hex, but for JSON. */
struct record {
    const char *key, *value;
};

static const struct record records[] = {
    {"43 00000001 8107 0000000000000000", "cb03 00 0000000000000005 0000000000000006 6f6c64"},
    {"43 00000001 8107 0000000000000001", "00 01 000000141dd76007 6e6577"},
    {"43 00000001 8108 0000000000000002", "19 00 000000141dd76009"},
    {"49 00000001 0000000000000002 0000000000000001", "02 00 00028107 010108"},
    {"4c 0000000000000002", "01 0003753a31 020132"},
    {"50 0000000000000001 0000000000000000", "70617274"},
    {"53 00", "{\"id\":\"00ff\",\"server_id\":4242,\"epoch\":7}"},
    {"53 01", "{\"counters\":{\"commits\":1,\"last_table\":1,\"last_parking\":1},"
              "\"progress\":{\"sequence\":2,\"has_position\":true,\"position\":{\"server\":\"1\","
              "\"place\":{\"file\":\"log.000002\",\"offset\":5000000000,\"proof_offset\":4,"
              "\"proof_hash\":4294967295},\"has_gtids\":true,\"gtids\":\"0-1-7\"},"
              "\"position_time\":11,\"complete_until\":12,\"caught_up_at\":13}}"},
    {"53 02", "{\"transactions\":[{\"xid\":\"xa\",\"number\":1,\"parts\":1}]}"},
    {"53 03 00000001",
     "{\"id\":1,\"database\":\"db\",\"name\":\"表\",\"state\":\"suspended\","
     "\"suspension\":{\"since\":1,\"cause\":\"why\",\"transaction\":\"\",\"has_gap\":true,"
     "\"rows_still_fit\":true},\"cascaded_since\":2,"
     "\"schemas\":[{},{\"columns\":[{\"id\":1,\"name\":\"a\",\"type\":\"int\"},"
     "{\"id\":2,\"name\":\"b\",\"type\":\"enum\",\"sql_type\":\"enum\",\"length\":3,\"scale\":4,"
     "\"octets\":5,\"is_unsigned\":true,\"is_nullable\":true,\"is_excluded\":true,"
     "\"charset\":\"binary\",\"collation\":\"binary\",\"comment\":\"a\\nb\",\"has_srid\":true,"
     "\"srid\":4326,\"labels\":[\"\",{\"hex\":\"ff\"},{\"hex\":\"6100\"}]}],"
     "\"key\":[{},{\"column\":1,\"prefix\":6,\"is_descending\":true}],\"key_index\":\"PRIMARY\","
     "\"since\":-7}],\"column_names\":[{\"name\":\"a\",\"is_dropped\":true}],"
     "\"aliases\":[{\"name\":\"c\",\"column_id\":2}],\"soft_delete_column\":2,"
     "\"soft_delete_value\":\"1\",\"load_time\":{\"micros\":8,\"is_wall\":true},\"first_run\":9,"
     "\"load_position\":\"log.000001:4\",\"load_bookmark\":{\"hex\":\"8000\"},\"loaded_rows\":10,"
     "\"revision\":11,\"publications\":[{\"target\":\"t\",\"fingerprint\":\"f\",\"changes\":12}],"
     "\"gaps\":[{\"from\":13,\"to\":14,\"cause\":\"purged\"}]}"},
    {"54 00000001 80000001 0000000000000002 0000000000000001", "00 8e80bbdd8305 02"},
};

/* What format 2 adds: a held table in a cohort of its own, with an archived gap and a parked share.
 */
static const struct record cohort_records[] = {
    {"43 00000002 8107 0000000000000003", "00 00 000000141dd76007 6e6577"},
    {"47 00000002 0000000000000000", "{\"from\":1,\"to\":2,\"cause\":\"old\"}"},
    {"50 0000000000000002 0000000000000000", "7368617265"},
    {"53 03 00000002",
     "{\"id\":2,\"database\":\"db\",\"name\":\"held\",\"state\":\"suspended\","
     "\"suspension\":{\"transaction\":\"u:2\",\"is_keyless\":true,\"changed_no_row\":true},"
     "\"gaps\":[{\"from\":3,\"to\":4,\"cause\":\"new\"}],\"archived_gaps\":1,\"cohort\":5,"
     "\"hold\":{\"problem\":\"no key\",\"is_log_lost\":true}}"},
    {"53 04 00000005",
     "{\"cohort\":5,\"counters\":{\"commits\":2,\"last_table\":2,\"last_parking\":2},"
     "\"progress\":{\"sequence\":3,\"complete_until\":7}}"},
    {"53 05 00000005",
     "{\"transactions\":[{\"xid\":\"xb\"},{\"xid\":\"xb\",\"table\":2,\"number\":2,\"parts\":1}]}"},
};

static const uint8_t rows[] = "oldnew";

/* Those of the first three records. */
static const struct zt_operation operations[] = {
    {0, ZT_OP_LOADED_DELETED, ZT_ORIGIN_LOAD, {5, true}, {6, true}, 0, {rows, 3}, {0}, false},
    {1, ZT_OP_OPEN, ZT_ORIGIN_BINLOG, {ZT_DAY + 7, false}, {0}, 1, {rows + 3, 3}, {0}, false},
    {2, ZT_OP_CLOSE, ZT_ORIGIN_RESCAN, {ZT_DAY + 9, false}, {0}, 0, {0}, {0}, false},
};
static const char *const keys[] = {"\x81\x07", "\x81\x07", "\x81\x08"};
static const char *const labels[] = {"", "u:1", "u:2"};

static struct zt_bytes bytes_of(const char *text)
{
    if (text[0] == '{') {
        return zt_bytes_text(text);
    }
    ZT_LOCAL_BUF(bytes);
    for (; *text; text += 2) {
        text += *text == ' ';
        MUST(zt_buf_add_unhex(&bytes, zt_bytes_of(text, 2)));
    }
    return zt_bytes_of(zt_arena_copy(&test_arena, bytes.data, bytes.size), bytes.size);
}

static bool put_records(void *context, struct zt_db *db, const char *work_folder,
                        struct zt_error *error)
{
    (void)context;
    (void)work_folder;
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    for (size_t i = 0; i < ZT_COUNT(records); i++) {
        zt_batch_put(batch, bytes_of(records[i].key), bytes_of(records[i].value));
    }
    return zt_db_write(db, batch, error);
}

static struct zt_store *open_sample(void)
{
    MUST(zt_store_build(path_of("sample"), ZT_STORE_NEW, put_records, NULL, &err));
    MUST(zt_file_replace(path_of("sample/rocksdb"), "ZIPTAIL", zt_bytes_text(stamp), &err));
    return open_idle("sample");
}

static void assert_operation(struct zt_view *view, struct zt_cursor *cursor, size_t index)
{
    const struct zt_operation *expected = &operations[index];
    struct zt_operation found;
    assert_int_equal(zt_cursor_next(cursor, &found, &err), ZT_STEP_ITEM);
    assert_true(found.sequence == index && found.kind == expected->kind &&
                found.origin == expected->origin && found.schema == expected->schema &&
                found.time.micros == expected->time.micros &&
                found.until.micros == expected->until.micros &&
                zt_bytes_equal(found.row, expected->row));
    ZT_LOCAL_BUF(label);
    MUST(zt_view_add_label(view, found.sequence, &label, &err));
    assert_string_equal(zt_buf_text(&label), labels[index]);
}

static size_t count_between(struct zt_view *view, int64_t from, int64_t to)
{
    ZT_SCOPED(zt_key_list_free) struct zt_key_list list = {0};
    MUST(zt_view_keys_between(view, zt_view_state(view)->tables[0], from, to, ZT_MIB, &list, &err));
    return list.count;
}

UNIT_TEST(format_1_is_read)
{
    struct zt_store *store = open_sample();
    struct zt_view *view = open_view(store);
    const struct zt_store_state *stored = zt_view_state(view);
    assert_string_equal(stored->id, "00ff");
    assert_int_equal(stored->server_id, 4242);
    assert_int_equal(stored->progress.position.place.offset, 5000000000);

    const struct zt_table *table = zt_store_find_table(stored, "db", "表");
    MUST(table);
    assert_int_equal(table->state, ZT_TABLE_SUSPENDED);
    assert_true(table->suspension.rows_still_fit);
    const struct zt_column *columns = zt_table_schema(table)->columns;
    assert_string_equal(columns[0].comment, "");
    assert_int_equal(columns[1].type, ZT_TYPE_ENUM);
    assert_int_equal(zt_column_find_label(&columns[1], zt_bytes_of("a", 2)), 2);

    struct zt_cursor *cursor = zt_cursor_open(view, table);
    for (size_t i = 0; i < ZT_COUNT(operations); i++) {
        if (i != 1) {
            zt_cursor_seek(cursor, zt_bytes_text(keys[i]));
        }
        assert_operation(view, cursor, i);
    }
    zt_cursor_close(cursor);
    assert_int_equal(count_between(view, 0, ZT_DAY + 7), 0);
    assert_int_equal(count_between(view, 0, ZT_DAY + 8), 2);
    assert_int_equal(count_between(view, ZT_DAY + 9, 2 * ZT_DAY), 2);
    assert_int_equal(count_between(view, ZT_DAY + 10, 2 * ZT_DAY), 0);

    ZT_LOCAL_BUF(parts);
    bool is_parked = false;
    MUST(zt_view_read_parked(view, ZT_MAIN_COHORT, "xa", join_part, &parts, &is_parked, &err));
    assert_string_equal(zt_buf_text(&parts), "part;");
    zt_view_close(view);
    zt_store_close(store);
}

UNIT_TEST(format_1_is_written)
{
    struct zt_store *sample = open_sample();
    struct zt_view *view = open_view(sample);
    struct writing writing = start_writing("store");
    struct zt_writer *writer = writing.writer;
    struct zt_table *table = zt_writer_add_table(writer, "", "");
    *table = *zt_view_state(view)->tables[0];
    struct zt_progress *progress = &zt_writer_state(writer)->progress;
    *progress = zt_view_state(view)->progress;
    progress->sequence = 0;
    progress->position.gtids = (struct zt_gtid_set){0};
    zt_position_copy(&progress->position, &zt_view_state(view)->progress.position);
    for (size_t i = 0; i < ZT_COUNT(operations); i++) {
        MUST((i ? zt_writer_put : zt_writer_put_loaded)(writer, table, zt_bytes_text(keys[i]),
                                                        &operations[i], &err));
        zt_writer_end(writer, zt_bytes_text(labels[i]));
    }
    MUST(zt_writer_park(writer, "xa", 0, zt_bytes_text("part"), &err));
    MUST(zt_writer_commit(writer, false, &err));

    ZT_LOCAL_BUF(value);
    for (size_t i = 0; i < ZT_COUNT(records); i++) {
        struct zt_bytes expected = bytes_of(records[i].value);
        assert_int_equal(zt_db_get(writing.store->db, bytes_of(records[i].key), &value, &err),
                         ZT_STEP_ITEM);
        if (strcmp(records[i].key, "53 00") != 0) { /* which is random */
            assert_int_equal(value.size, expected.size);
            assert_memory_equal(value.data, expected.data, expected.size);
        }
    }
    stop_writing(writing);
    zt_view_close(view);
    zt_store_close(sample);
}

UNIT_TEST(a_writer_raises_format_1_and_format_2_is_read)
{
    zt_store_close(open_sample());
    struct writing writing = start_writing("sample");
    struct zt_stamp raised;
    MUST(zt_stamp_read(path_of("sample/rocksdb"), "", &raised, &err));
    assert_false(raised.is_outdated);
    ZT_SCOPED(zt_batch_close) struct zt_batch *batch = zt_batch_open();
    for (size_t i = 0; i < ZT_COUNT(cohort_records); i++) {
        zt_batch_put(batch, bytes_of(cohort_records[i].key), bytes_of(cohort_records[i].value));
    }
    MUST(zt_db_write(writing.store->db, batch, &err));
    stop_writing(writing);

    writing = start_writing("sample");
    struct zt_view *view = open_view(writing.store);
    const struct zt_table *table = zt_store_find_table(zt_view_state(view), "db", "held");
    MUST(table);
    assert_true(table->hold.is_log_lost && table->suspension.is_keyless &&
                table->suspension.changed_no_row);
    assert_int_equal(zt_table_progress(zt_view_state(view), table)->complete_until, 7);
    struct zt_cursor *cursor = zt_cursor_open(view, table);
    assert_int_equal(zt_cursor_next_key(cursor, &(struct zt_bytes){0}, &err), ZT_STEP_ITEM);
    zt_cursor_close(cursor);
    struct zt_gap *gaps = NULL;
    size_t count = 0;
    MUST(zt_view_read_gaps(view, table, &test_arena, &gaps, &count, &err));
    assert_true(count == 2 && gaps[0].from == 1 && gaps[1].from == 3);
    ZT_LOCAL_BUF(parts);
    bool is_parked = false;
    MUST(zt_view_read_parked(view, 5, "xb", join_part, &parts, &is_parked, &err));
    MUST(zt_view_read_parked(view, ZT_MAIN_COHORT, "xa", join_part, &parts, &is_parked, &err));
    assert_string_equal(zt_buf_text(&parts), "share;part;");
    zt_view_close(view);
    stop_writing(writing);
}

UNIT_TEST(what_a_rewrite_would_lose_is_refused)
{
    static const char *const cases[][2] = {
        {"{\"retention\":1}", "\"retention\""},
        {"{\"schemas\":[{\"columns\":[{\"type\":\"new\"}]}]}", "\"type\""},
        {"{\"id\":4294967296}", "\"id\""},
        {"{\"gaps\":{}}", "\"gaps\""},
        {"{\"name\":{\"hex\":\"f\"}}", "\"name\""},
        {"{\"id\":1", "JSON"},
    };
    for (size_t i = 0; i < ZT_COUNT(cases); i++) {
        struct zt_table table = {0};
        assert_false(
            zt_fields_read(zt_bytes_text(cases[i][0]), zt_table_fields, &table, &test_arena, &err));
        assert_error(ZT_NEEDS_FIX, cases[i][1]);
    }
}

/* Keys of few bytes and many lengths, so that they tie, repeat and begin one another. */
UNIT_TEST(the_sorter_keeps_the_last_record_of_each_key_in_order)
{
    uint64_t seed = 1;
    ZT_LOCAL_BUF(key);
    for (size_t count = 1; count < 2000; count += 1 + count / 2) {
        struct zt_sorter sorter = {0};
        struct zt_bytes *added = zt_arena_alloc(&test_arena, count, sizeof *added);
        for (size_t i = 0; i < count; i++) {
            key.size = 0;
            for (size_t left = unit_random(&seed) % 24; left > 0; left--) {
                zt_buf_add_byte(&key, unit_random(&seed) % 16 ? 0 : UINT8_MAX);
            }
            added[i] = zt_bytes_of(zt_arena_copy(&test_arena, key.data, key.size), key.size);
            zt_sorter_add(&sorter, added[i], zt_bytes_of(&i, sizeof i), (struct zt_bytes){0});
        }
        struct zt_run run = zt_sorter_sort(&sorter, 0, count);
        size_t matched = 0;
        for (size_t i = 0; i < run.count; i++) {
            struct zt_record record = zt_run_record(&run, i);
            assert_true(i == 0 || zt_bytes_compare(zt_run_record(&run, i - 1).key, record.key) < 0);
            size_t last = SIZE_MAX;
            for (size_t j = 0; j < count; j++) {
                if (zt_bytes_equal(added[j], record.key)) {
                    last = j;
                    matched++;
                }
            }
            assert_memory_equal(record.value.data, &last, sizeof last);
        }
        assert_int_equal(matched, count);
        zt_sorter_free(&sorter);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(format_1_is_read),
        STORE_TEST(format_1_is_written),
        STORE_TEST(a_writer_raises_format_1_and_format_2_is_read),
        STORE_TEST(what_a_rewrite_would_lose_is_refused),
        STORE_TEST(the_sorter_keeps_the_last_record_of_each_key_in_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
