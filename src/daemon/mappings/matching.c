#include "daemon/mappings/matching.h"

#include "model/renaming.h"
#include "source/listing.h"

static const struct zt_store_state no_store = {0};

void zt_matching_recall(struct zt_arena *arena, struct zt_settings *settings,
                        const struct zt_store_state *state)
{
    ZT_LOCAL_KNOWN_TABLES(known);
    state = state ? state : &no_store;
    zt_known_tables_set(&known, &state->discovery, state->discovery.folds_names, state->tables,
                        state->table_count);
    zt_settings_expand(arena, settings, &known);
}

bool zt_matching_check_spellings(const struct zt_settings *settings, bool folds_names,
                                 struct zt_error *err)
{
    ZT_LOCAL_KNOWN_TABLES(seen);
    seen.discovery.folds_names = true;
    for (size_t i = 0; folds_names && i < settings->mapping_count; i++) {
        struct zt_table_name name = zt_source_name(&settings->mappings[i].source);
        const struct zt_known_table *first = zt_known_tables_find(&seen, name);
        if (!first) {
            zt_known_tables_add(&seen, name, false);
        } else if (!zt_table_name_equal(first->name, name, false)) {
            return ZT_FAIL(err, ZT_NEEDS_FIX,
                           "%s.%s is mapped in two letter cases, which the source takes for one "
                           "table: spell it one way",
                           name.database, name.table);
        }
    }
    return true;
}

void zt_matches_free(struct zt_matches *matches)
{
    zt_index_free(&matches->names);
    zt_arena_free(&matches->arena);
}

static bool list(struct zt_source *source, const struct zt_settings *settings,
                 struct zt_matches *matches, struct zt_listed_tables *tables, struct zt_error *err)
{
    struct zt_database *all = NULL;
    size_t count = 0;
    bool ok = zt_list_databases(source->sql, &matches->arena, &all, &count, err);
    for (size_t i = 0; ok && i < count; i++) {
        if (zt_settings_match_database(settings, all[i].name, source->server.folds_names)) {
            *ZT_APPEND(&matches->arena, matches->databases, matches->database_count) = all[i];
            ok = zt_list_tables(source->sql, &matches->arena,
                                (struct zt_table_name){.database = all[i].name}, tables, err);
        }
    }
    return ok;
}

static bool is_table(const struct zt_listed_table *table)
{
    return table->kind == ZT_KIND_TABLE || table->kind == ZT_KIND_VERSIONED;
}

/* A configuration from before there were patterns may not have run on this store yet. */
static void find_literal_names(const struct zt_settings *settings, struct zt_listed_tables tables,
                               struct zt_known_tables *known)
{
    for (size_t p = 0; p < settings->pattern_count; p++) {
        const struct zt_table_pattern *pattern = &settings->patterns[p];
        bool is_open = !zt_discovery_has_run(&known->discovery, pattern->text);
        for (size_t i = 0; is_open && i < tables.count; i++) {
            if (zt_table_name_equal(tables.items[i].name, pattern->literal,
                                    known->discovery.folds_names) &&
                !zt_known_tables_find(known, pattern->literal)) {
                zt_known_tables_add(known, pattern->literal, false);
            }
        }
    }
}

/* Its record goes by the name that it is to have. */
static void index_those_awaiting_renames(const struct zt_store_state *state,
                                         struct zt_known_tables *awaiting)
{
    for (size_t i = 0; i < state->table_count; i++) {
        if (zt_table_awaits_rename(state->tables[i])) {
            zt_known_tables_add(awaiting, zt_table_own_name(state->tables[i]), false);
        }
    }
}

static void add_tables(const struct zt_settings *settings, const struct zt_store_state *state,
                       struct zt_listed_tables tables, struct zt_known_tables *known,
                       struct zt_matches *matches)
{
    bool folds_names = known->discovery.folds_names;
    ZT_LOCAL_KNOWN_TABLES(awaiting);
    ZT_LOCAL_BUF(key);
    awaiting.discovery.folds_names = folds_names;
    index_those_awaiting_renames(state, &awaiting);
    for (size_t i = 0; i < tables.count; i++) {
        struct zt_table_name name = tables.items[i].name;
        const struct zt_table_pattern *pattern =
            is_table(&tables.items[i]) ? zt_settings_find_pattern(settings, name, folds_names)
                                       : NULL;
        if (!pattern) {
            continue;
        }
        zt_index_put(&matches->names, zt_table_index_name(&key, name.database, name.table),
                     matches);
        if (!zt_known_tables_find(known, name) && !zt_known_tables_find(&awaiting, name)) {
            zt_known_tables_add(known, name,
                                zt_discovery_has_run(&known->discovery, pattern->text));
        }
    }
}

bool zt_matching_search(struct zt_source *source, const struct zt_settings *settings,
                        const struct zt_store_state *state, struct zt_known_tables *known,
                        struct zt_matches *matches, struct zt_error *err)
{
    struct zt_listed_tables tables = {0};
    state = state ? state : &no_store;
    zt_known_tables_set(known, &state->discovery, source->server.folds_names, state->tables,
                        state->table_count);
    if (!list(source, settings, matches, &tables, err)) {
        return false;
    }
    find_literal_names(settings, tables, known);
    struct zt_settings expanded = *settings;
    zt_settings_expand(&matches->arena, &expanded, known);
    add_tables(&expanded, state, tables, known, matches);

    struct zt_discovery *discovery = &known->discovery;
    for (size_t i = 0; i < expanded.pattern_count; i++) {
        const struct zt_table_pattern *pattern = &expanded.patterns[i];
        if (!pattern->is_literal && !zt_discovery_has_run(discovery, pattern->text)) {
            *ZT_APPEND(&known->arena, discovery->patterns, discovery->pattern_count) =
                zt_arena_text(&known->arena, pattern->text);
        }
        if (!zt_matching_check_columns(source, &expanded, pattern, state, known, err)) {
            return false;
        }
    }
    return true;
}

struct column_search {
    struct zt_source *source;
    const struct zt_settings *settings;
    const struct zt_table_pattern *pattern;
    const struct zt_store_state *state;
    struct zt_database *databases; /* NULL until they are listed */
    size_t database_count;
    struct zt_arena arena;
};

static bool takes(const struct column_search *search, struct zt_table_name name)
{
    return zt_pattern_takes(search->settings, search->pattern, name,
                            search->source->server.folds_names);
}

/* With a NULL column: whether the catalog has any of its tables. */
static bool find_column(struct column_search *search, const char *column, bool *is_found,
                        struct zt_error *err)
{
    struct zt_sql *sql = search->source->sql;
    *is_found = false;
    for (size_t i = 0; column && !*is_found && i < search->state->table_count; i++) {
        const struct zt_table *table = search->state->tables[i];
        *is_found = zt_table_resolve(table, column) && takes(search, zt_table_mapped_name(table));
    }
    bool ok =
        *is_found || search->databases ||
        zt_list_databases(sql, &search->arena, &search->databases, &search->database_count, err);
    for (size_t d = 0; ok && !*is_found && d < search->database_count; d++) {
        struct zt_table_name all = {.database = search->databases[d].name};
        struct zt_listed_tables tables = {0};
        ok = !zt_pattern_matches_database(search->pattern->source, all.database,
                                          search->source->server.folds_names) ||
             (column ? zt_list_tables_with(sql, &search->arena, all.database, column, &tables, err)
                     : zt_list_tables(sql, &search->arena, all, &tables, err));
        for (size_t i = 0; !*is_found && i < tables.count; i++) {
            *is_found = is_table(&tables.items[i]) && takes(search, tables.items[i].name);
        }
    }
    return ok;
}

bool zt_matching_check_columns(struct zt_source *source, const struct zt_settings *settings,
                               const struct zt_table_pattern *pattern,
                               const struct zt_store_state *state, struct zt_known_tables *known,
                               struct zt_error *err)
{
    struct column_search search = {source, settings, pattern, .state = state ? state : &no_store};
    struct zt_mapping model = pattern->model;
    struct zt_capture_rules *rules = &model.source;
    const struct zt_names lists[] = {
        rules->exclude,
        model.mask,
        rules->include,
        rules->key,
        model.ignore,
        {&rules->soft_delete_column, rules->soft_delete_column != NULL},
        {&rules->start_from, rules->start_from != NULL},
        {&rules->deleted_at, rules->deleted_at != NULL},
    };
    const char *missing = NULL;
    bool ok = true;
    bool is_found = true;
    for (size_t l = 0; l < ZT_COUNT(lists); l++) {
        for (size_t i = 0; ok && !missing && i < lists[l].count; i++) {
            ok = find_column(&search, lists[l].items[i], &is_found, err);
            missing = is_found ? NULL : lists[l].items[i];
        }
    }
    ok = ok && (!missing || find_column(&search, NULL, &is_found, err));
    zt_index_put(&known->unknown_columns, pattern->text,
                 missing && is_found ? zt_arena_text(&known->arena, missing) : NULL);
    zt_arena_free(&search.arena);
    return ok;
}
