/* Read from SHOW CREATE TABLE, which alone has all of an index: expressions, parser, comment. */
#include "target/indexes.h"

#include "base/log.h"
#include "sql/quote.h"
#include "target/lock.h"

struct copier {
    struct zt_job *job;
    const struct zt_item *old;
    struct zt_arena arena;
    struct zt_names columns; /* of the old table */
};

/* Past a quoted name or string, or else past one byte. */
static const char *skip_token(const char *at)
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

static const char *unquote(struct zt_arena *arena, const char *token)
{
    ZT_LOCAL_BUF(name);
    const char *end = skip_token(token) - 1;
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
            text = skip_token(text);
        }
        *ZT_APPEND(arena, lines.items, lines.count) =
            zt_arena_copy(arena, start, (size_t)(text - start) - (text[-1] == ','));
    }
    return lines;
}

static const char *new_name(const struct copier *copier, const char *name)
{
    const struct zt_job *job = copier->job;
    size_t schema_count = copier->old->schema_count;
    if (schema_count > 0 && schema_count <= job->table->schema_count) {
        const struct zt_schema *schema = &job->table->schemas[schema_count - 1];
        size_t index = zt_schema_find_name(schema, name);
        for (size_t i = 0; index != ZT_NOT_FOUND && i < job->shape.column_count; i++) {
            if (job->shape.columns[i].id == schema->columns[index].id) {
                return job->shape.columns[i].name;
            }
        }
    }
    const struct zt_names *columns = &copier->columns;
    if (copier->old->place.kind != ZT_PLACE_CHANGES && columns->count > 2) {
        if (strcmp(name, columns->items[columns->count - 2]) == 0) {
            return job->target->mapping->start_column;
        }
        if (strcmp(name, columns->items[columns->count - 1]) == 0) {
            return job->target->mapping->end_column;
        }
    }
    return name;
}

static const char *rename_columns(struct copier *copier, const char *definition)
{
    ZT_LOCAL_BUF(out);
    int depth = 0;
    for (const char *at = definition, *next = NULL; *at; at = next) {
        next = skip_token(at);
        depth += (*at == '(') - (*at == ')');
        if (*at == '`' && depth > 0) {
            zt_sql_add_name(&out, new_name(copier, unquote(&copier->arena, at)));
        } else {
            zt_buf_add(&out, at, (size_t)(next - at));
        }
    }
    return zt_arena_text(&copier->arena, zt_buf_text(&out));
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

static bool add_index(struct copier *copier, const char *successor, const char *line,
                      struct zt_error *err)
{
    const struct zt_target *target = copier->job->target;
    if (zt_lock_runf(target, err, "ALTER TABLE %N.%N ADD %s", target->database, successor,
                     rename_columns(copier, line))) {
        return true;
    }
    /* A column that is gone or has another type, or rows that a unique index cannot take. */
    static const unsigned unfit[] = {1054, 1062, 1071, 1072, 1089, 1170, 1252, 1283, 3152};
    for (size_t i = 0; i < ZT_COUNT(unfit); i++) {
        if (err->sql_code == unfit[i]) {
            zt_log_warning("%s loses its index %s, since %s", copier->old->name, line,
                           err->message);
            return true;
        }
    }
    return ZT_FAIL_IN(err, "cannot keep the index %s of %s, so drop it", line, copier->old->name);
}

bool zt_indexes_copy(struct zt_job *job, const struct zt_item *old, const char *successor,
                     struct zt_error *err)
{
    struct copier copier = {.job = job, .old = old};
    struct zt_result result;
    bool ok = zt_sql_queryf(job->target->sql, &copier.arena, &result, err,
                            "SHOW CREATE TABLE %N.%N", job->target->database, old->name);
    struct zt_names lines = split_lines(&copier.arena, zt_result_text(&result, 0, 1));
    for (size_t i = 0; ok && i < lines.count; i++) {
        if (lines.items[i][0] == '`') {
            const char *name = unquote(&copier.arena, lines.items[i]);
            *ZT_APPEND(&copier.arena, copier.columns.items, copier.columns.count) = name;
        } else if (is_index(lines.items[i])) {
            ok = add_index(&copier, successor, lines.items[i], err);
        }
    }
    zt_arena_free(&copier.arena);
    return ok;
}
