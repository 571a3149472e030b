#include "daemon/cohort.h"

#include <stdlib.h>

#include "base/log.h"
#include "capture/departures.h"
#include "model/renaming.h"
#include "model/retention.h"
#include "model/table_state.h"
#include "schema/identity.h"
#include "schema/publications.h"
#include "store/cohorts.h"

static struct zt_member *enlist(struct zt_cohort *cohort, struct zt_member *member)
{
    cohort->members = zt_realloc(cohort->members, cohort->count + 1, sizeof(struct zt_member *));
    cohort->members[cohort->count++] = member;
    return member;
}

static struct zt_member *enlist_table(struct zt_cohort *cohort, struct zt_table *table)
{
    struct zt_member *member = enlist(cohort, zt_alloc(1, sizeof *member));
    member->table = table;
    return member;
}

static void free_member(struct zt_member *member)
{
    zt_arena_free(&member->arena);
    free(member);
}

struct zt_cohort *zt_cohort_new(struct zt_writer *writer)
{
    struct zt_cohort *cohort = zt_alloc(1, sizeof *cohort);
    const struct zt_store_state *state = zt_writer_state(writer);
    cohort->writer = writer;
    for (size_t i = 0; i < state->table_count; i++) {
        enlist_table(cohort, state->tables[i]);
    }
    return cohort;
}

void zt_cohort_free(struct zt_cohort *cohort)
{
    if (!cohort) {
        return;
    }
    for (size_t i = 0; i < cohort->count; i++) {
        free_member(cohort->members[i]);
    }
    free(cohort->members);
    zt_writer_close(cohort->writer);
    zt_configuration_release(cohort->configuration);
    zt_position_free(&cohort->goal.position);
    free(cohort);
}

void zt_cohort_free_list(struct zt_cohort *first)
{
    for (struct zt_cohort *next; first; first = next) {
        next = first->next;
        zt_cohort_free(first);
    }
}

struct zt_progress *zt_cohort_progress(const struct zt_cohort *cohort)
{
    return &zt_writer_state(cohort->writer)->progress;
}

void zt_cohort_forget_goal(struct zt_cohort *cohort)
{
    cohort->goal.has_position = false;
    cohort->sent_at = 0;
}

bool zt_cohort_is_held(const struct zt_cohort *cohort)
{
    return cohort->count == 1 && cohort->members[0]->table->hold.problem;
}

static void detach(struct zt_cohort *cohort, struct zt_member *member, const char *cause)
{
    struct zt_table *table = member->table;
    struct zt_arena *arena = zt_writer_save_table(cohort->writer, table);
    if (table->state == ZT_TABLE_UNLOADED) {
        table->load_bookmark = (struct zt_bytes){0};
        table->arrival.transaction = NULL;
    } else {
        zt_table_detach(arena, table, zt_cohort_progress(cohort)->position_time, cause);
    }
    member->schedule = (struct zt_schedule){0};
}

static void follow_retain(struct zt_table *table, const struct zt_capture_rules *rules)
{
    ZT_LOCAL_ARENA(arena);
    zt_retention_follow(table, rules);
    const char *wait = zt_retention_explain_wait(&arena, table, rules);
    if (wait) {
        zt_log_warning("%s", wait);
    }
}

static void configure_member(struct zt_cohort *cohort, struct zt_member *member, bool is_reload)
{
    const struct zt_settings *settings = &cohort->configuration->settings;
    struct zt_table *table = member->table;
    bool was_mapped = member->is_mapped;
    member->is_passed_over &= !is_reload;
    member->is_mapped = !member->is_passed_over && zt_rules_of(settings, table);
    if (!is_reload && member->is_mapped == was_mapped) {
        return;
    }
    if (!member->is_mapped) {
        if (table->state != ZT_TABLE_UNLOADED && !zt_table_is_detached(table)) {
            zt_log_info("%s.%s is no longer mapped; its history is kept", table->database,
                        table->name);
            zt_departures_note_loss(cohort->writer, table);
        }
        detach(cohort, member, "its mapping was removed for a time");
        zt_table_release(table);
    } else if (table->state != ZT_TABLE_UNLOADED) {
        struct zt_arena *arena = zt_writer_save_table(cohort->writer, table);
        zt_identity_bind(arena, table, settings);
        zt_publications_note(arena, table, settings);
        follow_retain(table, zt_rules_of(settings, table));
        member->schedule.needs_review = true;
        member->schedule.is_key_refused = false;
        if (!was_mapped && zt_table_is_detached(table)) {
            zt_writer_miss_parked(cohort->writer, table);
        }
    }
}

void zt_cohort_configure(struct zt_cohort *cohort, struct zt_configuration *configuration)
{
    if (cohort->configuration == configuration) {
        return;
    }
    bool is_reload = !zt_configuration_same_reading(cohort->configuration, configuration);
    zt_configuration_release(cohort->configuration);
    cohort->configuration = zt_configuration_hold(configuration);
    for (size_t i = 0; i < cohort->count; i++) {
        configure_member(cohort, cohort->members[i], is_reload);
    }
}

void zt_cohort_pass_over(struct zt_cohort *cohort, struct zt_member *member, const char *reason)
{
    if (!reason && member->table->arrival.time) {
        zt_log_info("%s.%s is passed over: it is gone again, or no table to follow",
                    member->table->database, member->table->name);
    }
    detach(cohort, member, "");
    zt_table_release(member->table);
    member->is_mapped = false;
    member->is_passed_over = true;
    member->skip_reason = reason ? zt_arena_text(&member->arena, reason) : NULL;
}

struct zt_table *zt_cohort_add(struct zt_cohort *cohort, const struct zt_capture_rules *rules)
{
    struct zt_table *table = zt_writer_add_table(cohort->writer, rules->database, rules->table);
    enlist_table(cohort, table)->is_mapped = true;
    return table;
}

void zt_cohort_enlist(struct zt_cohort *cohort, struct zt_table *table)
{
    enlist_table(cohort, table);
}

void zt_cohort_drop(struct zt_cohort *cohort, size_t index)
{
    zt_writer_drop_table(cohort->writer, cohort->members[index]->table);
    free_member(cohort->members[index]);
    memmove(&cohort->members[index], &cohort->members[index + 1],
            (--cohort->count - index) * sizeof(struct zt_member *));
}

void zt_cohort_detach(struct zt_cohort *cohort, const char *cause)
{
    for (size_t i = 0; i < cohort->count; i++) {
        detach(cohort, cohort->members[i], cause);
    }
    zt_writer_unpark(cohort->writer, NULL);
}

bool zt_cohort_mark_due(struct zt_cohort *cohort, struct zt_stream_mark mark)
{
    bool has_any = false;
    for (size_t i = 0; i < cohort->count; i++) {
        struct zt_member *member = cohort->members[i];
        member->schedule.is_due |=
            member->is_mapped && zt_schedule_is_due(&member->schedule, member->table, mark);
        has_any |= member->schedule.is_due;
    }
    return has_any;
}

bool zt_cohort_awaited_place(const struct zt_cohort *cohort, struct zt_log_place *place)
{
    const struct zt_log_place *first = NULL;
    for (size_t i = 0; i < cohort->count; i++) {
        const struct zt_member *member = cohort->members[i];
        const struct zt_log_place *own =
            zt_schedule_awaited_place(&member->schedule, member->table);
        first = own && (!first || zt_log_place_compare(own, first) < 0) ? own : first;
    }
    if (first) {
        *place = *first;
    }
    return first;
}

/* The catalog may know a table that awaits its rename by either name. */
static bool read_ancestors(struct zt_member *member, struct zt_source *source, struct zt_error *err)
{
    /* The result may point to the names, and the record's do not last. */
    struct zt_arena *arena = &member->arena;
    struct zt_table_name own = zt_table_name_copy(arena, zt_table_own_name(member->table));
    struct zt_table_name next = zt_table_name_copy(arena, member->table->renaming.to);
    struct zt_ancestors *all = &member->ancestors;
    struct zt_ancestors more = {0};
    if (!zt_ancestors_read(source, arena, own.database, own.table, all, err) ||
        (next.table && !zt_ancestors_read(source, arena, next.database, next.table, &more, err))) {
        return false;
    }
    for (size_t i = 0; i < more.count; i++) {
        struct zt_ancestor ancestor = more.items[i];
        if (zt_table_name_equal((struct zt_table_name){ancestor.database, ancestor.table}, next,
                                source->server.folds_names)) {
            ancestor.database = own.database;
            ancestor.table = own.table;
        }
        *ZT_APPEND(arena, all->items, all->count) = ancestor;
    }
    return true;
}

static bool define_ancestors(struct zt_cohort *cohort, struct zt_member *member,
                             struct zt_source *source, struct zt_error *err)
{
    struct zt_table *table = member->table;
    const struct zt_progress *progress = zt_cohort_progress(cohort);
    if (!member->is_mapped || table->state == ZT_TABLE_UNLOADED || zt_table_is_detached(table) ||
        !zt_ancestors_are_outdated(source, table, &progress->position.place)) {
        return true;
    }
    return zt_ancestors_define(source, zt_writer_save_table(cohort->writer, table), table,
                               &progress->position.place, progress->position_time,
                               !member->has_ancestors, err);
}

bool zt_cohort_read_ancestors(struct zt_cohort *cohort, struct zt_source *source,
                              struct zt_error *err)
{
    for (size_t i = 0; i < cohort->count; i++) {
        struct zt_member *member = cohort->members[i];
        if (!define_ancestors(cohort, member, source, err)) {
            return false;
        }
        if (!member->is_mapped || member->has_ancestors) {
            continue;
        }
        zt_arena_free(&member->arena);
        member->has_ancestors = read_ancestors(member, source, err);
        if (!member->has_ancestors) {
            return false;
        }
        /* The stream would pass its cascades unseen, so its review cannot wait for the log's end.
         */
        struct zt_schedule *schedule = &member->schedule;
        schedule->is_due |= member->ancestors.is_hidden && schedule->needs_review &&
                            schedule->setbacks == 0 && !zt_table_awaits_scan(member->table);
    }
    return true;
}

size_t zt_cohort_count(const struct zt_cohort *cohort, zt_member_test *test, const void *context)
{
    size_t count = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        count += test(cohort->members[i], context);
    }
    return count;
}

bool zt_member_is(const struct zt_member *member, const void *other)
{
    return member == other;
}

bool zt_member_is_due(const struct zt_member *member, const void *context)
{
    (void)context;
    return member->schedule.is_due;
}

bool zt_member_needs_no_log(const struct zt_member *member, const void *context)
{
    (void)context;
    /* A load that was put off must see each XA prepare from here on, or their commits would put off
     * its next try too. */
    bool retries_load = member->table->state == ZT_TABLE_UNLOADED && member->schedule.setbacks > 0;
    return zt_table_needs_no_log(member->table) && !retries_load && !member->schedule.is_due &&
           !member->table->hold.problem;
}

struct zt_cohort *zt_cohort_split(struct zt_cohort *cohort, zt_member_test *test,
                                  const void *context, struct zt_error *err)
{
    struct zt_cohort *branch = zt_alloc(1, sizeof *branch);
    struct zt_table **tables = zt_alloc(cohort->count, sizeof(struct zt_table *));
    size_t kept = 0;
    for (size_t i = 0; i < cohort->count; i++) {
        struct zt_member *member = cohort->members[i];
        if (test(member, context)) {
            tables[branch->count] = member->table;
            enlist(branch, member);
        } else {
            cohort->members[kept++] = member;
        }
    }
    cohort->count = kept;
    branch->configuration = zt_configuration_hold(cohort->configuration);
    branch->may_resync = cohort->may_resync;
    branch->writer = zt_writer_split(cohort->writer, tables, branch->count, err);
    free(tables);
    if (!branch->writer) {
        zt_cohort_free(branch);
        return NULL;
    }
    return branch;
}

bool zt_cohort_absorb(struct zt_cohort *cohort, struct zt_cohort *other, struct zt_error *err)
{
    zt_cohort_configure(other, cohort->configuration);
    bool ok = zt_writer_absorb(cohort->writer, other->writer, err);
    for (size_t i = 0; i < other->count; i++) {
        enlist(cohort, other->members[i])->was_away = true;
    }
    other->count = 0;
    other->writer = NULL;
    zt_cohort_free(other);
    return ok;
}

bool zt_cohort_reset(struct zt_cohort *cohort, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_table_name *names = zt_arena_alloc(&arena, cohort->count, sizeof *names);
    for (size_t i = 0; i < cohort->count; i++) {
        names[i] = zt_table_name_copy(&arena, zt_table_mapped_name(cohort->members[i]->table));
    }
    cohort->writer = zt_writer_reopen(cohort->writer, err);
    for (size_t i = 0; cohort->writer && i < cohort->count; i++) {
        cohort->members[i]->table =
            zt_store_find_table(zt_writer_state(cohort->writer), names[i].database, names[i].table);
    }
    return cohort->writer;
}
