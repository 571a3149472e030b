#include "config/draft.h"

#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

#include "base/index.h"
#include "base/text.h"
#include "config/endpoint.h"
#include "config/values.h"

/* What "dim_", "_zip_expire_YYYYMMDD" and a number leave of a name's 64 characters. */
#define MAX_STEM_LENGTH 40
#define NUMBER_LENGTH 6

/* Only marks that are NULL, 0 or the zero date on a live row. */
static const char SOFT_DELETES[] =
    "is_del, is_delete, is_deleted, isdel, isdelete, isdeleted, deleted, del_flag, delete_flag, "
    "deleted_flag, is_removed, deleted_at, deletedat, deleted_on, delete_time, deleted_time, "
    "removed_at, discarded_at";
static const char CREATION_TIMES[] =
    "create_time, created_time, created_at, createdat, created_on, create_date, gmt_create, ctime";
static const char UPDATE_TIMES[] =
    "update_time, updated_time, updated_at, updatedat, updated_on, modify_time, modified_at, "
    "last_modified, last_update, gmt_modified, mtime";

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
    if (!strpbrk(name, "`., \t\n\v\f\r")) {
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

/* The first column with one of the names, or NULL. */
static const char *find_column(const struct zt_schema *schema, const char *names, bool needs_time)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        const struct zt_column *column = &schema->columns[i];
        bool is_time = column->type == ZT_TYPE_DATE || column->type == ZT_TYPE_DATETIME ||
                       column->type == ZT_TYPE_TIMESTAMP;
        bool is_flag = column->type == ZT_TYPE_INT || column->type == ZT_TYPE_BIT;
        if ((is_time || (is_flag && !needs_time)) &&
            zt_config_find_word(names, column->name) >= 0) {
            return column->name;
        }
    }
    return NULL;
}

static void add_suggestions(struct zt_buf *out, const struct zt_schema *schema)
{
    const char *mark = find_column(schema, SOFT_DELETES, false);
    const char *created = find_column(schema, CREATION_TIMES, true);
    const char *updated = find_column(schema, UPDATE_TIMES, true);
    const char *deleted = find_column(schema, SOFT_DELETES, true);
    deleted = deleted || !mark ? deleted : updated;
    if (updated) {
        zt_buf_printf(out, "    # ignore: [%s] # a change in it alone opens no version\n", updated);
    }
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

static void add_table(struct zt_buf *out, struct zt_index *taken,
                      const struct zt_draft_table *table)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_schema *schema = &table->schema;
    add_setting(out, "  - source",
                zt_arena_printf(&arena, "%s.%s", sql_name(&arena, table->database),
                                sql_name(&arena, table->name)));
    add_setting(out, "    target", sql_name(&arena, choose_target(&arena, taken, table->name)));
    for (size_t i = 0; i < schema->key_count; i++) {
        const char *column = schema->columns[schema->key[i].column].name;
        zt_buf_printf(out, "%s%s%s", i ? ", " : "    key: [",
                      scalar(&arena, sql_name(&arena, column)),
                      i + 1 < schema->key_count ? "" : "] # there is no primary key\n");
    }
    zt_buf_add_text(
        out, "    layout: daily # open rows, each day's expired rows and a view; or single\n"
             "    interval: half_open # a row replaced on day D ends on D; if closed, on D - 1\n");
    add_period_columns(out, schema);
    add_suggestions(out, schema);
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
    zt_buf_add_text(out,
                    "\nexport:\n  every: 1m # in s, m or h; or never\n\n"
                    "# Settings in comments are guesses from column names. Decide on soft_delete\n"
                    "# and first_load before the first run: they shape what is stored.\n"
                    "tables:\n");
    ZT_LOCAL_INDEX(taken);
    for (size_t i = 0; i < draft->table_count; i++) {
        add_table(out, &taken, &draft->tables[i]);
    }
}
