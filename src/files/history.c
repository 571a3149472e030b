#include "files/history.h"

#include "files/escape.h"
#include "model/retention.h"
#include "rows/columns.h"
#include "rows/key_reader.h"
#include "store/labels.h"
#include "zipper/cells.h"
#include "zipper/chain.h"

enum {
    TIME,
    KIND,
    ORIGIN,
    TRANSACTION,
    CHANGED,
    HEADING_COUNT
};

struct source {
    struct zt_view *view;
    const struct zt_shape *shape;
    struct zt_bytes key;
    bool is_for_people;
    struct zt_column *columns; /* a heading for each of the shape's */
};

struct walk {
    const struct source *source;
    struct zt_chain chain;
    struct zt_labels *labels;
    struct zt_cells *old_cells, *new_cells;
    struct zt_cell_printer *values;
    struct zt_buf time, label, changed;
    struct zt_typed_value row[HEADING_COUNT];
    zt_listed_row_visitor *visit;
    void *context;
};

static struct zt_value text_value(const char *text)
{
    return (struct zt_value){ZT_VALUE_BYTES, .bytes = zt_bytes_text(text)};
}

static void add_value(struct walk *walk, size_t column, const struct zt_cell *cell)
{
    struct zt_printed_cell field;
    struct zt_typed_value typed = {cell->column, zt_value_of(cell->value)};
    zt_printed_cell_of_value(walk->values, column, &typed, &field);
    (walk->source->is_for_people ? zt_escape_as_value : zt_escape_json)(&walk->changed, &field);
}

/* `old` is NULL for a row that was not live. */
static void add_difference(struct walk *walk, size_t column, const struct zt_cell *old,
                           const struct zt_cell *new)
{
    struct zt_buf *out = &walk->changed;
    struct zt_printed_cell name = zt_text_cell(walk->source->columns[column].name);
    bool is_json = !walk->source->is_for_people;
    zt_buf_add_text(out, out->size > is_json ? ", " : "");
    (is_json ? zt_escape_json : zt_escape_for_people)(out, &name);
    zt_buf_add_text(out, is_json ? ": {" : ": ");
    if (old) {
        zt_buf_add_text(out, is_json ? "\"old\": " : "");
        add_value(walk, column, old);
        zt_buf_add_text(out, is_json ? ", " : " -> ");
    }
    zt_buf_add_text(out, is_json ? "\"new\": " : "");
    add_value(walk, column, new);
    zt_buf_add_text(out, is_json ? "}" : "");
}

static struct zt_value describe_change(struct walk *walk, const struct zt_link *link)
{
    const struct zt_image *live = &walk->chain.live.image;
    bool is_json = !walk->source->is_for_people;
    walk->changed.size = 0;
    zt_buf_add(&walk->changed, "{", is_json);
    if (link->kind != ZT_OP_CLOSE) {
        const struct zt_cell *old = live->is_present ? zt_cells_of(walk->old_cells, live) : NULL;
        zt_cells_begin(walk->new_cells, link->schema, link->row);
        const struct zt_cell *new = zt_cells_finish(walk->new_cells);
        for (size_t i = 0; i < walk->source->shape->column_count; i++) {
            if (new[i].column && (!old || !zt_values_equal(old[i].column, old[i].value,
                                                           new[i].column, new[i].value))) {
                add_difference(walk, i, old ? &old[i] : NULL, &new[i]);
            }
        }
    }
    zt_buf_add(&walk->changed, "}", is_json);
    return text_value(zt_buf_text(&walk->changed));
}

static bool send_link(struct walk *walk, const struct zt_link *link, bool is_carried,
                      struct zt_error *err)
{
    const char *kind = link->kind == ZT_OP_CLOSE ? "delete" : "soft_delete";
    if (link->kind == ZT_OP_OPEN) {
        kind = is_carried ? "retained" : walk->chain.live.image.is_present ? "update" : "insert";
    }
    int64_t wall = zt_calendar_wall(walk->chain.calendar, link->time);
    struct zt_civil civil = zt_civil_from_micros(wall);
    walk->time.size = 0;
    zt_put_datetime(&walk->time, &civil);
    walk->row[TIME].value = zt_value_of(zt_buf_bytes(&walk->time));
    walk->row[KIND].value = text_value(kind);
    walk->row[CHANGED].value = describe_change(walk, link);
    zt_chain_add(&walk->chain, link);
    return walk->visit(walk->context, walk->row, zt_whole_days(wall), err);
}

static bool send_operation(struct walk *walk, const struct zt_operation *operation,
                           struct zt_error *err)
{
    static const char *const origins[] = {"binlog", "load",    "import", "rescan",
                                          "repair", "cascade", "erasure"};
    const char *load_position = walk->source->shape->table->load_position;
    struct zt_link link;
    if (!zt_chain_judge(&walk->chain, operation, &link)) {
        return true;
    }
    walk->label.size = 0;
    if (operation->origin != ZT_ORIGIN_ERASURE && operation->sequence == 0) {
        zt_buf_add_text(&walk->label, load_position ? load_position : "");
    } else if (operation->origin != ZT_ORIGIN_ERASURE &&
               !zt_labels_add(walk->labels, operation->sequence, &walk->label, err)) {
        return false;
    }
    walk->row[ORIGIN].value = text_value(origins[operation->origin]);
    walk->row[TRANSACTION].value = (struct zt_value){
        walk->label.size ? ZT_VALUE_BYTES : ZT_VALUE_NULL, .bytes = zt_buf_bytes(&walk->label)};
    if (link.kind == ZT_OP_LOADED_DELETED) {
        struct zt_link birth = link;
        birth.kind = ZT_OP_OPEN;
        birth.time = link.born;
        if (!send_link(walk, &birth, false, err)) {
            return false;
        }
    }
    /* A merged chain has what is carried as operations. */
    const struct zt_table *table = walk->source->shape->table;
    bool is_carried =
        operation->carried.size > 0 || (table->shards && link.time < table->retention.horizon);
    return send_link(walk, &link, is_carried, err);
}

static bool walk_history(const struct zt_listing *listing, zt_listed_row_visitor *visit,
                         void *context, struct zt_error *err)
{
    const struct source *source = listing->source;
    const struct zt_shape *shape = source->shape;
    struct walk walk = {
        .source = source,
        .labels = zt_labels_open(source->view),
        .old_cells = zt_cells_new(shape),
        .new_cells = zt_cells_new(shape),
        .values = zt_cell_printer_new(source->columns, shape->column_count),
        .visit = visit,
        .context = context,
    };
    for (size_t i = 0; i < HEADING_COUNT; i++) {
        walk.row[i].column = &listing->headings[i];
    }
    zt_chain_init(&walk.chain, shape->table, shape->mapping, shape->until);
    struct zt_key_reader *reader = zt_key_reader_open(source->view, shape, source->key);
    struct zt_operation operation;
    enum zt_step step;
    do {
        step = zt_key_reader_next(reader, &operation, err);
    } while (step == ZT_STEP_ITEM && send_operation(&walk, &operation, err));

    zt_key_reader_close(reader);
    zt_labels_close(walk.labels);
    zt_chain_free(&walk.chain);
    zt_cells_free(walk.old_cells);
    zt_cells_free(walk.new_cells);
    zt_cell_printer_free(walk.values);
    zt_buf_free(&walk.time);
    zt_buf_free(&walk.label);
    zt_buf_free(&walk.changed);
    return step == ZT_STEP_END;
}

static bool check_key(const struct source *source, struct zt_error *err)
{
    const struct zt_table *table = source->shape->table;
    struct zt_key_reader *reader = zt_key_reader_open(source->view, source->shape, source->key);
    struct zt_operation operation;
    enum zt_step step = zt_key_reader_next(reader, &operation, err);
    zt_key_reader_close(reader);
    int64_t first_day = zt_retained_from(table);
    if (step == ZT_STEP_END) {
        zt_error_set(err, ZT_FAILED,
                     "the store has no history of that key in %s.%s%s%s; text must match exactly, "
                     "letter case included",
                     table->database, table->name,
                     first_day == ZT_NO_DAY ? "" : ", which is retained from ",
                     first_day == ZT_NO_DAY ? "" : zt_day_text(first_day).text);
    }
    return step == ZT_STEP_ITEM;
}

bool zt_history_listing(struct zt_arena *arena, struct zt_view *view, const struct zt_shape *shape,
                        struct zt_bytes key, bool is_for_people, struct zt_listing *listing,
                        struct zt_error *err)
{
    struct source *source = zt_arena_alloc(arena, 1, sizeof *source);
    size_t count = 0;
    *source = (struct source){view, shape, key, is_for_people,
                              zt_row_columns(arena, shape, false, &count)};
    struct zt_column *headings = zt_arena_alloc(arena, HEADING_COUNT, sizeof *headings);
    headings[TIME] = zt_added_column("time", ZT_TYPE_DATETIME);
    headings[KIND] = zt_added_column("kind", ZT_TYPE_TEXT);
    headings[ORIGIN] = zt_added_column("origin", ZT_TYPE_TEXT);
    headings[TRANSACTION] = zt_added_column("transaction", ZT_TYPE_TEXT);
    headings[CHANGED] = zt_added_column("changed", is_for_people ? ZT_TYPE_TEXT : ZT_TYPE_JSON);
    *listing =
        (struct zt_listing){"the history", headings, HEADING_COUNT, NULL, walk_history, source};
    return check_key(source, err);
}
