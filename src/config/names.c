#include "config/names.h"

#include <stdlib.h>

#include "base/text.h"
#include "config/values.h"

/* Reads one name at `*text`: to its closing backtick, or else up to one of `stops`. NULL if it
 * is empty or not closed. */
static const char *take_name(struct zt_arena *arena, const char **text, const char *stops)
{
    ZT_LOCAL_BUF(name);
    const char *at = *text + strspn(*text, " ");
    if (*at == '`') {
        for (at++; *at != '`' || at[1] == '`'; at += *at == '`' ? 2 : 1) {
            if (!*at) {
                return NULL;
            }
            zt_buf_add_byte(&name, (uint8_t)*at);
        }
        at++;
    } else {
        size_t size = strcspn(at, stops);
        while (size > 0 && at[size - 1] == ' ') {
            size--;
        }
        zt_buf_add(&name, at, size);
        at += size;
    }
    *text = at + strspn(at, " ");
    return name.size ? zt_arena_copy(arena, name.data, name.size) : NULL;
}

bool zt_config_split_name(struct zt_arena *arena, const char *text, const char **database,
                          const char **table)
{
    *database = NULL;
    *table = take_name(arena, &text, ".`");
    if (*table && *text == '.') {
        text++;
        *database = *table;
        *table = take_name(arena, &text, ".`");
    }
    return *table && !*text;
}

static bool fits(struct zt_config_reader *reader, struct zt_node *value, const char *key,
                 const char *name)
{
    bool is_short = zt_text_length(name) <= ZT_MAX_NAME_LENGTH;
    if (!is_short) {
        zt_config_problem(reader, value,
                          "'%s' has a name of more than %d characters, which MySQL "
                          "does not allow",
                          key, ZT_MAX_NAME_LENGTH);
    }
    return is_short;
}

static const char *whole_name(struct zt_config_reader *reader, struct zt_node *value,
                              const char *key)
{
    const char *rest = value->text;
    const char *name = take_name(reader->arena, &rest, "");
    if (!name || *rest) {
        zt_config_problem(reader, value, "'%s' needs a name, bare or between two backticks", key);
        return NULL;
    }
    return fits(reader, value, key, name) ? name : NULL;
}

const char *zt_config_name(struct zt_config_reader *reader, const struct zt_node *section,
                           const char *key)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    return value ? whole_name(reader, value, key) : NULL;
}

const char *zt_config_table_name(struct zt_config_reader *reader, const struct zt_node *section,
                                 const char *key)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    if (value && value->text[0] != '`' && strchr(value->text, '.')) {
        zt_config_problem(reader, value,
                          "'%s' takes a table's name without a database, since it "
                          "goes to target.database; a name with a dot needs backticks",
                          key);
        return NULL;
    }
    return value ? whole_name(reader, value, key) : NULL;
}

struct zt_table_name zt_config_source_name(struct zt_config_reader *reader,
                                           const struct zt_node *section, const char *key)
{
    struct zt_node *value = zt_config_text(reader, section, key);
    struct zt_table_name name = {0};
    if (!value) {
        return name;
    }
    if (!zt_config_split_name(reader->arena, value->text, &name.database, &name.table) ||
        !name.database) {
        zt_config_problem(reader, value,
                          "'%s' must be database.table, like mall.mall_user; "
                          "a name with a dot needs backticks, as in \"mall.`v1.0`\"",
                          key);
    } else if (fits(reader, value, key, name.database) && fits(reader, value, key, name.table)) {
        return name;
    }
    return (struct zt_table_name){0};
}

struct zt_names zt_config_columns(struct zt_config_reader *reader, const struct zt_node *section,
                                  const char *key)
{
    struct zt_names columns = {0};
    const struct zt_node_entry *entry = zt_config_entry(section, key);
    if (!entry || entry->value->kind == ZT_NODE_NULL) {
        return columns;
    }
    ZT_LOCAL_INDEX(seen);
    bool is_list = entry->value->kind == ZT_NODE_LIST;
    for (size_t i = 0; i < (is_list ? entry->value->count : 1); i++) {
        struct zt_node *item = is_list ? entry->value->entries[i].value : entry->value;
        if (item->kind != ZT_NODE_TEXT || item->runs_on ||
            (item->text[0] != '`' && strchr(item->text, ','))) {
            zt_config_problem(reader, item,
                              "'%s' takes a list of columns, like [a, b]; a name "
                              "like null needs quotes, and one with a comma backticks too",
                              key);
            continue;
        }
        const char *name = whole_name(reader, item, key);
        if (name && !zt_index_put(&seen, zt_text_lower(reader->arena, name), item)) {
            *ZT_APPEND(reader->arena, columns.items, columns.count) = name;
        }
    }
    return columns;
}

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void zt_config_add_column_set(struct zt_buf *out, struct zt_names columns)
{
    ZT_LOCAL_ARENA(arena);
    const char **sorted = zt_arena_alloc(&arena, columns.count, sizeof *sorted);
    for (size_t i = 0; i < columns.count; i++) {
        sorted[i] = zt_text_lower(&arena, columns.items[i]);
    }
    qsort(sorted, columns.count, sizeof *sorted, compare_texts);
    for (size_t i = 0; i < columns.count; i++) {
        zt_buf_printf(out, "%zu:%s", strlen(sorted[i]), sorted[i]);
    }
    zt_buf_add_byte(out, ';');
}
