#include "undo/plan.h"

#include <strings.h>

#include "base/text.h"
#include "undo/fit.h"
#include "zipper/image.h"

#define IS_DDL "that statement changed the table's definition"

struct walk {
    const struct zt_undo_table *table;
    struct zt_undo_row row;
    zt_undo_row_visitor *visit;
    void *context;
};

static bool refuse(const struct zt_undo_table *table, const char *cause, const char *column,
                   struct zt_error *err)
{
    return ZT_FAIL(err, ZT_FAILED, "the undo of %s cannot be exact: %s%s", table->source->name,
                   cause, column ? column : "");
}

/* One that was soft-deleted all along can be undone only where the store has it. */
static enum zt_undo_action action_of(const struct zt_net *net)
{
    return net->unseen != ZT_PREDECESSOR_NONE ? ZT_UNDO_NOTHING
           : !net->before.exists              ? ZT_UNDO_DELETE
           : !net->after.exists               ? ZT_UNDO_INSERT
                                              : ZT_UNDO_UPDATE;
}

static bool check_net(const struct zt_undo_table *table, const struct zt_net *net,
                      struct zt_error *err)
{
    for (size_t s = 0; net->scanned_at && s < table->record->schema_count; s++) {
        if (table->record->schemas[s].since == net->scanned_at) {
            return refuse(table, IS_DDL, NULL, err);
        }
    }
    if (net->unseen == ZT_PREDECESSOR_UNKNOWN) {
        return refuse(table,
                      "the store cannot tell whether it inserted a row or wrote to a soft-deleted "
                      "one, as in history of format 1 or from a rescan",
                      NULL, err);
    }
    return net->unseen == ZT_PREDECESSOR_NONE ||
           (net->unseen == ZT_PREDECESSOR_SOFT_DELETED && !net->after.is_live) ||
           refuse(table,
                  "it revived, moved or replaced a soft-deleted row that the store lacks, since it "
                  "was deleted before the first load or has been pruned",
                  NULL, err);
}

static bool take_column(struct walk *walk, const struct zt_net *net, size_t index,
                        struct zt_error *err)
{
    const struct zt_undo_table *table = walk->table;
    const struct zt_undo_column *column = &table->columns[index];
    struct zt_undo_row *row = &walk->row;
    bool is_generated = column->traits.is_generated;
    row->restored[index] = row->written[index] = (struct zt_cell){0};
    /* The server computes it, but its value tells whether a row fits a unique index. */
    if (is_generated && (!column->is_indexed || row->action == ZT_UNDO_DELETE)) {
        return true;
    }
    bool is_stored = column->slot != ZT_NOT_FOUND;
    bool has_value = is_stored && net->before.exists && net->before.cells[column->slot].column;
    if (row->action == ZT_UNDO_INSERT && !has_value && !is_generated) {
        if (zt_schema_find_id(&table->record->schemas[net->schema], column->id) != ZT_NOT_FOUND) {
            return refuse(
                table, "a deleted row had a column that is not stored: ", column->today->name, err);
        }
        row->lack++;
    }
    if (row->action == ZT_UNDO_INSERT && has_value) {
        row->restored[index] = net->before.cells[column->slot];
    } else if (row->action == ZT_UNDO_DELETE && is_stored) {
        row->written[index] = net->after.cells[column->slot];
    } else if (row->action == ZT_UNDO_UPDATE && has_value && zt_net_changes(net, column->slot)) {
        row->restored[index] = net->before.cells[column->slot];
        row->written[index] = net->after.cells[column->slot];
        row->changes += !is_generated;
    }
    return true;
}

static bool take_net(void *context, const struct zt_net *net, struct zt_error *err)
{
    struct walk *walk = context;
    const struct zt_undo_table *table = walk->table;
    struct zt_undo_row *row = &walk->row;
    row->action = action_of(net);
    row->changes = row->action == ZT_UNDO_INSERT || row->action == ZT_UNDO_DELETE;
    row->lack = 0;
    bool ok = check_net(table, net, err);
    for (size_t i = 0; ok && row->action != ZT_UNDO_NOTHING && i < table->column_count; i++) {
        ok = take_column(walk, net, i, err);
    }
    for (size_t i = 0; i < table->key_count; i++) {
        row->key[i] = net->after.exists
                          ? net->after.cells[table->columns[table->key[i].column].slot]
                          : (struct zt_cell){0};
    }
    return ok && (row->changes == 0 || walk->visit(walk->context, row, err));
}

bool zt_undo_walk(const struct zt_scope *scope, const struct zt_undo_table *table,
                  zt_undo_row_visitor *visit, void *context, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct walk walk = {table, .visit = visit, .context = context};
    walk.row.key = zt_arena_alloc(&arena, table->key_count, sizeof(struct zt_cell));
    walk.row.restored = zt_arena_alloc(&arena, table->column_count, sizeof(struct zt_cell));
    walk.row.written = zt_arena_alloc(&arena, table->column_count, sizeof(struct zt_cell));
    return zt_net_walk(scope, table->source, true, take_net, &walk, err);
}

static bool check_printable(const struct zt_undo_table *table, size_t index, struct zt_cell cell,
                            struct zt_error *err)
{
    const struct zt_undo_column *column = &table->columns[index];
    if (!cell.column || zt_value_of(cell.value).kind == ZT_VALUE_NULL) {
        return true;
    }
    if (table->source->is_masked[column->slot]) {
        return refuse(table, "it would print values of the masked column ", column->today->name,
                      err);
    }
    return !zt_undo_is_shifted(column->today, cell) ||
           refuse(table, "a change to or from TIMESTAMP has since converted the column ",
                  column->today->name, err);
}

static bool note_row(void *context, const struct zt_undo_row *row, struct zt_error *err)
{
    struct zt_undo_table *table = context;
    table->rows[row->action]++;
    table->has_lack[row->lack] |= row->action == ZT_UNDO_INSERT;
    for (size_t i = 0; i < table->key_count; i++) {
        if (!check_printable(table, table->key[i].column, row->key[i], err)) {
            return false;
        }
    }
    for (size_t i = 0; i < table->column_count; i++) {
        struct zt_undo_column *column = &table->columns[i];
        struct zt_cell restored = row->restored[i];
        if (!check_printable(table, i, restored, err) ||
            !check_printable(table, i, row->written[i], err)) {
            return false;
        }
        bool is_set = restored.column && !column->traits.is_generated;
        if (is_set && !zt_undo_fits(column->today, restored)) {
            return refuse(table, "an earlier value no longer fits the column ", column->today->name,
                          err);
        }
        column->is_converted |= is_set && zt_undo_is_converted(column->today, restored);
        column->is_updated |= row->action == ZT_UNDO_UPDATE && restored.column;
        if (row->action == ZT_UNDO_INSERT && !restored.column) {
            column->least_lack = ZT_MIN(column->least_lack, row->lack);
        }
    }
    return true;
}

/* The names at the table's position may be ahead of its newest schema. */
static uint32_t id_of(const struct zt_table *record, const char *name)
{
    for (size_t id = record->column_name_count; id > 0; id--) {
        const struct zt_column_name *known = &record->column_names[id - 1];
        if (!known->is_dropped && zt_text_same_name(known->name, name)) {
            return (uint32_t)id;
        }
    }
    return 0;
}

static bool is_erased_since(const struct zt_table *record, uint32_t id, struct zt_commit commit)
{
    const struct zt_schema *then = &record->schemas[zt_schema_in_force(record, 0, commit.time)];
    size_t place = zt_schema_find_id(then, id);
    bool was_stored = place != ZT_NOT_FOUND && !then->columns[place].is_excluded;
    for (size_t e = 0; was_stored && e < record->erasure_count; e++) {
        const struct zt_erasure *erasure = &record->erasures[e].erasure;
        for (size_t i = 0; erasure->is_of_columns && i < erasure->column_count; i++) {
            if (erasure->columns[i].id == id && erasure->time >= commit.time) {
                return true;
            }
        }
    }
    return false;
}

/* Neither of these shows as a change of any row. */
static bool check_commit(const struct zt_undo_table *table, struct zt_commit commit,
                         struct zt_error *err)
{
    for (size_t s = 0; s < table->record->schema_count; s++) {
        if (table->record->schemas[s].fill_sequence == commit.sequence) {
            return refuse(table, IS_DDL, NULL, err);
        }
    }
    for (size_t i = 0; i < table->column_count; i++) {
        if (is_erased_since(table->record, table->columns[i].id, commit)) {
            return refuse(table, "values have been erased from the column ",
                          table->columns[i].today->name, err);
        }
    }
    return true;
}

static struct zt_undo_column describe_column(const struct zt_undo_table *table, size_t index)
{
    const struct zt_table *record = table->record;
    const struct zt_shape *shape = &table->source->shape;
    struct zt_undo_column column = {&record->definition.schema.columns[index],
                                    record->definition.traits[index], .slot = ZT_NOT_FOUND,
                                    .least_lack = SIZE_MAX};
    column.id = id_of(record, column.today->name);
    for (size_t i = 0; i < shape->column_count; i++) {
        if (shape->columns[i].id == column.id && zt_table_stores_column(record, column.id)) {
            column.slot = i;
        }
    }
    return column;
}

static bool describe_key(struct zt_arena *arena, struct zt_undo_table *table, struct zt_error *err)
{
    const struct zt_schema *schema = zt_table_schema(table->record);
    for (size_t k = 0; k < schema->key_count; k++) {
        const struct zt_column *column = &schema->columns[schema->key[k].column];
        size_t index = 0;
        while (index < table->column_count && table->columns[index].id != column->id) {
            index++;
        }
        if (index == table->column_count) {
            return refuse(table, "it has lost the key's column ", column->name, err);
        }
        *ZT_APPEND(arena, table->key, table->key_count) =
            (struct zt_key_part){index, schema->key[k].prefix, false};
    }
    return true;
}

static bool describe_table(struct zt_arena *arena, struct zt_undo_table *table,
                           struct zt_error *err)
{
    const struct zt_definition *definition = &table->record->definition;
    if (table->record->state == ZT_TABLE_DROPPED) {
        return refuse(table, "the table has been dropped or renamed", NULL, err);
    }
    if (!definition->exists) {
        return refuse(table, "its present definition is not stored yet; `ziptail run` reads it",
                      NULL, err);
    }
    table->column_count = definition->schema.column_count;
    table->columns = zt_arena_alloc(arena, table->column_count, sizeof *table->columns);
    table->has_lack = zt_arena_alloc(arena, table->column_count + 1, sizeof *table->has_lack);
    for (size_t i = 0; i < table->column_count; i++) {
        table->columns[i] = describe_column(table, i);
    }
    const struct zt_table_index *index;
    for (size_t i = 0; (index = zt_definition_index(definition, i)); i++) {
        for (size_t p = 0; p < index->part_count; p++) {
            table->columns[index->parts[p].column].is_indexed = true;
        }
    }
    for (size_t i = 0; i < table->source->commit_count; i++) {
        if (!check_commit(table, table->source->commits[i], err)) {
            return false;
        }
    }
    return describe_key(arena, table, err);
}

static bool was_unseen(const struct zt_undo_table *table, const struct zt_undo_column *column)
{
    const struct zt_table *record = table->record;
    bool is_unseen = column->slot == ZT_NOT_FOUND;
    for (size_t c = 0; !is_unseen && c < table->source->commit_count; c++) {
        const struct zt_schema *then =
            &record->schemas[zt_schema_in_force(record, 0, table->source->commits[c].time + 1)];
        size_t place = zt_schema_find_id(then, column->id);
        is_unseen = place != ZT_NOT_FOUND && then->columns[place].is_excluded;
    }
    return is_unseen && !column->traits.is_generated;
}

static void warn(struct zt_undo_plan *plan, const struct zt_undo_table *table, const char *warning,
                 const char *subject)
{
    struct zt_arena *arena = plan->scope->arena;
    *ZT_APPEND(arena, plan->warnings.items, plan->warnings.count) =
        zt_arena_printf(arena, "%s: %s%s", table->source->name, warning, subject);
}

static void add_name(struct zt_buf *list, const struct zt_undo_column *column)
{
    zt_buf_printf(list, "%s%s", list->size ? ", " : "", column->today->name);
}

static void add_warnings(struct zt_undo_plan *plan, const struct zt_undo_table *table)
{
    const struct zt_table *record = table->record;
    ZT_LOCAL_BUF(unstored);
    ZT_LOCAL_BUF(converted);
    for (size_t i = 0; i < table->column_count; i++) {
        if (was_unseen(table, &table->columns[i])) {
            add_name(&unstored, &table->columns[i]);
        }
        if (table->columns[i].is_converted) {
            add_name(&converted, &table->columns[i]);
        }
    }
    if (unstored.size > 0) {
        warn(plan, table,
             "updates of columns that are not stored are not undone: ", zt_buf_text(&unstored));
    }
    if (converted.size > 0) {
        warn(plan, table,
             "old values are converted to today's types, and may be rounded or padded, in: ",
             zt_buf_text(&converted));
    }
    if (record->soft_delete_column) {
        warn(plan, table,
             "writes to rows that stayed soft-deleted are undone only where the store has the row",
             "");
    }
    if (strcasecmp(record->definition.engine, "InnoDB") != 0) {
        warn(plan, table, "it may not roll back if the script fails, since its engine is ",
             record->definition.engine);
    }
}

bool zt_undo_plan_make(const struct zt_scope *scope, struct zt_undo_plan *plan,
                       struct zt_error *err)
{
    *plan = (struct zt_undo_plan){.scope = scope};
    bool has_commits = false;
    for (size_t t = 0; t < scope->table_count; t++) {
        struct zt_undo_table table = {&scope->tables[t], .record = scope->tables[t].shape.table};
        if (table.source->commit_count == 0) {
            continue;
        }
        has_commits = true;
        if (!describe_table(scope->arena, &table, err) ||
            !zt_undo_walk(scope, &table, note_row, &table, err)) {
            return false;
        }
        add_warnings(plan, &table);
        uint64_t rows =
            table.rows[ZT_UNDO_INSERT] + table.rows[ZT_UNDO_UPDATE] + table.rows[ZT_UNDO_DELETE];
        plan->rows += rows;
        if (rows > 0) {
            *ZT_APPEND(scope->arena, plan->tables, plan->table_count) = table;
        }
    }
    return has_commits ||
           ZT_FAIL(err, ZT_FAILED, "there is nothing to undo: that changed no row of %s",
                   scope->table_count == 1 ? scope->tables[0].name : "those tables");
}
