#include "model/pattern.h"

#include "base/text.h"

static const char *next_character(const char *text)
{
    do {
        text++;
    } while ((*text & 0xC0) == 0x80);
    return text;
}

/* Only the last star is ever tried again, so the time is at most the product of the lengths. */
static bool matches(const char *pattern, const char *name)
{
    const char *after_star = NULL;
    const char *star_end = NULL;
    while (*name) {
        const char *plain = pattern + (*pattern == '\\');
        if (*pattern == '*') {
            after_star = ++pattern;
            star_end = name;
        } else if (*pattern == '?') {
            pattern++;
            name = next_character(name);
        } else if (*plain == *name) {
            pattern = plain + 1;
            name++;
        } else if (after_star) {
            pattern = after_star;
            name = star_end = next_character(star_end);
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

static bool matches_name(const char *pattern, const char *name, bool folds_names)
{
    ZT_LOCAL_ARENA(arena);
    return folds_names ? matches(zt_text_lower(&arena, pattern), zt_text_lower(&arena, name))
                       : matches(pattern, name);
}

bool zt_patterns_match(struct zt_patterns patterns, const char *database, const char *table,
                       bool folds_names)
{
    for (size_t i = 0; i < patterns.count; i++) {
        if (matches_name(patterns.items[i].database, database, folds_names) &&
            matches_name(patterns.items[i].table, table, folds_names)) {
            return true;
        }
    }
    return false;
}
