#include "diff/differences.h"

#include "diff/net.h"
#include "files/escape.h"
#include "rows/columns.h"
#include "zipper/mask.h"

enum heading {
    TABLE,
    KEY,
    CHANGE_TYPE,
    BEFORE,
    AFTER,
    HEADING_COUNT
};

struct walk {
    const struct zt_scope_table *table;
    bool is_json;
    struct zt_column *columns; /* a heading for each of the shape's */
    struct zt_cell_printer *printer;
    struct zt_mask *mask;
    struct zt_buf digest, texts[HEADING_COUNT];
    struct zt_typed_value row[HEADING_COUNT];
    zt_listed_row_visitor *visit;
    void *context;
};

static void add_member(struct walk *walk, struct zt_buf *out, size_t column, struct zt_cell cell)
{
    struct zt_typed_value typed = {cell.column, zt_value_of(cell.value)};
    if (walk->table->is_masked[column]) {
        walk->digest.size = 0;
        zt_mask_put(walk->mask, &walk->digest, cell.column, &typed.value);
        typed = (struct zt_typed_value){&walk->columns[column],
                                        zt_value_of(zt_buf_bytes(&walk->digest))};
    }
    struct zt_printed_cell name = zt_text_cell(walk->columns[column].name);
    struct zt_printed_cell field;
    zt_printed_cell_of_value(walk->printer, column, &typed, &field);
    zt_buf_add_text(out, out->size > walk->is_json ? ", " : "");
    (walk->is_json ? zt_escape_json : zt_escape_for_people)(out, &name);
    zt_buf_add_text(out, ": ");
    (walk->is_json ? zt_escape_json : zt_escape_as_value)(out, &field);
}

static void set_text(struct walk *walk, enum heading heading, const char *text)
{
    walk->row[heading].value = (struct zt_value){ZT_VALUE_BYTES, .bytes = zt_bytes_text(text)};
}

static void set_object(struct walk *walk, enum heading heading, const struct zt_net *net,
                       const struct zt_net_side *side)
{
    const struct zt_shape *shape = &walk->table->shape;
    struct zt_buf *out = &walk->texts[heading];
    bool shows_all = heading == KEY || walk->is_json || net->before.is_live != net->after.is_live;
    size_t count = heading == KEY ? shape->key_count : shape->column_count;
    out->size = 0;
    zt_buf_add(out, "{", walk->is_json);
    for (size_t i = 0; side->is_live && i < count; i++) {
        size_t column = heading == KEY ? shape->key[i] : i;
        if (side->cells[column].column && (shows_all || zt_net_changes(net, column))) {
            add_member(walk, out, column, side->cells[column]);
        }
    }
    zt_buf_add(out, "}", walk->is_json);
    walk->row[heading].value = (struct zt_value){side->is_live ? ZT_VALUE_BYTES : ZT_VALUE_NULL,
                                                 .bytes = zt_buf_bytes(out)};
}

static bool send_net(void *context, const struct zt_net *net, struct zt_error *err)
{
    struct walk *walk = context;
    if (!net->before.is_live && !net->after.is_live) {
        return true;
    }
    set_text(walk, CHANGE_TYPE,
             zt_change_type_name(!net->before.is_live  ? ZT_CHANGE_INSERT
                                 : !net->after.is_live ? ZT_CHANGE_DELETE
                                                       : ZT_CHANGE_UPDATE));
    set_object(walk, KEY, net, net->after.is_live ? &net->after : &net->before);
    set_object(walk, BEFORE, net, &net->before);
    set_object(walk, AFTER, net, &net->after);
    return walk->visit(walk->context, walk->row, 0, err);
}

static bool walk_table(struct walk *walk, const struct zt_scope *scope, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const struct zt_shape *shape = &walk->table->shape;
    size_t count = 0;
    walk->columns = zt_row_columns(&arena, shape, false, &count);
    walk->mask = NULL;
    for (size_t i = 0; i < shape->column_count; i++) {
        if (walk->table->is_masked[i]) {
            walk->columns[i] = zt_added_column(walk->columns[i].name, ZT_TYPE_TEXT);
            walk->mask = walk->mask ? walk->mask : zt_mask_new(shape->mapping->mask_key);
        }
    }
    walk->printer = zt_cell_printer_new(walk->columns, shape->column_count);
    set_text(walk, TABLE, walk->table->name);
    bool ok = zt_net_walk(scope, walk->table, false, send_net, walk, err);
    zt_cell_printer_free(walk->printer);
    zt_mask_free(walk->mask);
    return ok;
}

static bool walk_differences(const struct zt_listing *listing, zt_listed_row_visitor *visit,
                             void *context, struct zt_error *err)
{
    const struct zt_scope *scope = listing->source;
    struct walk walk = {
        .is_json = listing->headings[KEY].type == ZT_TYPE_JSON, .visit = visit, .context = context};
    for (size_t i = 0; i < HEADING_COUNT; i++) {
        walk.row[i].column = &listing->headings[i];
    }
    bool ok = true;
    for (size_t t = 0; ok && t < scope->table_count; t++) {
        walk.table = &scope->tables[t];
        ok = walk_table(&walk, scope, err);
    }
    for (size_t i = 0; i < HEADING_COUNT; i++) {
        zt_buf_free(&walk.texts[i]);
    }
    zt_buf_free(&walk.digest);
    return ok;
}

struct zt_listing zt_differences_listing(const struct zt_scope *scope, bool is_for_people)
{
    enum zt_type object = is_for_people ? ZT_TYPE_TEXT : ZT_TYPE_JSON;
    struct zt_column *headings = zt_arena_alloc(scope->arena, HEADING_COUNT, sizeof *headings);
    headings[TABLE] = zt_added_column("table", ZT_TYPE_TEXT);
    headings[KEY] = zt_added_column("key", object);
    headings[CHANGE_TYPE] = zt_added_column(ZT_CHANGE_TYPE_COLUMN, ZT_TYPE_TEXT);
    headings[BEFORE] = zt_added_column("before", object);
    headings[AFTER] = zt_added_column("after", object);
    return (struct zt_listing){"the differences", headings, HEADING_COUNT, NULL,
                               walk_differences,  scope};
}
