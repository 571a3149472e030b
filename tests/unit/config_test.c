#include "config/config.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/charset.h"
#include "base/time.h"
#include "unit.h"

/* Lines 1 to 3, and then lines 4 and 5. */
#define SOURCE(more) "source: {host: h, user: u" more "}\n"
#define PLACE "store: {path: /s}\ntime_zone: UTC\n"
#define TABLE(more) "tables:\n- {source: d.t" more "}\n"

#define WITH_SOURCE(more) SOURCE(", " more) PLACE TABLE("")
#define WITH_TABLE(more) SOURCE("") PLACE TABLE(", " more)
#define WITH_LINE_6(more) SOURCE("") PLACE TABLE("") more "\n"
#define WITH_ZONE(zone) SOURCE("") "store: {path: /s}\ntime_zone: " zone "\n" TABLE("")

static const char EVERY_KEY[] = "source:\n"
                                "  host: db.test\n"
                                "  port: 3307\n"
                                "  user: reader\n"
                                "  password_file: password\n"
                                "  server_id: 4242\n"
                                "  tls: {mode: verify_identity, ca: ca.pem, cert: /c, key: /k}\n"
                                "  scan_rows_per_second: 50_000\n"
                                "target:\n"
                                "  database: 仓库\n"
                                "  socket: /run/m.sock\n"
                                "  user: writer\n"
                                "  password: 0123\n"
                                "store:\n"
                                "  path: ./store\n"
                                "time_zone: Asia/Shanghai\n"
                                "export:\n"
                                "  every: 2h\n"
                                "mask_key_file: mask.key\n"
                                "metrics:\n"
                                "  listen: '[::1]:9477'\n"
                                "tables:\n"
                                "  - source: mall.`v1.0``s`\n"
                                "    target: z\n"
                                "    key: [b, a]\n"
                                "    layout: single\n"
                                "    interval: closed\n"
                                "    start_column: s\n"
                                "    end_column: e\n"
                                "    open_end: 2999-12-31\n"
                                "    changes: ods\n"
                                "    ignore: [seen, SEEN]\n"
                                "    exclude: hash\n"
                                "    mask: [mobile]\n"
                                "    soft_delete: {column: is_del, value: 1, keep: both}\n"
                                "    first_load:\n"
                                "      from: oldest_binlog\n"
                                "      day: 2022-03-05\n"
                                "      start_from: made\n"
                                "      deleted_at: seen\n"
                                "  - source: mall.u\n"
                                "    grain: instant\n"
                                "    instant_offset: -03:30\n"
                                "    open_end: 9999-12-31 23:59:59\n";

static char folder[] = "/tmp/ziptail-config-XXXXXX";
static struct zt_arena arena;
static struct zt_buf messages;
static struct zt_settings settings;

static void note(const char *message, bool is_warning)
{
    zt_buf_printf(&messages, "%s%s\n", is_warning ? "warning " : "", message);
}

static void save(const char *path, struct zt_bytes contents)
{
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(contents.data, 1, contents.size, file), contents.size);
    assert_int_equal(fclose(file), 0);
}

/* The number of problems. */
static unsigned load_file(const char *path, bool needs_passwords)
{
    struct zt_findings findings = {.show = note};
    messages.size = 0;
    bool ok = zt_config_load(&arena, path, needs_passwords, &settings, &findings);
    assert_int_equal(ok, findings.problems == 0);
    return findings.problems;
}

static unsigned load(const char *text)
{
    save("z.yaml", zt_bytes_text(text));
    return load_file("z.yaml", true);
}

static const struct zt_mapping *accept(const char *text)
{
    if (load(text) > 0) {
        fail_msg("%s\nwas refused:\n%s", text, zt_buf_text(&messages));
    }
    return settings.mappings;
}

/* With one message, which is about that line and has that part. */
static void refuse(const char *text, unsigned line, const char *part)
{
    unsigned problems = load(text);
    const char *message = zt_buf_text(&messages);
    const char *place = zt_arena_printf(&arena, "z.yaml:%u: ", line);
    if (problems != 1 || strstr(message, place) != message || !strstr(message, part) ||
        strstr(message, "s3cret")) {
        fail_msg("%.900s\nshould give %s%s, not:\n%s", text, place, part, message);
    }
}

static const char *in_folder(const char *name)
{
    return zt_arena_printf(&arena, "%s/%s", folder, name);
}

static const char *replaced(const char *text, const char *old, const char *new)
{
    ZT_LOCAL_BUF(out);
    for (const char *at; (at = strstr(text, old)); text = at + strlen(old)) {
        zt_buf_printf(&out, "%.*s%s", (int)(at - text), text, new);
    }
    return zt_arena_printf(&arena, "%s%s", zt_buf_text(&out), text);
}

static void assert_names(struct zt_names names, const char *expected)
{
    ZT_LOCAL_BUF(joined);
    for (size_t i = 0; i < names.count; i++) {
        zt_buf_printf(&joined, "%s%s", i ? " " : "", names.items[i]);
    }
    assert_string_equal(zt_buf_text(&joined), expected);
}

static void assert_every_general_key(void)
{
    assert_string_equal(settings.source.host, "db.test");
    assert_int_equal(settings.source.port, 3307);
    assert_string_equal(settings.source.user, "reader");
    assert_string_equal(settings.source.password, " s3cret");
    assert_int_equal(settings.server_id, 4242);
    assert_int_equal(settings.source.tls_mode, ZT_TLS_VERIFY_IDENTITY);
    assert_string_equal(settings.source.tls_ca, in_folder("ca.pem"));
    assert_string_equal(settings.source.tls_cert, "/c");
    assert_string_equal(settings.source.tls_key, "/k");
    assert_int_equal(settings.scan_rows_per_second, 50000);
    assert_string_equal(settings.target_database, "仓库");
    assert_null(settings.target.host);
    assert_string_equal(settings.target.socket, "/run/m.sock");
    assert_string_equal(settings.target.user, "writer");
    assert_string_equal(settings.target.password, "0123");
    assert_string_equal(settings.store_path, in_folder("store"));
    assert_string_equal(settings.time_zone, "Asia/Shanghai");
    assert_int_equal(zt_wall_of(0), ZT_DAY / 3);
    assert_int_equal(settings.export_every, 7200 * ZT_SECOND);
    assert_string_equal(settings.metrics_host, "::1");
    assert_int_equal(settings.metrics_port, 9477);
}

static void assert_every_key(void)
{
    assert_every_general_key();
    assert_int_equal(settings.mapping_count, 2);
    const struct zt_mapping *daily = &settings.mappings[0];
    assert_string_equal(daily->source.database, "mall");
    assert_string_equal(daily->source.table, "v1.0`s");
    assert_string_equal(daily->target, "z");
    assert_names(daily->source.key, "b a");
    assert_true(daily->is_single && daily->is_closed && !daily->is_instant);
    assert_string_equal(daily->start_column, "s");
    assert_string_equal(daily->end_column, "e");
    assert_string_equal(zt_day_text(daily->open_end).text, "2999-12-31");
    assert_string_equal(daily->changes, "ods");
    assert_names(daily->ignore, "seen");
    assert_names(daily->source.exclude, "hash");
    assert_names(daily->mask, "mobile");
    assert_true(zt_bytes_equal(daily->mask_key, zt_bytes_text("key")));
    assert_string_equal(daily->source.soft_delete_column, "is_del");
    assert_string_equal(daily->source.soft_delete_value, "1");
    assert_int_equal(daily->keep, ZT_KEEP_BOTH);
    assert_true(daily->source.from_oldest_binlog && daily->source.has_load_day);
    assert_string_equal(zt_day_text(daily->source.load_day).text, "2022-03-05");
    assert_string_equal(daily->source.start_from, "made");
    assert_string_equal(daily->source.deleted_at, "seen");

    const struct zt_mapping *instant = &settings.mappings[1];
    assert_true(instant->is_instant);
    assert_int_equal(instant->instant_offset, -12600 * ZT_SECOND);
    assert_string_equal(instant->start_column, "start_time");
    assert_int_equal(instant->open_end, 253402300799 * ZT_SECOND);
}

UNIT_TEST(every_key_is_read)
{
    accept(EVERY_KEY);
    assert_every_key();
}

UNIT_TEST(defaults)
{
    const struct zt_mapping *mapping = accept(WITH_LINE_6(""));
    assert_int_equal(settings.source.port, 3306);
    assert_null(settings.source.password);
    assert_int_equal(settings.source.tls_mode, ZT_TLS_PREFERRED);
    assert_true(!settings.server_id && !settings.scan_rows_per_second);
    assert_true(!settings.target_database && !settings.metrics_host);
    assert_int_equal(settings.export_every, 60 * ZT_SECOND);
    assert_string_equal(mapping->target, "dim_t_zip");
    assert_false(mapping->is_single || mapping->is_closed || mapping->is_instant);
    assert_string_equal(mapping->start_column, "start_date");
    assert_string_equal(mapping->end_column, "end_date");
    assert_string_equal(zt_day_text(mapping->open_end).text, "9999-12-31");
    assert_false(mapping->changes || mapping->source.soft_delete_column);
    assert_false(mapping->source.has_load_day || mapping->source.from_oldest_binlog);

    assert_string_equal(accept(WITH_TABLE("grain: instant"))->end_column, "end_utc");
    assert_null(accept(WITH_TABLE("changes: none"))->changes);
    accept(WITH_SOURCE("tls: {ca: c}"));
    assert_int_equal(settings.source.tls_mode, ZT_TLS_VERIFY_CA);
    accept(WITH_LINE_6("export: {every: never}\ntarget: {database: w, same_as_source: yes}"));
    assert_int_equal(settings.export_every, 0);
    assert_string_equal(settings.target.user, "u");
}

UNIT_TEST(files_as_people_save_them)
{
    static const char *const edits[][2] = {
        {"source:\n  host", "\xEF\xBB\xBFsource:\n  host"},
        {"source:\n  host", "---\n# note\nsource: # note\n\n  host"},
        {"\n", "\r\n"},
        {"\n", "  \n"},
        {"3307", "\"3307\""},
        {"value: 1", "value: '1'"},
        {"2022-03-05", "20220305"},
        {"2022-03-05", "2022/3/5"},
        {"2022-03-05", "2022-03-05 00:00:00"},
        {"verify_identity", "VERIFY_IDENTITY"},
        {"oldest_binlog", "Oldest-Binlog"},
        {"Asia/Shanghai", "asia/SHANGHAI"},
        {"2h", "120 M"},
    };
    for (size_t i = 0; i < ZT_COUNT(edits); i++) {
        accept(replaced(EVERY_KEY, edits[i][0], edits[i][1]));
        assert_every_key();
    }
    ZT_LOCAL_BUF(wide);
    zt_buf_add_text(&wide, "\xFF\xFE");
    assert_true(zt_charset_from_utf8(&wide, "utf16le", zt_bytes_text(EVERY_KEY)));
    save("z.yaml", zt_buf_bytes(&wide));
    assert_int_equal(load_file("z.yaml", true), 0);
    assert_every_key();
}

UNIT_TEST(a_slip_in_any_key_gets_one_message)
{
    unsigned line = 1;
    unsigned slips = 0;
    for (const char *at = EVERY_KEY; *at; line += *at++ == '\n') {
        size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz_");
        if (size > 0 && at[size] == ':' && (at == EVERY_KEY || strchr(" \n{", at[-1]))) {
            refuse(zt_arena_printf(&arena, "%.*sq%s", (int)(at + 1 - EVERY_KEY), EVERY_KEY, at + 1),
                   line, zt_arena_printf(&arena, "did you mean '%.*s'?", (int)size, at));
            slips++;
        }
    }
    assert_int_equal(slips, 51);
}

UNIT_TEST(misplaced_repeated_and_missing_keys)
{
    refuse(WITH_LINE_6("layout: single"), 6, "it belongs under 'tables'");
    refuse(WITH_LINE_6("target: {db: w, same_as_source: true}"), 6, "did you mean 'database'?");
    refuse(WITH_LINE_6("time_zone: UTC"), 6, "'time_zone' is repeated from line 3");
    refuse(WITH_TABLE("source: d.u"), 5, "or start another table");
    refuse(PLACE TABLE(""), 1, "'source' is missing");
    refuse("source: {host: h}\n" PLACE TABLE(""), 1, "'user' is missing");
    refuse("source: {user: u}\n" PLACE TABLE(""), 1, "'host' is missing");
    refuse(SOURCE("") "time_zone: UTC\n" TABLE(""), 1, "'store' is missing");
    refuse(SOURCE("") "store: {path: /s}\n" TABLE(""), 1, "'time_zone' is missing");
    refuse(SOURCE("") PLACE "tables: []\n", 4, "'tables' is empty");
    refuse(SOURCE("") PLACE "tables: [d.t]\n", 4, "like '- source: ...'");
    refuse(WITH_LINE_6("target: {database: w}"), 6, "the target has no server");
    refuse(WITH_TABLE("soft_delete: {value: 1}"), 5, "'column' is missing");
    refuse(WITH_TABLE("mask: [a]"), 1, "'mask_key_file' is missing");
    refuse(WITH_SOURCE("tls: {mode: verify_ca}"), 1, "'ca' is missing");
    refuse(WITH_SOURCE("tls: {key: k}"), 1, "'cert' is missing");
    assert_int_equal(load(SOURCE(", port: 0") PLACE TABLE(", layout: x") "expotr: {}"), 3);
}

UNIT_TEST(wrong_values)
{
    refuse(WITH_SOURCE("port: 65536"), 1, "from 1 to 65535");
    refuse(WITH_SOURCE("port: [1]"), 1, "takes one value");
    refuse(WITH_SOURCE("port: "), 1, "has no value");
    refuse(WITH_SOURCE("server_id: -1"), 1, "whole number");
    refuse(WITH_SOURCE("socket: /s"), 1, "both set");
    refuse(WITH_SOURCE("tls: true"), 1, "expected keys under 'tls'");
    refuse(WITH_SOURCE("password_file: ~/p"), 1, "not expanded");
    refuse(WITH_ZONE("Asia/Shangai"), 3, "not a known time zone");
    refuse(WITH_LINE_6("export: {every: 60}"), 6, "with the unit");
    refuse(WITH_LINE_6("export: {every: 0s}"), 6, "with the unit");
    refuse(WITH_LINE_6("export: {every: 99999999999999999h}"), 6, "with the unit");
    refuse(WITH_LINE_6("metrics: {listen: localhost}"), 6, "an address and a port");
    refuse(WITH_LINE_6("target: {database: w, same_as_source: true, port: 1}"), 6, "no effect");
    refuse(SOURCE("") PLACE "tables:\n- source: t\n", 5, "must be database.table");
    refuse(WITH_TABLE("target: w.z"), 5, "without a database");
    refuse(WITH_TABLE("layout: weekly"), 5, "one of: daily, single");
    refuse(WITH_TABLE("key: 'a, b'"), 5, "like [a, b]");
    refuse(WITH_TABLE("changes: true"), 5, "takes the name");
    refuse(WITH_TABLE("grain: instant, interval: closed"), 5, "needs grain day");
    refuse(WITH_TABLE("grain: instant, instant_offset: Asia/Tokyo"), 5, "fixed offset");
    refuse(WITH_TABLE("instant_offset: '+08:00'"), 5, "no effect at grain day");
    refuse(WITH_TABLE("end_column: START_DATE"), 5, "its own name");
    refuse(WITH_TABLE("open_end: 2020-01-01"), 5, "in the past");
    refuse(WITH_TABLE("open_end: 9999-12-31 23:59:59"), 5, "no time of day");
    refuse(WITH_TABLE("first_load: {day: 03/05/2022}"), 5, "year first");
    refuse(WITH_TABLE("first_load: {day: 2023-02-29}"), 5, "not on the calendar");
    refuse(WITH_TABLE("key: [a], ignore: [a], exclude: [A]"), 5, "both 'exclude' and 'key'");
    refuse(WITH_TABLE("layout: \"a\\nb\""), 5, "'a\\x0ab'");
}

UNIT_TEST(mappings_that_conflict)
{
    refuse(WITH_LINE_6("- {source: e.T}"), 6, "line 5 also publishes a table named dim_t_zip");
    refuse(WITH_LINE_6("- {source: d.u, target: dim_t_zip_all}"), 6, "also publishes");
    refuse(WITH_LINE_6("- {source: d.u, target: dim_t_zip_expire_20240101}"), 6, "also publishes");
    refuse(WITH_LINE_6("- {source: d.u, changes: dim_t_zip_expire}"), 6, "another 'changes'");
    refuse(WITH_TABLE("target: ziptail_state"), 5, "for itself");
    refuse(WITH_LINE_6("- {source: d.t, target: z, key: a}"), 6, "'key' differs");
    refuse(WITH_LINE_6("- {source: d.t, target: z, include: []}"), 6, "'include' differs");
    refuse(WITH_TABLE("include: [a], exclude: [b]"), 5, "cannot stand beside 'exclude'");
    refuse(WITH_LINE_6("- {source: d.t, target: z, retain: 7d}"), 6, "'retain' differs");
    refuse(WITH_TABLE("retain: 730"), 5, "like 730d");
    refuse(WITH_TABLE("retain: 6m"), 5, "like 730d");
    refuse(WITH_TABLE("retain: 0d"), 5, "like 730d");
    accept(WITH_TABLE("retain: 30 Days") "- {source: d.t, target: z, retain: 30d}");
    refuse(WITH_TABLE("include: "), 5, "'include' has no value");
    refuse(WITH_LINE_6("- {source: d.t, target: z, exclude: a}"), 6, "'exclude' differs");
    refuse(WITH_LINE_6("- {source: d.t, target: z, soft_delete: {column: a}}"), 6, "differs");
    refuse(WITH_LINE_6("- {source: d.t, target: z, first_load: {day: 20240101}}"), 6, "differs");
    accept(WITH_TABLE("exclude: [a, b]") "- {source: d.t, target: z, exclude: [B, a], ignore: c}");
}

UNIT_TEST(broken_yaml)
{
    refuse("", 1, "no settings");
    refuse("just text", 1, "expected keys at the top level");
    refuse(WITH_LINE_6("export:\n\tevery: 1m"), 7, "indent with spaces");
    refuse(WITH_LINE_6("mask_key_file: 'k"), 6, "close the quotes");
    refuse(WITH_LINE_6("mask_key_file: \"C:\\keys\""), 6, "single quotes");
    refuse(WITH_LINE_6("mask_key_file: \"a\\0b\""), 6, "NUL");
    refuse(WITH_LINE_6("# caf\xE9 "), 6, "save the file as UTF-8");
    refuse(WITH_LINE_6("---\nexport: {}"), 6, "a second YAML document");
    refuse(WITH_LINE_6("- source: `d`.u"), 6, "in quotes");
}

UNIT_TEST(pasted_lookalikes_are_named)
{
    static const char *const edits[][3] = {
        {"port: ", "port:\u00A0", "z.yaml:3: the cause may be a no-break space"},
        {"port: ", "port\uFF1A", "z.yaml:3: the cause may be a full-width colon"},
        {"  path", "\u3000path", "z.yaml:15: the cause may be a full-width space"},
        {"3307", "\u201C3307\u201D", "z.yaml:3: the cause may be a curly quote"},
        {"source:\n", "# \uFF1A\n```yaml\nsource:\n", "z.yaml:2: the cause may be a Markdown"},
    };
    for (size_t i = 0; i < ZT_COUNT(edits); i++) {
        assert_true(load(replaced(EVERY_KEY, edits[i][0], edits[i][1])) > 0);
        assert_non_null(strstr(zt_buf_text(&messages), edits[i][2]));
    }
    accept(WITH_SOURCE("password: a\uFF1Ab"));
    assert_int_equal(messages.size, 0);
}

UNIT_TEST(anchors_share_settings)
{
    const struct zt_mapping *mappings =
        accept("x-usual: &usual {layout: single, ignore: [a]}\n" WITH_TABLE("<<: *usual") //
               "- {<<: *usual, source: d.u, layout: daily}");
    assert_true(mappings[0].is_single && !mappings[1].is_single);
    assert_names(mappings[1].ignore, "a");
    refuse("x-usual: &usual {layout: x}\n" WITH_TABLE("<<: *usual") "- {<<: *usual, source: d.u}",
           1, "cannot be 'x'");
}

UNIT_TEST(passwords)
{
    setenv("ZT_TEST_PASSWORD", "s3cret", 1);
    accept(WITH_SOURCE("password_env: ZT_TEST_PASSWORD"));
    assert_string_equal(settings.source.password, "s3cret");

    assert_int_equal(mkdir("service", S_IRWXU), 0);
    save("service/password", zt_bytes_text("other"));
    accept(WITH_SOURCE("password_file: '${CREDENTIALS_DIRECTORY}/password'"));
    assert_string_equal(settings.source.password, " s3cret");
    setenv("CREDENTIALS_DIRECTORY", in_folder("service"), 1);
    assert_int_equal(load_file("z.yaml", true), 0);
    assert_string_equal(settings.source.password, "other");

    refuse(WITH_SOURCE("password_file: missing"), 1, "No such file");
    assert_int_equal(load_file("z.yaml", false), 0);
    assert_null(settings.source.password);
}

UNIT_TEST(a_mistyped_password_is_not_shown)
{
    refuse(WITH_SOURCE("password:s3cret"), 1, "a space after each colon");
    refuse(WITH_SOURCE("password: a,s3cret"), 1, "a value with a comma");
    refuse(WITH_SOURCE("password: *s3cret"), 1, "in quotes");
    refuse(WITH_SOURCE("password: !s3cret "), 1, "in quotes");
    refuse(WITH_SOURCE("password: &s3cret "), 1, "needs quotes");
    refuse(WITH_SOURCE("password: s3cret, password_env: P"), 1, "both set");
    refuse(WITH_SOURCE("password_env: s3cret"), 1, "is not set");
    refuse("source: {host: 'mysql://u:s3cret@h', user: u}\n" PLACE TABLE(""), 1, "address alone");
}

UNIT_TEST(limits)
{
    ZT_LOCAL_BUF(text);
    zt_buf_printf(&text, "%-*s", (int)ZT_MIB, WITH_LINE_6("#"));
    accept(zt_buf_text(&text));
    zt_buf_add_byte(&text, ' ');
    assert_int_equal(load(zt_buf_text(&text)), 1);
    assert_non_null(strstr(zt_buf_text(&messages), "limit of 1024 KiB"));
    assert_int_equal(load_file("/dev/zero", true), 1);

    accept(WITH_LINE_6("x-deep: [[[[[[[[[[[[[[[a]]]]]]]]]]]]]]]"));
    refuse(WITH_LINE_6("x-deep: [[[[[[[[[[[[[[[[a]]]]]]]]]]]]]]]]"), 6, "more than 16 deep");
    text.size = ZT_MIB;
    memset(text.data, '[', text.size);
    refuse(zt_buf_text(&text), 1, "more than 16 deep");

    zt_buf_set(&text, zt_bytes_text("[&a [x]"));
    for (int i = 0; i < 12; i++) {
        zt_buf_add_text(&text, ", &a [*a, *a, *a, *a, *a, *a, *a, *a, *a]");
    }
    zt_buf_add_byte(&text, ']');
    refuse(zt_buf_text(&text), 1, "aliases repeat more than 16 MiB");

    const char *longest = replaced(zt_arena_printf(&arena, "%64s", ""), " ", "é");
    accept(zt_arena_printf(&arena, WITH_TABLE("key: %s"), longest));
    refuse(zt_arena_printf(&arena, WITH_TABLE("key: %se"), longest), 5, "64 characters");
}

static bool changes_fingerprint(const char *old, const char *new, size_t mapping)
{
    const char *before = accept(EVERY_KEY)[mapping].fingerprint;
    assert_non_null(strstr(EVERY_KEY, old));
    return strcmp(accept(replaced(EVERY_KEY, old, new))[mapping].fingerprint, before) != 0;
}

UNIT_TEST(fingerprints_follow_what_shapes_the_rows)
{
    static const char *const shaping[][2] = {
        {"Asia/Shanghai", "Asia/Tokyo"},
        {"mall.", "shop."},
        {"single", "daily"},
        {"closed", "half_open"},
        {"start_column: s", "start_column: S"},
        {"end_column: e", "end_column: f"},
        {"2999", "3000"},
        {"ods", "none"},
        {"[seen, SEEN]", "[]"},
        {"hash", "salt"},
        {"mobile", "email"},
        {"mask.key", "password"},
        {"both", "deleted"},
    };
    static const char *const idle[][2] = {
        {"3307", "3308"},     {"2h", "never"},          {"2022", "2021"},
        {"mobile", "MOBILE"}, {"value: 1", "value: 2"}, {"2999-12-31", "29991231"},
    };
    for (size_t i = 0; i < ZT_COUNT(shaping); i++) {
        assert_true(changes_fingerprint(shaping[i][0], shaping[i][1], 0));
    }
    for (size_t i = 0; i < ZT_COUNT(idle); i++) {
        assert_false(changes_fingerprint(idle[i][0], idle[i][1], 0));
    }
    assert_true(changes_fingerprint("-03:30", "+03:30", 1));
    assert_false(changes_fingerprint("mask.key", "password", 1));
    const char *spelled_out = accept(WITH_ZONE("+08:00"))->fingerprint;
    assert_string_equal(accept(WITH_ZONE("+8:00"))->fingerprint, spelled_out);
}

/* A new form would rebuild every user's tables and raise every revision. */
UNIT_TEST(fingerprints_keep_their_form)
{
    assert_string_equal(accept(EVERY_KEY)->fingerprint,
                        "f2bbf8efe17c888e1f1766313a36d6c98a3bb572812e764168ba24473f368c71");
}

static int enter_folder(__attribute__((unused)) void **state)
{
    if (!mkdtemp(folder) || chdir(folder) != 0) {
        return -1;
    }
    unsetenv("CREDENTIALS_DIRECTORY");
    save("password", zt_bytes_text("\xEF\xBB\xBF s3cret\r\n"));
    save("mask.key", zt_bytes_text("key\n"));
    return 0;
}

static int remove_entry(const char *path, __attribute__((unused)) const struct stat *status,
                        __attribute__((unused)) int type, __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

static int leave_folder(__attribute__((unused)) void **state)
{
    zt_arena_free(&arena);
    zt_buf_free(&messages);
    return nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_key_is_read),
        cmocka_unit_test(defaults),
        cmocka_unit_test(files_as_people_save_them),
        cmocka_unit_test(a_slip_in_any_key_gets_one_message),
        cmocka_unit_test(misplaced_repeated_and_missing_keys),
        cmocka_unit_test(wrong_values),
        cmocka_unit_test(mappings_that_conflict),
        cmocka_unit_test(broken_yaml),
        cmocka_unit_test(pasted_lookalikes_are_named),
        cmocka_unit_test(anchors_share_settings),
        cmocka_unit_test(passwords),
        cmocka_unit_test(a_mistyped_password_is_not_shown),
        cmocka_unit_test(limits),
        cmocka_unit_test(fingerprints_follow_what_shapes_the_rows),
        cmocka_unit_test(fingerprints_keep_their_form),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
