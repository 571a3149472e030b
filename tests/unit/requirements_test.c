/* What is decided from settings that only the newest MariaDB has. */
#include "source/requirements.h"

#include "unit.h"

static struct zt_findings judge(const char *name, const char *value, bool has_log)
{
    struct zt_bytes cells[] = {
        LITERAL_BYTES("log_bin"),
        LITERAL_BYTES("ON"),
        LITERAL_BYTES("binlog_format"),
        LITERAL_BYTES("ROW"),
        LITERAL_BYTES("binlog_row_image"),
        LITERAL_BYTES("FULL"),
        zt_bytes_text(name),
        zt_bytes_text(value),
    };
    struct zt_source source = {
        .server = {.is_mariadb = true, .version = 120301},
        .variables = {ZT_COUNT(cells) / 2, 2, cells},
    };
    struct zt_findings findings = {0};
    assert_int_equal(zt_requirements_check_settings(&source, &findings), has_log);
    return findings;
}

static void assert_refused(const char *name, const char *value, bool has_log)
{
    struct zt_findings findings = judge(name, value, has_log);
    assert_int_equal(findings.problems, 1);
    assert_non_null(strstr(findings.first.message, name));
}

UNIT_TEST(a_binlog_inside_an_engine_is_refused)
{
    assert_refused("binlog_storage_engine", "innodb", false);
    assert_int_equal(judge("binlog_storage_engine", "", true).problems, 0);
}

UNIT_TEST(row_events_in_fragments_are_refused)
{
    assert_refused("binlog_row_event_fragment_threshold", "1048576", true);
    assert_int_equal(judge("binlog_row_event_fragment_threshold", "1073741824", true).problems, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_binlog_inside_an_engine_is_refused),
        cmocka_unit_test(row_events_in_fragments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
