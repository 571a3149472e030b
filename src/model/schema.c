#include "model/schema.h"

#include "base/text.h"

size_t zt_schema_find_name(const struct zt_schema *schema, const char *name)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (zt_text_same_name(schema->columns[i].name, name)) {
            return i;
        }
    }
    return ZT_NOT_FOUND;
}

size_t zt_schema_find_id(const struct zt_schema *schema, uint32_t id)
{
    for (size_t i = 0; i < schema->column_count; i++) {
        if (schema->columns[i].id == id) {
            return i;
        }
    }
    return ZT_NOT_FOUND;
}

bool zt_schema_is_key(const struct zt_schema *schema, size_t column)
{
    for (size_t i = 0; i < schema->key_count; i++) {
        if (schema->key[i].column == column) {
            return true;
        }
    }
    return false;
}

const struct zt_default *zt_schema_find_default(const struct zt_schema *schema, uint32_t id)
{
    for (size_t i = 0; i < schema->default_count; i++) {
        if (schema->defaults[i].column_id == id) {
            return &schema->defaults[i];
        }
    }
    return NULL;
}

bool zt_column_equal(const struct zt_column *a, const struct zt_column *b)
{
    bool equal = a->id == b->id && a->type == b->type && a->length == b->length &&
                 a->scale == b->scale && a->octets == b->octets &&
                 a->is_unsigned == b->is_unsigned && a->is_nullable == b->is_nullable &&
                 a->is_excluded == b->is_excluded && a->has_srid == b->has_srid &&
                 a->srid == b->srid && a->label_count == b->label_count &&
                 strcmp(a->name, b->name) == 0 && strcmp(a->sql_type, b->sql_type) == 0 &&
                 strcmp(a->collation, b->collation) == 0 && strcmp(a->comment, b->comment) == 0;
    for (size_t i = 0; equal && i < a->label_count; i++) {
        equal = zt_bytes_equal(a->labels[i], b->labels[i]);
    }
    return equal;
}

bool zt_key_parts_equal(const struct zt_key_part *a, const struct zt_key_part *b, size_t count)
{
    bool equal = true;
    for (size_t i = 0; equal && i < count; i++) {
        equal = a[i].column == b[i].column && a[i].prefix == b[i].prefix &&
                a[i].is_descending == b[i].is_descending;
    }
    return equal;
}

bool zt_schema_equal(const struct zt_schema *a, const struct zt_schema *b)
{
    bool equal = a->column_count == b->column_count && a->key_count == b->key_count &&
                 strcmp(a->key_index, b->key_index) == 0;
    for (size_t i = 0; equal && i < a->column_count; i++) {
        equal = zt_column_equal(&a->columns[i], &b->columns[i]);
    }
    return equal && zt_key_parts_equal(a->key, b->key, a->key_count);
}

static struct zt_column copy_column(struct zt_arena *arena, const struct zt_column *column)
{
    struct zt_column copy = *column;
    copy.name = zt_arena_text(arena, column->name);
    copy.sql_type = zt_arena_text(arena, column->sql_type);
    copy.charset = zt_arena_text(arena, column->charset);
    copy.collation = zt_arena_text(arena, column->collation);
    copy.comment = zt_arena_text(arena, column->comment);
    copy.labels = zt_arena_alloc(arena, column->label_count, sizeof *copy.labels);
    for (size_t i = 0; i < column->label_count; i++) {
        struct zt_bytes label = column->labels[i];
        copy.labels[i] = zt_bytes_of(zt_arena_copy(arena, label.data, label.size), label.size);
    }
    return copy;
}

struct zt_schema zt_schema_copy(struct zt_arena *arena, const struct zt_schema *schema)
{
    struct zt_schema copy = {.column_count = schema->column_count,
                             .key_count = schema->key_count,
                             .since = schema->since};
    copy.columns = zt_arena_alloc(arena, schema->column_count, sizeof *copy.columns);
    for (size_t i = 0; i < schema->column_count; i++) {
        copy.columns[i] = copy_column(arena, &schema->columns[i]);
    }
    copy.key = (void *)zt_arena_copy(arena, schema->key, schema->key_count * sizeof *copy.key);
    copy.key_index = zt_arena_text(arena, schema->key_index);
    return copy;
}

bool zt_column_is_text(const struct zt_column *column)
{
    return column->type == ZT_TYPE_CHAR || column->type == ZT_TYPE_VARCHAR ||
           column->type == ZT_TYPE_TEXT;
}

bool zt_column_pads(const struct zt_column *column)
{
    return zt_column_is_text(column) && !strstr(column->collation, "_0900_") &&
           !strstr(column->collation, "_nopad_");
}

bool zt_column_is_utf8(const struct zt_column *column)
{
    if (column->type == ZT_TYPE_ENUM || column->type == ZT_TYPE_SET) {
        return strcmp(column->charset, "binary") != 0;
    }
    return strncmp(column->charset, "utf8", 4) == 0;
}

size_t zt_column_find_label(const struct zt_column *column, struct zt_bytes label)
{
    for (size_t i = 0; i < column->label_count; i++) {
        if (zt_bytes_equal(column->labels[i], label)) {
            return i;
        }
    }
    return ZT_NOT_FOUND;
}
