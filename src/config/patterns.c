#include "config/patterns.h"

/* Reads up to a dot or the end. NULL if that is empty, or a backtick is not closed. */
static const char *take_part(struct zt_arena *arena, const char **text)
{
    ZT_LOCAL_BUF(part);
    bool is_quoted = false;
    size_t size = 0; /* without bare spaces at the end */
    const char *at = *text + strspn(*text, " ");
    for (; *at && (is_quoted || *at != '.'); at++) {
        if (*at == '`' && !(is_quoted && at[1] == '`')) {
            is_quoted = !is_quoted;
            continue;
        }
        at += *at == '`';
        if (is_quoted ? strchr("*?\\", *at) != NULL : *at == '\\') {
            zt_buf_add_byte(&part, '\\');
        }
        zt_buf_add_byte(&part, (uint8_t)*at);
        size = is_quoted || *at != ' ' ? part.size : size;
    }
    *text = at;
    return size > 0 && !is_quoted ? zt_arena_copy(arena, part.data, size) : NULL;
}

static bool has_wildcard(const char *part)
{
    for (; *part; part += *part == '\\' ? 2 : 1) {
        if (*part == '*' || *part == '?') {
            return true;
        }
    }
    return false;
}

static bool read_pattern(struct zt_arena *arena, const char *text, struct zt_pattern *pattern)
{
    pattern->database = take_part(arena, &text);
    if (!pattern->database || *text++ != '.') {
        return false;
    }
    pattern->table = take_part(arena, &text);
    return pattern->table && !*text;
}

bool zt_config_split_pattern(struct zt_arena *arena, const char *text, struct zt_pattern *pattern)
{
    return read_pattern(arena, text, pattern) &&
           (has_wildcard(pattern->database) || has_wildcard(pattern->table));
}

struct zt_patterns zt_config_patterns(struct zt_config_reader *reader,
                                      const struct zt_node *section, const char *key,
                                      struct zt_patterns otherwise)
{
    const struct zt_node_entry *entry = zt_config_entry(section, key);
    if (!entry || entry->value->kind == ZT_NODE_NULL) {
        return otherwise;
    }
    struct zt_pattern *items = NULL;
    size_t count = 0;
    bool is_list = entry->value->kind == ZT_NODE_LIST;
    for (size_t i = 0; i < (is_list ? entry->value->count : 1); i++) {
        struct zt_node *item = is_list ? entry->value->entries[i].value : entry->value;
        struct zt_pattern pattern;
        if (item->kind == ZT_NODE_TEXT && !item->runs_on &&
            read_pattern(reader->arena, item->text, &pattern)) {
            *ZT_APPEND(reader->arena, items, count) = pattern;
        } else {
            zt_config_problem(reader, item,
                              "'%s' takes a list of database.table, like [percona.*, ops.beat_?]; "
                              "a name with a dot needs backticks",
                              key);
        }
    }
    return (struct zt_patterns){items, count};
}
