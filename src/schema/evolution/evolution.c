#include "schema/evolution/evolution.h"

#include "schema/evolution/collation.h"
#include "schema/evolution/foreign_keys.h"
#include "schema/evolution/table.h"

#define UNKNOWN_BEFORE "its definition was not known before"

struct question {
    struct zt_work work;
    const struct zt_statement *statement;
    const struct zt_evolution_context *context;
    struct zt_evolution result;
};

static bool concerns(const struct zt_work *work, const struct zt_action *action,
                     struct zt_table_name name)
{
    if (action->kind == ZT_ACTION_DROP && !action->name.table) {
        return zt_names_match(work, action->name.database, name.database);
    }
    return zt_tables_match(work, action->name, name);
}

/* Walks back from the name. Sets the origin, and gives the action that made, changed or removed
 * the table, or NULL if it was at most renamed. */
static const struct zt_action *trace_back(struct question *question, struct zt_table_name name)
{
    const struct zt_statement *statement = question->statement;
    question->result.origin = name;
    for (size_t i = statement->action_count; i-- > 0;) {
        const struct zt_action *action = &statement->actions[i];
        struct zt_table_name *origin = &question->result.origin;
        if (zt_action_renames(action) && zt_tables_match(&question->work, action->other, *origin)) {
            *origin = action->name;
            if (action->kind == ZT_ACTION_ALTER) {
                return action;
            }
        } else if (concerns(&question->work, action, *origin)) {
            static const struct zt_action removal = {.kind = ZT_ACTION_DROP};
            return zt_action_renames(action) ? &removal : action;
        }
    }
    return NULL;
}

static struct zt_table_name trace_on(const struct question *question, struct zt_table_name name)
{
    for (size_t i = 0; i < question->statement->action_count; i++) {
        const struct zt_action *action = &question->statement->actions[i];
        if (!concerns(&question->work, action, name)) {
            continue;
        }
        if (zt_action_renames(action)) {
            name = action->other;
        } else if (action->kind != ZT_ACTION_ALTER && action->kind != ZT_ACTION_TRUNCATE &&
                   !action->is_conditional) {
            return (struct zt_table_name){0};
        }
    }
    return name;
}

static const struct zt_definition *find(const struct question *question, struct zt_table_name name)
{
    return question->context->find_table(question->context->owner, name);
}

/* For a table that has no past, or whose columns are all as they were. */
static void set_columns(struct question *question, bool are_old)
{
    struct zt_evolution *result = &question->result;
    size_t count = result->definition.schema.column_count;
    result->columns = zt_arena_alloc(question->work.arena, count, sizeof *result->columns);
    for (size_t i = 0; i < count; i++) {
        result->columns[i].before = are_old ? i : ZT_NOT_FOUND;
        result->columns[i].values = are_old ? ZT_COLUMN_SAME : ZT_COLUMN_UNKNOWN;
    }
}

static bool create(struct question *question, const struct zt_action *action)
{
    const struct zt_evolution_context *context = question->context;
    struct zt_work *work = &question->work;
    struct zt_evolution *result = &question->result;
    result->origin = (struct zt_table_name){0};
    if (action->doubt) {
        return zt_give_up(work, action->doubt);
    }
    if (action->kind == ZT_ACTION_CREATE_LIKE) {
        const struct zt_definition *model = find(question, action->other);
        if (!model || !model->exists) {
            return zt_give_up(work, "it is like a table whose definition is not known");
        }
        result->definition = *model;
        result->definition.foreign_key_count = 0;
        /* Such as MERGE and FEDERATED, which show other tables' rows at once. */
        if (!zt_engine_is_known(work, model->engine)) {
            return zt_give_up(work, ZT_UNKNOWN_ENGINE);
        }
    } else {
        const char *collation =
            context->find_database_collation(context->owner, action->name.database);
        struct zt_definition blank = zt_definition_absent();
        blank.collation = collation ? collation : "";
        if (!zt_table_revise(work, action, &blank, result)) {
            return false;
        }
    }
    result->values = ZT_VALUES_NONE;
    set_columns(question, false);
    return true;
}

/* The table was there, and `action` is NULL or does not replace it. */
static bool go_on(struct question *question, const struct zt_action *action,
                  const struct zt_definition *found, struct zt_table_name name)
{
    struct zt_work *work = &question->work;
    struct zt_evolution *result = &question->result;
    struct zt_definition old = zt_definition_copy(work->arena, found);
    zt_foreign_keys_follow_columns(work, question->statement, &old);
    if (action && action->kind == ZT_ACTION_ALTER) {
        if (action->doubt ? !zt_give_up(work, action->doubt)
                          : !zt_table_revise(work, action, &old, result)) {
            return false;
        }
    } else {
        result->definition = old;
        result->values =
            action && action->kind == ZT_ACTION_TRUNCATE ? ZT_VALUES_NONE : ZT_VALUES_KEPT;
        result->adds_no_row = true;
        result->removes_no_row = result->values == ZT_VALUES_KEPT;
        set_columns(question, true);
    }
    return zt_foreign_keys_follow_tables(work, question->statement, &result->definition,
                                         result->origin, name);
}

static bool leave_absent(struct zt_evolution *result)
{
    result->origin = (struct zt_table_name){0};
    result->values = ZT_VALUES_NONE;
    return true;
}

static bool answer(struct question *question, struct zt_table_name name)
{
    struct zt_work *work = &question->work;
    struct zt_evolution *result = &question->result;
    const struct zt_action *action = trace_back(question, name);
    bool is_renamed = !zt_tables_match(work, result->origin, name);
    /* With IF EXISTS, MariaDB logs a rename whose table is missing, and the target stays. */
    if (action && action->kind == ZT_ACTION_DROP) {
        return is_renamed ? zt_give_up(work, ZT_MISFIT) : leave_absent(result);
    }
    const struct zt_definition *old = find(question, result->origin);
    if (action && (action->kind == ZT_ACTION_CREATE || action->kind == ZT_ACTION_CREATE_LIKE) &&
        (!action->is_conditional || (old && !old->exists))) {
        return create(question, action);
    }
    if (!old) {
        if (action && action->kind == ZT_ACTION_TRUNCATE) {
            result->values = ZT_VALUES_NONE;
        }
        return zt_give_up(work, UNKNOWN_BEFORE);
    }
    if (!old->exists) {
        return is_renamed || action ? zt_give_up(work, ZT_MISFIT) : leave_absent(result);
    }
    return go_on(question, action, old, name);
}

/* So that the arena of a definition that is kept holds none of the work. */
static struct zt_evolution copy_result(struct zt_arena *arena, const struct zt_evolution *result)
{
    struct zt_evolution copy = *result;
    size_t count = result->definition.schema.column_count;
    copy.origin = zt_table_name_copy(arena, result->origin);
    copy.successor = zt_table_name_copy(arena, result->successor);
    copy.definition = zt_definition_copy(arena, &result->definition);
    copy.cause = result->cause ? zt_arena_text(arena, result->cause) : NULL;
    copy.columns = (void *)zt_arena_copy(arena, result->columns, count * sizeof *copy.columns);
    for (size_t i = 0; i < count; i++) {
        struct zt_bytes *constant = &copy.columns[i].constant;
        constant->data = (void *)zt_arena_copy(arena, constant->data, constant->size);
    }
    return copy;
}

struct zt_evolution zt_evolve_table(struct zt_arena *arena, const struct zt_statement *statement,
                                    const struct zt_evolution_context *context,
                                    struct zt_table_name name)
{
    ZT_LOCAL_ARENA(scratch);
    struct question question = {
        .work = {&scratch, context->server, .session = &context->session},
        .statement = statement,
        .context = context,
        .result.definition = zt_definition_absent(),
    };
    struct zt_evolution *result = &question.result;
    result->successor = trace_on(&question, name);
    result->is_known = answer(&question, name);
    if (!result->is_known) {
        result->definition = zt_definition_absent();
        result->cause = question.work.doubt;
        result->values = result->values == ZT_VALUES_NONE ? ZT_VALUES_NONE : ZT_VALUES_UNKNOWN;
    }
    return copy_result(arena, result);
}

struct zt_table_name zt_evolve_name(const struct zt_statement *statement, struct zt_table_name name,
                                    bool folds_names)
{
    struct zt_server_settings server = {.folds_names = folds_names};
    return trace_on(&(struct question){.work.server = &server, .statement = statement}, name);
}

const char *zt_evolve_database(struct zt_arena *arena, const struct zt_statement *statement,
                               const struct zt_evolution_context *context, const char *database)
{
    ZT_LOCAL_ARENA(scratch);
    const struct zt_server_settings *server = context->server;
    struct zt_work work = {&scratch, server, .session = &context->session};
    const char *before = context->find_database_collation(context->owner, database);
    const struct zt_collation *collation = zt_collation_by_name(server, before);
    for (size_t i = 0; i < statement->action_count; i++) {
        const struct zt_action *action = &statement->actions[i];
        /* A server may log IF NOT EXISTS for a database that was there. */
        if (action->name.table || !zt_names_match(&work, action->name.database, database) ||
            action->is_conditional) {
            continue;
        }
        if (action->kind == ZT_ACTION_CREATE_DATABASE) {
            collation = zt_collation_by_id(server, context->session.server_collation);
        }
        collation = action->doubt || action->kind == ZT_ACTION_DROP
                        ? NULL
                        : zt_collation_resolve(&work, &action->defaults, collation);
    }
    return collation ? zt_arena_text(arena, collation->name) : NULL;
}
