#include "target/shown.h"

#include "sql/query.h"

const char *zt_shown_skip_token(const char *at)
{
    char quote = *at++;
    if (quote != '`' && quote != '\'') {
        return at;
    }
    while (*at && (*at != quote || at[1] == quote)) {
        at += at[1] && (*at == quote || (*at == '\\' && quote == '\'')) ? 2 : 1;
    }
    return at + (*at != 0);
}

const char *zt_shown_unquote(struct zt_arena *arena, const char *token)
{
    ZT_LOCAL_BUF(name);
    const char *end = zt_shown_skip_token(token) - 1;
    for (const char *at = token + 1; at < end; at += *at == '`' ? 2 : 1) {
        zt_buf_add(&name, at, 1);
    }
    return zt_arena_text(arena, zt_buf_text(&name));
}

/* The server gives each column and index a line. */
static struct zt_names split_lines(struct zt_arena *arena, const char *text)
{
    struct zt_names lines = {0};
    for (text += strspn(text, " \n"); *text; text += strspn(text, " \n")) {
        const char *start = text;
        while (*text && *text != '\n') {
            text = zt_shown_skip_token(text);
        }
        *ZT_APPEND(arena, lines.items, lines.count) =
            zt_arena_copy(arena, start, (size_t)(text - start) - (text[-1] == ','));
    }
    return lines;
}

static bool is_index(const char *line)
{
    static const char *const starts[] = {"KEY ", "UNIQUE KEY ", "FULLTEXT KEY ", "SPATIAL KEY "};
    for (size_t i = 0; i < ZT_COUNT(starts); i++) {
        if (strncmp(line, starts[i], strlen(starts[i])) == 0) {
            return true;
        }
    }
    return false;
}

bool zt_shown_read(const struct zt_target *target, struct zt_arena *arena, const char *name,
                   struct zt_shown_table *table, struct zt_error *err)
{
    struct zt_result result;
    bool ok = zt_sql_queryf(target->sql, arena, &result, err, "SHOW CREATE TABLE %N.%N",
                            target->database, name);
    struct zt_names lines = split_lines(arena, zt_result_text(&result, 0, 1));
    *table = (struct zt_shown_table){0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (line[0] == '`') {
            const char *column = zt_shown_unquote(arena, line);
            *ZT_APPEND(arena, table->names.items, table->names.count) = column;
            *ZT_APPEND(arena, table->columns.items, table->columns.count) = line;
        } else if (is_index(line)) {
            *ZT_APPEND(arena, table->indexes.items, table->indexes.count) = line;
        }
    }
    return ok;
}
