#include "target/layout.h"

#include "base/text.h"
#include "rows/columns.h"
#include "sql/quote.h"
#include "target/dialect.h"
#include "target/digest.h"
#include "target/type_sql.h"
#include "target/widths.h"
#include "zipper/types.h"

#define DAY_DIGITS 8
#define SMALLEST_PAGE (4 * ZT_KIB)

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
                                  const struct zt_column *columns, bool is_changes,
                                  bool extends_key)
{
    struct zt_column added[ZT_MOST_ADDED_COLUMNS];
    size_t added_count = zt_added_columns(shape->mapping, is_changes, added);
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

static bool narrow(struct zt_layout *layout, bool in_page, size_t room)
{
    bool has_changed = false;
    for (size_t i = 0; i < layout->form_count; i++) {
        const struct zt_schema *form = &layout->forms[i];
        size_t longest = 0;
        while ((in_page ? zt_width_in_page(form) : zt_width_of_row(form)) > room &&
               (longest = zt_width_find_longest(form, in_page)) != ZT_NOT_FOUND) {
            struct zt_column column = form->columns[longest];
            column.type = zt_column_is_text(&column) ? ZT_TYPE_TEXT : ZT_TYPE_BLOB;
            column.length = column.octets > UINT16_MAX ? 3 : 2;
            for (size_t kind = 0; kind < ZT_COUNT(layout->forms); kind++) {
                layout->forms[kind].columns[longest] = column;
            }
            has_changed = true;
        }
    }
    return has_changed;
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
    layout->forms[ZT_PLACE_MAIN] = make_form(arena, shape, columns, false, mapping->is_single);
    layout->forms[ZT_PLACE_EXPIRED] = make_form(arena, shape, columns, false, true);
    /* `abc` to `ABC` is a delete and an insert of what the collation takes for one key. */
    layout->forms[ZT_PLACE_CHANGES] = make_form(arena, shape, columns, true, true);
    layout->form_count = ZT_PLACE_CHANGES + (mapping->changes != NULL);
    layout->is_fitted = false;
    narrow(layout, false, ZT_MAX_ROW_WIDTH);
    return true;
}

bool zt_layout_fit_page(struct zt_layout *layout, size_t page_size)
{
    bool has_changed = narrow(layout, true, zt_width_allowed_in_page(page_size));
    layout->is_fitted |= has_changed;
    return has_changed;
}

static struct zt_layout copy_layout(struct zt_arena *arena, struct zt_layout layout)
{
    for (size_t i = 0; i < ZT_COUNT(layout.forms); i++) {
        struct zt_schema *form = &layout.forms[i];
        const struct zt_column *columns = form->columns;
        form->columns = zt_arena_alloc(arena, form->column_count, sizeof *columns);
        memcpy(form->columns, columns, form->column_count * sizeof *columns);
    }
    return layout;
}

bool zt_layout_follow(struct zt_sql *sql, struct zt_arena *arena, struct zt_layout *layout,
                      const char *digest, struct zt_error *err)
{
    const struct zt_server *server = zt_sql_server(sql);
    size_t width = 0;
    for (size_t i = 0; i < layout->form_count; i++) {
        width = ZT_MAX(width, zt_width_in_page(&layout->forms[i]));
    }
    if (!digest[0] || width <= zt_width_allowed_in_page(SMALLEST_PAGE) ||
        strcmp(zt_layout_digest(arena, server, layout), digest) == 0) {
        return true;
    }
    struct zt_innodb innodb;
    if (!zt_dialect_read_innodb(sql, &innodb, err)) {
        return false;
    }
    struct zt_layout narrower = copy_layout(arena, *layout);
    if (zt_layout_fit_page(&narrower, innodb.page_size) &&
        strcmp(zt_layout_digest(arena, server, &narrower), digest) == 0) {
        *layout = narrower;
    }
    return true;
}

const char *zt_layout_digest(struct zt_arena *arena, const struct zt_server *server,
                             const struct zt_layout *layout)
{
    ZT_LOCAL_BUF(subject);
    for (size_t i = 0; i < ZT_COUNT(layout->forms); i++) {
        zt_form_add_definition(&subject, server, &layout->forms[i]);
    }
    return zt_digest_text(arena, &subject);
}

void zt_form_add_column(struct zt_buf *out, const struct zt_server *server,
                        const struct zt_schema *form, size_t index)
{
    const struct zt_column *column = &form->columns[index];
    zt_sql_format(out, "%N ", column->name);
    zt_type_add_sql(out, column);
    zt_sql_format(out, " %s COMMENT %Q",
                  zt_schema_is_key(form, index) ? zt_dialect_not_null(server, column) : "NULL",
                  column->comment);
}

void zt_form_add_definition(struct zt_buf *out, const struct zt_server *server,
                            const struct zt_schema *form)
{
    zt_buf_add_byte(out, '(');
    for (size_t i = 0; i < form->column_count; i++) {
        zt_form_add_column(out, server, form, i);
        zt_buf_add_text(out, ", ");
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
