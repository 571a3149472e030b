#include "config/keys.h"

#include <ctype.h>

#define MAX_KEY_SIZE 40

/* A list of these ends with a NULL name. */
struct key {
    const char *name;
    const struct key *inner; /* for a section */
    bool repeats;            /* a list of such sections */
};

#define CONNECTION_KEYS                                                                            \
    {.name = "host"}, {.name = "port"}, {.name = "socket"}, {.name = "user"},                      \
        {.name = "password"}, {.name = "password_file"}, {.name = "password_env"},                 \
    {                                                                                              \
        .name = "tls", .inner = tls_keys                                                           \
    }

static const struct key tls_keys[] = {
    {.name = "mode"}, {.name = "ca"}, {.name = "cert"}, {.name = "key"}, {0}};
static const struct key source_keys[] = {CONNECTION_KEYS,
                                         {.name = "server_id"},
                                         {.name = "scan_rows_per_second"},
                                         {.name = "ignore_statements_on"},
                                         {0}};
static const struct key target_keys[] = {{.name = "database"},
                                         {.name = "same_as_source"},
                                         {.name = "view_security"},
                                         CONNECTION_KEYS,
                                         {0}};
static const struct key store_keys[] = {{.name = "path"}, {0}};
static const struct key export_keys[] = {{.name = "every"}, {0}};
static const struct key metrics_keys[] = {{.name = "listen"}, {0}};
static const struct key soft_delete_keys[] = {
    {.name = "column"}, {.name = "value"}, {.name = "keep"}, {0}};
static const struct key first_load_keys[] = {
    {.name = "from"}, {.name = "day"}, {.name = "start_from"}, {.name = "deleted_at"}, {0}};
static const struct key table_keys[] = {
    {.name = "source"},
    {.name = "except"},
    {.name = "merge"},
    {.name = "shard_column"},
    {.name = "renamed_from"},
    {.name = "target"},
    {.name = "key"},
    {.name = "layout"},
    {.name = "interval"},
    {.name = "grain"},
    {.name = "instant_offset"},
    {.name = "start_column"},
    {.name = "end_column"},
    {.name = "open_end"},
    {.name = "id_column"},
    {.name = "current_column"},
    {.name = "changes"},
    {.name = "added_columns"},
    {.name = "ignore"},
    {.name = "include"},
    {.name = "exclude"},
    {.name = "mask"},
    {.name = "retain"},
    {.name = "soft_delete", .inner = soft_delete_keys},
    {.name = "first_load", .inner = first_load_keys},
    {0},
};
static const struct key top_keys[] = {
    {.name = "source", .inner = source_keys},
    {.name = "target", .inner = target_keys},
    {.name = "store", .inner = store_keys},
    {.name = "time_zone"},
    {.name = "export", .inner = export_keys},
    {.name = "mask_key_file"},
    {.name = "metrics", .inner = metrics_keys},
    {.name = "tables", .inner = table_keys, .repeats = true},
    {0},
};
static const struct key whole_file = {.name = "", .inner = top_keys};

static const struct key *find_key(const struct key *section, const char *name)
{
    const struct key *key = section->inner;
    while (key->name && strcmp(key->name, name) != 0) {
        key++;
    }
    return key->name ? key : NULL;
}

/* The first section, from `section` down, that has such a key. */
static const struct key *find_home(const struct key *section, const char *name)
{
    const struct key *home = find_key(section, name) ? section : NULL;
    for (const struct key *key = section->inner; key->name && !home; key++) {
        home = key->inner ? find_home(key, name) : NULL;
    }
    return home;
}

/* In edits, where swapping two neighbours is one and letter case is free. */
static size_t distance(const char *typed, const char *valid)
{
    size_t rows = strnlen(typed, MAX_KEY_SIZE);
    size_t columns = strlen(valid);
    size_t cost[MAX_KEY_SIZE + 1][MAX_KEY_SIZE + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            size_t best = cost[i - 1][j - 1] + (tolower((uint8_t)typed[i - 1]) != valid[j - 1]);
            best = ZT_MIN(best, ZT_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && typed[i - 1] == valid[j - 2] && typed[i - 2] == valid[j - 1]) {
                best = ZT_MIN(best, cost[i - 2][j - 2] + 1);
            }
            cost[i][j] = best;
        }
    }
    return cost[rows][columns];
}

/* Whether one is the other with letters left out, as "db" is "database". */
static bool abbreviates(const char *a, const char *b)
{
    const char *shorter = strlen(a) < strlen(b) ? a : b;
    for (const char *longer = shorter == a ? b : a; *longer && *a == *b; longer++) {
        shorter += *shorter == *longer;
    }
    return !*shorter;
}

static const char *nearest_key(const struct key *section, const char *typed)
{
    const char *nearest = "";
    size_t least = SIZE_MAX;
    for (const struct key *key = section->inner; key->name; key++) {
        size_t edits = distance(typed, key->name);
        /* An abbreviation beats all but a slip of the finger. */
        size_t score = edits > 1 && !abbreviates(typed, key->name) ? edits + MAX_KEY_SIZE : edits;
        if (score < least) {
            least = score;
            nearest = key->name;
        }
    }
    return nearest;
}

static const char *place(struct zt_config_reader *reader, const struct key *section)
{
    return section == &whole_file ? "at the top level"
                                  : zt_arena_printf(reader->arena, "under '%s'", section->name);
}

/* {password:abc} and {password: abc,def} both make a key of a password, one with no value. */
static bool is_safe_to_show(const struct zt_node_entry *entry, const char *nearest)
{
    const char *name = entry->key->text;
    return *name && strlen(name) <= MAX_KEY_SIZE && !strpbrk(name, ":=") &&
           (entry->value->kind != ZT_NODE_NULL || distance(name, nearest) <= 1);
}

static void report_stray(struct zt_config_reader *reader, const struct key *section,
                         const struct zt_node_entry *entry)
{
    const char *name = entry->key->text;
    const char *nearest = nearest_key(section, name);
    const struct key *home = find_home(section, name);
    home = home ? home : find_home(&whole_file, name);
    if (home) {
        zt_config_problem(reader, entry->key,
                          "unknown key '%s' %s; it belongs %s, and the nearest key here is '%s'",
                          name, place(reader, section), place(reader, home), nearest);
        zt_index_put(&reader->misplaced, name, entry->key);
    } else if (is_safe_to_show(entry, nearest)) {
        zt_config_problem(reader, entry->key, "unknown key '%s' %s; did you mean '%s'?", name,
                          place(reader, section), nearest);
    } else {
        zt_config_problem(reader, entry->key,
                          "unknown key %s, nearest to '%s'; put a space after each colon, and "
                          "quotes around a value with a comma",
                          place(reader, section), nearest);
    }
}

static void check_value(struct zt_config_reader *reader, const struct key *key,
                        struct zt_node *value);

static void check_section(struct zt_config_reader *reader, const struct key *section,
                          struct zt_node *node)
{
    if (node->kind != ZT_NODE_SECTION) {
        zt_config_problem(reader, node, "expected keys %s, like '%s%s: ...'",
                          place(reader, section), section->repeats ? "- " : "",
                          section->inner[0].name);
        return;
    }
    /* The latest entry for each key. No section has more keys than a table's. */
    const struct zt_node_entry *seen[ZT_COUNT(table_keys)] = {0};
    for (size_t i = 0; i < node->count; i++) {
        const struct zt_node_entry *entry = &node->entries[i];
        const char *name = entry->key->text;
        const struct key *key = find_key(section, name);
        if (!key) {
            /* As in Compose files, a top-level x- key is a place for anchors. */
            if (section != &whole_file || strncmp(name, "x-", 2) != 0) {
                node->has_stray = true;
                report_stray(reader, section, entry);
            }
            continue;
        }
        const struct zt_node_entry *earlier = seen[key - section->inner];
        seen[key - section->inner] = entry;
        if (!earlier) {
            check_value(reader, key, entry->value);
        } else if (earlier->written_in == entry->written_in && earlier->key != entry->key) {
            node->has_stray = true;
            zt_config_problem(reader, entry->key, "key '%s' is repeated from line %zu; keep one%s",
                              name, earlier->key->line,
                              section->repeats ? ", or start another table with '- '" : "");
        }
    }
}

static void check_value(struct zt_config_reader *reader, const struct key *key,
                        struct zt_node *value)
{
    if (key->repeats && value->kind == ZT_NODE_LIST) {
        for (size_t i = 0; i < value->count; i++) {
            check_section(reader, key, value->entries[i].value);
        }
    } else if (key->inner && value->kind != ZT_NODE_NULL) {
        check_section(reader, key, value);
    }
}

void zt_config_check_keys(struct zt_config_reader *reader, struct zt_node *root)
{
    check_section(reader, &whole_file, root);
}
