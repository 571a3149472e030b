#include "config/mapping.h"

#include "base/text.h"
#include "base/time.h"
#include "base/wire.h"
#include "config/names.h"
#include "config/patterns.h"
#include "config/values.h"

#define DEFAULT_OPEN_END 2932896 /* 9999-12-31 */
#define LONGEST_RETAIN 36500

/* A day as people type it, then maybe a time of day. The result is a wall time. */
static bool read_wall_time(struct zt_config_reader *reader, const struct zt_node *section,
                           const char *key, bool takes_time, int64_t *wall)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    if (!value) {
        return false;
    }
    const char *text = value->text;
    size_t size = strcspn(text, " T");
    size = strchr(text + size, ':') ? size : strlen(text);
    int64_t day = 0;
    struct zt_error err;
    if (!zt_day_parse(zt_arena_copy(reader->arena, text, size), &day, &err)) {
        zt_config_problem(reader, value, "%s: %s", key, err.message);
        return false;
    }
    struct zt_civil civil;
    const char *full = zt_arena_printf(reader->arena, "%s %s", zt_day_text(day).text,
                                       text[size] ? text + size + 1 : "00:00:00");
    bool is_time = zt_civil_parse(zt_bytes_text(full), &civil);
    *wall = is_time ? zt_civil_to_micros(&civil) : 0;
    if (!is_time || (!takes_time && *wall != day * ZT_DAY)) {
        zt_config_problem(reader, value, "'%s' takes %s", key,
                          takes_time ? "a day or a time with no zone, like 9999-12-31 23:59:59"
                                     : "a day here, with no time of day");
        return false;
    }
    return true;
}

/* Whether an offset is given. */
static bool read_offset(struct zt_config_reader *reader, const struct zt_node *section,
                        bool may_be_instant, struct zt_mapping *mapping)
{
    struct zt_node *value = zt_config_text(reader, section, "instant_offset");
    if (!value) {
        return false;
    }
    if (!may_be_instant) {
        zt_config_problem(reader, value,
                          "'instant_offset' has no effect at grain day; remove it, "
                          "or write 'grain: instant'");
    } else if (zt_offset_parse(value->text, &mapping->instant_offset)) {
        return true;
    } else if (zt_config_find_word("utc, z", value->text) < 0) {
        zt_config_problem(reader, value,
                          "'instant_offset' must be UTC or a fixed offset, like "
                          "\"+08:00\": a zone's clock can repeat an hour");
    }
    return false;
}

static void read_open_end(struct zt_config_reader *reader, const struct zt_node *section,
                          bool may_be_instant, struct zt_mapping *mapping)
{
    int64_t wall = DEFAULT_OPEN_END * ZT_DAY;
    const struct zt_node_entry *entry = zt_config_entry(section, "open_end");
    /* With nothing written, the value has more likely been forgotten. */
    mapping->has_null_end = entry && entry->value->kind == ZT_NODE_NULL && entry->value->text[0];
    if (!mapping->has_null_end &&
        read_wall_time(reader, section, "open_end", may_be_instant, &wall) &&
        wall <= zt_clock_now()) {
        zt_config_problem(reader, zt_config_entry(section, "open_end")->value,
                          "'open_end' is in the past, so open rows would be valid on no day; "
                          "write a far day, like 9999-12-31");
    }
    mapping->open_end = mapping->is_instant ? wall : zt_whole_days(wall);
}

static void read_added_columns(struct zt_config_reader *reader, const struct zt_node *section,
                               const char *unit, struct zt_mapping *mapping)
{
    const struct {
        const char *key;
        const char **name;
        const char *otherwise;
    } added[] = {
        {"start_column", &mapping->start_column, zt_arena_printf(reader->arena, "start_%s", unit)},
        {"end_column", &mapping->end_column, zt_arena_printf(reader->arena, "end_%s", unit)},
        {"id_column", &mapping->id_column, NULL},
        {"current_column", &mapping->current_column, NULL},
        {"shard_column", &mapping->shard_column, NULL},
    };
    unsigned flaws = reader->flaws;
    for (size_t i = 0; i < ZT_COUNT(added); i++) {
        const char *given = zt_config_name(reader, section, added[i].key);
        const char *name = *added[i].name = given ? given : added[i].otherwise;
        for (size_t j = 0; name && j < i && flaws == reader->flaws; j++) {
            if (*added[j].name && zt_text_same_name(*added[j].name, name)) {
                zt_config_problem(reader, zt_config_entry(section, added[given ? i : j].key)->value,
                                  "'%s' and '%s' are both '%s'; give each its own name",
                                  added[j].key, added[i].key, name);
            }
        }
    }
}

static void read_period(struct zt_config_reader *reader, const struct zt_node *section,
                        struct zt_mapping *mapping)
{
    unsigned flaws = reader->flaws;
    mapping->is_instant = zt_config_choice(reader, section, "grain", "day, instant");
    bool may_be_instant = mapping->is_instant || flaws != reader->flaws || section->has_stray;
    mapping->is_closed = zt_config_choice(reader, section, "interval", "half_open, closed");
    if (mapping->is_closed && mapping->is_instant) {
        zt_config_problem(reader, zt_config_entry(section, "interval")->value,
                          "'interval: closed' needs grain day: periods between instants are "
                          "always half-open; remove it");
    }
    bool has_offset = read_offset(reader, section, may_be_instant, mapping);
    read_open_end(reader, section, may_be_instant, mapping);

    const char *unit = !mapping->is_instant ? "date" : has_offset ? "time" : "utc";
    read_added_columns(reader, section, unit, mapping);
}

static const char *read_changes(struct zt_config_reader *reader, const struct zt_node *section)
{
    const struct zt_node_entry *entry = zt_config_entry(section, "changes");
    if (!entry || entry->value->kind == ZT_NODE_NULL) {
        return NULL;
    }
    struct zt_node *value = entry->value;
    if (value->is_plain && zt_config_find_word("none, false, no, off", value->text) >= 0) {
        return NULL;
    }
    if (value->is_plain && zt_config_find_word("true, yes, on", value->text) >= 0) {
        zt_config_problem(reader, value,
                          "'changes' takes the name that its daily tables start "
                          "with, like ods_mall_user");
        return NULL;
    }
    return zt_config_table_name(reader, section, "changes");
}

static void read_soft_delete(struct zt_config_reader *reader, const struct zt_node *section,
                             struct zt_mapping *mapping)
{
    const struct zt_node *soft = zt_config_section(reader, section, "soft_delete");
    if (!soft || soft->kind == ZT_NODE_NULL) {
        return;
    }
    zt_config_require(reader, soft, "column", "name the column that marks a row as deleted");
    mapping->source.soft_delete_column = zt_config_name(reader, soft, "column");
    struct zt_node *value = zt_config_secret(reader, soft, "value");
    mapping->source.soft_delete_value = value ? value->text : NULL;
    mapping->keep = zt_config_choice(reader, soft, "keep", "last_live, deleted, both");
}

static void read_first_load(struct zt_config_reader *reader, const struct zt_node *section,
                            struct zt_capture_rules *rules)
{
    const struct zt_node *load = zt_config_section(reader, section, "first_load");
    rules->from_oldest_binlog = zt_config_choice(reader, load, "from", "now, oldest_binlog");
    int64_t wall = 0;
    rules->has_load_day = read_wall_time(reader, load, "day", false, &wall);
    rules->load_day = zt_whole_days(wall);
    rules->start_from = zt_config_name(reader, load, "start_from");
    rules->deleted_at = zt_config_name(reader, load, "deleted_at");
    /* No problem, since first_load may be left as it was once the table is loaded. */
    if (rules->deleted_at && zt_config_lacks(reader, section, "soft_delete")) {
        zt_findings_warning(reader->findings,
                            "%s:%zu: 'deleted_at' has no effect without "
                            "'soft_delete'",
                            reader->path, zt_config_entry(load, "deleted_at")->key->line);
    }
}

/* Days alone, since 6m could be minutes or months. */
static uint32_t read_retain(struct zt_config_reader *reader, const struct zt_node *section)
{
    struct zt_node *value = zt_config_text(reader, section, "retain");
    if (!value || zt_config_find_word("forever", value->text) == 0) {
        return 0;
    }
    struct zt_reader in = zt_reader_of(zt_bytes_text(value->text));
    uint64_t days = 0;
    bool is_number = zt_text_to_number(zt_read_digits(&in), &days);
    zt_read_if(&in, " ");
    if (!is_number || days == 0 || days > LONGEST_RETAIN ||
        zt_config_find_word("d, day, days", (const char *)in.at) < 0) {
        zt_config_problem(reader, value,
                          "'retain' must be forever, or a number of days from 1d to %dd, like 730d",
                          LONGEST_RETAIN);
        return 0;
    }
    return (uint32_t)days;
}

static void read_stored_columns(struct zt_config_reader *reader, const struct zt_node *section,
                                struct zt_capture_rules *rules)
{
    const struct zt_node_entry *entry = zt_config_entry(section, "include");
    rules->exclude = zt_config_columns(reader, section, "exclude");
    rules->include = zt_config_columns(reader, section, "include");
    rules->has_include = entry != NULL;
    if (entry && entry->value->kind == ZT_NODE_NULL) {
        zt_config_problem(reader, entry->value,
                          "'include' has no value; list the columns to store, write [] for the "
                          "key alone, or remove it to store all");
    } else if (entry && rules->exclude.count > 0) {
        zt_config_problem_at(reader, entry->key->line,
                             "'include' cannot stand beside 'exclude'; a column that 'include' "
                             "does not list is not stored, so remove 'exclude'");
    }
}

static void check_excluded(struct zt_config_reader *reader, const struct zt_node *section,
                           struct zt_mapping *mapping)
{
    struct zt_capture_rules *rules = &mapping->source;
    const struct {
        const char *key;
        struct zt_names columns;
    } uses[] = {
        {"key", rules->key},
        {"ignore", mapping->ignore},
        {"mask", mapping->mask},
        {"soft_delete", {&rules->soft_delete_column, rules->soft_delete_column != NULL}},
        {"start_from", {&rules->start_from, rules->start_from != NULL}},
        {"deleted_at", {&rules->deleted_at, rules->deleted_at != NULL}},
    };
    ZT_LOCAL_ARENA(arena);
    ZT_LOCAL_INDEX(excluded);
    for (size_t i = 0; i < rules->exclude.count; i++) {
        zt_index_put(&excluded, zt_text_lower(&arena, rules->exclude.items[i]), rules);
    }
    for (size_t i = 0; i < ZT_COUNT(uses); i++) {
        for (size_t j = 0; j < uses[i].columns.count; j++) {
            const char *name = uses[i].columns.items[j];
            /* Taken out, so that a column with several uses is reported once. */
            if (zt_index_put(&excluded, zt_text_lower(&arena, name), NULL)) {
                zt_config_problem_at(reader, zt_config_entry(section, "exclude")->key->line,
                                     "column '%s' is under both 'exclude' and '%s', but an "
                                     "excluded column is not stored; remove it from one",
                                     name, uses[i].key);
            }
        }
    }
}

static void check_placeholders(struct zt_config_reader *reader, const struct zt_node *section,
                               const char *key, const char *text)
{
    for (const char *at = text; at && (at = strchr(at, '{')); at++) {
        if (strncmp(at, "{table}", strlen("{table}")) != 0 &&
            strncmp(at, "{database}", strlen("{database}")) != 0) {
            zt_config_problem(reader, zt_config_entry(section, key)->value,
                              "'%s' knows only {table} and {database} between braces", key);
        }
    }
}

/* False if the source has no wildcard. */
static bool read_pattern(struct zt_config_reader *reader, const struct zt_node *section,
                         struct zt_table_pattern *pattern)
{
    const struct zt_node *value = zt_config_text(reader, section, "source");
    const struct zt_node_entry *except = zt_config_entry(section, "except");
    const struct zt_node_entry *renamed = zt_config_entry(section, "renamed_from");
    if (!value || !zt_config_split_pattern(reader->arena, value->text, &pattern->source)) {
        if (value && except) {
            zt_config_problem(reader, except->value,
                              "'except' goes with a 'source' that has wildcards, like mall.*; "
                              "remove it");
        }
        return false;
    }
    pattern->text = value->text;
    pattern->except = zt_config_patterns(reader, section, "except", (struct zt_patterns){0});
    struct zt_table_name *literal = &pattern->literal;
    if (except ||
        !zt_config_split_name(reader->arena, value->text, &literal->database, &literal->table)) {
        *literal = (struct zt_table_name){0};
    }
    if (renamed) {
        zt_config_problem(reader, renamed->value,
                          "'renamed_from' needs a 'source' that names one table; give that table "
                          "a mapping of its own, beside the pattern");
    }
    return true;
}

static void read_source(struct zt_config_reader *reader, const struct zt_node *section,
                        struct zt_capture_rules *rules)
{
    zt_config_require(reader, section, "source", "name the table to follow, like mall.mall_user");
    struct zt_table_name name = zt_config_source_name(reader, section, "source");
    rules->database = name.database;
    rules->table = name.table;
    rules->renamed_from = zt_config_source_name(reader, section, "renamed_from");
    if (zt_table_name_equal(name, rules->renamed_from, false)) {
        zt_config_problem(reader, zt_config_entry(section, "renamed_from")->value,
                          "'renamed_from' is the same as 'source'; write the table's old name "
                          "here, and its new one there");
    }
}

static void read_merge(struct zt_config_reader *reader, const struct zt_node *section,
                       struct zt_table_pattern *entry)
{
    static const enum zt_merge kinds[] = {ZT_MERGE_NONE,  ZT_MERGE_STRICT, ZT_MERGE_LATEST,
                                          ZT_MERGE_NONE,  ZT_MERGE_STRICT, ZT_MERGE_NONE,
                                          ZT_MERGE_STRICT};
    struct zt_mapping *mapping = &entry->model;
    unsigned flaws = reader->flaws;
    enum zt_merge merge =
        kinds[zt_config_choice(reader, section, "merge", "false, true, latest, no, yes, off, on")];
    if (merge == ZT_MERGE_NONE) {
        if (mapping->shard_column && flaws == reader->flaws) {
            zt_config_problem(reader, zt_config_entry(section, "shard_column")->value,
                              "'shard_column' goes with 'merge'; add 'merge: true', or remove it");
        }
        return;
    }
    struct zt_node *value = zt_config_entry(section, "merge")->value;
    if (!entry->text) {
        zt_config_problem(reader, value,
                          "'merge' goes with a 'source' that has wildcards, like shop_*.orders_*");
        return;
    }
    if (strchr(mapping->target, '{') || (mapping->changes && strchr(mapping->changes, '{'))) {
        zt_config_problem(reader, value,
                          "merged shards are published under one name: give a 'target', and any "
                          "'changes', without {table} or {database}");
    }
    mapping->merge = merge;
    entry->literal = (struct zt_table_name){0};
}

bool zt_config_read_mapping(struct zt_config_reader *reader, const struct zt_node *section,
                            struct zt_table_pattern *entry)
{
    struct zt_mapping *mapping = &entry->model;
    if (section->kind != ZT_NODE_SECTION) {
        return false;
    }
    unsigned flaws = reader->flaws;
    if (!read_pattern(reader, section, entry)) {
        read_source(reader, section, &mapping->source);
    }
    mapping->target = zt_config_table_name(reader, section, "target");
    if (!mapping->target) {
        mapping->target = zt_arena_printf(reader->arena, ZT_DEFAULT_TARGET, "{table}");
    }
    mapping->source.key = zt_config_columns(reader, section, "key");
    mapping->is_single = zt_config_choice(reader, section, "layout", "daily, single");
    read_period(reader, section, mapping);
    mapping->changes = read_changes(reader, section);
    mapping->backfills = zt_config_choice(reader, section, "added_columns", "version, backfill");
    mapping->ignore = zt_config_columns(reader, section, "ignore");
    read_stored_columns(reader, section, &mapping->source);
    mapping->mask = zt_config_columns(reader, section, "mask");
    mapping->source.retain_days = read_retain(reader, section);
    read_soft_delete(reader, section, mapping);
    read_first_load(reader, section, &mapping->source);
    check_excluded(reader, section, mapping);
    read_merge(reader, section, entry);
    if (entry->text) {
        check_placeholders(reader, section, "target", mapping->target);
        check_placeholders(reader, section, "changes", mapping->changes);
    } else if (mapping->source.table) {
        zt_mapping_set_source(reader->arena, mapping, zt_source_name(&mapping->source));
    }
    return flaws == reader->flaws && !section->has_stray;
}

struct zt_mapping *zt_config_written(struct zt_settings *settings, size_t number)
{
    if (number < settings->written_count) {
        return &settings->mappings[number];
    }
    number -= settings->written_count;
    return number < settings->pattern_count ? &settings->patterns[number].model : NULL;
}
