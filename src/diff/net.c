#include "diff/net.h"

#include <stdlib.h>

#include "model/value.h"
#include "zipper/cells.h"
#include "zipper/chain.h"

struct fold {
    const struct zt_scope *scope;
    const struct zt_scope_table *table;
    bool looks_ahead;
    zt_net_visitor *visit;
    void *context;
    struct zt_shape shape;
    struct zt_cells *cells;
    struct zt_chain chain;

    /* Of the key at hand. */
    struct zt_image row; /* so far */
    bool is_live, has_begun;
    struct zt_net net;
    struct zt_net_side interim; /* the row before a later change in the scope */
    struct zt_buf *values;      /* behind the cells of those three sides */
};

enum side {
    BEFORE,
    AFTER,
    INTERIM,
    SIDE_COUNT
};

static struct zt_net_side *side_of(struct fold *fold, enum side side)
{
    return side == BEFORE ? &fold->net.before : side == AFTER ? &fold->net.after : &fold->interim;
}

static void set_cell(struct fold *fold, enum side side, size_t column, struct zt_cell cell)
{
    struct zt_buf *value = &fold->values[side * fold->shape.column_count + column];
    zt_buf_set(value, cell.value);
    side_of(fold, side)->cells[column] = (struct zt_cell){cell.column, zt_buf_bytes(value)};
}

/* To the key's row so far, under the schema that is in force. */
static void set_side(struct fold *fold, enum side side, uint32_t schema)
{
    side_of(fold, side)->exists = fold->row.is_present;
    side_of(fold, side)->is_live = fold->is_live;
    const struct zt_cell *cells =
        fold->row.is_present ? zt_cells_of(fold->cells, &fold->row) : NULL;
    for (size_t i = 0; cells && i < fold->shape.column_count; i++) {
        const struct zt_column *version = fold->shape.columns[i].versions[schema];
        set_cell(fold, side, i,
                 cells[i].column ? cells[i] : (struct zt_cell){version, zt_null_encoding()});
    }
}

static bool differ(struct zt_cell before, struct zt_cell after)
{
    return after.column && !zt_values_equal(before.column, before.value, after.column, after.value);
}

bool zt_net_changes(const struct zt_net *net, size_t column)
{
    return differ(net->before.cells[column], net->after.cells[column]);
}

/* Takes into `before` what others have done since the scope's last change. */
static void keep_interim(struct fold *fold, uint32_t schema)
{
    struct zt_net *net = &fold->net;
    set_side(fold, INTERIM, schema);
    bool is_replaced = fold->interim.exists != net->after.exists;
    for (size_t i = 0; !is_replaced && net->after.exists && i < fold->shape.column_count; i++) {
        struct zt_cell cell = fold->interim.cells[i];
        if (!net->before.exists) {
            is_replaced = net->after.cells[i].column && differ(net->after.cells[i], cell);
        } else if (differ(net->after.cells[i], cell) || !net->before.cells[i].column) {
            set_cell(fold, BEFORE, i, cell);
        }
    }
    if (is_replaced) {
        set_side(fold, BEFORE, schema);
        net->unseen = ZT_PREDECESSOR_NONE;
    } else if (net->before.exists && fold->interim.is_live != net->after.is_live) {
        net->before.is_live = fold->interim.is_live;
    }
}

static void advance(struct fold *fold, const struct zt_operation *operation)
{
    fold->row.is_present = false;
    if (operation->kind != ZT_OP_CLOSE) {
        zt_image_set(&fold->row, operation->schema, operation->row);
    }
    fold->is_live = operation->kind == ZT_OP_OPEN;
}

static void take(struct fold *fold, const struct zt_operation *operation)
{
    struct zt_net *net = &fold->net;
    if (!fold->has_begun) {
        set_side(fold, BEFORE, operation->schema);
        net->schema = operation->schema;
        bool is_seen = fold->row.is_present ||
                       (!operation->predecessor && !fold->shape.table->soft_delete_column);
        net->unseen = is_seen ? ZT_PREDECESSOR_NONE : operation->predecessor;
    } else if (fold->scope->label_count > 0) {
        if (net->unseen == ZT_PREDECESSOR_SOFT_DELETED && operation->predecessor != net->unseen) {
            net->unseen = ZT_PREDECESSOR_DISPLACED;
        }
        keep_interim(fold, operation->schema);
    }
    if (operation->origin == ZT_ORIGIN_RESCAN) {
        net->scanned_at = operation->time.micros;
    }
    fold->has_begun = true;
    advance(fold, operation);
    set_side(fold, AFTER, operation->schema);
}

/* The first row to have a column shows what it came with, unless a person wrote that row. */
static void look_ahead(struct fold *fold, const struct zt_operation *operation)
{
    const struct zt_cell *cells = NULL;
    for (size_t i = 0; i < fold->shape.column_count; i++) {
        const struct zt_column *version = fold->shape.columns[i].versions[operation->schema];
        if (version && !fold->net.after.cells[i].column) {
            cells = cells ? cells : zt_cells_of(fold->cells, &fold->row);
            struct zt_cell cell = operation->origin == ZT_ORIGIN_RESCAN
                                      ? cells[i]
                                      : (struct zt_cell){version, zt_null_encoding()};
            set_cell(fold, AFTER, i, cell);
            set_cell(fold, BEFORE, i, cell);
        }
    }
}

enum place {
    OUTSIDE,
    INSIDE,
    PAST
};

static enum place place_of(struct fold *fold, const struct zt_operation *operation)
{
    const struct zt_scope_table *table = fold->table;
    if (table->commit_count > 0) {
        return operation->origin == ZT_ORIGIN_IMPORT                                    ? OUTSIDE
               : operation->sequence > table->commits[table->commit_count - 1].sequence ? PAST
               : zt_scope_commit(table, operation->sequence)                            ? INSIDE
                                                                                        : OUTSIDE;
    }
    struct zt_link link;
    if (!zt_chain_judge(&fold->chain, operation, &link)) {
        return fold->chain.has_ended ? PAST : OUTSIDE;
    }
    zt_chain_add(&fold->chain, &link);
    bool is_baseline = operation->sequence == 0 || operation->origin == ZT_ORIGIN_ERASURE ||
                       operation->carried.size > 0;
    return link.time >= fold->scope->from && !is_baseline ? INSIDE : OUTSIDE;
}

static bool has_changed(const struct fold *fold)
{
    const struct zt_net *net = &fold->net;
    if (!net->before.exists || !net->after.exists) {
        return net->before.exists != net->after.exists || net->unseen == ZT_PREDECESSOR_DISPLACED;
    }
    for (size_t i = 0; i < fold->shape.column_count; i++) {
        if (zt_net_changes(net, i)) {
            return true;
        }
    }
    return net->before.is_live != net->after.is_live;
}

static enum zt_step fold_chain(void *context, struct zt_cursor *cursor, struct zt_error *err)
{
    struct fold *fold = context;
    fold->row.is_present = fold->is_live = fold->has_begun = false;
    fold->net.scanned_at = 0;
    zt_chain_reset(&fold->chain);
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM) {
        enum place place = place_of(fold, &operation);
        if (place == INSIDE) {
            take(fold, &operation);
            continue;
        }
        advance(fold, &operation);
        if (place != PAST) {
            continue;
        }
        if (!fold->looks_ahead || !fold->has_begun || !fold->net.after.exists ||
            !fold->row.is_present) {
            break;
        }
        look_ahead(fold, &operation);
        if (operation.schema + 1 == fold->shape.schema_count) {
            break;
        }
    }
    return step != ZT_STEP_ERROR && (!fold->has_begun || !has_changed(fold) ||
                                     fold->visit(fold->context, &fold->net, err))
               ? ZT_STEP_ITEM
               : ZT_STEP_ERROR;
}

bool zt_net_walk(const struct zt_scope *scope, const struct zt_scope_table *table, bool looks_ahead,
                 zt_net_visitor *visit, void *context, struct zt_error *err)
{
    if (scope->label_count > 0 && table->commit_count == 0) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    struct fold fold = {scope, table, looks_ahead, visit, context, .shape = table->shape};
    struct zt_mapping mapping = *table->shape.mapping;
    mapping.backfills |= looks_ahead;
    if (!zt_shape_make(&arena, table->shape.table, &mapping, INT64_MAX, &fold.shape, err)) {
        return false;
    }
    size_t count = fold.shape.column_count;
    fold.values = zt_arena_alloc(&arena, SIDE_COUNT * count, sizeof *fold.values);
    for (enum side side = 0; side < SIDE_COUNT; side++) {
        side_of(&fold, side)->cells = zt_arena_alloc(&arena, count, sizeof(struct zt_cell));
    }
    fold.cells = zt_cells_new(&fold.shape);
    zt_chain_init(&fold.chain, fold.shape.table, &mapping, scope->until);

    bool ok = zt_scope_visit(scope, table, fold_chain, &fold, err);

    for (size_t i = 0; i < SIDE_COUNT * count; i++) {
        zt_buf_free(&fold.values[i]);
    }
    zt_buf_free(&fold.row.row);
    zt_cells_free(fold.cells);
    zt_chain_free(&fold.chain);
    return ok;
}
