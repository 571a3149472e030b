#include "daemon/mappings/renames.h"

#include "base/log.h"
#include "capture/departures.h"
#include "model/renaming.h"
#include "schema/identity.h"
#include "store/savepoint.h"

/* The store's tables, of all cohorts. */
struct records {
    struct zt_table **tables;
    size_t count;
    const struct zt_settings *settings;
    bool folds_names;
};

struct move {
    struct zt_table *table;
    const struct zt_capture_rules *rules; /* that claim it; NULL if a claim is undone */
};

static struct zt_table *find(const struct records *records, struct zt_table_name name,
                             bool folds_names)
{
    for (size_t i = 0; i < records->count; i++) {
        if (zt_table_name_equal(zt_table_mapped_name(records->tables[i]), name, folds_names)) {
            return records->tables[i];
        }
    }
    return NULL;
}

static bool has_published(const struct zt_table *table, const char *target)
{
    for (size_t i = 0; i < table->publication_count; i++) {
        if (strcmp(table->publications[i].target, target) == 0) {
            return true;
        }
    }
    return false;
}

/* The record that these rules ask for and do not have yet, or NULL. */
static struct zt_table *find_wanted(const struct records *records,
                                    const struct zt_capture_rules *rules)
{
    if (!rules->renamed_from.table) {
        return NULL;
    }
    struct zt_table *own = find(records, zt_source_name(rules), false);
    if (own && zt_renaming_is_applied(own, rules)) {
        return zt_departures_has_stray(own, records->folds_names) ? own : NULL;
    }
    struct zt_table *old = find(records, rules->renamed_from, records->folds_names);
    return old && old->state != ZT_TABLE_UNLOADED ? old : NULL;
}

static const struct zt_capture_rules *find_wanting(const struct records *records,
                                                   const struct zt_table *table)
{
    for (size_t i = 0; i < records->settings->mapping_count; i++) {
        if (find_wanted(records, &records->settings->mappings[i].source) == table) {
            return &records->settings->mappings[i].source;
        }
    }
    return NULL;
}

/* `source` was changed alone, so the table was loaded anew for targets that hold the old history.
 */
static bool is_false_start(const struct zt_table *own, const struct zt_table *old)
{
    bool is_false = zt_table_history_id(own) > zt_table_history_id(old);
    if (own->arrival.time) {
        return is_false; /* a pattern has taken the rename for a new table */
    }
    is_false &= own->publication_count > 0;
    for (size_t i = 0; is_false && i < own->publication_count; i++) {
        is_false = has_published(old, own->publications[i].target);
    }
    return is_false;
}

/* The same as find_wanted(), unless a history would be left with no name. */
static struct zt_table *find_claimed(const struct records *records,
                                     const struct zt_capture_rules *rules)
{
    struct zt_table *wanted = find_wanted(records, rules);
    /* Names may be handed on in a chain, or in a ring. */
    for (size_t i = 0; wanted && rules && i < records->count; i++) {
        const struct zt_table *own = find(records, zt_source_name(rules), false);
        if (!own || own->state == ZT_TABLE_UNLOADED ||
            is_false_start(own, find_wanted(records, rules))) {
            break;
        }
        rules = find_wanting(records, own);
    }
    return rules ? wanted : NULL;
}

/* Whether it awaits a rename that the settings no longer speak of. */
static bool is_abandoned(const struct records *records, const struct zt_table *table)
{
    const struct zt_capture_rules *rules =
        zt_table_awaits_rename(table) ? zt_rules_of(records->settings, table) : NULL;
    return zt_table_awaits_rename(table) && !find_wanting(records, table) &&
           !(rules && zt_table_name_equal(table->renaming.from, rules->renamed_from, false));
}

/* Then the setting is no mistake, though there is nothing for it to carry over. */
static bool starts_afresh(const struct records *records, const struct zt_capture_rules *rules)
{
    const struct zt_table *old = find(records, rules->renamed_from, records->folds_names);
    bool has_history = false;
    for (size_t i = 0; i < records->count; i++) {
        has_history |= records->tables[i]->state != ZT_TABLE_UNLOADED;
    }
    return old ? old->state == ZT_TABLE_UNLOADED : !has_history;
}

const char *zt_renames_warn_of_target(struct zt_arena *arena, const struct zt_table *table,
                                      const struct zt_settings *settings,
                                      const struct zt_capture_rules *rules)
{
    if (!rules->renamed_from.table) {
        return NULL;
    }
    const char *old = zt_arena_printf(arena, ZT_DEFAULT_TARGET, rules->renamed_from.table);
    const char *new = zt_arena_printf(arena, ZT_DEFAULT_TARGET, rules->table);
    bool takes_new = false;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_mapping *mapping = &settings->mappings[i];
        bool is_ours = zt_same_source(&mapping->source, rules);
        if (is_ours && strcmp(mapping->target, old) == 0) {
            return NULL;
        }
        takes_new |= is_ours && strcmp(mapping->target, new) == 0;
    }
    return takes_new && has_published(table, old) && !has_published(table, new)
               ? zt_arena_printf(arena,
                                 "%s.%s is published afresh as %s, and %s is no longer kept up: "
                                 "to go on there instead, set `target: %s`",
                                 rules->database, rules->table, new, old, old)
               : NULL;
}

struct zt_table zt_renames_preview(struct zt_arena *arena, const struct zt_store_state *state,
                                   const struct zt_settings *settings,
                                   const struct zt_capture_rules *rules, bool folds_names)
{
    struct records records = {.settings = settings, .folds_names = folds_names};
    const struct records stored = {state ? state->tables : NULL, state ? state->table_count : 0,
                                   settings, folds_names};
    for (size_t i = 0; i < stored.count; i++) {
        struct zt_table *table = stored.tables[i];
        if (is_abandoned(&stored, table)) {
            table = (void *)zt_arena_copy(arena, table, sizeof *table);
            const struct zt_departure *first = zt_departures_first_followed(table);
            if (first) {
                zt_savepoint_restore_record(arena, table, first->savepoint);
            }
            zt_renaming_drop_claim(table);
        }
        *ZT_APPEND(arena, records.tables, records.count) = table;
    }
    const struct zt_table *found = find_claimed(&records, rules);
    if (found) {
        struct zt_table table = *found;
        const struct zt_departure *departure =
            zt_departures_choose(found, zt_source_name(rules), folds_names);
        if (departure) {
            zt_savepoint_restore_record(arena, &table, departure->savepoint);
        }
        zt_renaming_claim(arena, &table, rules, departure, folds_names);
        return table;
    }
    found = find(&records, zt_source_name(rules), false);
    const struct zt_capture_rules *taker = found ? find_wanting(&records, found) : NULL;
    found = taker && find_claimed(&records, taker) ? NULL : found;
    if (found && found->state != ZT_TABLE_UNLOADED) {
        return *found;
    }
    struct zt_table table = {.database = rules->database, .name = rules->table};
    if (found && zt_renaming_is_applied(found, rules)) {
        table.renaming = found->renaming;
    } else if (starts_afresh(&records, rules)) {
        table.renaming.from = rules->renamed_from;
    }
    return table;
}

static bool has_renames_of(const struct zt_settings *settings, const struct zt_settings *other)
{
    for (size_t i = 0; i < other->mapping_count; i++) {
        const struct zt_capture_rules *rules = &other->mappings[i].source;
        struct zt_table name = {.database = rules->database, .name = rules->table};
        const struct zt_capture_rules *own =
            rules->renamed_from.table ? zt_rules_of(settings, &name) : NULL;
        if (rules->renamed_from.table &&
            !(own && zt_table_name_equal(own->renamed_from, rules->renamed_from, false))) {
            return false;
        }
    }
    return true;
}

bool zt_renames_differ(const struct zt_settings *a, const struct zt_settings *b)
{
    return !has_renames_of(a, b) || !has_renames_of(b, a);
}

struct plan {
    struct zt_writers *writers;
    struct records records;
    struct move *moves;
    size_t move_count;
    bool has_edits;
    struct zt_arena arena;
};

static struct zt_arena *edit(struct plan *plan, struct zt_table *table)
{
    plan->has_edits = true;
    return zt_writer_save_table(zt_writers_of(plan->writers, table), table);
}

static const char *store_id(const struct plan *plan)
{
    return zt_writer_state(plan->writers->items[0])->id;
}

static void list_records(struct plan *plan)
{
    plan->records.tables = NULL;
    plan->records.count = 0;
    for (size_t w = 0; w < plan->writers->count; w++) {
        const struct zt_store_state *state = zt_writer_state(plan->writers->items[w]);
        for (size_t i = 0; i < state->table_count; i++) {
            *ZT_APPEND(&plan->arena, plan->records.tables, plan->records.count) = state->tables[i];
        }
    }
}

static bool is_moved(const struct plan *plan, const struct zt_table *table)
{
    for (size_t i = 0; i < plan->move_count; i++) {
        if (plan->moves[i].table == table) {
            return true;
        }
    }
    return false;
}

static void add_move(struct plan *plan, struct zt_table *table,
                     const struct zt_capture_rules *rules)
{
    if (table && !is_moved(plan, table)) {
        *ZT_APPEND(&plan->arena, plan->moves, plan->move_count) = (struct move){table, rules};
    }
}

static struct zt_table_name aside_name(struct plan *plan, struct zt_table_name name,
                                       const struct zt_table *taker)
{
    return (struct zt_table_name){name.database,
                                  zt_arena_printf(&plan->arena, "%s~%u", name.table, taker->id)};
}

static void set_aside(struct plan *plan, struct zt_table *table, const struct zt_table *taker)
{
    struct zt_writer *writer = zt_writers_of(plan->writers, table);
    struct zt_table_name old = zt_table_mapped_name(table);
    struct zt_table_name new = old;
    while (find(&plan->records, new, false)) {
        new = aside_name(plan, new, taker);
    }
    zt_log_warning("the history that the store had under the name %s.%s is set aside, and no "
                   "longer followed; `ziptail forget --table '%s'` deletes it",
                   old.database, old.table, zt_table_name_text(&plan->arena, new));
    zt_departures_note_loss(writer, table);
    zt_renaming_drop_claim(table);
    zt_renaming_move(edit(plan, table), table, new, false);
}

static bool claim(struct plan *plan, struct zt_table *table, const struct zt_capture_rules *rules,
                  struct zt_error *err)
{
    bool folds_names = plan->records.folds_names;
    struct zt_table_name name = zt_source_name(rules);
    const struct zt_departure *departure = zt_departures_choose(table, name, folds_names);
    /* Since then the chains have been another table's, which keeps them. */
    if (departure && departure->is_replaced) {
        struct zt_table *copy = zt_writers_copy_table(plan->writers, table, err);
        if (!copy) {
            return false;
        }
        zt_renaming_drop_claim(copy);
        const struct zt_table *heir = find(&plan->records, zt_table_own_name(copy), false);
        if (heir && heir != table) {
            set_aside(plan, copy, table);
        }
        zt_table_add_other_history(edit(plan, table), table, store_id(plan), copy);
    }
    if (departure) {
        zt_writers_take_back(plan->writers, table, departure->savepoint);
    }
    zt_log_info("the history of %s.%s goes on as that of %s.%s%s", table->database, table->name,
                name.database, name.table, departure ? ", from where it had left off" : "");
    const char *warning =
        zt_renames_warn_of_target(&plan->arena, table, plan->records.settings, rules);
    if (warning) {
        zt_log_warning("%s", warning);
    }
    zt_renaming_claim(edit(plan, table), table, rules, departure, folds_names);
    return true;
}

static bool undo_claim(struct plan *plan, struct zt_table *table, struct zt_error *err)
{
    struct zt_table_name name = table->renaming.to;
    const struct zt_departure *first = zt_departures_first_followed(table);
    if (first) {
        zt_writers_take_back(plan->writers, table, first->savepoint);
    }
    zt_log_info("%s.%s no longer awaits a rename to %s.%s", table->database, table->name,
                name.database, name.table);
    zt_renaming_drop_claim(table);
    edit(plan, table);
    /* What it had pushed aside gets its name back. */
    struct zt_table *aside = find(&plan->records, aside_name(plan, name, table), false);
    if (aside) {
        zt_table_disown(table, store_id(plan), aside);
    }
    return !aside || claim(plan, aside,
                           &(struct zt_capture_rules){name.database, name.table,
                                                      .renamed_from = aside->renaming.from},
                           err);
}

/* Of the records that would share a name, the first that was moved keeps it. */
static void clear_names(struct plan *plan)
{
    for (size_t m = 0; m < plan->move_count; m++) {
        struct zt_table *taker = plan->moves[m].table;
        list_records(plan);
        for (size_t i = 0; i < plan->records.count; i++) {
            struct zt_table *table = plan->records.tables[i];
            if (table == taker || !zt_table_name_equal(zt_table_mapped_name(table),
                                                       zt_table_mapped_name(taker), false)) {
                continue;
            }
            if (table->state == ZT_TABLE_UNLOADED) {
                zt_writer_drop_table(zt_writers_of(plan->writers, table), table);
                list_records(plan);
                i--;
            } else {
                set_aside(plan, table, taker);
                if (plan->moves[m].rules) {
                    zt_table_take_over(edit(plan, taker), taker, store_id(plan), table);
                }
            }
        }
    }
}

/* Their records say that the setting is dealt with, lest it take a new table of the old name. */
static void note_fresh_starts(struct plan *plan)
{
    const struct records *records = &plan->records;
    for (size_t i = 0; i < records->settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &records->settings->mappings[i].source;
        if (!rules->renamed_from.table || find_claimed(records, rules) ||
            !starts_afresh(records, rules)) {
            continue;
        }
        struct zt_table *own = find(records, zt_source_name(rules), false);
        if (!own) {
            own = zt_writer_add_table(plan->writers->items[0], rules->database, rules->table);
            list_records(plan);
        }
        if (!zt_renaming_is_applied(own, rules)) {
            own->renaming.from = zt_table_name_copy(edit(plan, own), rules->renamed_from);
        }
    }
}

static bool undo_claims(struct plan *plan, struct zt_error *err)
{
    for (size_t i = 0; i < plan->records.count; i++) {
        if (is_abandoned(&plan->records, plan->records.tables[i])) {
            add_move(plan, plan->records.tables[i], NULL);
        }
    }
    for (size_t i = 0; i < plan->move_count; i++) {
        if (!undo_claim(plan, plan->moves[i].table, err)) {
            return false;
        }
    }
    clear_names(plan);
    return true;
}

/* All are chosen before any is made, since tables may swap names. */
static bool make_claims(struct plan *plan, struct zt_error *err)
{
    const struct zt_settings *settings = plan->records.settings;
    plan->moves = NULL;
    plan->move_count = 0;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &settings->mappings[i].source;
        add_move(plan, find_claimed(&plan->records, rules), rules);
    }
    for (size_t i = 0; i < plan->move_count; i++) {
        if (!claim(plan, plan->moves[i].table, plan->moves[i].rules, err)) {
            return false;
        }
    }
    clear_names(plan);
    return true;
}

bool zt_renames_apply(struct zt_writers *writers, const struct zt_settings *settings,
                      bool folds_names, struct zt_error *err)
{
    struct plan plan = {writers, .records = {.settings = settings, .folds_names = folds_names}};
    list_records(&plan);
    bool ok = undo_claims(&plan, err);
    if (ok) {
        note_fresh_starts(&plan);
        ok = make_claims(&plan, err) && (!plan.has_edits || zt_writers_commit(writers, err));
    }
    zt_arena_free(&plan.arena);
    return ok;
}
