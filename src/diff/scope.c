#include "diff/scope.h"

#include <stdlib.h>

#include "base/log.h"
#include "model/retention.h"
#include "store/changes.h"
#include "store/labels.h"

#define PAGE_BYTES (24 * ZT_MIB)

bool zt_scope_add_table(struct zt_scope *scope, const struct zt_table *table,
                        const struct zt_mapping *mapping, struct zt_error *err)
{
    struct zt_arena *arena = scope->arena;
    struct zt_mapping *clear = zt_arena_alloc(arena, 1, sizeof *clear);
    *clear = *mapping;
    clear->merge = ZT_MERGE_NONE; /* each shard stands for itself */
    clear->shard_column = NULL;
    struct zt_mapping own = *clear;
    clear->mask.count = 0;
    struct zt_shape masked;
    struct zt_scope_table *added = ZT_APPEND(arena, scope->tables, scope->table_count);
    added->name = zt_arena_printf(arena, "%s.%s", table->database, table->name);
    if (!zt_shape_make(arena, table, &own, INT64_MAX, &masked, err) ||
        !zt_shape_make(arena, table, clear, INT64_MAX, &added->shape, err)) {
        return false;
    }
    bool *is_masked = zt_arena_alloc(arena, masked.column_count, sizeof *is_masked);
    for (size_t i = 0; i < masked.column_count; i++) {
        is_masked[i] = masked.columns[i].is_masked;
    }
    added->is_masked = is_masked;
    return true;
}

struct visit {
    struct zt_view *view;
    const struct zt_table *table;
    struct zt_change_filter filter;
    zt_chain_visitor *visit;
    void *context;
};

static bool visit_chains(struct visit *visit, struct zt_error *err)
{
    ZT_LOCAL_BUF(last);
    struct zt_cursor *cursor = zt_cursor_open(visit->view, visit->table);
    enum zt_step step = ZT_STEP_ITEM;
    for (bool has_more = true; has_more && step == ZT_STEP_ITEM;) {
        struct zt_key_list list;
        struct zt_bytes after = zt_buf_bytes(&last);
        if (!zt_changes_page_of(visit->view, visit->table, &visit->filter,
                                last.size ? &after : NULL, PAGE_BYTES, &list, &has_more, err)) {
            step = ZT_STEP_ERROR;
        }
        for (size_t i = 0; step == ZT_STEP_ITEM && i < list.count; i++) {
            zt_cursor_seek(cursor, list.keys[i]);
            step = visit->visit(visit->context, cursor, err);
        }
        if (list.count > 0) {
            zt_buf_set(&last, list.keys[list.count - 1]);
        }
        zt_key_list_free(&list);
    }
    zt_cursor_close(cursor);
    return step != ZT_STEP_ERROR;
}

bool zt_scope_visit(const struct zt_scope *scope, const struct zt_scope_table *table,
                    zt_chain_visitor *visit, void *context, struct zt_error *err)
{
    if (scope->label_count > 0 && table->commit_count == 0) {
        return true;
    }
    ZT_LOCAL_ARENA(arena);
    uint64_t *sequences = zt_arena_alloc(&arena, table->commit_count, sizeof *sequences);
    for (size_t i = 0; i < table->commit_count; i++) {
        sequences[i] = table->commits[i].sequence;
    }
    struct zt_change_filter filter = {scope->from, scope->until, sequences, table->commit_count};
    return visit_chains(&(struct visit){scope->view, table->shape.table, filter, visit, context},
                        err);
}

static int compare_commits(const void *left, const void *right)
{
    const struct zt_commit *a = left;
    const struct zt_commit *b = right;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

const struct zt_commit *zt_scope_commit(const struct zt_scope_table *table, uint64_t sequence)
{
    struct zt_commit wanted = {.sequence = sequence};
    return table->commit_count == 0 ? NULL
                                    : bsearch(&wanted, table->commits, table->commit_count,
                                              sizeof wanted, compare_commits);
}

/* Ends at the first operation of the commit, whose time it takes. */
static enum zt_step seek_commit(void *context, struct zt_cursor *cursor, struct zt_error *err)
{
    struct zt_commit *commit = context;
    struct zt_operation operation;
    enum zt_step step;
    while ((step = zt_cursor_next(cursor, &operation, err)) == ZT_STEP_ITEM &&
           operation.sequence <= commit->sequence) {
        /* A refile numbers imported operations afresh. */
        if (operation.sequence == commit->sequence && operation.origin != ZT_ORIGIN_IMPORT) {
            commit->time = zt_moment_instant(operation.time);
            return ZT_STEP_END;
        }
    }
    return step == ZT_STEP_ERROR ? step : ZT_STEP_ITEM;
}

/* For a transaction of which no row is left. */
static bool check_nothing_removed(const struct zt_scope *scope, struct zt_commit commit,
                                  struct zt_error *err)
{
    for (size_t t = 0; t < scope->table_count; t++) {
        const char *name = scope->tables[t].name;
        const struct zt_table *table = scope->tables[t].shape.table;
        if (table->retention.last_pruned >= commit.sequence) {
            return ZT_FAIL(err, ZT_FAILED,
                           "the store has no row of transaction %s, which may have been pruned: "
                           "%s is retained from %s",
                           commit.label, name, zt_day_text(zt_retained_from(table)).text);
        }
        for (size_t i = 0; i < table->erasure_count; i++) {
            const struct zt_table_erasure *each = &table->erasures[i];
            if (!each->erasure.is_of_columns &&
                (each->sequence == 0 || each->sequence > commit.sequence)) {
                return ZT_FAIL(err, ZT_FAILED,
                               "the store has no row of transaction %s, and history of %s has "
                               "been erased since",
                               commit.label, name);
            }
        }
    }
    return true;
}

static bool fail_as_unknown(const struct zt_scope *scope, const char *label, struct zt_error *err)
{
    ZT_LOCAL_BUF(causes);
    for (size_t t = 0; causes.size == 0 && t < scope->table_count; t++) {
        const struct zt_table *table = scope->tables[t].shape.table;
        if (zt_retained_from(table) != ZT_NO_DAY) {
            zt_buf_printf(&causes, "or been pruned (%s is retained from %s), ",
                          scope->tables[t].name, zt_day_text(zt_retained_from(table)).text);
        }
    }
    return ZT_FAIL(err, ZT_FAILED,
                   "the store has no transaction %s. It may have changed no mapped row, lain in a "
                   "gap, %sor not be stored yet; `ziptail transactions` lists those that it has",
                   label, zt_buf_text(&causes));
}

struct find {
    struct zt_scope_table *table;
    struct zt_commit commit;
};

/* Each cohort that read the transaction gave it a sequence of its own. */
static bool find_label(struct zt_scope *scope, const char *label, const uint64_t *sequences,
                       size_t count, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct find *finds = NULL;
    size_t find_count = 0;
    int64_t earliest = INT64_MAX;
    int64_t latest = INT64_MIN;
    for (size_t i = 0; i < count * scope->table_count; i++) {
        struct find find = {&scope->tables[i / count], {label, sequences[i % count], INT64_MIN}};
        struct visit visit = {scope->view, find.table->shape.table,
                              .filter = {.sequences = &find.commit.sequence, .sequence_count = 1},
                              seek_commit, &find.commit};
        if (!visit_chains(&visit, err)) {
            return false;
        }
        if (find.commit.time != INT64_MIN) {
            *ZT_APPEND(&arena, finds, find_count) = find;
            earliest = ZT_MIN(earliest, find.commit.time);
            latest = ZT_MAX(latest, find.commit.time);
        }
    }
    if (earliest < latest) {
        zt_log_warning("the source has used the id %s more than once, first at %s; this is about "
                       "its last use, at %s",
                       label, zt_instant_text(earliest).text, zt_instant_text(latest).text);
    }
    for (size_t i = 0; i < find_count; i++) {
        struct zt_scope_table *table = finds[i].table;
        if (finds[i].commit.time == latest && !zt_scope_commit(table, finds[i].commit.sequence)) {
            *ZT_APPEND(scope->arena, table->commits, table->commit_count) = finds[i].commit;
            qsort(table->commits, table->commit_count, sizeof *table->commits, compare_commits);
        }
    }
    return find_count > 0 ||
           check_nothing_removed(scope, (struct zt_commit){label, sequences[count - 1], 0}, err);
}

bool zt_scope_find_commits(struct zt_scope *scope, struct zt_error *err)
{
    struct zt_labelled *found = zt_arena_alloc(scope->arena, scope->label_count, sizeof *found);
    for (size_t i = 0; i < scope->label_count; i++) {
        found[i].label = zt_bytes_text(scope->labels[i]);
    }
    bool ok = zt_labels_find(scope->view, scope->arena, found, scope->label_count, err);
    for (size_t i = 0; ok && i < scope->label_count; i++) {
        ok = found[i].count > 0
                 ? find_label(scope, scope->labels[i], found[i].sequences, found[i].count, err)
                 : fail_as_unknown(scope, scope->labels[i], err);
    }
    return ok;
}
