#include "capture/arrivals.h"

#include "base/log.h"
#include "binlog/query.h"
#include "model/renaming.h"
#include "model/table_state.h"
#include "schema/identity.h"
#include "schema/publications.h"
#include "schema/soft_delete.h"
#include "schema/statement/syntax.h"

struct surroundings {
    const struct zt_store_state *state;
    struct zt_table_name newcomer;
    struct zt_definition absent;
};

static const struct zt_definition *find_table(void *owner, struct zt_table_name name)
{
    const struct surroundings *around = owner;
    bool folds_names = around->state->discovery.folds_names;
    if (zt_table_name_equal(name, around->newcomer, folds_names)) {
        return &around->absent;
    }
    for (size_t i = 0; i < around->state->table_count; i++) {
        const struct zt_table *table = around->state->tables[i];
        if (zt_table_name_equal(zt_table_own_name(table), name, folds_names) &&
            zt_table_takes_rows(table) && !zt_table_is_detached(table) &&
            table->definition.exists && !table->suspension.doubts_definition) {
            return &table->definition;
        }
    }
    return NULL;
}

static const char *find_database_collation(void *owner, const char *database)
{
    const struct surroundings *around = owner;
    const struct zt_database *found =
        zt_discovery_find_database(&around->state->discovery, database);
    return found ? found->collation : NULL;
}

static struct zt_evolution_context context_of(const struct zt_announcement *announcement,
                                              struct surroundings *around)
{
    around->state = zt_writer_state(announcement->writer);
    around->absent = zt_definition_absent();
    return (struct zt_evolution_context){announcement->server,
                                         zt_query_settings(announcement->entry->status), find_table,
                                         find_database_collation, around};
}

void zt_arrivals_follow_database(const struct zt_announcement *announcement, const char *database)
{
    ZT_LOCAL_ARENA(arena);
    struct surroundings around = {0};
    struct zt_evolution_context context = context_of(announcement, &around);
    struct zt_statement statement = *announcement->statement;
    struct zt_action action = statement.actions[0];
    /* The store knows every database that was there, so this one is new. */
    if (!find_database_collation(&around, database)) {
        action.is_conditional = false;
        statement.actions = &action;
        statement.action_count = 1;
    }
    const char *collation = zt_evolve_database(&arena, &statement, &context, database);
    zt_discovery_note_database(zt_writer_save_discovery(announcement->writer),
                               &zt_writer_state(announcement->writer)->discovery, database,
                               collation);
}

struct zt_evolution zt_arrival_evolve(struct zt_arena *arena,
                                      const struct zt_announcement *announcement,
                                      struct zt_table_name name)
{
    struct surroundings around = {.newcomer = name};
    struct zt_evolution_context context = context_of(announcement, &around);
    return announcement->entry->is_in_doubt
               ? (struct zt_evolution){.definition = zt_definition_absent()}
               : zt_evolve_table(arena, announcement->statement, &context, name);
}

/* Whatever makes this fail, the load meets it too, and holds the table if need be. */
static bool adopt(struct zt_arena *arena, struct zt_table *table,
                  const struct zt_settings *settings, const struct zt_definition *definition,
                  int64_t time)
{
    struct zt_table draft = *table;
    struct zt_soft_delete soft_delete = {0};
    struct zt_error unsuited;
    bool has_changed = false;
    bool ok =
        zt_identity_adopt(arena, &draft, settings, definition, time, &has_changed, &unsuited) &&
        zt_soft_delete_prepare(&soft_delete, &draft, &unsuited);
    zt_buf_free(&soft_delete.value);
    if (ok) {
        *table = draft;
    }
    return ok;
}

void zt_arrival_begin(const struct zt_announcement *announcement,
                      const struct zt_settings *settings, struct zt_table *table,
                      const struct zt_evolution *evolution)
{
    const struct zt_transaction *transaction = announcement->transaction;
    int64_t time = ZT_MAX(transaction->time, 1);
    ZT_LOCAL_BUF(text);
    if (table->load_position || table->schema_count > 0) {
        zt_writer_renew_table(announcement->writer, table);
    }
    struct zt_arena *arena = zt_writer_save_table(announcement->writer, table);
    zt_transaction_add_label(&text, transaction);
    table->arrival.time = time;
    table->arrival.transaction = zt_arena_text(arena, zt_buf_text(&text));
    zt_log_info("%s.%s has arrived with transaction %s", table->database, table->name,
                table->arrival.transaction);
    if (!evolution->is_known || !evolution->definition.exists ||
        !adopt(arena, table, settings, &evolution->definition, time)) {
        return;
    }
    text.size = 0;
    zt_position_add_text(&text, transaction->start);
    table->load_position = zt_arena_text(arena, zt_buf_text(&text));
    table->load_time = (struct zt_moment){time, false};
    table->first_run = table->unconfirmed_since = time;
    zt_table_finish_load(table);
    zt_publications_note(arena, table, settings);
    /* A server logs IF NOT EXISTS even for a table that was there, and hidden from us till now. */
    if (evolution->values != ZT_VALUES_NONE || announcement->statement->actions->is_conditional) {
        zt_table_suspend(arena, table,
                         (struct zt_suspension){.since = time,
                                                .cause = "the rows that it came with",
                                                .transaction = table->arrival.transaction,
                                                .rows_still_fit = true});
    }
}
