#include "config/config.h"

#include <limits.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/secret.h"
#include "base/text.h"
#include "base/time.h"
#include "config/conflicts.h"
#include "config/document.h"
#include "config/endpoint.h"
#include "config/fingerprint.h"
#include "config/keys.h"
#include "config/mapping.h"
#include "config/values.h"

#define MAX_FILE_SIZE ZT_MIB
#define MINUTE (60 * ZT_SECOND)

static const char *read_time_zone(struct zt_config_reader *reader, const struct zt_node *root)
{
    zt_config_require(reader, root, "time_zone",
                      "it decides where a day ends: write one like Asia/Shanghai or \"+08:00\"");
    struct zt_node *zone = zt_config_text(reader, root, "time_zone");
    if (!zone) {
        return NULL;
    }
    const char *name = zt_zone_spelling(reader->arena, zone->text);
    struct zt_error err;
    if (!reader->leaves_zone && !zt_zone_set(name, &err)) {
        zt_config_problem(reader, zone, "time_zone: %s", err.message);
    }
    return name;
}

static int64_t read_export_every(struct zt_config_reader *reader, const struct zt_node *root)
{
    struct zt_node *every =
        zt_config_text(reader, zt_config_section(reader, root, "export"), "every");
    if (!every) {
        return MINUTE;
    }
    if (zt_config_find_word("never", every->text) == 0) {
        return 0;
    }
    int64_t micros = 0;
    if (!zt_duration_parse(every->text, &micros) || micros == 0) {
        zt_config_problem(reader, every,
                          "'every' must be never, or a whole number with the unit "
                          "s, m or h, like 30s; from a second to a year");
        return MINUTE;
    }
    return micros;
}

static void read_metrics(struct zt_config_reader *reader, const struct zt_node *root,
                         struct zt_settings *settings)
{
    struct zt_node *listen =
        zt_config_text(reader, zt_config_section(reader, root, "metrics"), "listen");
    if (!listen) {
        return;
    }
    const char *colon = strrchr(listen->text, ':');
    const char *host = colon ? listen->text : "127.0.0.1";
    size_t size = colon ? (size_t)(colon - host) : strlen(host);
    bool is_bracketed = size > 2 && host[0] == '[' && host[size - 1] == ']';
    host = is_bracketed ? zt_arena_copy(reader->arena, host + 1, size - 2)
                        : zt_arena_copy(reader->arena, host, size);
    uint64_t port = 0;
    if (!*host || strpbrk(host, is_bracketed ? "[]/ " : "[]/ :") ||
        !zt_text_to_number(zt_bytes_text(colon ? colon + 1 : listen->text), &port) || port == 0 ||
        port > UINT16_MAX) {
        zt_config_problem(reader, listen,
                          "'listen' must be an address and a port, like "
                          "127.0.0.1:9477 or \"[::1]:9477\"");
        return;
    }
    settings->metrics_host = host;
    settings->metrics_port = (unsigned)port;
}

static void read_tables(struct zt_config_reader *reader, const struct zt_node *root,
                        struct zt_settings *settings)
{
    static const char fix[] = "list at least one, like '- source: mall.mall_user'";
    zt_config_require(reader, root, "tables", fix);
    const struct zt_node_entry *entry = zt_config_entry(root, "tables");
    if (!entry) {
        return;
    }
    struct zt_node *tables = entry->value;
    bool is_list = tables->kind == ZT_NODE_LIST || tables->kind == ZT_NODE_NULL;
    size_t count = is_list ? tables->count : 1;
    if (count == 0) {
        zt_config_problem(reader, tables, "'tables' is empty; %s", fix);
    }
    settings->mappings = zt_arena_alloc(reader->arena, count, sizeof *settings->mappings);
    settings->patterns = zt_arena_alloc(reader->arena, count, sizeof *settings->patterns);
    struct zt_written_mapping *sound = zt_arena_alloc(reader->arena, count, sizeof *sound);
    size_t sound_count = 0;
    for (size_t i = 0; i < count; i++) {
        const struct zt_node *section = is_list ? tables->entries[i].value : tables;
        struct zt_table_pattern written = {0};
        bool is_sound = zt_config_read_mapping(reader, section, &written);
        if (written.text) {
            settings->patterns[settings->pattern_count++] = written;
            continue;
        }
        struct zt_mapping *mapping = &settings->mappings[settings->mapping_count++];
        *mapping = written.model;
        if (is_sound) {
            sound[sound_count++] = (struct zt_written_mapping){mapping, section};
        }
    }
    settings->written_count = settings->mapping_count;
    zt_config_compare_patterns(settings->patterns, settings->pattern_count);
    zt_config_check_conflicts(reader, sound, sound_count);
}

static struct zt_bytes read_key_file(struct zt_config_reader *reader, const struct zt_node *root,
                                     const char *path)
{
    static const char fix[] = "name a file with a secret, such as `openssl rand -hex 32` prints, "
                              "since a table has 'mask'";
    zt_config_require(reader, root, "mask_key_file", fix);
    ZT_LOCAL_BUF(key);
    struct zt_error err = {0};
    if (path && (!zt_secret_read(path, &key, &err) || key.size == 0)) {
        zt_config_problem(reader, zt_config_entry(root, "mask_key_file")->value,
                          "mask_key_file: %s; %s", err.kind ? err.message : "the file is empty",
                          fix);
    }
    return zt_bytes_of(zt_arena_copy(reader->arena, key.data, key.size), key.size);
}

static void read_mask_key(struct zt_config_reader *reader, const struct zt_node *root,
                          struct zt_settings *settings)
{
    const char *path = zt_config_path(reader, root, "mask_key_file");
    struct zt_bytes key = {0};
    struct zt_mapping *mapping = NULL;
    for (size_t i = 0; (mapping = zt_config_written(settings, i)); i++) {
        if (mapping->mask.count > 0) {
            key = key.data ? key : read_key_file(reader, root, path);
            mapping->mask_key = key;
        }
    }
}

static void read_view_security(struct zt_config_reader *reader, const struct zt_node *root,
                               struct zt_settings *settings)
{
    const struct zt_node *target = zt_config_section(reader, root, "target");
    bool is_invoker = zt_config_choice(reader, target, "view_security", "definer, invoker");
    struct zt_mapping *mapping = NULL;
    for (size_t i = 0; (mapping = zt_config_written(settings, i)); i++) {
        mapping->has_invoker_view = is_invoker;
    }
}

static void read_settings(struct zt_config_reader *reader, const struct zt_node *root,
                          struct zt_settings *settings)
{
    static const char store_fix[] = "name a folder for the history, like 'store: {path: "
                                    "/var/lib/ziptail}'";
    zt_config_read_servers(reader, root, settings);
    zt_config_require(reader, root, "store", store_fix);
    const struct zt_node *store = zt_config_section(reader, root, "store");
    if (store) {
        zt_config_require(reader, store, "path", store_fix);
        settings->store_path = zt_config_path(reader, store, "path");
    }
    settings->time_zone = read_time_zone(reader, root);
    settings->export_every = read_export_every(reader, root);
    read_metrics(reader, root, settings);
    read_tables(reader, root, settings);
    read_mask_key(reader, root, settings);
    read_view_security(reader, root, settings);
}

/* A link to the file is not followed: paths start where the user sees it. */
static bool find_folder(struct zt_config_reader *reader, struct zt_error *err)
{
    char folder[PATH_MAX];
    if (!realpath(zt_path_parent(reader->arena, reader->path), folder)) {
        return ZT_FAIL(err, ZT_NEEDS_FIX, "cannot find the folder of %s", reader->path);
    }
    reader->folder = zt_arena_text(reader->arena, folder);
    return true;
}

static bool load(struct zt_config_reader reader, struct zt_settings *settings)
{
    *settings = (struct zt_settings){0};
    ZT_LOCAL_BUF(text);
    struct zt_error err;
    if (!zt_file_read(reader.path, MAX_FILE_SIZE, &text, &err) || !find_folder(&reader, &err)) {
        zt_findings_problem(reader.findings, "%s; name the configuration file with --config",
                            err.message);
        return false;
    }
    struct zt_node *root = zt_config_parse(&reader, zt_buf_bytes(&text));
    if (root) {
        zt_config_check_keys(&reader, root);
    }
    if (root && root->kind == ZT_NODE_SECTION) {
        read_settings(&reader, root, settings);
    }
    zt_index_free(&reader.misplaced);
    if (reader.flaws > 0) {
        zt_config_point_out_lookalike(&reader, zt_buf_text(&text));
        return false;
    }
    zt_config_set_fingerprints(reader.arena, settings);
    return true;
}

bool zt_config_load(struct zt_arena *arena, const char *path, bool needs_passwords,
                    struct zt_settings *settings, struct zt_findings *findings)
{
    return load(
        (struct zt_config_reader){
            .arena = arena, .findings = findings, .path = path, .needs_passwords = needs_passwords},
        settings);
}

bool zt_config_reload(struct zt_arena *arena, const char *path, struct zt_settings *settings,
                      struct zt_findings *findings)
{
    return load((struct zt_config_reader){.arena = arena,
                                          .findings = findings,
                                          .path = path,
                                          .needs_passwords = true,
                                          .leaves_zone = true},
                settings);
}
