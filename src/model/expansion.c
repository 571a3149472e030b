#include "model/expansion.h"

#include <stdlib.h>

#include "base/text.h"
#include "model/renaming.h"

static const char *key_of(struct zt_buf *out, const struct zt_known_tables *known,
                          struct zt_table_name name)
{
    ZT_LOCAL_ARENA(arena);
    return known->discovery.folds_names
               ? zt_table_index_name(out, zt_text_lower(&arena, name.database),
                                     zt_text_lower(&arena, name.table))
               : zt_table_index_name(out, name.database, name.table);
}

static struct zt_known_table *enter(struct zt_known_tables *known, struct zt_table_name name,
                                    struct zt_arrival arrival)
{
    ZT_LOCAL_BUF(key);
    struct zt_known_table *table = zt_arena_alloc(&known->arena, 1, sizeof *table);
    table->name = zt_table_name_copy(&known->arena, name);
    table->arrival = (struct zt_arrival){.rank = arrival.rank, .is_late = arrival.is_late};
    known->last_rank = ZT_MAX(known->last_rank, arrival.rank);
    *ZT_APPEND(&known->arena, known->items, known->count) = table;
    /* A mapping that was spelt in another letter case has left two records of one table. */
    struct zt_known_table *older = zt_index_put(&known->by_name, key_of(&key, known, name), table);
    if (older) {
        older->is_gone = true;
    }
    return table;
}

void zt_known_tables_set(struct zt_known_tables *known, const struct zt_discovery *discovery,
                         bool folds_names, struct zt_table *const *tables, size_t count)
{
    struct zt_arena *arena = &known->arena;
    zt_known_tables_free(known);
    known->discovery.folds_names = folds_names;
    for (size_t i = 0; i < discovery->pattern_count; i++) {
        *ZT_APPEND(arena, known->discovery.patterns, known->discovery.pattern_count) =
            zt_arena_text(arena, discovery->patterns[i]);
    }
    for (size_t i = 0; i < count; i++) {
        if (zt_table_is_set_aside(tables[i])) {
            continue;
        }
        struct zt_names *targets =
            &enter(known, zt_table_mapped_name(tables[i]), tables[i]->arrival)->targets;
        for (size_t p = 0; p < tables[i]->publication_count; p++) {
            *ZT_APPEND(arena, targets->items, targets->count) =
                zt_arena_text(arena, tables[i]->publications[p].target);
        }
    }
}

void zt_known_tables_free(struct zt_known_tables *known)
{
    zt_index_free(&known->by_name);
    zt_index_free(&known->unknown_columns);
    zt_arena_free(&known->arena);
    *known = (struct zt_known_tables){0};
}

struct zt_known_table *zt_known_tables_find(const struct zt_known_tables *known,
                                            struct zt_table_name name)
{
    ZT_LOCAL_BUF(key);
    struct zt_known_table *table = zt_index_get(&known->by_name, key_of(&key, known, name));
    return table && !table->is_gone ? table : NULL;
}

struct zt_known_table *zt_known_tables_add(struct zt_known_tables *known, struct zt_table_name name,
                                           bool is_late)
{
    return enter(known, name,
                 (struct zt_arrival){.rank = known->last_rank + 1, .is_late = is_late});
}

static bool takes(const struct zt_mapping *mappings, size_t count,
                  const struct zt_table_pattern *pattern, struct zt_table_name name,
                  bool folds_names)
{
    if (pattern->is_literal ||
        !zt_patterns_match((struct zt_patterns){&pattern->source, 1}, name.database, name.table,
                           folds_names) ||
        zt_patterns_match(pattern->except, name.database, name.table, folds_names) ||
        zt_name_is_passed_over(name, folds_names)) {
        return false;
    }
    for (size_t i = 0; i < count && !mappings[i].pattern; i++) {
        if (zt_table_name_equal(zt_source_name(&mappings[i].source), name, folds_names)) {
            return false;
        }
    }
    return true;
}

bool zt_pattern_takes(const struct zt_settings *settings, const struct zt_table_pattern *pattern,
                      struct zt_table_name name, bool folds_names)
{
    return takes(settings->mappings, settings->mapping_count, pattern, name, folds_names);
}

bool zt_pattern_has_shard(const struct zt_table_pattern *pattern, const struct zt_table *table,
                          const struct zt_discovery *discovery)
{
    struct zt_table_name name = zt_table_mapped_name(table);
    return takes(pattern->written, pattern->written_count, pattern, name, discovery->folds_names) &&
           !zt_table_is_set_aside(table) &&
           (table->state != ZT_TABLE_UNLOADED || !zt_discovery_find_skipped(discovery, name));
}

const struct zt_table_pattern *zt_settings_find_pattern(const struct zt_settings *settings,
                                                        struct zt_table_name name, bool folds_names)
{
    for (size_t i = 0; i < settings->pattern_count; i++) {
        if (zt_pattern_takes(settings, &settings->patterns[i], name, folds_names)) {
            return &settings->patterns[i];
        }
    }
    return NULL;
}

bool zt_settings_match_database(const struct zt_settings *settings, const char *database,
                                bool folds_names)
{
    for (size_t i = 0; i < settings->pattern_count; i++) {
        if (zt_pattern_matches_database(settings->patterns[i].source, database, folds_names)) {
            return true;
        }
    }
    return false;
}

struct expansion {
    struct zt_arena *arena;
    struct zt_settings *settings;
    const struct zt_known_tables *known;
    const struct zt_known_table **tables; /* by mapping; NULL for a written one */
    struct zt_index owners;               /* of the target's names */
    struct zt_arena work;
};

static struct zt_mapping *add_mapping(struct expansion *expansion,
                                      const struct zt_table_pattern *pattern,
                                      const struct zt_known_table *table)
{
    struct zt_arena *arena = expansion->arena;
    struct zt_settings *settings = expansion->settings;
    expansion->tables[settings->mapping_count] = table;
    struct zt_mapping *mapping = &settings->mappings[settings->mapping_count++];
    *mapping = pattern->model;
    zt_mapping_set_source(arena, mapping, zt_table_name_copy(arena, table->name));
    mapping->fingerprint = zt_arena_text(arena, zt_mapping_fingerprint(mapping, table->name).text);
    mapping->source.has_load_day &= !table->arrival.is_late;
    mapping->source.load_day *= mapping->source.has_load_day;
    return mapping;
}

static int compare_names(const void *left, const void *right)
{
    return zt_table_name_compare((*(const struct zt_known_table *const *)left)->name,
                                 (*(const struct zt_known_table *const *)right)->name);
}

struct taken {
    const struct zt_known_table **tables; /* by name */
    size_t count;
};

static struct taken find_taken(struct expansion *expansion, const struct zt_table_pattern *pattern)
{
    const struct zt_known_tables *known = expansion->known;
    struct taken taken = {zt_arena_alloc(&expansion->work, known->count, sizeof(void *)), 0};
    for (size_t i = 0; i < known->count; i++) {
        const struct zt_known_table *table = known->items[i];
        if (!table->is_gone && zt_pattern_takes(expansion->settings, pattern, table->name,
                                                known->discovery.folds_names)) {
            taken.tables[taken.count++] = table;
        }
    }
    qsort((void *)taken.tables, taken.count, sizeof(void *), compare_names);
    return taken;
}

static const char *find_overlong_name(struct expansion *expansion, const struct zt_mapping *mapping,
                                      const struct zt_published_name *names, size_t count)
{
    for (size_t i = count; expansion->settings->target_database && i-- > 0;) {
        if (zt_text_length(names[i].name) > ZT_MAX_NAME_LENGTH) {
            return zt_arena_printf(
                expansion->arena,
                "its table %s would have a name of %zu characters, and MySQL "
                "allows %d: give %s a mapping of its own with a shorter `%s`, "
                "or list it under `except`",
                names[i].name, zt_text_length(names[i].name), ZT_MAX_NAME_LENGTH,
                zt_table_name_text(&expansion->work, zt_source_name(&mapping->source)),
                names[i].setting);
        }
    }
    return NULL;
}

static const char *describe_clash(struct expansion *expansion, const struct zt_mapping *mapping,
                                  struct zt_published_name name, const struct zt_mapping *owner)
{
    const struct zt_capture_rules *own = &mapping->source;
    const char *fix = strcmp(own->database, owner->source.database) != 0 &&
                              strcmp(own->table, owner->source.table) == 0
                          ? "{database} and {table}"
                          : "{table}";
    return zt_arena_printf(expansion->arena,
                           "%s.%s is already published as %s: give the pattern %s a `%s` of its "
                           "own with %s in it, give %s a mapping of its own, or list it under "
                           "`except`",
                           owner->source.database, owner->source.table, name.name,
                           mapping->pattern->text, name.setting, fix,
                           zt_table_name_text(&expansion->work, zt_source_name(own)));
}

/* Sets the problem of a pattern's mapping that cannot have its names. */
static void claim_names(struct expansion *expansion, struct zt_mapping *mapping)
{
    struct zt_published_name names[ZT_MAX_PUBLISHED_NAMES];
    size_t count = zt_mapping_published_names(&expansion->work, mapping, names);
    for (size_t i = 0; mapping->pattern && !mapping->problem && i < count; i++) {
        const struct zt_mapping *owner = zt_index_get(&expansion->owners, names[i].name);
        if (owner && !zt_same_publication(mapping, owner)) {
            mapping->problem = describe_clash(expansion, mapping, names[i], owner);
        } else if (zt_name_is_reserved(names[i].name)) {
            mapping->problem = zt_arena_printf(
                expansion->arena, "ziptail keeps %s for itself: choose another `target`",
                names[i].name);
        }
    }
    if (mapping->pattern && !mapping->problem) {
        mapping->problem = find_overlong_name(expansion, mapping, names, count);
    }
    for (size_t i = 0; !mapping->problem && i < count; i++) {
        zt_index_put(&expansion->owners, names[i].name, mapping);
    }
}

struct claim {
    uint64_t seniority;
    size_t mapping;
};

static int compare_claims(const void *left, const void *right)
{
    const struct claim *a = left;
    const struct claim *b = right;
    return a->seniority != b->seniority ? (a->seniority > b->seniority ? 1 : -1)
                                        : (a->mapping > b->mapping) - (a->mapping < b->mapping);
}

/* A written mapping comes first, then a table that has had the name, then the one that came first.
 */
static void settle_names(struct expansion *expansion)
{
    struct zt_settings *settings = expansion->settings;
    struct claim *claims =
        zt_arena_alloc(&expansion->work, settings->mapping_count, sizeof *claims);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_known_table *table = expansion->tables[i];
        claims[i].mapping = i;
        if (settings->mappings[i].pattern) {
            bool has_had_it = false;
            for (size_t t = 0; t < table->targets.count; t++) {
                has_had_it |= strcmp(table->targets.items[t], settings->mappings[i].target) == 0;
            }
            claims[i].seniority = (uint64_t)(2 - has_had_it) << 32 | table->arrival.rank;
        }
    }
    qsort(claims, settings->mapping_count, sizeof *claims, compare_claims);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        claim_names(expansion, &settings->mappings[claims[i].mapping]);
    }
}

static void add_mappings(struct expansion *expansion, struct zt_table_pattern *pattern,
                         struct taken taken)
{
    struct zt_settings *settings = expansion->settings;
    const char *unknown = zt_index_get(&expansion->known->unknown_columns, pattern->text);
    unknown = unknown ? zt_arena_text(expansion->arena, unknown) : NULL;
    pattern->mappings = settings->mappings + settings->mapping_count;
    for (size_t i = 0; i < taken.count; i++) {
        const struct zt_mapping *first = zt_next_mapping_of(settings, taken.tables[i]->name, NULL);
        struct zt_mapping *mapping = add_mapping(expansion, pattern, taken.tables[i]);
        mapping->pattern = pattern;
        mapping->source.is_matched = true;
        mapping->source.unknown_column = unknown;
        if (first && first->pattern->rules_like != pattern->rules_like) {
            mapping->problem = zt_arena_printf(
                expansion->arena,
                "the patterns %s and %s both match it, and would store it differently: list it "
                "under `except` in one, or give both the same `key`, `include`, `exclude`, "
                "`retain`, `soft_delete` and `first_load`",
                first->pattern->text, pattern->text);
        }
    }
    pattern->mapping_count = taken.count;
    pattern->written = settings->mappings;
    pattern->written_count = settings->mapping_count;
}

/* One shard's problem is that of all. */
static void share_problems(struct zt_settings *settings)
{
    struct zt_mapping *mappings = settings->mappings;
    for (size_t first = 0, end = 0; first < settings->mapping_count; first = end) {
        const char *problem = NULL;
        for (;
             end < settings->mapping_count && zt_same_publication(&mappings[first], &mappings[end]);
             end++) {
            problem = problem ? problem : mappings[end].problem;
        }
        for (size_t i = first; i < end; i++) {
            mappings[i].problem = problem;
        }
    }
}

/* Before there were patterns, `*` and `?` were plain characters of a name. */
static void add_literal_mappings(struct expansion *expansion)
{
    const struct zt_known_tables *known = expansion->known;
    for (size_t i = 0; i < expansion->settings->pattern_count; i++) {
        struct zt_table_pattern *pattern = &expansion->settings->patterns[i];
        const struct zt_known_table *table =
            pattern->literal.table && !zt_discovery_has_run(&known->discovery, pattern->text)
                ? zt_known_tables_find(known, pattern->literal)
                : NULL;
        pattern->is_literal = table;
        pattern->mapping_count = 0;
        if (table) {
            add_mapping(expansion, pattern, table);
        }
    }
}

static void make_room(struct expansion *expansion, size_t count)
{
    struct zt_settings *settings = expansion->settings;
    struct zt_mapping *mappings = zt_arena_alloc(expansion->arena, count, sizeof *mappings);
    for (size_t i = 0; i < settings->mapping_count; i++) {
        mappings[i] = settings->mappings[i];
    }
    settings->mappings = mappings;
    expansion->tables = zt_arena_alloc(&expansion->work, count, sizeof(void *));
}

void zt_settings_expand(struct zt_arena *arena, struct zt_settings *settings,
                        const struct zt_known_tables *known)
{
    size_t count = settings->pattern_count;
    if (count == 0) {
        return;
    }
    struct expansion expansion = {.arena = arena, .settings = settings, .known = known};
    settings->patterns =
        (void *)zt_arena_copy(arena, settings->patterns, count * sizeof *settings->patterns);
    settings->mapping_count = settings->written_count;
    make_room(&expansion, settings->written_count + count);
    add_literal_mappings(&expansion);

    struct taken *taken = zt_arena_alloc(&expansion.work, count, sizeof *taken);
    size_t total = settings->mapping_count;
    for (size_t i = 0; i < count; i++) {
        taken[i] = find_taken(&expansion, &settings->patterns[i]);
        total += taken[i].count;
    }
    make_room(&expansion, total);
    for (size_t i = 0; i < count; i++) {
        add_mappings(&expansion, &settings->patterns[i], taken[i]);
    }
    settle_names(&expansion);
    share_problems(settings);
    zt_index_free(&expansion.owners);
    zt_arena_free(&expansion.work);
}
