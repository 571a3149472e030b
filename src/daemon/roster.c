#include "daemon/roster.h"

#include "base/log.h"
#include "capture/ledger.h"
#include "reconcile/preview.h"
#include "schema/identity.h"
#include "schema/key_choice.h"

void zt_roster_detach(struct zt_session *session, struct zt_table *table, const char *cause)
{
    zt_ledger_suspend(session->writer, table,
                      (struct zt_suspension){.since = session->state->progress.position_time,
                                             .cause = cause,
                                             .transaction = "",
                                             .has_gap = true});
    table->suspension.transaction = "";
}

void zt_roster_note_publications(struct zt_session *session, struct zt_table *table)
{
    const struct zt_settings *settings = session->settings;
    struct zt_arena *arena = &session->state->arena;
    size_t count = table->publication_count;
    struct zt_publication *publications =
        zt_arena_alloc(arena, count + settings->mapping_count, sizeof *publications);
    for (size_t i = 0; i < count; i++) {
        publications[i] = table->publications[i];
    }
    for (size_t m = 0; m < settings->mapping_count; m++) {
        const struct zt_mapping *mapping = &settings->mappings[m];
        if (!zt_same_source(&mapping->source, zt_rules_of(settings, table))) {
            continue;
        }
        size_t i = 0;
        while (i < count && strcmp(publications[i].target, mapping->target) != 0) {
            i++;
        }
        count = ZT_MAX(count, i + 1);
        publications[i] =
            (struct zt_publication){mapping->target, mapping->fingerprint,
                                    zt_table_revision(table, mapping) - table->revision};
    }
    table->publications = publications;
    table->publication_count = count;
    zt_writer_save_table(session->writer, table);
}

static bool check_new_table(struct zt_session *session, const struct zt_capture_rules *rules,
                            struct zt_error *err)
{
    struct zt_table blank = {.database = rules->database, .name = rules->table};
    struct zt_survey survey = {.source = &session->source, .table = &blank};
    bool ok = zt_preview(&survey, err);
    zt_survey_end(&survey);
    return ok;
}

static bool enlist(struct zt_session *session, const struct zt_capture_rules *rules,
                   struct zt_error *err)
{
    struct zt_table *table = zt_store_find_table(session->state, rules->database, rules->table);
    for (size_t i = 0; i < session->table_count; i++) {
        if (session->tables[i] == table) {
            return true;
        }
    }
    if (!table || table->state == ZT_TABLE_UNLOADED) {
        if (!check_new_table(session, rules, err)) {
            return false;
        }
    } else {
        zt_identity_bind(&session->state->arena, table, session->settings);
        zt_roster_note_publications(session, table);
        if (!zt_key_check_setting(table, rules, err)) {
            return false;
        }
    }
    /* What was parked while the table was not watched lacks its rows. Without it, the commit
     * brings a rescan. */
    if (!table || (table->state == ZT_TABLE_SUSPENDED && !table->suspension.transaction[0])) {
        zt_writer_unpark(session->writer, NULL);
    }
    session->tables[session->table_count++] =
        table ? table : zt_writer_add_table(session->writer, rules->database, rules->table);
    return true;
}

static void dismiss_unmapped(struct zt_session *session)
{
    struct zt_store_state *state = session->state;
    for (size_t i = state->table_count; i > 0; i--) {
        struct zt_table *table = state->tables[i - 1];
        if (zt_rules_of(session->settings, table)) {
            continue;
        }
        if (table->state == ZT_TABLE_UNLOADED) {
            zt_writer_drop_table(session->writer, table);
            continue;
        }
        if (table->state != ZT_TABLE_SUSPENDED) {
            zt_log_info("%s.%s is no longer mapped; its history is kept", table->database,
                        table->name);
        }
        zt_roster_detach(session, table, "its mapping was removed for a time");
    }
}

bool zt_roster_open(struct zt_session *session, struct zt_error *err)
{
    const struct zt_settings *settings = session->settings;
    session->tables =
        zt_arena_alloc(&session->arena, settings->mapping_count, sizeof(struct zt_table *));
    session->turns =
        zt_arena_alloc(&session->arena, settings->mapping_count, sizeof(struct zt_turn));
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &settings->mappings[i].source;
        if (!enlist(session, rules, err)) {
            return ZT_FAIL_IN(err, "%s.%s", rules->database, rules->table);
        }
    }
    dismiss_unmapped(session);
    return true;
}

/* A definition that does not suit is no failure here: it differs. */
static bool compare_definition(struct zt_session *session, const struct zt_table *table,
                               bool *differs, struct zt_error *err)
{
    struct zt_survey survey = {.source = &session->source, .table = table};
    bool suits = zt_survey_define(&survey, err);
    *differs =
        !suits || survey.has_changed || survey.live.exists != (table->state == ZT_TABLE_FOLLOWED);
    zt_survey_end(&survey);
    return suits || err->kind == ZT_NEEDS_FIX;
}

/* The catalog may be ahead of the position. The DDL is then yet to come, and is waited for. */
static bool review(struct zt_session *session, struct zt_table *table, struct zt_error *err)
{
    struct zt_survey survey = {
        .source = &session->source, .table = table, .position = &session->state->progress.position};
    bool ok = zt_survey_begin(&survey, err);
    if (ok && zt_rewind_disruption(survey.rewind)->has_ddl) {
        session->is_reviewed = false;
    } else if (ok) {
        zt_log_info("%s.%s needs a rescan: its definition or its settings have changed",
                    table->database, table->name);
        zt_ledger_suspend(session->writer, table,
                          (struct zt_suspension){.since = session->state->progress.position_time,
                                                 .cause = "a changed definition or setting",
                                                 .transaction = "",
                                                 .rows_still_fit = true});
    }
    zt_survey_end(&survey);
    return ok;
}

bool zt_roster_review(struct zt_session *session, struct zt_error *err)
{
    session->is_reviewed = true;
    for (size_t i = 0; i < session->table_count; i++) {
        struct zt_table *table = session->tables[i];
        bool differs = false;
        if ((table->state == ZT_TABLE_FOLLOWED || table->state == ZT_TABLE_DROPPED) &&
            (!compare_definition(session, table, &differs, err) ||
             (differs && !review(session, table, err)))) {
            return ZT_FAIL_IN(err, "%s.%s", table->database, table->name);
        }
    }
    return zt_session_commit(session, false, err);
}

bool zt_roster_watch(struct zt_session *session, struct zt_error *err)
{
    zt_arena_free(&session->watch.arena);
    session->watch = (struct zt_watch){0};
    for (size_t i = 0; i < session->table_count; i++) {
        const struct zt_table *table = session->tables[i];
        if (!zt_watch_add(&session->watch, &session->source, table->database, table->name, err)) {
            return false;
        }
    }
    return true;
}
