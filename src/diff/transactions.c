#include "diff/transactions.h"

#include "rows/columns.h"
#include "store/labels.h"
#include "zipper/chain.h"

#define TALLIES_IN_MEMORY 200000

enum heading {
    TIME,
    TRANSACTION,
    TABLE,
    FIRST_COUNT,
    HEADING_COUNT = FIRST_COUNT + ZT_CHANGE_TYPES
};

struct count {
    const struct zt_scope *scope;
    struct zt_tallies *tallies;
    uint32_t table;
    struct zt_chain chain;
};

static bool is_of_a_write(const struct zt_operation *operation)
{
    return operation->sequence > 0 && operation->origin != ZT_ORIGIN_IMPORT &&
           operation->origin != ZT_ORIGIN_ERASURE && operation->carried.size == 0;
}

static enum zt_step count_chain(void *context, struct zt_cursor *cursor, struct zt_error *err)
{
    struct count *count = context;
    struct zt_chain *chain = &count->chain;
    int64_t from = ZT_MAX(count->scope->from,
                          count->scope->tables[count->table].shape.table->retention.horizon);
    struct zt_operation operation;
    struct zt_link link;
    enum zt_step step;
    zt_chain_reset(chain);
    while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM) {
        if (!zt_chain_judge(chain, &operation, &link)) {
            continue;
        }
        /* The commit's own time, which unlike the link's is the same for all its keys. */
        struct zt_tally tally = {zt_calendar_instant(chain->calendar, operation.time),
                                 operation.sequence, .table = count->table};
        tally.keys[link.kind != ZT_OP_OPEN        ? ZT_CHANGE_DELETE
                   : chain->live.image.is_present ? ZT_CHANGE_UPDATE
                                                  : ZT_CHANGE_INSERT] = 1;
        if (is_of_a_write(&operation) && tally.time >= from && tally.time < count->scope->until &&
            !zt_tallies_add(count->tallies, &tally, err)) {
            return ZT_STEP_ERROR;
        }
        zt_chain_add(chain, &link);
    }
    return step == ZT_STEP_END ? ZT_STEP_ITEM : step;
}

bool zt_transactions_count(const struct zt_scope *scope, const char *folder,
                           struct zt_tallies *tallies, struct zt_error *err)
{
    *tallies = (struct zt_tallies){.folder = folder, .limit = TALLIES_IN_MEMORY};
    bool ok = true;
    for (uint32_t t = 0; ok && t < scope->table_count; t++) {
        const struct zt_shape *shape = &scope->tables[t].shape;
        struct count count = {scope, tallies, .table = t};
        zt_chain_init(&count.chain, shape->table, shape->mapping, INT64_MAX);
        ok = zt_scope_visit(scope, &scope->tables[t], count_chain, &count, err);
        zt_chain_free(&count.chain);
    }
    return ok;
}

struct source {
    const struct zt_scope *scope;
    struct zt_tallies *tallies;
    uint64_t min_keys;
};

struct walk {
    const struct source *source;
    struct zt_labels *labels;
    uint64_t sequence; /* of the label */
    struct zt_buf label, time;
    struct zt_typed_value row[HEADING_COUNT];
    zt_listed_row_visitor *visit;
    void *context;
};

static bool send_tally(void *context, const struct zt_tally *tally, struct zt_error *err)
{
    struct walk *walk = context;
    struct zt_typed_value *row = walk->row;
    uint64_t keys = 0;
    for (size_t i = 0; i < ZT_CHANGE_TYPES; i++) {
        keys += tally->keys[i];
        row[FIRST_COUNT + i].value = (struct zt_value){ZT_VALUE_UNSIGNED, .number = tally->keys[i]};
    }
    if (keys < walk->source->min_keys) {
        return true;
    }
    if (walk->sequence != tally->sequence) {
        walk->sequence = tally->sequence;
        walk->label.size = 0;
        if (!zt_labels_add(walk->labels, tally->sequence, &walk->label, err)) {
            return false;
        }
    }
    int64_t wall = zt_wall_of(tally->time);
    struct zt_civil civil = zt_civil_from_micros(wall);
    walk->time.size = 0;
    zt_put_datetime(&walk->time, &civil);
    row[TIME].value = zt_value_of(zt_buf_bytes(&walk->time));
    row[TRANSACTION].value = (struct zt_value){walk->label.size ? ZT_VALUE_BYTES : ZT_VALUE_NULL,
                                               .bytes = zt_buf_bytes(&walk->label)};
    row[TABLE].value = (struct zt_value){
        ZT_VALUE_BYTES, .bytes = zt_bytes_text(walk->source->scope->tables[tally->table].name)};
    return walk->visit(walk->context, row, zt_whole_days(wall), err);
}

static bool walk_tallies(const struct zt_listing *listing, zt_listed_row_visitor *visit,
                         void *context, struct zt_error *err)
{
    const struct source *source = listing->source;
    struct walk walk = {source, zt_labels_open(source->scope->view), .visit = visit,
                        .context = context};
    for (size_t i = 0; i < HEADING_COUNT; i++) {
        walk.row[i].column = &listing->headings[i];
    }
    bool ok = zt_tallies_visit(source->tallies, send_tally, &walk, err);
    zt_labels_close(walk.labels);
    zt_buf_free(&walk.label);
    zt_buf_free(&walk.time);
    return ok;
}

static struct zt_column count_heading(const char *name)
{
    struct zt_column column = zt_added_column(name, ZT_TYPE_INT);
    column.length = sizeof(int64_t);
    return column;
}

struct zt_listing zt_transactions_listing(const struct zt_scope *scope, struct zt_tallies *tallies,
                                          uint64_t min_keys)
{
    struct zt_column *headings = zt_arena_alloc(scope->arena, HEADING_COUNT, sizeof *headings);
    headings[TIME] = zt_added_column("time", ZT_TYPE_DATETIME);
    headings[TRANSACTION] = zt_added_column("transaction", ZT_TYPE_TEXT);
    headings[TABLE] = zt_added_column("table", ZT_TYPE_TEXT);
    headings[FIRST_COUNT + ZT_CHANGE_INSERT] = count_heading("inserts");
    headings[FIRST_COUNT + ZT_CHANGE_UPDATE] = count_heading("updates");
    headings[FIRST_COUNT + ZT_CHANGE_DELETE] = count_heading("deletes");
    struct source *source = zt_arena_alloc(scope->arena, 1, sizeof *source);
    *source = (struct source){scope, tallies, min_keys};
    return (struct zt_listing){"the transactions", headings, HEADING_COUNT, NULL,
                               walk_tallies,       source};
}
