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

static bool is_servers_schema(const char *database, bool folds_names)
{
    static const char *const schemas[] = {
        "mysql",
        "sys",
        "information_schema",
        "performance_schema",
        "mysql_innodb_cluster_metadata*",
        "ndbinfo",
    };
    for (size_t i = 0; i < ZT_COUNT(schemas); i++) {
        if (matches_name(schemas[i], database, folds_names)) {
            return true;
        }
    }
    return false;
}

bool zt_pattern_matches_database(struct zt_pattern pattern, const char *database, bool folds_names)
{
    return matches_name(pattern.database, database, folds_names) &&
           !is_servers_schema(database, folds_names);
}

bool zt_name_is_reserved(const char *table)
{
    return strcmp(table, ZT_STATE_TABLE) == 0 || strcmp(table, ZT_ERASURES_TABLE) == 0;
}

bool zt_name_is_ziptails(const char *table)
{
    return zt_name_is_reserved(table) || matches(ZT_WORK_TABLE_PREFIX "*", table);
}

bool zt_name_is_passed_over(struct zt_table_name name, bool folds_names)
{
    /* Two of pt-online-schema-change, and then gh-ost's. */
    static const char *const copies[] = {"_?*_new", "_?*_old", "_?*_gho",
                                         "_?*_ghc", "_?*_ghk", "_?*_del"};
    for (size_t i = 0; name.table[0] == '_' && i < ZT_COUNT(copies); i++) {
        if (matches(copies[i], name.table)) {
            return true;
        }
    }
    return zt_name_is_ziptails(name.table) || is_servers_schema(name.database, folds_names);
}
