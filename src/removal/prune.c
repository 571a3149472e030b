#include "removal/prune.h"

#include "base/log.h"
#include "base/stop.h"
#include "base/wire.h"
#include "model/retention.h"
#include "removal/siblings.h"
#include "rows/walk.h"
#include "schema/identity.h"
#include "store/rewrite.h"
#include "zipper/pruner.h"

#define STEPS_BETWEEN_STOP_CHECKS 1024

/* A reading of a table's chains up to the horizon. */
struct pass {
    struct zt_arena arena;
    const struct zt_table *table;
    int64_t horizon;
    struct zt_siblings *siblings; /* NULL if it has none */
    struct zt_pruner *pruner;
    struct zt_cursor *cursor;
    uint64_t steps;

    /* For the change index. */
    uint64_t last_pruned;
    bool has_failed;
    struct zt_error *err;
};

static bool begin_pass(struct pass *pass, struct zt_view *view, const struct zt_table *table,
                       const struct zt_settings *settings, struct zt_error *err)
{
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    struct zt_shape *shapes = NULL;
    size_t count = 0;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        if (zt_same_source(&mapping->source, rules) &&
            !zt_shape_make(&pass->arena, table, mapping, INT64_MAX,
                           ZT_APPEND(&pass->arena, shapes, count), err)) {
            return false;
        }
    }
    pass->pruner = zt_pruner_new(shapes, count, pass->horizon);
    pass->table = table;
    pass->cursor = zt_cursor_open(view, table);
    return true;
}

static void end_pass(struct pass *pass)
{
    zt_cursor_close(pass->cursor);
    zt_pruner_free(pass->pruner);
    zt_arena_free(&pass->arena);
}

static bool find_cut_at(struct pass *pass, int64_t horizon, struct zt_cut *cut,
                        struct zt_error *err)
{
    struct zt_operation operation;
    enum zt_step step;
    zt_pruner_reset(pass->pruner, horizon);
    do {
        step = pass->steps++ % STEPS_BETWEEN_STOP_CHECKS != 0 || zt_keep_going(err)
                   ? zt_cursor_next(pass->cursor, &operation, err)
                   : ZT_STEP_ERROR;
    } while (step == ZT_STEP_ITEM && zt_pruner_feed(pass->pruner, &operation));
    *cut = zt_pruner_cut(pass->pruner);
    return step != ZT_STEP_ERROR;
}

/* Of the chain that the cursor has just come to. */
static bool find_cut(struct pass *pass, struct zt_bytes key, struct zt_cut *cut,
                     struct zt_error *err)
{
    int64_t horizon = pass->horizon;
    if (!find_cut_at(pass, horizon, cut, err) ||
        (pass->siblings && cut->count > 0 &&
         !zt_siblings_limit(pass->siblings, key, &horizon, err))) {
        return false;
    }
    /* An added default must not take the place of a write, whose time ranks the shards' copies. */
    for (bool is_done = horizon == pass->horizon; !is_done;) {
        zt_cursor_seek(pass->cursor, key);
        if (!find_cut_at(pass, horizon, cut, err)) {
            return false;
        }
        is_done = !cut->replacement || !zt_operation_is_fill(pass->table, cut->replacement);
        horizon =
            is_done ? horizon : zt_day_start(zt_day_of(zt_moment_instant(cut->replacement->time)));
    }
    return true;
}

static enum zt_step next_cut(struct pass *pass, struct zt_bytes *key, struct zt_cut *cut,
                             struct zt_error *err)
{
    enum zt_step step = zt_cursor_next_key(pass->cursor, key, err);
    return step != ZT_STEP_ITEM || find_cut(pass, *key, cut, err) ? step : ZT_STEP_ERROR;
}

static bool takes_all(const struct zt_cut *cut)
{
    return cut->count > 0 && !cut->replacement && cut->next_sequence == UINT64_MAX;
}

static bool find_siblings(struct zt_view *view, const struct zt_table *table,
                          const struct zt_settings *settings, struct zt_siblings **siblings,
                          struct zt_error *err)
{
    return !zt_table_has_siblings(settings, table) ||
           (*siblings = zt_siblings_new(view, settings, table, err));
}

bool zt_prune_measure(struct zt_view *view, const struct zt_table *table,
                      const struct zt_settings *settings, int64_t horizon,
                      struct zt_prune_measure *measure, struct zt_error *err)
{
    ZT_SCOPED(zt_siblings_free) struct zt_siblings *siblings = NULL;
    if (!find_siblings(view, table, settings, &siblings, err)) {
        return false;
    }
    ZT_SCOPED(end_pass) struct pass pass = {.horizon = horizon, .siblings = siblings};
    *measure = (struct zt_prune_measure){
        .first_sequence = zt_table_progress(zt_view_state(view), table)->sequence};
    if (!begin_pass(&pass, view, table, settings, err)) {
        return false;
    }
    struct zt_bytes key;
    struct zt_cut cut;
    enum zt_step step;
    while ((step = next_cut(&pass, &key, &cut, err)) == ZT_STEP_ITEM) {
        measure->operations += cut.count;
        measure->keys += takes_all(&cut);
        measure->first_sequence = ZT_MIN(measure->first_sequence, cut.next_sequence);
        if (cut.count > 0) {
            measure->last_sequence = ZT_MAX(measure->last_sequence, cut.last_sequence);
        }
    }
    return step == ZT_STEP_END;
}

struct counter {
    int64_t first_day, first_end;
    struct zt_pruned_rows count;
};

static bool count_row(void *context, const struct zt_typed_row *row, struct zt_error *err)
{
    (void)err;
    struct counter *counter = context;
    const struct zt_period *period = row->period;
    counter->count.rows += period && !period->is_open && period->end < counter->first_end;
    counter->count.changes += row->change && row->day < counter->first_day;
    return true;
}

bool zt_prune_count_rows(struct zt_view *view, const struct zt_table *table,
                         const struct zt_mapping *mapping, int64_t day,
                         struct zt_pruned_rows *count, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_shape shape;
    struct counter counter = {day, zt_retention_first_end(mapping, day), {0}};
    struct zt_walk walk = {view, &shape, count_row, .context = &counter};
    bool ok = zt_shape_make(&arena, table, mapping, INT64_MAX, &shape, err) &&
              zt_walk_keys(&walk, &(struct zt_key_list){.is_cut_short = true}, UINT64_MAX, err);
    *count = counter.count;
    return ok;
}

/* The replacement first, and then from the oldest on: what a kill leaves folds to the same rows. */
static bool cut_chain(struct pass *pass, struct zt_rewrite *rewrite, struct zt_bytes key,
                      const struct zt_cut *cut, struct zt_error *err)
{
    if (cut->replacement) {
        zt_rewrite_put(rewrite, key, cut->replacement);
    }
    zt_cursor_seek(pass->cursor, key);
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next(pass->cursor, &operation, err)) == ZT_STEP_ITEM &&
           operation.sequence <= cut->last_sequence) {
        /* A later one changed nothing, but would count if it were left at the chain's start. */
        if (zt_moment_instant(operation.time) < pass->horizon &&
            !zt_rewrite_advance(rewrite, err)) {
            return false;
        }
        if (!cut->replacement || operation.sequence != cut->replacement->sequence) {
            zt_rewrite_delete(rewrite, key, operation.sequence);
        }
    }
    return step != ZT_STEP_ERROR;
}

/* The index goes by days in UTC, and a wall time may be a day from its instant. */
static bool keeps_change(void *context, const struct zt_listed_change *change)
{
    struct pass *pass = context;
    int64_t day = zt_whole_days(pass->horizon);
    if (pass->has_failed || change->day > day + 1) {
        return true;
    }
    if (change->day < day - 1 && change->last_sequence <= pass->last_pruned) {
        return false;
    }
    struct zt_cut cut;
    zt_cursor_seek(pass->cursor, change->key);
    pass->has_failed = !find_cut(pass, change->key, &cut, pass->err);
    return pass->has_failed || !takes_all(&cut);
}

/* The index comes first, while the chains can still say which keys go, also after a kill. */
static bool rewrite_chains(const struct zt_removal *removal, struct zt_view *measured,
                           struct zt_error *err)
{
    struct zt_table *table = removal->table;
    ZT_SCOPED(zt_siblings_free) struct zt_siblings *siblings = NULL;
    if (!find_siblings(measured, table, removal->settings, &siblings, err)) {
        return false;
    }
    struct zt_retention *retention = &table->retention;
    retention->is_pending = true;
    ZT_SCOPED(zt_rewrite_close)
    struct zt_rewrite *rewrite = zt_rewrite_begin(removal->store, removal->writer, table, err);
    ZT_SCOPED(end_pass)
    struct pass index = {.horizon = retention->horizon,
                         .siblings = siblings,
                         .last_pruned = retention->last_pruned,
                         .err = err};
    ZT_SCOPED(end_pass) struct pass chains = {.horizon = retention->horizon, .siblings = siblings};
    if (!rewrite || !begin_pass(&index, zt_rewrite_view(rewrite), table, removal->settings, err) ||
        !zt_rewrite_filter_changes(rewrite, keeps_change, &index, err) || index.has_failed ||
        !begin_pass(&chains, zt_rewrite_view(rewrite), table, removal->settings, err)) {
        return false;
    }
    struct zt_bytes key;
    struct zt_cut cut;
    enum zt_step step;
    while ((step = next_cut(&chains, &key, &cut, err)) == ZT_STEP_ITEM) {
        if (cut.count > 0 && !cut_chain(&chains, rewrite, key, &cut, err)) {
            return false;
        }
    }
    retention->is_pending = step != ZT_STEP_END;
    return step == ZT_STEP_END && zt_rewrite_finish(rewrite, err);
}

/* The chains are cut to suit these, so the command's and the daemon's must be the same. */
static void add_mappings(struct zt_buf *out, const struct zt_table *table,
                         const struct zt_settings *settings)
{
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    for (size_t i = 0; rules && i < settings->mapping_count; i++) {
        if (zt_same_source(&settings->mappings[i].source, rules)) {
            zt_buf_add_text(out, settings->mappings[i].fingerprint);
        }
    }
}

struct zt_order zt_prune_order(struct zt_arena *arena, const struct zt_table *table,
                               const struct zt_settings *settings, int64_t horizon)
{
    const struct zt_capture_rules *rules = zt_rules_of(settings, table);
    ZT_LOCAL_BUF(details);
    zt_write_signed(&details, horizon);
    zt_write_varint(&details, rules->retain_days);
    add_mappings(&details, table, settings);
    return (struct zt_order){
        ZT_ORDER_PRUNE, rules->database, rules->table,
        zt_bytes_of(zt_arena_copy(arena, details.data, details.size), details.size)};
}

static bool read_order(const struct zt_removal *removal, const struct zt_order *order,
                       int64_t *horizon, uint32_t *days, struct zt_error *err)
{
    const struct zt_table *table = removal->table;
    struct zt_reader in = zt_reader_of(order->details);
    int64_t ordered = zt_read_signed(&in);
    *horizon = *horizon && (!ordered || ordered < *horizon) ? *horizon : ordered;
    *days = (uint32_t)zt_read_varint(&in);
    ZT_LOCAL_BUF(mappings);
    add_mappings(&mappings, table, removal->settings);
    return zt_bytes_equal(zt_buf_bytes(&mappings), zt_read_rest(&in)) ||
           ZT_FAIL(err, ZT_NEEDS_FIX,
                   "the daemon has other mappings of %s.%s than this configuration, and their rows "
                   "would not stay the same: reload it, and then prune",
                   table->database, table->name);
}

static int64_t daily_horizon(const struct zt_removal *removal, const struct zt_capture_rules *rules)
{
    return zt_retention_daily(removal->table, rules,
                              zt_writer_state(removal->writer)->progress.complete_until);
}

/* Finding the rules costs as much as there are mappings, so it first asks without them. */
bool zt_prune_is_due(const struct zt_removal *removal)
{
    const struct zt_retention *retention = &removal->table->retention;
    struct zt_capture_rules noted = {.retain_days = retention->configured_days};
    if (!retention->is_pending &&
        (!retention->confirmed_days || daily_horizon(removal, &noted) == retention->horizon)) {
        return false;
    }
    const struct zt_capture_rules *rules = zt_rules_of(removal->settings, removal->table);
    return rules && (retention->is_pending || daily_horizon(removal, rules) != retention->horizon);
}

static struct zt_view *open_view(const struct zt_removal *removal, struct zt_error *err)
{
    uint32_t only =
        zt_table_has_siblings(removal->settings, removal->table) ? 0 : removal->table->id;
    return zt_writer_commit(removal->writer, false, err)
               ? zt_view_open_table(removal->store, only, err)
               : NULL;
}

static void close_view(struct zt_view **view)
{
    zt_view_close(*view);
}

bool zt_prune_run(const struct zt_removal *removal, const struct zt_order *order,
                  struct zt_error *err)
{
    if (!order && !zt_prune_is_due(removal)) {
        return true;
    }
    struct zt_table *table = removal->table;
    struct zt_retention *retention = &table->retention;
    const struct zt_capture_rules *rules = zt_rules_of(removal->settings, table);
    int64_t horizon = order ? retention->horizon : daily_horizon(removal, rules);
    uint32_t days = retention->confirmed_days;
    struct zt_prune_measure measure = {0};
    ZT_SCOPED(close_view) struct zt_view *view = open_view(removal, err);
    if (!view || (order && !read_order(removal, order, &horizon, &days, err)) ||
        (horizon && !zt_prune_measure(view, table, removal->settings, horizon, &measure, err))) {
        return false;
    }
    zt_writer_save_table(removal->writer, table);
    zt_retention_follow(table, rules);
    retention->confirmed_days = days;
    retention->horizon = horizon;
    retention->last_pruned = ZT_MAX(retention->last_pruned, measure.last_sequence);
    retention->first_labelled = measure.first_sequence;
    if (measure.operations == 0 && !retention->is_pending) {
        return zt_writer_commit(removal->writer, true, err);
    }
    zt_log_info("pruning %s.%s: its history is retained from %s", table->database, table->name,
                zt_day_text(zt_retained_from(table)).text);
    return rewrite_chains(removal, view, err);
}
