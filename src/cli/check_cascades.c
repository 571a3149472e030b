#include "cli/check_cascades.h"

#include "reconcile/survey.h"
#include "schema/ancestry.h"
#include "source/ancestors.h"

static const struct zt_capture_rules *rules_of_parent(const struct zt_source *source,
                                                      const struct zt_foreign_key *key)
{
    for (size_t i = 0; i < source->settings->mapping_count; i++) {
        const struct zt_capture_rules *rules = &source->settings->mappings[i].source;
        if (zt_foreign_key_is_to(key, rules->database, rules->table, source->server.folds_names)) {
            return rules;
        }
    }
    return NULL;
}

/* For a parent that is itself changed by cascades. Its own check tells of its other faults. */
static const char *obstacle_in_middle(struct zt_source *source, struct zt_arena *arena,
                                      const struct zt_table *table,
                                      const struct zt_foreign_key *key)
{
    const struct zt_capture_rules *rules = rules_of_parent(source, key);
    if (!rules || rules->soft_delete_column) {
        return zt_arena_printf(arena, "cascades pass through %s.%s, which %s", key->parent_database,
                               key->parent_table, rules ? "has soft_delete" : "is not mapped");
    }
    struct zt_table middle = {.database = rules->database, .name = rules->table};
    struct zt_survey survey = {.source = source, .table = &middle};
    struct zt_error ignored;
    const char *obstacle =
        zt_survey_define(&survey, &ignored)
            ? zt_obstacle_to_matching(arena, table, key, zt_table_schema(&survey.draft))
            : NULL;
    zt_survey_end(&survey);
    return obstacle;
}

static const char *find_obstacle(struct zt_source *source, struct zt_arena *arena,
                                 const struct zt_table *table, const struct zt_foreign_key *key)
{
    struct zt_routes routes = zt_routes_find(arena, table, key, source->server.folds_names);
    for (size_t i = 0; i < routes.count; i++) {
        const struct zt_foreign_key *step = routes.items[i].key;
        if (!routes.items[i].parent->exists) {
            return zt_arena_printf(arena,
                                   "ziptail cannot read %s.%s, nor see what cascades into it in "
                                   "turn: if it exists and is not system-versioned, GRANT SELECT "
                                   "on that table to source.user",
                                   step->parent_database, step->parent_table);
        }
    }
    const struct zt_definition *parent = routes.items->parent;
    bool is_to_itself = parent == &table->definition;
    bool sets =
        key->on_delete == ZT_FK_SET_NULL || (key->on_update != ZT_FK_RESTRICT && !is_to_itself);
    const char *obstacle = zt_obstacle_to_matching(arena, table, key, &parent->schema);
    if (!obstacle && sets) {
        obstacle = zt_obstacle_to_setting(arena, table, key);
    }
    if (!obstacle && zt_source_is_mysql_5(source)) {
        obstacle = zt_obstacle_in_mysql_5(table, key, source->server.folds_names);
    }
    if (!obstacle && (key->on_delete == ZT_FK_SET_DEFAULT || key->on_update == ZT_FK_SET_DEFAULT)) {
        obstacle = "its foreign key says SET DEFAULT";
    }
    if (!obstacle && (routes.count > 1 || is_to_itself)) {
        obstacle = obstacle_in_middle(source, arena, table, key);
    }
    return obstacle;
}

bool zt_check_cascades(struct zt_source *source, const struct zt_table *live,
                       struct zt_findings *findings, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    struct zt_table table = *live;
    zt_ancestry_forget(&arena, &table);
    if (!zt_ancestors_define(source, &arena, &table, &(struct zt_log_place){0}, 0, true, err)) {
        return false;
    }
    for (size_t i = 0; !source->logs_cascades && i < table.definition.foreign_key_count; i++) {
        const struct zt_foreign_key *key = &table.definition.foreign_keys[i];
        const char *obstacle =
            zt_foreign_key_acts(key) ? find_obstacle(source, &arena, &table, key) : NULL;
        if (obstacle) {
            zt_findings_warning(findings,
                                "%s.%s: foreign keys cascade changes of %s.%s into it, and the "
                                "source does not log those rows; rescans will find and date them "
                                "later, since %s",
                                table.database, table.name, key->parent_database, key->parent_table,
                                obstacle);
        }
    }
    return true;
}
