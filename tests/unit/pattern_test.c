#include "model/pattern.h"

#include "unit.h"

static bool matches(const char *pattern, const char *table, bool folds_names)
{
    struct zt_pattern items[] = {{"other", "*"}, {"d", pattern}};
    return zt_patterns_match((struct zt_patterns){items, 2}, "d", table, folds_names);
}

UNIT_TEST(wildcards)
{
    assert_true(matches("*", "t", false));
    assert_true(matches("a*b*", "ab", false));
    assert_true(matches("*_old", "a_old_old", false));
    assert_false(matches("*_old", "a_older", false));
    assert_true(matches("t_?", "t_表", false));
    assert_false(matches("t_??", "t_表", false));
    assert_false(matches("t", "tt", false));
}

UNIT_TEST(plain_characters_and_letter_case)
{
    assert_true(matches("a\\*\\\\", "a*\\", false));
    assert_false(matches("a\\*", "ab", false));
    assert_false(matches("a\\?", "ab", false));
    assert_false(matches("É*", "été", false));
    assert_true(matches("É*", "été", true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wildcards),
        cmocka_unit_test(plain_characters_and_letter_case),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
