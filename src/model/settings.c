#include "model/settings.h"

#include <openssl/sha.h>
#include <stdlib.h>

#include "base/text.h"
#include "base/wire.h"

bool zt_same_text(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool same_names(struct zt_names a, struct zt_names b)
{
    bool is_same = a.count == b.count;
    for (size_t i = 0; is_same && i < a.count; i++) {
        is_same = strcmp(a.items[i], b.items[i]) == 0;
    }
    return is_same;
}

bool zt_same_rules(const struct zt_capture_rules *a, const struct zt_capture_rules *b)
{
    return zt_same_source(a, b) && same_names(a->key, b->key) &&
           same_names(a->exclude, b->exclude) && a->has_include == b->has_include &&
           same_names(a->include, b->include) &&
           zt_same_text(a->soft_delete_column, b->soft_delete_column) &&
           zt_same_text(a->soft_delete_value, b->soft_delete_value) &&
           a->from_oldest_binlog == b->from_oldest_binlog && a->has_load_day == b->has_load_day &&
           a->load_day == b->load_day && zt_same_text(a->start_from, b->start_from) &&
           zt_same_text(a->deleted_at, b->deleted_at);
}

bool zt_rules_allow_missing(const struct zt_capture_rules *rules, const char *column)
{
    return rules->is_matched &&
           !(rules->unknown_column && zt_text_same_name(rules->unknown_column, column));
}

const struct zt_endpoint *zt_endpoint_copy(struct zt_arena *arena,
                                           const struct zt_endpoint *endpoint)
{
    struct zt_endpoint *own = (void *)zt_arena_copy(arena, endpoint, sizeof *endpoint);
    const char **texts[] = {&own->section, &own->host,     &own->socket,
                            &own->user,    &own->password, &own->password_file,
                            &own->tls_ca,  &own->tls_cert, &own->tls_key};
    for (size_t i = 0; i < ZT_COUNT(texts); i++) {
        *texts[i] = *texts[i] ? zt_arena_text(arena, *texts[i]) : NULL;
    }
    return own;
}

bool zt_same_connection(const struct zt_endpoint *a, const struct zt_endpoint *b)
{
    return zt_same_text(a->host, b->host) && a->port == b->port &&
           zt_same_text(a->socket, b->socket) && zt_same_text(a->user, b->user) &&
           a->tls_mode == b->tls_mode && zt_same_text(a->tls_ca, b->tls_ca) &&
           zt_same_text(a->tls_cert, b->tls_cert) && zt_same_text(a->tls_key, b->tls_key);
}

struct zt_fingerprint zt_mapping_fingerprint(const struct zt_mapping *mapping,
                                             struct zt_table_name source)
{
    ZT_LOCAL_BUF(text);
    zt_write_sized(&text, zt_bytes_text(source.database));
    zt_write_sized(&text, zt_bytes_text(source.table));
    zt_buf_add_bytes(&text, mapping->terms);
    uint8_t digest[SHA256_DIGEST_LENGTH];
    SHA256(text.data, text.size, digest);
    text.size = 0;
    zt_buf_add_hex(&text, zt_bytes_of(digest, sizeof digest));
    struct zt_fingerprint fingerprint = {0};
    memcpy(fingerprint.text, text.data, text.size);
    return fingerprint;
}

static const char *fill_in(struct zt_arena *arena, const char *text, struct zt_table_name name)
{
    static const char database[] = "{database}";
    static const char table[] = "{table}";
    ZT_LOCAL_BUF(out);
    while (*text) {
        bool is_database = strncmp(text, database, strlen(database)) == 0;
        if (is_database || strncmp(text, table, strlen(table)) == 0) {
            zt_buf_add_text(&out, is_database ? name.database : name.table);
            text += strlen(is_database ? database : table);
        } else {
            zt_buf_add_byte(&out, (uint8_t)*text++);
        }
    }
    return zt_arena_text(arena, zt_buf_text(&out));
}

void zt_mapping_set_source(struct zt_arena *arena, struct zt_mapping *mapping,
                           struct zt_table_name source)
{
    mapping->source.database = source.database;
    mapping->source.table = source.table;
    mapping->target = fill_in(arena, mapping->target, source);
    mapping->changes = mapping->changes ? fill_in(arena, mapping->changes, source) : NULL;
}

bool zt_mapping_check_publishable(const struct zt_mapping *mapping, struct zt_error *err)
{
    return !mapping->problem ||
           ZT_FAIL(err, ZT_NEEDS_FIX, "%s.%s is held: %s", mapping->source.database,
                   mapping->source.table, mapping->problem);
}

size_t zt_mapping_published_names(struct zt_arena *arena, const struct zt_mapping *mapping,
                                  struct zt_published_name names[ZT_MAX_PUBLISHED_NAMES])
{
    const char *target = zt_text_lower(arena, mapping->target);
    size_t count = 0;
    names[count++] = (struct zt_published_name){target, "target"};
    if (!mapping->is_single) {
        names[count++] =
            (struct zt_published_name){zt_arena_printf(arena, "%s_all", target), "target"};
        names[count++] = (struct zt_published_name){
            zt_arena_printf(arena, "%s_expire" ZT_ANY_DAY, target), "target"};
    }
    if (mapping->changes) {
        names[count++] = (struct zt_published_name){
            zt_arena_printf(arena, "%s" ZT_ANY_DAY, zt_text_lower(arena, mapping->changes)),
            "changes"};
    }
    return count;
}

const char *zt_pattern_warning(struct zt_arena *arena, const struct zt_table_pattern *pattern)
{
    if (pattern->is_literal) {
        return zt_arena_printf(arena,
                               "a table has the very name %s, so that is taken for no pattern: "
                               "write `source: \"%s\"` to say so, or add `except: []` to match "
                               "other tables too",
                               pattern->text, zt_table_name_text(arena, pattern->literal));
    }
    return pattern->mapping_count > 0
               ? NULL
               : zt_arena_printf(
                     arena,
                     "the pattern %s has no table yet: unless they are still to come, "
                     "check its spelling and letter case, and the grants of source.user",
                     pattern->text);
}

static int compare_source(const void *name, const void *mapping)
{
    return zt_table_name_compare(*(const struct zt_table_name *)name,
                                 zt_source_name(&((const struct zt_mapping *)mapping)->source));
}

const struct zt_mapping *zt_next_mapping_of(const struct zt_settings *settings,
                                            struct zt_table_name source,
                                            const struct zt_mapping *previous)
{
    for (size_t i = previous ? (size_t)(previous - settings->mappings) + 1 : 0;
         i < settings->mapping_count && !settings->mappings[i].pattern; i++) {
        if (compare_source(&source, &settings->mappings[i]) == 0) {
            return &settings->mappings[i];
        }
    }
    for (size_t i = 0; i < settings->pattern_count; i++) {
        const struct zt_table_pattern *pattern = &settings->patterns[i];
        const struct zt_mapping *found =
            pattern->mapping_count ? bsearch(&source, pattern->mappings, pattern->mapping_count,
                                             sizeof *found, compare_source)
                                   : NULL;
        if (found && (!previous || found > previous)) {
            return found;
        }
    }
    return NULL;
}
