#include "config/conflicts.h"

#include "base/text.h"
#include "config/names.h"
#include "model/table.h"

static size_t line_of(const struct zt_written_mapping *written, const char *key)
{
    const struct zt_node_entry *entry = zt_config_entry(written->section, key);
    return entry ? entry->key->line : written->section->line;
}

static bool same_columns(struct zt_names a, struct zt_names b)
{
    ZT_LOCAL_BUF(left);
    ZT_LOCAL_BUF(right);
    if (a.count != b.count) {
        return false;
    }
    zt_config_add_column_set(&left, a);
    zt_config_add_column_set(&right, b);
    return zt_bytes_equal(zt_buf_bytes(&left), zt_buf_bytes(&right));
}

static bool same_column(const char *a, const char *b)
{
    return a && b ? zt_text_same_name(a, b) : a == b;
}

/* The first key on which the two differ, or NULL. */
static const char *find_difference(const struct zt_capture_rules *a,
                                   const struct zt_capture_rules *b)
{
    if ((a->renamed_from.table || b->renamed_from.table) &&
        !zt_table_name_equal(a->renamed_from, b->renamed_from, false)) {
        return "renamed_from";
    }
    if (!same_columns(a->key, b->key)) {
        return "key";
    }
    if (a->has_include != b->has_include || !same_columns(a->include, b->include)) {
        return "include";
    }
    if (!same_columns(a->exclude, b->exclude)) {
        return "exclude";
    }
    if (a->retain_days != b->retain_days) {
        return "retain";
    }
    if (!zt_same_text(a->soft_delete_value, b->soft_delete_value) ||
        !same_column(a->soft_delete_column, b->soft_delete_column)) {
        return "soft_delete";
    }
    bool same_load = a->from_oldest_binlog == b->from_oldest_binlog &&
                     a->has_load_day == b->has_load_day && a->load_day == b->load_day &&
                     same_column(a->start_from, b->start_from) &&
                     same_column(a->deleted_at, b->deleted_at);
    return same_load ? NULL : "first_load";
}

static void check_agreement(struct zt_config_reader *reader, struct zt_index *sources,
                            struct zt_written_mapping *written)
{
    const struct zt_capture_rules *rules = &written->mapping->source;
    ZT_LOCAL_BUF(name);
    const char *source = zt_table_index_name(&name, rules->database, rules->table);
    const struct zt_written_mapping *first = zt_index_get(sources, source);
    if (!first) {
        zt_index_put(sources, source, written);
        return;
    }
    const char *key = find_difference(&first->mapping->source, rules);
    if (key && !zt_index_get(&reader->misplaced, key)) {
        zt_config_problem_at(reader, line_of(written, key),
                             "'%s' differs from that of the mapping at line %zu; mappings of %s.%s "
                             "share one history, so write it the same in both",
                             key, first->section->line, rules->database, rules->table);
    }
}

static void check_old_name(struct zt_config_reader *reader, struct zt_index *old_names,
                           struct zt_written_mapping *written)
{
    const struct zt_capture_rules *rules = &written->mapping->source;
    if (!rules->renamed_from.table) {
        return;
    }
    const char *name = zt_table_name_text(reader->arena, rules->renamed_from);
    const struct zt_written_mapping *other = zt_index_put(old_names, name, written);
    if (other && !zt_same_source(&other->mapping->source, rules)) {
        zt_config_problem_at(reader, line_of(written, "renamed_from"),
                             "the mapping at line %zu is also renamed from %s, whose history can "
                             "go on in only one table; remove 'renamed_from' from the other",
                             other->section->line, name);
    }
}

static bool report_taken(struct zt_config_reader *reader, const struct zt_written_mapping *written,
                         const char *key, const char *name, const struct zt_written_mapping *owner)
{
    if (owner && !zt_index_get(&reader->misplaced, key)) {
        zt_config_problem_at(reader, line_of(written, key),
                             "the mapping at line %zu also publishes a table named %s; choose "
                             "another '%s'",
                             owner->section->line, name, key);
    }
    return owner;
}

/* One message for each setting. */
static void claim_tables(struct zt_config_reader *reader, struct zt_index *tables,
                         struct zt_written_mapping *written)
{
    struct zt_published_name names[ZT_MAX_PUBLISHED_NAMES];
    size_t count = zt_mapping_published_names(reader->arena, written->mapping, names);
    const char *reported = NULL;
    for (size_t i = 0; i < count; i++) {
        const char *key = names[i].setting;
        if (zt_same_text(key, reported)) {
            continue;
        }
        if (zt_name_is_reserved(names[i].name)) {
            zt_config_problem_at(reader, line_of(written, key),
                                 "ziptail keeps %s for itself; choose another '%s'", names[i].name,
                                 key);
            reported = key;
        } else if (report_taken(reader, written, key, names[i].name,
                                zt_index_put(tables, names[i].name, written))) {
            reported = key;
        }
    }
}

/* A target that ends in a day can be one of another mapping's daily tables. */
static void check_dated_target(struct zt_config_reader *reader, const struct zt_index *tables,
                               const struct zt_written_mapping *written)
{
    char *name = zt_text_lower(reader->arena, written->mapping->target);
    char *ending = strrchr(name, '_');
    if (ending && strlen(ending) == strlen(ZT_ANY_DAY) &&
        !ending[1 + strspn(ending + 1, "0123456789")]) {
        memcpy(ending, ZT_ANY_DAY, sizeof ZT_ANY_DAY);
        report_taken(reader, written, "target", written->mapping->target,
                     zt_index_get(tables, name));
    }
}

void zt_config_check_conflicts(struct zt_config_reader *reader, struct zt_written_mapping *written,
                               size_t count)
{
    ZT_LOCAL_INDEX(sources);
    ZT_LOCAL_INDEX(old_names);
    ZT_LOCAL_INDEX(tables);
    for (size_t i = 0; i < count; i++) {
        check_agreement(reader, &sources, &written[i]);
        check_old_name(reader, &old_names, &written[i]);
        claim_tables(reader, &tables, &written[i]);
    }
    for (size_t i = 0; i < count; i++) {
        check_dated_target(reader, &tables, &written[i]);
    }
}

void zt_config_compare_patterns(struct zt_table_pattern *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        while (find_difference(&patterns[patterns[i].rules_like].model.source,
                               &patterns[i].model.source)) {
            patterns[i].rules_like++;
        }
    }
}
