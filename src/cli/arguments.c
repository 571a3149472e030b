#include "cli/arguments.h"

#include <strings.h>

static bool is_named(const struct zt_mapping *mapping, const char *name)
{
    ZT_LOCAL_BUF(plain);
    ZT_LOCAL_BUF(quoted);
    const struct zt_capture_rules *source = &mapping->source;
    zt_buf_printf(&plain, "%s.%s", source->database, source->table);
    zt_buf_printf(&quoted, "`%s`.`%s`", source->database, source->table);
    return (!mapping->problem && strcmp(name, mapping->target) == 0) ||
           (mapping->pattern && strcmp(name, mapping->pattern->text) == 0) ||
           strcmp(name, source->table) == 0 || strcmp(name, zt_buf_text(&plain)) == 0 ||
           strcmp(name, zt_buf_text(&quoted)) == 0;
}

bool zt_table_option_selects(const struct zt_invocation *call, const struct zt_mapping *mapping)
{
    const char *name = zt_option(call, "table");
    return !name || is_named(mapping, name);
}

bool zt_table_option_selects_whole(const struct zt_invocation *call,
                                   const struct zt_mapping *mapping)
{
    bool is_selected = zt_table_option_selects(call, mapping);
    for (size_t i = 0;
         !is_selected && mapping->merge != ZT_MERGE_NONE && i < mapping->pattern->mapping_count;
         i++) {
        is_selected = zt_table_option_selects(call, &mapping->pattern->mappings[i]);
    }
    return is_selected;
}

static void list_mappings(struct zt_buf *out, const struct zt_settings *settings)
{
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        struct zt_table_name source = zt_mapping_source(mapping);
        if (i == 0 || !zt_same_publication(mapping, mapping - 1)) {
            zt_buf_printf(out, "%s%s (of %s.%s)", i ? ", " : "", mapping->target, source.database,
                          source.table);
        }
    }
}

bool zt_table_option_check(const struct zt_invocation *call, struct zt_error *err)
{
    for (size_t i = 0; i < call->settings.mapping_count; i++) {
        if (zt_table_option_selects(call, &call->settings.mappings[i])) {
            return true;
        }
    }
    if (call->settings.mapping_count == 0) {
        return ZT_FAIL(err, ZT_FAILED,
                       "the store has no table of %s yet; `ziptail run` finds and loads them",
                       call->settings.patterns->text);
    }
    ZT_LOCAL_BUF(known);
    list_mappings(&known, &call->settings);
    return ZT_FAIL(err, ZT_USAGE, "--table %s is not in the configuration, which has %s",
                   zt_option(call, "table"), zt_buf_text(&known));
}

static const struct zt_mapping *choose(const struct zt_invocation *call, bool source_suffices,
                                       struct zt_error *err)
{
    if (!zt_table_option_check(call, err)) {
        return NULL;
    }
    const struct zt_mapping *mappings = call->settings.mappings;
    const char *name = zt_option(call, "table");
    size_t chosen = 0;
    size_t count = 0;
    bool share_source = true;
    bool is_target = false;
    const struct zt_mapping *last = NULL;
    for (size_t i = 0; i < call->settings.mapping_count; i++) {
        if (zt_table_option_selects(call, &mappings[i]) &&
            !zt_same_publication(&mappings[i], last)) {
            last = &mappings[i];
            chosen = count++ == 0 ? i : chosen;
            share_source &= zt_same_source(&mappings[chosen].source, &mappings[i].source);
            /* A target named like its source table has no other name to go by. */
            if (name && !mappings[i].problem && strcmp(name, mappings[i].target) == 0) {
                chosen = i;
                is_target = true;
            }
        }
    }
    if (count == 1 || (source_suffices ? share_source : is_target)) {
        return &mappings[chosen];
    }
    ZT_LOCAL_BUF(known);
    list_mappings(&known, &call->settings);
    zt_error_set(err, ZT_USAGE, "%s works on one table: give --table with one of %s",
                 call->command->name, zt_buf_text(&known));
    return NULL;
}

const struct zt_mapping *zt_one_mapping(const struct zt_invocation *call, struct zt_error *err)
{
    return choose(call, false, err);
}

const struct zt_mapping *zt_one_source(const struct zt_invocation *call, struct zt_error *err)
{
    return choose(call, true, err);
}

bool zt_choice_option(const struct zt_invocation *call, const char *name, const char *const *words,
                      unsigned *choice, struct zt_error *err)
{
    const char *value = zt_option(call, name);
    ZT_LOCAL_BUF(known);
    for (*choice = 0; words[*choice]; ++*choice) {
        if (!value || strcasecmp(value, words[*choice]) == 0) {
            return true;
        }
        zt_buf_printf(&known, "%s%s", *choice ? ", " : "", words[*choice]);
    }
    return ZT_FAIL(err, ZT_USAGE, "--%s takes one of %s; not '%s'", name, zt_buf_text(&known),
                   value);
}

bool zt_format_option(const struct zt_invocation *call, enum zt_format *format,
                      struct zt_error *err)
{
    static const char *const names[] = {"table", "csv", "tsv", "jsonl", "parquet", NULL};
    unsigned choice = 0;
    if (!zt_choice_option(call, "format", names, &choice, err)) {
        return false;
    }
    bool is_spreadsheet = zt_flag(call, "spreadsheet");
    *format = is_spreadsheet ? ZT_FORMAT_SPREADSHEET : (enum zt_format)choice;
    return !is_spreadsheet || choice == ZT_FORMAT_CSV ||
           ZT_FAIL(err, ZT_USAGE, "--spreadsheet needs --format csv");
}

bool zt_output_option(const struct zt_invocation *call, const char **path, struct zt_error *err)
{
    *path = zt_option(call, "output");
    return !*path || **path || ZT_FAIL(err, ZT_USAGE, "--output is empty");
}
