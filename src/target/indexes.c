#include "target/indexes.h"

#include "base/log.h"
#include "sql/quote.h"
#include "target/lock.h"
#include "target/shown.h"

struct copier {
    struct zt_job *job;
    const struct zt_item *old;
    struct zt_arena arena;
    struct zt_shown_table shown; /* the old one */
};

size_t zt_indexes_naming_schema(const struct zt_shape *shape)
{
    for (size_t count = shape->schema_count; count > 0; count--) {
        const struct zt_schema *schema = &shape->table->schemas[count - 1];
        for (size_t i = 0; i < shape->column_count; i++) {
            size_t index = zt_schema_find_name(schema, shape->columns[i].name);
            if (index != ZT_NOT_FOUND && schema->columns[index].id != shape->columns[i].id) {
                return count + 1;
            }
        }
    }
    return 1;
}

/* Or 0. */
static uint32_t find_id(const struct zt_table *table, size_t naming_schema, const char *name)
{
    for (size_t s = naming_schema; s > 0 && s <= table->schema_count; s++) {
        const struct zt_schema *schema = &table->schemas[s - 1];
        size_t index = zt_schema_find_name(schema, name);
        if (index != ZT_NOT_FOUND) {
            return schema->columns[index].id;
        }
    }
    return 0;
}

/* The settings that named the old table's last columns are gone, so their types have to tell. */
static const char *new_added_name(const struct copier *copier, const char *name)
{
    const struct zt_mapping *mapping = copier->job->target->mapping;
    const struct {
        const char *type, *name;
    } last_first[] = {
        {" tinyint", mapping->current_column},
        {" char(32)", mapping->id_column},
        {" date", mapping->end_column},
        {" date", mapping->start_column},
    };
    const struct zt_shown_table *shown = &copier->shown;
    for (size_t i = 0, left = shown->names.count; i < ZT_COUNT(last_first) && left > 1; i++) {
        const char *type = zt_shown_skip_token(shown->columns.items[left - 1]);
        if (strncmp(type, last_first[i].type, strlen(last_first[i].type)) == 0 &&
            strcmp(name, shown->names.items[--left]) == 0) {
            return last_first[i].name ? last_first[i].name : name;
        }
    }
    return name;
}

static const char *new_name(const struct copier *copier, const char *name)
{
    const struct zt_job *job = copier->job;
    uint32_t id = find_id(job->table, copier->old->naming_schema, name);
    for (size_t i = 0; i < job->shape.column_count; i++) {
        if (job->shape.columns[i].id == id) {
            return job->shape.columns[i].name;
        }
    }
    return copier->old->place.kind == ZT_PLACE_CHANGES ? name : new_added_name(copier, name);
}

static const char *rename_columns(struct copier *copier, const char *definition)
{
    ZT_LOCAL_BUF(out);
    int depth = 0;
    for (const char *at = definition, *next = NULL; *at; at = next) {
        next = zt_shown_skip_token(at);
        depth += (*at == '(') - (*at == ')');
        if (*at == '`' && depth > 0) {
            zt_sql_add_name(&out, new_name(copier, zt_shown_unquote(&copier->arena, at)));
        } else {
            zt_buf_add(&out, at, (size_t)(next - at));
        }
    }
    return zt_arena_text(&copier->arena, zt_buf_text(&out));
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
    bool ok = zt_shown_read(job->target, &copier.arena, old->name, &copier.shown, err);
    for (size_t i = 0; ok && i < copier.shown.indexes.count; i++) {
        ok = add_index(&copier, successor, copier.shown.indexes.items[i], err);
    }
    zt_arena_free(&copier.arena);
    return ok;
}
