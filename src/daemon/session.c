#include "daemon/session.h"

#include "base/log.h"
#include "daemon/mappings/matching.h"
#include "daemon/mappings/newcomers.h"
#include "daemon/mappings/renames.h"
#include "model/renaming.h"
#include "source/requirements.h"
#include "source/visibility.h"
#include "store/cohorts.h"

/* Whether it was known before. */
static bool set_known(struct zt_index *known, struct zt_table_name source, bool is_known)
{
    ZT_LOCAL_BUF(name);
    return zt_index_put(known, zt_table_index_name(&name, source.database, source.table),
                        is_known ? known : NULL);
}

static void drop_unmapped_loads(struct zt_session *session)
{
    for (size_t i = session->main->count; i > 0; i--) {
        const struct zt_member *member = session->main->members[i - 1];
        if (!member->is_mapped && member->table->state == ZT_TABLE_UNLOADED) {
            set_known(&session->known, zt_table_mapped_name(member->table), false);
            zt_cohort_drop(session->main, i - 1);
        }
    }
}

/* What `prune` has confirmed for a merged mapping holds for the shards that come later. */
static void pass_on_retain(struct zt_session *session, const struct zt_mapping *mapping,
                           struct zt_table *newcomer)
{
    const struct zt_store_state *state = zt_writer_state(session->main->writer);
    for (size_t i = 0; !newcomer->retention.confirmed_days && i < state->table_count; i++) {
        const struct zt_table *table = state->tables[i];
        if (table->retention.confirmed_days &&
            zt_pattern_has_shard(mapping->pattern, table, &state->discovery)) {
            newcomer->retention.configured_days = table->retention.configured_days;
            newcomer->retention.confirmed_days = table->retention.confirmed_days;
        }
    }
}

static void add_table(struct zt_session *session, const struct zt_mapping *mapping)
{
    const struct zt_capture_rules *rules = &mapping->source;
    struct zt_table *table = zt_cohort_add(session->main, rules);
    if (mapping->merge != ZT_MERGE_NONE) {
        pass_on_retain(session, mapping, table);
    }
    if (rules->is_matched) {
        table->arrival = zt_known_tables_find(&session->matched, zt_source_name(rules))->arrival;
    }
}

static void log_new_problem(struct zt_session *session, const struct zt_mapping *mapping)
{
    struct zt_error err;
    if (!zt_mapping_check_publishable(mapping, &err) &&
        !zt_index_put(&session->logged, err.message, session)) {
        zt_log_error("%s. Its history is stored meanwhile", err.message);
    }
}

void zt_session_configure(struct zt_session *session, struct zt_configuration *configuration)
{
    configuration = zt_configuration_expand(configuration, &session->matched);
    const struct zt_settings *settings = &configuration->settings;
    ZT_LOCAL_INDEX(seen);
    session->source.settings = settings;
    zt_cohort_configure(session->main, configuration);
    drop_unmapped_loads(session);
    session->mapped_count = 0;
    for (size_t i = 0; i < settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &settings->mappings[i].source;
        session->mapped_count += !set_known(&seen, zt_source_name(rules), true);
        if (!set_known(&session->known, zt_source_name(rules), true)) {
            add_table(session, &settings->mappings[i]);
        }
        log_new_problem(session, &settings->mappings[i]);
    }
    zt_task_queue_configure(session->queue, configuration);
    zt_activity_expand(session->activity, session->exporter, configuration);
    zt_configuration_release(configuration);
}

static void log_warning(const char *message, bool is_warning)
{
    if (is_warning) {
        zt_log_warning("%s", message);
    }
}

static bool connect_source(struct zt_session *session, struct zt_error *err)
{
    const struct zt_settings *settings = &session->connected_under->settings;
    struct zt_findings findings = {.show = log_warning};
    if (!zt_source_open(&session->source, settings, err) ||
        !zt_requirements_check(&session->source, &findings, err)) {
        return false;
    }
    *err = findings.first;
    atomic_store(&session->activity->source_folds_names, session->source.server.folds_names);
    return findings.problems == 0 &&
           zt_matching_check_spellings(settings, session->source.server.folds_names, err);
}

static void show_writers(struct zt_session *session, struct zt_writers *writers)
{
    for (size_t i = 0; i < writers->count; i++) {
        zt_writer_observe(writers->items[i], zt_activity_observer(session->activity));
    }
}

/* Whether the position matters: a load that has stored rows needs it too, but can start over. */
static bool take_stock(struct zt_session *session, struct zt_writers *writers)
{
    bool has_position = zt_writer_state(writers->items[0])->progress.has_position;
    bool matters = zt_writer_state(writers->items[0])->discovery.pattern_count > 0;
    for (size_t w = 0; w < writers->count; w++) {
        const struct zt_store_state *state = zt_writer_state(writers->items[w]);
        for (size_t i = 0; i < state->table_count; i++) {
            const struct zt_table *table = state->tables[i];
            set_known(&session->known, zt_table_mapped_name(table), true);
            matters |= table->state != ZT_TABLE_UNLOADED || table->load_bookmark.size > 0;
        }
    }
    return has_position && matters;
}

static bool jump_to_end(struct zt_session *session, struct zt_error *err)
{
    struct zt_progress *progress = zt_cohort_progress(session->main);
    struct zt_probe probe;
    if (progress->has_position) {
        zt_cohort_detach(session->main, "the source's binlog was lost");
    }
    if (!zt_visible_position(&session->source, &progress->position, err) ||
        !zt_source_probe(&session->source, &probe, err)) {
        return false;
    }
    progress->has_position = true;
    progress->position_time = probe.clock;
    session->is_at_new_position = true;
    return true;
}

/* Each is committed before the main cohort's position jumps, so that none seems to be past it. */
static bool queue_others(struct zt_session *session, struct zt_writers *writers, bool jumps,
                         bool may_resync, struct zt_error *err)
{
    for (size_t i = 1; i < writers->count; i++) {
        struct zt_cohort *cohort = zt_cohort_new(writers->items[i]);
        writers->items[i] = NULL;
        cohort->may_resync = may_resync;
        zt_task_queue_put(session->queue, cohort);
        if (jumps) {
            zt_cohort_detach(cohort, "the source's binlog was lost");
            if (!zt_writer_commit(cohort->writer, false, err)) {
                return false;
            }
        }
    }
    return true;
}

bool zt_session_open(struct zt_session *session, struct zt_session_start start,
                     struct zt_error *err)
{
    ZT_SCOPED(zt_writers_close) struct zt_writers writers = {0};
    atomic_store(&session->activity->removals, 0);
    session->reloads = atomic_load(&session->activity->reloads);
    session->connected_under = zt_activity_configuration(session->activity);
    session->queue = zt_task_queue_new(session->connected_under);
    if (!zt_writers_open(session->store, &writers, err)) {
        return false;
    }
    show_writers(session, &writers);
    if (!connect_source(session, err) ||
        !zt_renames_apply(&writers, &session->connected_under->settings,
                          session->source.server.folds_names, err)) {
        return false;
    }
    bool jumps = !take_stock(session, &writers) || start.starts_over;
    session->main = zt_cohort_new(writers.items[0]);
    writers.items[0] = NULL;
    if (!queue_others(session, &writers, jumps, start.may_resync, err)) {
        return false;
    }
    /* The catalog is searched last, so that no table comes between it and the position. */
    return (!jumps || jump_to_end(session, err)) &&
           zt_newcomers_search(session, session->connected_under, jumps, err) &&
           zt_writer_commit(session->main->writer, true, err);
}

void zt_session_close(struct zt_session *session)
{
    zt_worker_pool_stop(session->workers);
    zt_task_queue_free(session->queue);
    zt_source_close(&session->source);
    zt_cohort_free(session->main);
    zt_index_free(&session->known);
    zt_index_free(&session->logged);
    zt_known_tables_free(&session->matched);
    zt_arena_free(&session->server.arena);
    zt_configuration_release(session->connected_under);
}

void zt_session_start_workers(struct zt_session *session)
{
    if (!session->workers) {
        session->workers = zt_worker_pool_start(
            (struct zt_worker_setup){session->store, session->activity, session->queue,
                                     session->source.identity, session->is_once});
    }
}

bool zt_session_is_outdated(const struct zt_session *session)
{
    return atomic_load_explicit(&session->activity->reloads, memory_order_relaxed) !=
           session->reloads;
}

bool zt_session_reconfigure(struct zt_session *session, struct zt_error *err)
{
    session->reloads = atomic_load(&session->activity->reloads);
    struct zt_configuration *configuration = zt_activity_configuration(session->activity);
    const struct zt_settings *old = &session->connected_under->settings;
    const struct zt_settings *new = &configuration->settings;
    bool stays = zt_same_connection(&old->source, &new->source) &&
                 old->server_id == new->server_id &&
                 old->scan_rows_per_second == new->scan_rows_per_second;
    /* Records change hands only while no worker has any. */
    bool renames = zt_renames_differ(&session->main->configuration->settings, new);
    bool ok = stays && !renames ? zt_newcomers_search(session, configuration, false, err)
                                : ZT_FAIL(err, ZT_UNREACHABLE,
                                          stays ? "`renamed_from` has changed"
                                                : "the settings under `source` have changed");
    if (ok) {
        zt_worker_pool_reconfigure(session->workers, &session->main->configuration->settings);
    }
    zt_configuration_release(configuration);
    return ok;
}

bool zt_session_absorb(struct zt_session *session, struct zt_cohort *cohort, struct zt_error *err)
{
    /* A worker may have retired a history, under a new name. */
    for (size_t i = 0; i < cohort->count; i++) {
        set_known(&session->known, zt_table_mapped_name(cohort->members[i]->table), true);
    }
    if (!zt_cohort_absorb(session->main, cohort, err)) {
        return false;
    }
    zt_newcomers_settle(session);
    drop_unmapped_loads(session);
    return true;
}
