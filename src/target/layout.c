#include "target/layout.h"

#include "base/text.h"
#include "sql/quote.h"
#include "target/dialect.h"
#include "target/type_sql.h"
#include "zipper/types.h"
#include "zipper/zipper.h"

#define DAY_DIGITS 8

static bool is_in_key(const struct zt_shape *shape, size_t column)
{
    for (size_t i = 0; i < shape->key_count; i++) {
        if (shape->key[i] == column) {
            return true;
        }
    }
    return false;
}

static struct zt_column merge_versions(struct zt_arena *arena, const struct zt_shape *shape,
                                       size_t index)
{
    const struct zt_shape_column *published = &shape->columns[index];
    struct zt_column column = zt_type_merge(arena, published, shape->table->schema_count);
    bool was_case_sensitive = false;
    for (size_t s = 0; s < shape->table->schema_count; s++) {
        const struct zt_column *version = published->versions[s];
        was_case_sensitive |= version && zt_type_is_case_sensitive(version);
    }
    /* History may hold keys that the newer collation would take for one. */
    if (was_case_sensitive && is_in_key(shape, index) && zt_column_is_text(&column) &&
        !zt_type_is_case_sensitive(&column)) {
        column.collation = zt_arena_printf(arena, "%s_bin", column.charset);
    }
    return column;
}

static uint32_t key_prefix(const struct zt_shape *shape, size_t part)
{
    uint32_t prefix = 0;
    for (size_t s = 0; s < shape->table->schema_count; s++) {
        prefix = ZT_MAX(prefix, shape->table->schemas[s].key[part].prefix);
    }
    bool is_whole = zt_table_schema(shape->table)->key[part].prefix == 0;
    return is_whole || shape->columns[shape->key[part]].is_masked ? 0 : prefix;
}

struct zt_column zt_form_column(const char *name, enum zt_type type, uint32_t length)
{
    return (struct zt_column){
        .name = name,
        .type = type,
        .sql_type = "",
        .length = length,
        .octets = length,
        .scale = type == ZT_TYPE_DATETIME ? 6 : 0,
        .charset = "",
        .collation = "",
        .comment = "",
    };
}

/* The first of the added columns ends the key, if `extends_key`. */
static struct zt_schema make_form(struct zt_arena *arena, const struct zt_shape *shape,
                                  const struct zt_column *columns, const struct zt_column *added,
                                  size_t added_count, bool extends_key)
{
    struct zt_schema form = {
        .columns = zt_arena_alloc(arena, shape->column_count + added_count, sizeof *columns),
        .column_count = shape->column_count + added_count,
        .key = zt_arena_alloc(arena, shape->key_count + 1, sizeof *form.key),
        .key_count = shape->key_count + extends_key,
    };
    memcpy(form.columns, columns, shape->column_count * sizeof *columns);
    memcpy(form.columns + shape->column_count, added, added_count * sizeof *added);
    for (size_t i = 0; i < shape->key_count; i++) {
        form.key[i] = (struct zt_key_part){shape->key[i], .prefix = key_prefix(shape, i)};
    }
    form.key[shape->key_count].column = shape->column_count;
    return form;
}

bool zt_layout_make(struct zt_sql *sql, struct zt_arena *arena, const struct zt_shape *shape,
                    struct zt_layout *layout, struct zt_error *err)
{
    const struct zt_mapping *mapping = shape->mapping;
    struct zt_column *columns = zt_arena_alloc(arena, shape->column_count, sizeof *columns);
    for (size_t i = 0; i < shape->column_count; i++) {
        columns[i] = merge_versions(arena, shape, i);
        if (!zt_dialect_adapt(sql, arena, &columns[i], is_in_key(shape, i), err)) {
            return false;
        }
    }
    enum zt_type time_type = mapping->is_instant ? ZT_TYPE_DATETIME : ZT_TYPE_DATE;
    struct zt_column period[] = {zt_form_column(mapping->start_column, time_type, 0),
                                 zt_form_column(mapping->end_column, time_type, 0)};
    struct zt_column change =
        zt_form_column(ZT_CHANGE_TYPE_COLUMN, ZT_TYPE_VARCHAR, sizeof "insert" - 1);
    change.charset = "ascii";
    change.collation = "ascii_general_ci";

    layout->forms[ZT_PLACE_MAIN] = make_form(arena, shape, columns, period, 2, mapping->is_single);
    layout->forms[ZT_PLACE_EXPIRED] = make_form(arena, shape, columns, period, 2, true);
    /* `abc` to `ABC` is a delete and an insert of what the collation takes for one key. */
    layout->forms[ZT_PLACE_CHANGES] = make_form(arena, shape, columns, &change, 1, true);
    return true;
}

void zt_form_add_definition(struct zt_buf *out, const struct zt_server *server,
                            const struct zt_schema *form)
{
    zt_buf_add_byte(out, '(');
    for (size_t i = 0; i < form->column_count; i++) {
        const struct zt_column *column = &form->columns[i];
        zt_sql_format(out, "%N ", column->name);
        zt_type_add_sql(out, column);
        zt_sql_format(out, " %s COMMENT %Q, ",
                      zt_schema_is_key(form, i) ? zt_dialect_not_null(server, column) : "NULL",
                      column->comment);
    }
    zt_buf_add_text(out, "PRIMARY KEY (");
    for (size_t i = 0; i < form->key_count; i++) {
        zt_sql_format(out, "%s%N", i ? ", " : "", form->columns[form->key[i].column].name);
        if (form->key[i].prefix) {
            zt_buf_printf(out, "(%u)", form->key[i].prefix);
        }
    }
    zt_buf_add_text(out, ")) ENGINE = InnoDB ROW_FORMAT = DYNAMIC CHARACTER SET utf8mb4");
}

void zt_form_add_names(struct zt_buf *out, const struct zt_schema *form)
{
    for (size_t i = 0; i < form->column_count; i++) {
        zt_sql_format(out, "%s%N", i ? ", " : "", form->columns[i].name);
    }
}

const char *zt_place_name(struct zt_arena *arena, const struct zt_mapping *mapping,
                          struct zt_place place)
{
    if (place.kind == ZT_PLACE_MAIN) {
        return mapping->target;
    }
    struct zt_civil date = zt_civil_from_micros(place.day * ZT_DAY);
    bool is_expired = place.kind == ZT_PLACE_EXPIRED;
    return zt_arena_printf(arena, "%s%s_%04u%02u%02u",
                           is_expired ? mapping->target : mapping->changes,
                           is_expired ? "_expire" : "", date.year, date.month, date.day);
}

const char *zt_union_name(struct zt_arena *arena, const struct zt_mapping *mapping)
{
    return zt_arena_printf(arena, "%s_all", mapping->target);
}

bool zt_same_table_name(const struct zt_server *server, const char *a, const char *b)
{
    return server->folds_names ? zt_text_same_name(a, b) : strcmp(a, b) == 0;
}

bool zt_place_parse(const struct zt_server *server, const struct zt_mapping *mapping,
                    const char *name, struct zt_place *place)
{
    *place = (struct zt_place){ZT_PLACE_MAIN, 0};
    if (zt_same_table_name(server, name, mapping->target)) {
        return true;
    }
    size_t size = strlen(name);
    uint64_t digits = 0;
    if (size < DAY_DIGITS || !zt_text_to_number(zt_bytes_text(name + size - DAY_DIGITS), &digits)) {
        return false;
    }
    struct zt_civil date = {
        .year = (unsigned)(digits / 10000), .month = digits / 100 % 100, .day = digits % 100};
    if (date.month < 1 || date.month > 12) {
        return false;
    }
    ZT_LOCAL_ARENA(arena);
    *place = (struct zt_place){ZT_PLACE_EXPIRED, zt_whole_days(zt_civil_to_micros(&date))};
    if (!mapping->is_single &&
        zt_same_table_name(server, name, zt_place_name(&arena, mapping, *place))) {
        return true;
    }
    place->kind = ZT_PLACE_CHANGES;
    return mapping->changes &&
           zt_same_table_name(server, name, zt_place_name(&arena, mapping, *place));
}
