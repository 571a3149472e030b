#include "diff/doubts.h"

#include "base/log.h"
#include "model/retention.h"
#include "schema/ancestry.h"

/* Commits in [from, until) of one table. */
struct question {
    struct zt_arena *arena;
    const struct zt_scope *scope;
    const struct zt_table *table;
    int64_t from, until;
    uint64_t sequence; /* if it is one transaction that the table has */
    struct zt_gap *gaps;
    size_t gap_count;
};

/* Each says what is in doubt, or gives NULL. */
static const char *gap_doubt(const struct question *question)
{
    for (size_t i = 0; i < question->gap_count; i++) {
        const struct zt_gap *gap = &question->gaps[i];
        if (gap->from < question->until && question->from < ZT_MAX(gap->to, gap->from + 1)) {
            return zt_arena_printf(question->arena, "it has a gap from %s to %s (%s)",
                                   zt_instant_text(gap->from).text, zt_instant_text(gap->to).text,
                                   gap->cause);
        }
    }
    return NULL;
}

static const char *erasure_doubt(const struct question *question)
{
    for (size_t i = 0; i < question->table->erasure_count; i++) {
        const struct zt_table_erasure *each = &question->table->erasures[i];
        bool is_later = each->sequence && question->sequence ? each->sequence > question->sequence
                                                             : each->erasure.time >= question->from;
        if (is_later && !each->erasure.is_of_columns) {
            return zt_arena_printf(question->arena, "the history of some keys was erased at %s",
                                   zt_instant_text(each->erasure.time).text);
        }
    }
    return NULL;
}

static const char *lag_doubt(const struct question *question)
{
    const struct zt_table *table = question->table;
    /* The main cohort has all of a transaction, or none. */
    bool has_passed =
        question->sequence || (question->scope->label_count && table->cohort == ZT_MAIN_COHORT);
    int64_t stored = zt_table_complete_until(
        table,
        has_passed
            ? INT64_MAX
            : zt_table_progress(zt_view_state(question->scope->view), table)->complete_until);
    /* With no end, the question is about whatever a table that follows has come to. */
    bool is_open = question->until == INT64_MAX && table->cohort == ZT_MAIN_COHORT &&
                   zt_table_complete_until(table, INT64_MAX) == INT64_MAX;
    return is_open || question->until <= stored
               ? NULL
               : zt_arena_printf(
                     question->arena, "it is not yet stored in full%s%s, as `ziptail status` shows",
                     stored > 0 ? " after " : "", stored > 0 ? zt_instant_text(stored).text : "");
}

static const char *load_doubt(const struct question *question)
{
    int64_t began = zt_moment_instant(question->table->load_time);
    return question->scope->label_count || question->from == INT64_MIN || question->from >= began
               ? NULL
               : zt_arena_printf(question->arena, "its capture began at %s",
                                 zt_instant_text(began).text);
}

static const char *retention_doubt(const struct question *question)
{
    int64_t first = zt_retained_from(question->table);
    return question->from == INT64_MIN || zt_day_of(question->from) >= first
               ? NULL
               : zt_arena_printf(question->arena,
                                 "it is retained from %s, and `retain` has pruned what came before",
                                 zt_day_text(first).text);
}

static bool ask(const struct question *question, const char *name, bool is_asked, bool needs_all,
                struct zt_error *err)
{
    static const char *(*const doubts[])(const struct question *) = {
        retention_doubt, gap_doubt, erasure_doubt, lag_doubt, load_doubt};
    for (size_t i = 0; i < ZT_COUNT(doubts); i++) {
        const char *doubt = doubts[i](question);
        if (doubt && is_asked && (needs_all || doubts[i] == retention_doubt)) {
            return ZT_FAIL(err, ZT_FAILED, "the store cannot tell exactly what changed in %s: %s",
                           name, doubt);
        }
        if (doubt) {
            zt_log_warning("changes of %s may be missing: %s", name, doubt);
        }
    }
    return true;
}

static const struct zt_commit *find_commit(const struct zt_scope_table *table, const char *label)
{
    for (size_t i = 0; i < table->commit_count; i++) {
        if (table->commits[i].label == label) {
            return &table->commits[i];
        }
    }
    return NULL;
}

static bool may_cascade(const struct zt_table *parent, const struct zt_table *child)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_routes routes = zt_routes_find(&arena, child, NULL, true);
    for (size_t i = 0; i < routes.count; i++) {
        if (zt_foreign_key_is_to(routes.items[i].key, parent->database, parent->name, true)) {
            return true;
        }
    }
    return false;
}

static bool ask_of_label(struct question *question, const struct zt_scope_table *table,
                         const char *label, bool needs_all, struct zt_error *err)
{
    const struct zt_scope *scope = question->scope;
    const struct zt_commit *own = find_commit(table, label);
    const struct zt_commit *any = own;
    bool is_asked = own;
    for (size_t t = 0; !is_asked && t < scope->table_count; t++) {
        const struct zt_commit *other = find_commit(&scope->tables[t], label);
        any = other ? other : any;
        is_asked = other && needs_all && may_cascade(scope->tables[t].shape.table, question->table);
    }
    if (!any) {
        return true;
    }
    question->from = any->time;
    question->until = any->time + 1;
    question->sequence = own ? own->sequence : 0;
    return ask(question, table->name, is_asked, needs_all, err);
}

bool zt_scope_check(const struct zt_scope *scope, bool needs_all, struct zt_error *err)
{
    bool ok = true;
    for (size_t t = 0; ok && t < scope->table_count; t++) {
        ZT_LOCAL_ARENA(arena);
        const struct zt_scope_table *table = &scope->tables[t];
        struct question question = {&arena, scope, table->shape.table, .from = scope->from,
                                    .until = scope->until};
        ok = zt_view_read_gaps(scope->view, question.table, &arena, &question.gaps,
                               &question.gap_count, err) &&
             (scope->label_count > 0 || ask(&question, table->name, true, needs_all, err));
        for (size_t i = 0; ok && i < scope->label_count; i++) {
            ok = ask_of_label(&question, table, scope->labels[i], needs_all, err);
        }
    }
    return ok;
}
