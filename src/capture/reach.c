#include "capture/reach.h"

#include "base/text.h"
#include "schema/statement/dml.h"

struct marker {
    struct zt_text_reach *reach;
    struct zt_arena *arena;
    const struct zt_watch *watch;
};

static void mark_table(struct marker marker, size_t index)
{
    if (!marker.reach->tables) {
        marker.reach->tables =
            zt_arena_alloc(marker.arena, marker.watch->followed_count, sizeof(bool));
    }
    marker.reach->tables[index] = true;
}

/* With all that it cascades into. Accepts NULL. */
static void mark(struct marker marker, const struct zt_watched *watched)
{
    for (const struct zt_watched *each = watched; each && each->is_followed; each = each->twin) {
        mark_table(marker, each->index);
    }
    for (size_t i = 0; watched && i < watched->descendant_count; i++) {
        mark_table(marker, watched->descendants[i].table);
    }
}

/* NULL stands for all of them. */
static void mark_database(struct marker marker, const char *database)
{
    const struct zt_watch *watch = marker.watch;
    if (database && !zt_watch_has_database(watch, database)) {
        return;
    }
    for (size_t i = 0; i < watch->name_count; i++) {
        if (!database || zt_watched_is_named(watch, watch->names[i], database, NULL)) {
            mark(marker, watch->names[i]);
        }
    }
}

/* The watch has only one cohort's tables. */
static bool is_mapped(const struct zt_watch *watch, const struct zt_dml_target *target)
{
    for (size_t i = 0; i < watch->settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &watch->settings->mappings[i].source;
        struct zt_watched name = {.database = zt_bytes_text(rules->database),
                                  .table = zt_bytes_text(rules->table)};
        if (zt_watched_is_named(watch, &name, target->database, target->table)) {
            return true;
        }
    }
    return false;
}

/* NULL if the user vouches for all of them. */
static const struct zt_dml_target *first_not_ignored(const struct zt_watch *watch,
                                                     const struct zt_dml *dml)
{
    for (size_t i = 0; i < dml->target_count; i++) {
        const struct zt_dml_target *target = &dml->targets[i];
        if (!zt_patterns_match(watch->settings->ignore_statements_on, target->database,
                               target->table, watch->folds_names) ||
            is_mapped(watch, target)) {
            return target;
        }
    }
    return NULL;
}

static const char *advise(struct zt_arena *arena, const struct zt_dml *dml,
                          const struct zt_dml_target *culprit)
{
    ZT_LOCAL_BUF(text);
    if (dml->target_count > 0) {
        culprit = culprit ? culprit : dml->targets;
        zt_buf_printf(&text, "It writes %s.%s", culprit->database, culprit->table);
    } else {
        zt_buf_add_text(&text, "Its text does not say which table it writes");
    }
    zt_buf_add_text(&text, ". Have that client use binlog_format=ROW; an unmapped table whose "
                           "writes change no mapped one can go under source.ignore_statements_on");
    return zt_arena_text(arena, zt_buf_text(&text));
}

void zt_text_reach_add(struct zt_text_reach *reach, struct zt_arena *arena,
                       const struct zt_watch *watch, const struct zt_query_event *query,
                       const struct zt_statement_input *input)
{
    ZT_LOCAL_ARENA(scratch);
    struct marker marker = {reach, arena, watch};
    struct zt_dml dml = zt_dml_read(&scratch, input);
    for (size_t i = 0; i < dml.target_count; i++) {
        mark(marker, zt_watch_find(watch, zt_bytes_text(dml.targets[i].database),
                                   zt_bytes_text(dml.targets[i].table)));
    }
    const struct zt_dml_target *culprit = first_not_ignored(watch, &dml);
    bool is_ignored = dml.target_count > 0 && !culprit;
    /* So 5.7 notes that a restart has emptied a MEMORY table. A client's DELETE has a list. */
    bool is_servers_own =
        dml.kind == ZT_DML_DELETE_ALL && watch->is_mysql_5 && !query->databases.is_given;
    if (!is_ignored && !is_servers_own) {
        struct zt_bytes names = query->databases.names;
        if (dml.kind == ZT_DML_UNKNOWN || names.size == 0) {
            mark_database(marker, NULL);
        }
        for (size_t at = 0; at < names.size; at += strlen((const char *)names.data + at) + 1) {
            mark_database(marker, (const char *)names.data + at);
        }
    }
    if (reach->tables && !reach->advice) {
        reach->advice = advise(arena, &dml, culprit);
    }
}
