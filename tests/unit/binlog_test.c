#include "unit.h"

#include <stdio.h>

#include "recordings.h"

static const char *const servers[] = {"5.7", "8.0", "8.4", "9.6", "mariadb"};
enum {
    MYSQL_5_7,
    MYSQL_8_0,
    MYSQL_8_4,
    MYSQL_9_6,
    MARIADB,
};

#define SOURCE_UUID "11111111-2222-3333-4444-5555555555ff"

static const char number_rows[] =
    " => 2155|-128|257|16777215|-1234567890123456789.01234567891|1.5|1e+23|-9223372036854775808|"
    "18446744073709551615\n"
    " => 0000|NULL|0|0|0.50000000000|NULL|-0.1|1|NULL\n";
static const char time_rows[] =
    " => 2023-02-31|9999-12-31 23:59:59|1000-01-01 00:00:00.001|2038-01-19 03:14:07|"
    "1970-01-01 00:00:01.00001|-838:59:59|-00:00:00.5|-512:34:56.654321\n"
    " => 0000-00-00|0000-00-00 00:00:00|0000-00-00 00:00:00.000|0000-00-00 00:00:00|"
    "0000-00-00 00:00:00.00000|838:59:59|24:00:00.1|00:00:00.000000\n";
#define OLD_TEXTS " 表|a ||610000|00ff|é|x,z|000000000101000000000000000000f03f0000000000000000"
#define NEW_TEXTS " 表|a ||610000|00ff|INVALID||NULL"
static const char text_rows[] =
    " => " OLD_TEXTS "\n" OLD_TEXTS " => " NEW_TEXTS "\n" NEW_TEXTS " => \n";

#define PLAIN_DOC "1|NULL|{\"\": {}, \"bb\": [1, -40000, 1.5, true, null], \"a b\": \"\\n\"}"
#define TYPED_DOC(datetime, more)                                                                  \
    "2|18446744073709551615|[2.50, -7, \"2024-02-29\", \"-01:02:03.400000\", " datetime            \
    ", \"base64:type15:AP8=\"" more "]"
#define FIRST_TYPED_DOC TYPED_DOC("\"2024-02-29 23:59:59.000001\"", "")

static void load(struct zt_buf *file, const char *name, int server)
{
    ZT_LOCAL_BUF(path);
    const char *root = getenv("srcdir"); /* make check sets it */
    zt_buf_printf(&path, "%s/tests/fuzz/corpus/events/%s-%s", root ? root : ".", name,
                  servers[server]);
    FILE *stream = fopen(zt_buf_text(&path), "rb");
    assert_non_null(stream);
    file->size = fread(zt_buf_reserve(file, ZT_MIB), 1, ZT_MIB, stream);
    fclose(stream);
}

static bool play_recording(struct playback *playback, const char *name, int server)
{
    ZT_LOCAL_BUF(file);
    load(&file, name, server);
    return play(playback, zt_buf_bytes(&file), false);
}

static void assert_has(const char *text, const char *part)
{
    if (!strstr(text, part)) {
        fail_msg("\"%s\" is not in:\n%s", part, text);
    }
}

static void assert_rows(const char *name, int server, const char *rows)
{
    LOCAL_PLAYBACK(playback);
    if (!play_recording(&playback, name, server)) {
        fail_msg("%s-%s: %s", name, servers[server], playback.err.message);
    }
    assert_string_equal(zt_buf_text(&playback.rows), rows);
}

static void assert_event(const char *name, int server, const char *line)
{
    LOCAL_PLAYBACK(playback);
    assert_true(play_recording(&playback, name, server));
    assert_has(zt_buf_text(&playback.events), line);
}

static void assert_refused(const char *name, int server, const table_definition *table,
                           const char *message)
{
    LOCAL_PLAYBACK(playback);
    playback.other = table;
    assert_false(play_recording(&playback, name, server));
    assert_has(playback.err.message, message);
}

UNIT_TEST(every_server_gives_the_same_rows)
{
    ZT_LOCAL_BUF(rows);
    zt_buf_printf(&rows, "%s%s%s", number_rows, time_rows, text_rows);
    for (int server = MYSQL_5_7; server <= MARIADB; server++) {
        assert_rows("rows", server, zt_buf_text(&rows));
    }
    assert_rows("old-compressed", MARIADB, zt_buf_text(&rows));
    assert_event("old-compressed", MARIADB, "rows(167) last");
}

UNIT_TEST(types_that_one_server_has)
{
    char repeated[121] = "";
    memset(repeated, 'z', sizeof repeated - 1);
    ZT_LOCAL_BUF(row);
    zt_buf_printf(&row,
                  " => 01234567-89ab-1def-8123-456789ab0000|2001:db8::|10.1.0.0|%s|short|75\n",
                  repeated);
    assert_rows("own-types", MARIADB, zt_buf_text(&row));
    assert_rows("vectors", MYSQL_9_6, " => 0000803f000000c0\n");
}

UNIT_TEST(json_documents)
{
    for (int server = MYSQL_5_7; server <= MYSQL_9_6; server++) {
        assert_rows("documents", server, " => " PLAIN_DOC "\n => " FIRST_TYPED_DOC "\n");
    }
}

UNIT_TEST(json_diffs_in_compressed_transactions)
{
#define EDITED(more) "1|NULL|{\"\": {}, " more "\"bb\": [-40000, 1.5, true, null], \"a b\": 2}"
    for (int server = MYSQL_8_0; server <= MYSQL_9_6; server++) {
        assert_rows("diffs", server,
                    PLAIN_DOC " => " EDITED("") "\n" EDITED("") " => " EDITED(
                        "\"c\": 3, ") "\n" FIRST_TYPED_DOC " => " TYPED_DOC("0", ", 4") "\n");
        assert_event("diffs", server, "payload(40) \nquery(2)");
        assert_event("diffs", server,
                     server == MYSQL_9_6 ? "rows(39) last no-cascade\nxid(16)"
                                         : "rows(39) last\nxid(16)");
    }
}

UNIT_TEST(gtids_and_commit_times)
{
    assert_event("statements", MYSQL_5_7, "group(33) " SOURCE_UUID ":7 at 0\n");
    for (int server = MYSQL_8_0; server <= MYSQL_9_6; server++) {
        assert_event("statements", server, "group(33) " SOURCE_UUID ":7 at 1500000000000001\n");
    }
    for (int server = MYSQL_8_4; server <= MYSQL_9_6; server++) {
        assert_event("tagged", server,
                     "group(42) " SOURCE_UUID ":my_tag:5000000000 at 1500000000000001\n");
    }
    assert_event("statements", MARIADB, "group(162) 3-9-7 at 0\n");
    assert_event("statements", MARIADB, "group(162) 3-9-8 at 0 begins\n");
    assert_event("statements", MARIADB, "group(162) 3-9-9 at 0\n");
    assert_event("two-phase", MARIADB, " start\nquery(165)");
    assert_event("two-phase", MARIADB, " commit\nquery(165)");
    assert_event("two-phase", MARIADB, ": ALTER TABLE pair ADD c INT\n");
}

UNIT_TEST(statements_and_xa)
{
    for (int server = MYSQL_5_7; server <= MARIADB; server++) {
        assert_event("statements", server,
                     "collation 28 ansi in db at 1600000000: TRUNCATE pair\n");
        assert_event("statements", server, " at 1600000000: XA COMMIT X'67',X'62',5\n");
        assert_event("statements", server, "collation 28 raw in ");
        assert_event("statements", server, " last no-cascade\n");
        assert_event("statements", server, "xa(38) g,b,5\n");
    }
}

UNIT_TEST(a_schema_that_the_map_contradicts_is_refused)
{
    static const table_definition wrong[] = {
        {"pair", "id int"},
        {"pair", "id int", "a int", "b int"},
        {"pair", "id int", "a bigint"},
        {"pair", "id int", "a float"},
    };
    static const char *const messages[] = {"has 1 columns, but the binlog has 2", "has 3 columns",
                                           "column `a` is bigint", "column `a` is float"};
    for (int server = MYSQL_5_7; server <= MARIADB; server++) {
        for (size_t i = 0; i < ZT_COUNT(wrong); i++) {
            assert_refused("statements", server, &wrong[i], messages[i]);
        }
    }
    static const table_definition other_sign = {"pair", "id int", "a int unsigned"};
    for (int server = MYSQL_8_0; server <= MARIADB; server++) {
        assert_refused("statements", server, &other_sign, "in the binlog it is signed");
    }
}

/* A column of a recorded table, replaced. */
static void assert_change_refused(int server, size_t table, size_t column, const char *definition,
                                  const char *message)
{
    table_definition changed;
    memcpy(changed, recorded_tables[table], sizeof changed);
    changed[1 + column] = definition;
    assert_refused("rows", server, (const table_definition *)&changed, message);
}

UNIT_TEST(widths_names_and_labels_are_checked)
{
    for (int server = MYSQL_5_7; server <= MARIADB; server++) {
        assert_change_refused(server, 0, 2, "b bit(10)", "column `b`");
        assert_change_refused(server, 0, 4, "d decimal(30,12)", "column `d`");
        assert_change_refused(server, 1, 2, "dt3 datetime(4)", "column `dt3`");
        assert_change_refused(server, 2, 0, "c char(6)", "column `c`");
        assert_change_refused(server, 2, 1, "v varchar(10)", "column `v`");
        assert_change_refused(server, 2, 2, "t longtext", "column `t`");
        assert_change_refused(server, 2, 5, "e enum('a')", "column `e`");
        assert_change_refused(server, 2, 6, "s set('x','y')", "column `s`");
    }
    static const int with_full_metadata[] = {MYSQL_8_4, MARIADB};
    for (size_t i = 0; i < ZT_COUNT(with_full_metadata); i++) {
        int server = with_full_metadata[i];
        assert_change_refused(server, 0, 1, "k tinyint", "has `i` in the place of column `k`");
        assert_change_refused(server, 2, 5, "e enum('é','a')", "other labels");
        assert_change_refused(server, 2, 6, "s set('x','y','w')", "other labels");
    }
}

UNIT_TEST(only_excluded_columns_may_be_missing)
{
    static const table_definition without_a = {"pair", "id int", "-a int"};
    for (int server = MYSQL_5_7; server <= MARIADB; server++) {
        assert_refused("partial-image", server, NULL, "lacks column `a`");
        LOCAL_PLAYBACK(playback);
        playback.other = &without_a;
        assert_true(play_recording(&playback, "partial-image", server));
        assert_string_equal(zt_buf_text(&playback.rows), "1 => \n");
    }
}

UNIT_TEST(a_diff_finds_its_column_after_an_excluded_one)
{
    static const table_definition without_i = {"docs", "-id int", "-i json", "j json"};
    LOCAL_PLAYBACK(playback);
    playback.other = &without_i;
    assert_true(play_recording(&playback, "diffs", MYSQL_8_4));
    assert_has(zt_buf_text(&playback.rows),
               " => {\"\": {}, \"bb\": [-40000, 1.5, true, null], \"a b\": 2}\n");
}

UNIT_TEST(any_changed_byte_after_the_format_is_noticed)
{
    ZT_LOCAL_BUF(file);
    load(&file, "rows", MYSQL_8_4);
    struct zt_reader in = zt_reader_of(zt_buf_bytes(&file));
    zt_read_bytes(&in, MAGIC_SIZE);
    next_event(&in);
    for (size_t at = file.size - in.left; at < file.size; at++) {
        LOCAL_PLAYBACK(playback);
        file.data[at] ^= 0x10;
        assert_false(play(&playback, zt_buf_bytes(&file), false));
        file.data[at] ^= 0x10;
    }
}

/* After a recording, an event that servers write only in rare states. */
static bool play_flagged(struct playback *playback, int server, uint8_t type, unsigned flags,
                         struct zt_bytes body)
{
    ZT_LOCAL_BUF(file);
    load(&file, "rows", server);
    size_t start = file.size;
    zt_write_le(&file, 0, 4);
    zt_buf_add_byte(&file, type);
    zt_write_le(&file, 1, 4);
    zt_write_le(&file, ZT_EVENT_HEADER_SIZE + body.size + 4, 4);
    zt_write_le(&file, 0, 4);
    zt_write_le(&file, flags, 2);
    zt_buf_add_bytes(&file, body);
    zt_write_le(&file, 0, 4);
    seal_event(file.data + start, file.size - start);
    return play(playback, zt_buf_bytes(&file), false);
}

static bool play_made_up(struct playback *playback, int server, uint8_t type, struct zt_bytes body)
{
    return play_flagged(playback, server, type, 0, body);
}

UNIT_TEST(an_unknown_event_is_an_error)
{
    static const uint8_t types[] = {0, 20, 43, 100, 172, 255};
    for (size_t i = 0; i < ZT_COUNT(types); i++) {
        LOCAL_PLAYBACK(playback);
        assert_false(play_made_up(&playback, MYSQL_8_4, types[i], LITERAL_BYTES("")));
        assert_int_equal(playback.err.kind, ZT_NEEDS_FIX);
        assert_has(playback.err.message, "does not know");
    }
}

UNIT_TEST(an_ignorable_event_is_noise_unless_it_has_rows)
{
    LOCAL_PLAYBACK(playback);
    assert_true(play_flagged(&playback, MYSQL_8_4, 100, 0x80, LITERAL_BYTES("anything")));
    assert_true(play_flagged(&playback, MARIADB, 200, 0x80, LITERAL_BYTES("")));
    assert_false(play_flagged(&playback, MARIADB, 172, 0x80, LITERAL_BYTES("")));
    assert_has(playback.err.message, "binlog_row_event_fragment_threshold");
}

UNIT_TEST(places_past_4_gib_and_incidents)
{
    LOCAL_PLAYBACK(playback);
    assert_true(play_made_up(&playback, MYSQL_8_4, 4, LITERAL_BYTES("\4\0\0\0\0\0\0\0next")));
    assert_true(play_made_up(&playback, MARIADB, 27, LITERAL_BYTES("\1\0\0\0\1\0\0\0log")));
    assert_true(play_made_up(&playback, MYSQL_8_4, 41,
                             LITERAL_BYTES("\1\3log\2\x09\xFE\2\0\0\0\1\0\0\0\0")));
    assert_true(play_made_up(&playback, MYSQL_8_4, 26, LITERAL_BYTES("\1\0\0")));
    const char *events = zt_buf_text(&playback.events);
    assert_has(events, "rotate(4) next:4\n");
    assert_has(events, "heartbeat(27) log:4294967297\n");
    assert_has(events, "heartbeat(41) log:4294967298\n");
    assert_has(events, "incident(26)");
}

UNIT_TEST(a_payload_must_hold_whole_events_within_the_limit)
{
#define UNCOMPRESSED(size) "\2\3\xFC\xFF\0\1\1" size "\0"
#define XID_HEADER(size) "\0\0\0\0\x10\1\0\0\0" size "\0\0\0\0\0\0"
    LOCAL_PLAYBACK(playback);
    assert_true(
        play_made_up(&playback, MYSQL_8_4, 40,
                     LITERAL_BYTES(UNCOMPRESSED("\x1B") XID_HEADER("\x1B\0\0\0") "12345678")));
    assert_has(zt_buf_text(&playback.events), "payload(40) \nxid(16)");
    assert_false(
        play_made_up(&playback, MYSQL_8_4, 40,
                     LITERAL_BYTES(UNCOMPRESSED("\x1A") XID_HEADER("\x1B\0\0\0") "1234567")));
    assert_false(play_made_up(&playback, MYSQL_8_4, 40,
                              LITERAL_BYTES(UNCOMPRESSED("\x13") XID_HEADER("\xFF\xFF\xFF\xFF"))));
    assert_has(playback.err.message, "damaged event of type 40");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_server_gives_the_same_rows),
        cmocka_unit_test(types_that_one_server_has),
        cmocka_unit_test(json_documents),
        cmocka_unit_test(json_diffs_in_compressed_transactions),
        cmocka_unit_test(gtids_and_commit_times),
        cmocka_unit_test(statements_and_xa),
        cmocka_unit_test(a_schema_that_the_map_contradicts_is_refused),
        cmocka_unit_test(widths_names_and_labels_are_checked),
        cmocka_unit_test(only_excluded_columns_may_be_missing),
        cmocka_unit_test(a_diff_finds_its_column_after_an_excluded_one),
        cmocka_unit_test(any_changed_byte_after_the_format_is_noticed),
        cmocka_unit_test(an_unknown_event_is_an_error),
        cmocka_unit_test(an_ignorable_event_is_noise_unless_it_has_rows),
        cmocka_unit_test(places_past_4_gib_and_incidents),
        cmocka_unit_test(a_payload_must_hold_whole_events_within_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
