#include "cli/init_tables.h"

#include "config/names.h"
#include "config/patterns.h"
#include "source/catalog.h"
#include "source/listing.h"

#define NO_KEY "has no key; add a primary key, or a unique index on NOT NULL columns"

static bool is_named(const struct zt_draft *draft, struct zt_table_name name, bool folds_names)
{
    for (size_t i = 0; i < draft->table_count; i++) {
        if (zt_table_name_equal(draft->tables[i].name, name, folds_names)) {
            return true;
        }
    }
    return false;
}

static void add_named(struct zt_arena *arena, struct zt_draft *draft, struct zt_table_name name)
{
    if (!is_named(draft, name, false)) {
        ZT_APPEND(arena, draft->tables, draft->table_count)->name = name;
    }
}

bool zt_init_add_table(struct zt_arena *arena, struct zt_draft *draft, const char *text,
                       const char *default_database, struct zt_error *err)
{
    struct zt_table_name name;
    bool is_name = zt_config_split_name(arena, text, &name.database, &name.table);
    if (is_name && !name.database && default_database) {
        name.database = default_database;
        /* The database as the configuration spells it, and the dot. */
        const char *start = zt_table_name_text(arena, (struct zt_table_name){name.database, ""});
        text = zt_arena_printf(arena, "%s%s", start, text);
    }
    struct zt_draft_pattern pattern = {.text = text};
    bool is_pattern = zt_config_split_pattern(arena, text, &pattern.source);
    /* Not shown, in case it is a URL that lost its --source. */
    if (!(is_pattern || (is_name && name.database)) || strstr(text, "://")) {
        return ZT_FAIL(err, ZT_USAGE,
                       "--table takes database.table, like mall.mall_user or 'mall.*'; a name with "
                       "a dot needs backticks");
    }
    if (is_pattern) {
        *ZT_APPEND(arena, draft->patterns, draft->pattern_count) = pattern;
    } else {
        add_named(arena, draft, name);
    }
    return true;
}

/* Leaves it without a key if it has none, or does not exist. */
static bool read_table(struct zt_sql *sql, struct zt_arena *arena, struct zt_draft_table *table,
                       struct zt_error *err)
{
    struct zt_definition *found = &table->definition;
    if (!zt_catalog_read(sql, arena, table->name.database, table->name.table, found, err)) {
        return false;
    }
    for (size_t i = 0; i < found->index_count; i++) {
        if (i == 0 || strcmp(found->indexes[i].name, ZT_PRIMARY) == 0) {
            table->key = &found->indexes[i];
        }
    }
    return true;
}

static bool read_named(struct zt_sql *sql, struct zt_arena *arena, struct zt_draft_table *table,
                       struct zt_error *err)
{
    struct zt_table_name name = table->name;
    if (!read_table(sql, arena, table, err)) {
        return false;
    }
    if (!table->definition.exists) {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "the source has no table %s.%s that this user may read; check the name, "
                       "or grant SELECT on it",
                       name.database, name.table);
    }
    return table->key || ZT_FAIL(err, ZT_NEEDS_FIX, "%s.%s " NO_KEY, name.database, name.table);
}

/* NULL if it is worth a closer look. */
static const char *why_passed_over(const struct zt_listed_table *table, bool folds_names)
{
    if (table->kind == ZT_KIND_VIEW) {
        return "it is a view or the like, with no rows of its own";
    }
    if (table->kind == ZT_KIND_PUBLISHED || zt_name_is_ziptails(table->name.table)) {
        return "it is ziptail's own";
    }
    if (zt_name_is_passed_over(table->name, folds_names)) {
        return "it is a working copy of pt-online-schema-change or gh-ost";
    }
    return table->kind == ZT_KIND_VERSIONED ? "it is WITH SYSTEM VERSIONING" : NULL;
}

static bool take_table(struct zt_sql *sql, struct zt_arena *arena, struct zt_draft_pattern *pattern,
                       const struct zt_listed_table *listed, struct zt_error *err)
{
    struct zt_draft_table table = {.name = listed->name};
    struct zt_left_out left_out = {
        listed->name, .reason = why_passed_over(listed, zt_sql_server(sql)->folds_names)};
    if (!left_out.reason && !read_table(sql, arena, &table, err)) {
        if (err->kind != ZT_NEEDS_FIX) {
            return ZT_FAIL_IN(err, "%s.%s", table.name.database, table.name.table);
        }
        left_out.reason = zt_arena_text(arena, err->message);
        left_out.needs_except = true;
    }
    if (!left_out.reason && table.definition.exists && !table.key) {
        left_out.reason = "it " NO_KEY;
    }
    if (left_out.reason) {
        *ZT_APPEND(arena, pattern->left_out, pattern->left_out_count) = left_out;
    } else if (table.key) {
        *ZT_APPEND(arena, pattern->tables, pattern->table_count) = table;
    }
    return true;
}

static bool list_matches(struct zt_sql *sql, struct zt_arena *arena, struct zt_pattern pattern,
                         struct zt_listed_tables *tables, struct zt_error *err)
{
    struct zt_database *databases = NULL;
    size_t count = 0;
    bool has_any = false;
    bool ok = zt_list_databases(sql, arena, &databases, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        if (zt_pattern_matches_database(pattern, databases[i].name,
                                        zt_sql_server(sql)->folds_names)) {
            has_any = true;
            ok = zt_list_tables(sql, arena, (struct zt_table_name){.database = databases[i].name},
                                tables, err);
        }
    }
    return ok && (has_any || ZT_FAIL(err, ZT_NEEDS_FIX,
                                     "the source has no such database that this user may read; "
                                     "check the name, or grant SELECT on it"));
}

static bool matches(const struct zt_draft_pattern *pattern, struct zt_table_name name,
                    bool folds_names)
{
    return zt_patterns_match((struct zt_patterns){&pattern->source, 1}, name.database, name.table,
                             folds_names);
}

static bool read_pattern(struct zt_sql *sql, struct zt_arena *arena, const struct zt_draft *draft,
                         struct zt_draft_pattern *pattern, struct zt_listed_tables tables,
                         struct zt_error *err)
{
    bool folds_names = zt_sql_server(sql)->folds_names;
    ZT_LOCAL_INDEX(overlaps);
    for (size_t i = 0; i < tables.count; i++) {
        struct zt_table_name name = tables.items[i].name;
        if (!matches(pattern, name, folds_names) || is_named(draft, name, folds_names)) {
            continue;
        }
        struct zt_draft_pattern *first = draft->patterns;
        while (!matches(first, name, folds_names)) {
            first++;
        }
        if (first != pattern && !zt_index_put(&overlaps, first->text, first)) {
            *ZT_APPEND(arena, pattern->overlaps.items, pattern->overlaps.count) = first->text;
        }
        if (first == pattern && !take_table(sql, arena, pattern, &tables.items[i], err)) {
            return false;
        }
    }
    return true;
}

/* As in the configuration, a text that is the very name of a table means that table. */
static bool take_literally(struct zt_arena *arena, struct zt_draft *draft, const char *text,
                           struct zt_listed_tables tables, bool folds_names)
{
    struct zt_table_name name;
    bool is_name = zt_config_split_name(arena, text, &name.database, &name.table);
    for (size_t i = 0; is_name && i < tables.count; i++) {
        if (zt_table_name_equal(tables.items[i].name, name, folds_names)) {
            add_named(arena, draft, name);
            return true;
        }
    }
    return false;
}

bool zt_init_read_tables(struct zt_sql *sql, struct zt_arena *arena, struct zt_draft *draft,
                         struct zt_error *err)
{
    struct zt_listed_tables *listings =
        zt_arena_alloc(arena, draft->pattern_count, sizeof *listings);
    size_t kept = 0;
    for (size_t i = 0; i < draft->pattern_count; i++) {
        struct zt_draft_pattern pattern = draft->patterns[i];
        struct zt_listed_tables tables = {0};
        if (!list_matches(sql, arena, pattern.source, &tables, err)) {
            return ZT_FAIL_IN(err, "%s", pattern.text);
        }
        if (!take_literally(arena, draft, pattern.text, tables, zt_sql_server(sql)->folds_names)) {
            listings[kept] = tables;
            draft->patterns[kept++] = pattern;
        }
    }
    draft->pattern_count = kept;
    bool ok = true;
    for (size_t i = 0; ok && i < draft->table_count; i++) {
        ok = read_named(sql, arena, &draft->tables[i], err);
    }
    for (size_t i = 0; ok && i < draft->pattern_count; i++) {
        ok = read_pattern(sql, arena, draft, &draft->patterns[i], listings[i], err);
    }
    return ok;
}
