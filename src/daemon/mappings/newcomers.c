#include "daemon/mappings/newcomers.h"

#include "base/log.h"
#include "base/text.h"
#include "capture/arrivals.h"
#include "daemon/mappings/matching.h"
#include "model/renaming.h"
#include "schema/key_choice.h"
#include "schema/statement/syntax.h"
#include "source/requirements.h"

static struct zt_discovery *discovery_of(struct zt_session *session)
{
    return &zt_writer_state(session->main->writer)->discovery;
}

static void set_skipped(struct zt_session *session, struct zt_table_name name, const char *reason)
{
    struct zt_discovery *discovery = discovery_of(session);
    const struct zt_skipped *old = zt_discovery_find_skipped(discovery, name);
    if (zt_same_text(old ? old->reason : NULL, reason)) {
        return;
    }
    if (reason) {
        zt_log_warning("%s.%s is skipped: %s", name.database, name.table, reason);
    }
    zt_discovery_skip(zt_writer_save_discovery(session->main->writer), discovery, name, reason);
}

static void note_search(struct zt_session *session, const struct zt_matches *matches,
                        bool has_jumped)
{
    struct zt_arena *arena = zt_writer_save_discovery(session->main->writer);
    struct zt_discovery *discovery = discovery_of(session);
    const struct zt_discovery *found = &session->matched.discovery;
    discovery->folds_names = found->folds_names;
    for (size_t i = discovery->pattern_count; i < found->pattern_count; i++) {
        *ZT_APPEND(arena, discovery->patterns, discovery->pattern_count) =
            zt_arena_text(arena, found->patterns[i]);
    }
    /* The others are as of our position, where the catalog may be ahead. */
    for (size_t i = 0; i < matches->database_count; i++) {
        const struct zt_database *database = &matches->databases[i];
        const struct zt_database *old = zt_discovery_find_database(discovery, database->name);
        if (!old || !old->collation || has_jumped) {
            zt_discovery_note_database(arena, discovery, database->name, database->collation);
        }
    }
}

/* One that is gone from the catalog may yet get a key on the way there. */
static void forget_skipped(struct zt_session *session, const struct zt_matches *matches,
                           bool has_jumped)
{
    const struct zt_settings *settings = &session->main->configuration->settings;
    struct zt_discovery *discovery = discovery_of(session);
    ZT_LOCAL_BUF(key);
    for (size_t i = discovery->skipped_count; i-- > 0;) {
        struct zt_table_name name = discovery->skipped[i].name;
        bool is_listed =
            zt_index_get(&matches->names, zt_table_index_name(&key, name.database, name.table));
        if (!zt_settings_find_pattern(settings, name, discovery->folds_names) ||
            (has_jumped && !is_listed)) {
            set_skipped(session, name, NULL);
        }
    }
}

/* Nothing keeps their collations up any more. */
static void forget_databases(struct zt_session *session, const struct zt_settings *settings)
{
    struct zt_discovery *discovery = discovery_of(session);
    for (size_t i = discovery->database_count; i-- > 0;) {
        if (!zt_settings_match_database(settings, discovery->databases[i].name,
                                        discovery->folds_names)) {
            zt_writer_save_discovery(session->main->writer);
            discovery->databases[i] = discovery->databases[--discovery->database_count];
        }
    }
}

/* Their CREATE may lie ahead, and then no load is needed. */
static bool delay_loads(struct zt_session *session, struct zt_error *err)
{
    struct zt_probe probe;
    if (!zt_source_probe(&session->source, &probe, err)) {
        return false;
    }
    for (size_t i = 0; i < session->main->count; i++) {
        struct zt_member *member = session->main->members[i];
        if (member->table->arrival.is_late && zt_member_needs_no_log(member, NULL)) {
            member->schedule.not_before = probe.end;
        }
    }
    return true;
}

bool zt_newcomers_search(struct zt_session *session, struct zt_configuration *reading,
                         bool has_jumped, struct zt_error *err)
{
    forget_databases(session, &reading->settings);
    if (reading->settings.pattern_count == 0) {
        zt_session_configure(session, reading);
        return true;
    }
    ZT_SCOPED(zt_matches_free) struct zt_matches matches = {0};
    struct zt_view *view = zt_view_open(session->store, err);
    bool ok = view && zt_matching_search(&session->source, &reading->settings, zt_view_state(view),
                                         &session->matched, &matches, err);
    zt_view_close(view);
    if (!ok) {
        return false;
    }
    note_search(session, &matches, has_jumped);
    zt_session_configure(session, reading);
    forget_skipped(session, &matches, has_jumped);
    const struct zt_settings *settings = &session->main->configuration->settings;
    for (size_t i = 0; i < settings->pattern_count; i++) {
        ZT_LOCAL_ARENA(arena);
        const char *warning = zt_pattern_warning(&arena, &settings->patterns[i]);
        if (warning) {
            zt_log_warning("%s", warning);
        }
    }
    return zt_requirements_allow_filters(&session->source, err) && delay_loads(session, err);
}

static struct zt_member *find_member(struct zt_session *session, struct zt_table_name name)
{
    for (size_t i = session->main->count; i-- > 0;) {
        struct zt_member *member = session->main->members[i];
        if (member->is_mapped && zt_table_name_equal(zt_table_own_name(member->table), name,
                                                     session->source.server.folds_names)) {
            return member;
        }
    }
    return NULL;
}

struct arrival {
    struct zt_table_name name;
    struct zt_evolution evolution;
};

struct admission {
    struct zt_session *session;
    struct zt_announcement announcement;
    struct arrival *arrivals;
    size_t count;
    bool has_changed;
    struct zt_arena arena;
};

/* Whether the statement makes a table under that name, or renames one to it. */
static bool brings(const struct zt_statement *statement, struct zt_table_name name,
                   bool folds_names)
{
    for (size_t i = 0; i < statement->action_count; i++) {
        const struct zt_action *action = &statement->actions[i];
        bool creates = action->kind == ZT_ACTION_CREATE || action->kind == ZT_ACTION_CREATE_LIKE;
        if ((creates || zt_action_renames(action)) &&
            zt_table_name_equal(creates ? action->name : action->other, name, folds_names)) {
            return true;
        }
    }
    return false;
}

/* A load would find that out too, but a target in a matched database makes tables every day. */
static bool is_published(const struct zt_announcement *announcement,
                         const struct zt_evolution *evolution)
{
    static const char comment[] = "'" ZT_PUBLISHED_COMMENT;
    struct zt_bytes text = announcement->entry->input.text;
    return memmem(text.data, text.size, comment, sizeof comment - 1) ||
           (evolution->origin.table && zt_name_is_ziptails(evolution->origin.table));
}

static void take_drop(struct zt_session *session, struct zt_table_name name)
{
    struct zt_discovery *discovery = discovery_of(session);
    for (size_t i = discovery->skipped_count; i-- > 0;) {
        struct zt_table_name skipped = discovery->skipped[i].name;
        if (zt_table_name_equal(
                skipped,
                (struct zt_table_name){name.database, name.table ? name.table : skipped.table},
                discovery->folds_names)) {
            set_skipped(session, skipped, NULL);
        }
    }
}

static void take_touch(struct admission *admission, const struct zt_touch *touch)
{
    struct zt_session *session = admission->session;
    struct zt_table_name name = {touch->database, touch->table};
    bool folds_names = session->source.server.folds_names;
    if (touch->effect == ZT_EFFECT_DROPPED) {
        take_drop(session, name);
        return;
    }
    /* The log has it as it was typed, and the catalog will have it like this. */
    if (folds_names) {
        name = (struct zt_table_name){zt_text_lower(&admission->arena, name.database),
                                      zt_text_lower(&admission->arena, name.table)};
    }
    const struct zt_table_pattern *pattern =
        zt_settings_find_pattern(&session->main->configuration->settings, name, folds_names);
    if (!pattern || touch->effect == ZT_EFFECT_EMPTIED) {
        return;
    }
    struct zt_known_table *known = zt_known_tables_find(&session->matched, name);
    const struct zt_member *member = find_member(session, name);
    if (member ? member->table->state != ZT_TABLE_UNLOADED : known != NULL) {
        if (known) {
            known->is_touched = true;
        }
        return;
    }
    bool is_skipped = zt_discovery_find_skipped(discovery_of(session), name);
    bool was_there = is_skipped || (member && !member->table->arrival.is_late);
    if (touch->is_conditional
            ? was_there
            : !is_skipped && !brings(admission->announcement.statement, name, folds_names)) {
        return;
    }
    struct zt_evolution evolution =
        zt_arrival_evolve(&admission->arena, &admission->announcement, name);
    struct zt_error keyless;
    if (is_published(&admission->announcement, &evolution)) {
        return;
    }
    if (evolution.is_known && evolution.definition.exists &&
        !zt_key_is_usable(&pattern->model.source, &evolution.definition, &keyless)) {
        set_skipped(session, name, keyless.message);
        return;
    }
    *ZT_APPEND(&admission->arena, admission->arrivals, admission->count) =
        (struct arrival){name, evolution};
}

/* A pattern's first table, or one that has the column, may change the verdict on its lists. */
static bool check_columns(struct zt_session *session, struct zt_table_name name, bool *is_news,
                          struct zt_error *err)
{
    const struct zt_settings *settings = &session->main->configuration->settings;
    for (size_t i = 0; i < settings->pattern_count; i++) {
        const struct zt_table_pattern *pattern = &settings->patterns[i];
        if ((pattern->mapping_count > 0 && !pattern->mappings->source.unknown_column) ||
            !zt_pattern_takes(settings, pattern, name, session->source.server.folds_names)) {
            continue;
        }
        *is_news = true;
        if (!zt_matching_check_columns(&session->source, settings, pattern, NULL, &session->matched,
                                       err)) {
            return false;
        }
    }
    return true;
}

static bool admit(struct admission *admission, struct zt_error *err)
{
    struct zt_session *session = admission->session;
    /* While ziptail catches up, the catalog has told it of most. */
    bool is_news = false;
    for (size_t i = 0; i < admission->count; i++) {
        struct zt_table_name name = admission->arrivals[i].name;
        struct zt_known_table *known = zt_known_tables_find(&session->matched, name);
        is_news |= !known || !known->arrival.is_late;
        known = known ? known : zt_known_tables_add(&session->matched, name, true);
        known->arrival.is_late = true;
        if (!check_columns(session, name, &is_news, err)) {
            return false;
        }
    }
    if (is_news) {
        zt_session_configure(session, session->main->configuration);
    }
    for (size_t i = 0; i < admission->count; i++) {
        const struct arrival *arrival = &admission->arrivals[i];
        struct zt_member *member = find_member(session, arrival->name);
        if (!member) {
            continue; /* its record is in another cohort */
        }
        member->schedule = (struct zt_schedule){0};
        member->has_ancestors = false;
        member->table->arrival.is_late = true;
        zt_arrival_begin(&admission->announcement, &session->main->configuration->settings,
                         member->table, &arrival->evolution);
        if (member->table->state != ZT_TABLE_UNLOADED) {
            set_skipped(session, arrival->name, NULL);
        }
    }
    admission->has_changed = true;
    return true;
}

static bool take_statement(struct admission *admission, const struct zt_ddl_entry *entry,
                           struct zt_error *err)
{
    struct zt_statement statement = zt_statement_read(&admission->arena, &entry->input);
    admission->announcement.entry = entry;
    admission->announcement.statement = &statement;
    admission->arrivals = NULL;
    admission->count = 0;
    if (statement.action_count > 0 && !statement.actions->name.table) {
        zt_arrivals_follow_database(&admission->announcement, statement.actions->name.database);
    }
    for (size_t i = 0; i < statement.touch_count; i++) {
        take_touch(admission, &statement.touches[i]);
    }
    bool ok = admission->count == 0 || admit(admission, err);
    admission->announcement.entry = NULL;
    admission->announcement.statement = NULL;
    return ok;
}

bool zt_newcomers_take(struct zt_session *session, const struct zt_transaction *transaction,
                       bool *has_changed, struct zt_error *err)
{
    struct admission admission = {
        .session = session,
        .announcement = {
            .transaction = transaction,
            .server = zt_server_settings_get(&session->server, session->source.sql, err),
            .writer = session->main->writer,
        }};
    bool ok = admission.announcement.server;
    for (struct zt_reader in = zt_reader_of(zt_buf_bytes(&transaction->announcements));
         ok && in.left > 0;) {
        struct zt_entry entry;
        ok = zt_entry_read(&in, &entry) ? take_statement(&admission, &entry.ddl, err)
                                        : zt_fail_as_damaged_transaction(err);
    }
    *has_changed = admission.has_changed;
    zt_arena_free(&admission.arena);
    return ok;
}

void zt_newcomers_settle(struct zt_session *session)
{
    bool has_changed = false;
    bool has_skipped = discovery_of(session)->skipped_count > 0;
    for (size_t i = 0; i < session->main->count; i++) {
        struct zt_member *member = session->main->members[i];
        struct zt_table_name name = zt_table_mapped_name(member->table);
        if (!member->is_passed_over) {
            if (has_skipped && member->was_away && member->table->state != ZT_TABLE_UNLOADED) {
                set_skipped(session, name, NULL);
            }
            member->was_away = false;
            continue;
        }
        struct zt_known_table *known = zt_known_tables_find(&session->matched, name);
        if (known && known->is_touched) {
            known->is_touched = member->is_passed_over = false;
            member->is_mapped = true;
            continue;
        }
        set_skipped(session, name, member->skip_reason);
        if (known) {
            known->is_gone = has_changed = true;
        }
    }
    if (has_changed) {
        zt_session_configure(session, session->main->configuration);
    }
}
