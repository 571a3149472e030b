#include "config/draft.h"

#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

#include "base/index.h"
#include "base/text.h"
#include "config/endpoint.h"
#include "config/guesses.h"
#include "config/values.h"

/* What "dim_", "_zip_expire_YYYYMMDD" and a number leave of a name's 64 characters. */
#define MAX_STEM_LENGTH 40
#define NUMBER_LENGTH 6

static bool is_word(const char *text, const char *signs)
{
    for (const char *at = text; *at; at++) {
        if (!isalnum((uint8_t)*at) && !strchr(signs, *at)) {
            return false;
        }
    }
    return true;
}

/* As a YAML scalar that reads back as that text. */
static const char *scalar(struct zt_arena *arena, const char *text)
{
    if (is_word(text, "_./-") && *text != '-' && zt_config_find_word("null", text) < 0) {
        return text;
    }
    ZT_LOCAL_BUF(quoted);
    ucs4_t character = 0;
    const uint8_t *at = (const uint8_t *)text;
    for (const uint8_t *next; (next = u8_next(&character, at)); at = next) {
        if (uc_is_print(character)) {
            zt_buf_add(&quoted, "\\", character == '"' || character == '\\');
            zt_buf_add(&quoted, at, (size_t)(next - at));
        } else {
            zt_buf_printf(&quoted, "\\U%08x", character);
        }
    }
    return zt_arena_printf(arena, "\"%s\"", zt_buf_text(&quoted));
}

static const char *sql_name(struct zt_arena *arena, const char *name)
{
    if (!strpbrk(name, "`.,*? \t\n\v\f\r")) {
        return name;
    }
    ZT_LOCAL_BUF(inner);
    for (; *name; name++) {
        zt_buf_add(&inner, "`", *name == '`');
        zt_buf_add_byte(&inner, (uint8_t)*name);
    }
    return zt_arena_printf(arena, "`%s`", zt_buf_text(&inner));
}

/* Nothing for a NULL value. */
static void add_setting(struct zt_buf *out, const char *key, const char *value)
{
    ZT_LOCAL_ARENA(arena);
    if (value) {
        zt_buf_printf(out, "%s: %s\n", key, scalar(&arena, value));
    }
}

static void add_tls(struct zt_buf *out, const struct zt_endpoint *source)
{
    if (source->tls_mode == ZT_TLS_PREFERRED && !source->tls_ca && !source->tls_cert) {
        zt_buf_add_text(out, "  # tls: {mode: verify_identity, ca: ca.pem}\n");
        return;
    }
    const char *mode = ZT_TLS_MODES;
    for (unsigned i = 0; i < source->tls_mode; i++) {
        mode += strcspn(mode, " ") + 1;
    }
    zt_buf_printf(out, "  tls:\n    mode: %.*s\n", (int)strcspn(mode, ","), mode);
    add_setting(out, "    ca", source->tls_ca);
    add_setting(out, "    cert", source->tls_cert);
    add_setting(out, "    key", source->tls_key);
}

static void add_servers(struct zt_buf *out, const struct zt_draft *draft)
{
    const struct zt_endpoint *source = &draft->source;
    zt_buf_add_text(out, "# The account needs SELECT, REPLICATION SLAVE and REPLICATION CLIENT.\n"
                         "source:\n");
    add_setting(out, "  socket", source->socket);
    add_setting(out, "  host", source->host);
    if (source->host) {
        zt_buf_printf(out, "  port: %u\n", source->port);
    }
    add_setting(out, "  user", source->user);
    add_setting(out, "  password_file", draft->password_file);
    add_setting(out, "  password_env", draft->password_env);
    add_tls(out, source);

    zt_buf_add_text(out,
                    "\n# Where the zipper tables go. Without it, ziptail exports files only.\n");
    if (draft->can_publish) {
        zt_buf_add_text(out, "target:\n");
        add_setting(out, "  database", draft->target_database);
        zt_buf_add_text(out, "  same_as_source: true # or its own host, user and password_file\n");
    } else {
        zt_buf_add_text(out, "# The account above cannot create them; name one that can.\n"
                             "# target:\n");
        add_setting(out, "#   database", draft->target_database);
        add_setting(out, "#   host", source->host ? source->host : "127.0.0.1");
        zt_buf_printf(out, "#   port: %u\n", source->port);
        zt_buf_add_text(out, "#   user: ziptail_writer\n#   password_file: target-password\n");
    }
}

/* The columns to suggest for one entry, over all its tables. */
struct lists {
    struct zt_names ignore, exclude;
    struct zt_index seen;
    struct zt_arena arena;
};

static void free_lists(struct lists *lists)
{
    zt_index_free(&lists->seen);
    zt_arena_free(&lists->arena);
}

/* False if the name has come up before. */
static bool note_column(struct lists *lists, const char *name)
{
    return !zt_index_put(&lists->seen, zt_text_lower(&lists->arena, name), lists);
}

/* No list is to have a key's column, so all tables go through this first. */
static void spare_keys(struct lists *lists, const struct zt_draft_table *table)
{
    for (size_t i = 0; i < table->key->part_count; i++) {
        note_column(lists, table->definition.schema.columns[table->key->parts[i].column].name);
    }
}

static void gather(struct lists *lists, const struct zt_draft_table *table)
{
    const struct zt_schema *schema = &table->definition.schema;
    const char *updated = zt_guess_columns(schema).updated;
    for (size_t i = 0; i < schema->column_count; i++) {
        const char *name = schema->columns[i].name;
        struct zt_names *list = table->definition.traits[i].has_on_update || name == updated
                                    ? &lists->ignore
                                : zt_is_likely_secret(&schema->columns[i]) ? &lists->exclude
                                                                           : NULL;
        if (list && note_column(lists, name)) {
            *ZT_APPEND(&lists->arena, list->items, list->count) = sql_name(&lists->arena, name);
        }
    }
}

/* Nothing for an empty one. */
static void add_list(struct zt_buf *out, const char *key, struct zt_names items, const char *remark)
{
    ZT_LOCAL_ARENA(arena);
    for (size_t i = 0; i < items.count; i++) {
        zt_buf_printf(out, "%s%s%s", i ? "" : key, i ? ", " : ": [",
                      scalar(&arena, items.items[i]));
    }
    if (items.count > 0) {
        zt_buf_printf(out, "]%s\n", remark);
    }
}

static void add_lists(struct zt_buf *out, const struct lists *lists)
{
    add_list(out, "    # ignore", lists->ignore, " # a change in these alone opens no version");
    add_list(out, "    # exclude", lists->exclude,
             " # likely secrets: neither stored nor published");
}

static void add_suggestions(struct zt_buf *out, const struct zt_draft_table *table)
{
    struct zt_guesses guesses = zt_guess_columns(&table->definition.schema);
    const char *mark = guesses.soft_delete;
    const char *created = guesses.created;
    const char *deleted = guesses.deleted || !mark ? guesses.deleted : guesses.updated;
    ZT_SCOPED(free_lists) struct lists lists = {0};
    spare_keys(&lists, table);
    gather(&lists, table);
    add_lists(out, &lists);
    if (mark) {
        zt_buf_printf(out,
                      "    # soft_delete:\n"
                      "    #   column: %s # a row is deleted unless this is NULL or zero\n",
                      mark);
    }
    if (created || deleted) {
        zt_buf_add_text(out, "    # first_load:\n");
    }
    if (created) {
        zt_buf_printf(out, "    #   start_from: %s # where loaded rows start\n", created);
    }
    if (deleted) {
        zt_buf_printf(out, "    #   deleted_at: %s # where those already deleted end\n", deleted);
    }
}

static const char *shortened(struct zt_arena *arena, const char *text, size_t length)
{
    const uint8_t *end = (const uint8_t *)text;
    for (size_t i = 0; i < length && *end; i++) {
        end += ZT_MAX(u8_strmblen(end), 1);
    }
    return zt_arena_copy(arena, text, (size_t)((const char *)end - text));
}

/* The default name if it fits and is free. */
static const char *choose_target(struct zt_arena *arena, struct zt_index *taken, const char *table)
{
    const char *target =
        zt_arena_printf(arena, "dim_%s_zip", shortened(arena, table, MAX_STEM_LENGTH));
    for (unsigned number = 2; zt_index_put(taken, zt_text_lower(arena, target), taken); number++) {
        target = zt_arena_printf(arena, "dim_%s_%u_zip",
                                 shortened(arena, table, MAX_STEM_LENGTH - NUMBER_LENGTH), number);
    }
    return target;
}

static void add_period_columns(struct zt_buf *out, const struct zt_schema *schema)
{
    ZT_LOCAL_ARENA(arena);
    const char *start = "start_date";
    const char *end = "end_date";
    bool clashes = false;
    while (zt_schema_find_name(schema, start) != ZT_NOT_FOUND ||
           zt_schema_find_name(schema, end) != ZT_NOT_FOUND) {
        start = zt_arena_printf(&arena, "zip_%s", start);
        end = zt_arena_printf(&arena, "zip_%s", end);
        clashes = true;
    }
    if (clashes) {
        zt_buf_printf(out,
                      "    start_column: %s # the table has a start_date or end_date of its own\n"
                      "    end_column: %s\n",
                      start, end);
    }
}

static const char *source_text(struct zt_arena *arena, struct zt_table_name name)
{
    return zt_arena_printf(arena, "%s.%s", sql_name(arena, name.database),
                           sql_name(arena, name.table));
}

static void add_layout(struct zt_buf *out)
{
    zt_buf_add_text(
        out, "    layout: daily # open rows, each day's expired rows and a view; or single\n"
             "    interval: half_open # a row replaced on day D ends on D; if closed, on D - 1\n");
}

static void add_table(struct zt_buf *out, struct zt_index *taken,
                      const struct zt_draft_table *table)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_schema *schema = &table->definition.schema;
    add_setting(out, "  - source", source_text(&arena, table->name));
    add_setting(out, "    target",
                sql_name(&arena, choose_target(&arena, taken, table->name.table)));
    struct zt_names key = {0};
    for (size_t i = 0; strcmp(table->key->name, ZT_PRIMARY) != 0 && i < table->key->part_count;
         i++) {
        *ZT_APPEND(&arena, key.items, key.count) =
            sql_name(&arena, schema->columns[table->key->parts[i].column].name);
    }
    add_list(out, "    key", key, " # there is no primary key");
    add_layout(out);
    add_period_columns(out, schema);
    add_suggestions(out, table);
}

/* Takes its target's name if so. */
static bool fits_pattern(struct zt_index *taken, const char *target,
                         const struct zt_draft_table *table)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_schema *schema = &table->definition.schema;
    struct zt_mapping mapping = {.target = target};
    zt_mapping_set_source(&arena, &mapping, table->name);
    return zt_text_length(mapping.target) <= MAX_STEM_LENGTH + strlen("dim__zip") &&
           zt_schema_find_name(schema, "start_date") == ZT_NOT_FOUND &&
           zt_schema_find_name(schema, "end_date") == ZT_NOT_FOUND &&
           !zt_index_put(taken, zt_text_lower(&arena, mapping.target), taken);
}

/* The tables that need settings of their own follow it. */
static void add_pattern(struct zt_buf *out, struct zt_index *taken, const char *target,
                        const struct zt_draft_pattern *pattern)
{
    ZT_SCOPED(free_lists) struct lists lists = {0};
    struct zt_arena *arena = &lists.arena;
    struct zt_names except = {0};
    for (size_t i = 0; i < pattern->overlaps.count; i++) {
        *ZT_APPEND(arena, except.items, except.count) = pattern->overlaps.items[i];
    }
    for (size_t i = 0; i < pattern->left_out_count; i++) {
        const struct zt_left_out *table = &pattern->left_out[i];
        const char *name = source_text(arena, table->name);
        zt_buf_printf(out, "  # %s is left out: ", scalar(arena, name));
        zt_text_add_printable(out, zt_bytes_text(table->reason));
        zt_buf_add_byte(out, '\n');
        if (table->needs_except) {
            *ZT_APPEND(arena, except.items, except.count) = name;
        }
    }
    zt_buf_printf(out, "  - source: %s # every table that matches, now or later\n",
                  scalar(arena, pattern->text));
    add_list(out, "    except", except, "");
    zt_buf_printf(out, "    target: %s\n", target);
    add_layout(out);

    bool *fits = zt_arena_alloc(arena, pattern->table_count, sizeof *fits);
    for (size_t i = 0; i < pattern->table_count; i++) {
        fits[i] = fits_pattern(taken, target, &pattern->tables[i]);
        spare_keys(&lists, &pattern->tables[i]);
    }
    for (size_t i = 0; i < pattern->table_count; i++) {
        if (fits[i]) {
            gather(&lists, &pattern->tables[i]);
        }
    }
    add_lists(out, &lists);
    for (size_t i = 0; i < pattern->table_count; i++) {
        if (!fits[i]) {
            add_table(out, taken, &pattern->tables[i]);
        }
    }
}

static bool spans_databases(const struct zt_draft *draft)
{
    for (size_t i = 0; i < draft->pattern_count; i++) {
        const char *database = draft->patterns[i].source.database;
        if (strpbrk(database, "*?") || strcmp(database, draft->patterns->source.database) != 0) {
            return true;
        }
    }
    return false;
}

void zt_draft_write(struct zt_buf *out, const struct zt_draft *draft)
{
    zt_buf_add_text(out, "# ziptail's configuration. Review it, then run `ziptail check`.\n"
                         "# Relative paths start at this file's folder.\n\n");
    add_servers(out, draft);
    zt_buf_add_text(out, "\n# Every version of every row. It may be the only copy: back it up.\n"
                         "store:\n");
    add_setting(out, "  path", draft->store_path);
    zt_buf_add_text(out, "\n# Decides where a day ends.\n");
    if (draft->is_zone_guessed) {
        zt_buf_add_text(out, "# This is the source's offset today. Where clocks change in summer,\n"
                             "# write the zone's name instead, like Europe/Berlin.\n");
    }
    add_setting(out, "time_zone", draft->time_zone);
    zt_buf_add_text(
        out, "\nexport:\n  every: 1m # in s, m or h; or never\n\n"
             "# Settings in comments are guesses from column names. Decide on exclude,\n"
             "# soft_delete and first_load before the first run: they shape what is stored.\n"
             "tables:\n");
    ZT_LOCAL_INDEX(taken);
    for (size_t i = 0; i < draft->table_count; i++) {
        add_table(out, &taken, &draft->tables[i]);
    }
    const char *target = spans_databases(draft) ? "dim_{database}_{table}_zip" : "dim_{table}_zip";
    for (size_t i = 0; i < draft->pattern_count; i++) {
        add_pattern(out, &taken, target, &draft->patterns[i]);
    }
}
