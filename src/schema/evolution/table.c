#include "schema/evolution/table.h"

#include <strings.h>

#include "base/text.h"
#include "schema/evolution/collation.h"
#include "schema/evolution/constant.h"
#include "schema/evolution/conversion.h"
#include "schema/evolution/foreign_keys.h"
#include "schema/evolution/indexes.h"

/* Others may keep no rows, or someone else's. */
static const struct engine {
    const char *name, *alias;
    bool is_mariadbs;
    bool stores_any_value;
} engines[] = {
    {"InnoDB", "innobase", false, true},
    {"MyISAM", "myisam", false, true},
    {"Aria", "maria", true, true},
    {"MEMORY", "heap", false, false},
};

static const struct engine *find_engine(const struct zt_work *work, const char *name)
{
    for (size_t i = 0; i < ZT_COUNT(engines); i++) {
        if ((strcasecmp(name, engines[i].name) == 0 || strcmp(name, engines[i].alias) == 0) &&
            (!engines[i].is_mariadbs || work->server->is_mariadb)) {
            return &engines[i];
        }
    }
    return NULL;
}

bool zt_engine_is_known(const struct zt_work *work, const char *name)
{
    return find_engine(work, name) != NULL;
}

static bool set_engine(struct zt_revision *revision)
{
    const char *name = revision->action->engine;
    if (!name && revision->action->kind == ZT_ACTION_CREATE) {
        name = revision->work->server->default_engine;
    }
    if (!name || strcasecmp(name, revision->old->engine) == 0) {
        return true;
    }
    const struct engine *engine = find_engine(revision->work, name);
    revision->new.engine = engine ? engine->name : "";
    return engine || zt_give_up(revision->work, ZT_UNKNOWN_ENGINE);
}

static bool set_collation(struct zt_revision *revision, const struct zt_collation **conversion)
{
    struct zt_work *work = revision->work;
    const struct zt_action *action = revision->action;
    const struct zt_collation *collation =
        zt_collation_by_name(work->server, revision->old->collation);
    if (action->conversion.charset) {
        collation = *conversion = zt_collation_resolve(work, &action->conversion, NULL);
    }
    if (!collation && !zt_says_charset(&action->defaults)) {
        return zt_give_up(work, "a default collation that ziptail does not know");
    }
    collation = zt_collation_resolve(work, &action->defaults, collation);
    if (!collation || (action->conversion.charset && collation != *conversion)) {
        return zt_give_up(work, "a default collation beside a conversion to another");
    }
    revision->new.collation = collation->name;
    return true;
}

/* Without explicit_defaults_for_timestamp, the first TIMESTAMP keeps the time of each write unless
 * it says otherwise. Gives that column's index if it is declared so, or else ZT_NOT_FOUND. */
static size_t promote_timestamp(struct zt_revision *revision)
{
    const struct zt_schema *schema = &revision->new.schema;
    size_t first = 0;
    while (first < schema->column_count && schema->columns[first].type != ZT_TYPE_TIMESTAMP) {
        first++;
    }
    const struct zt_column_syntax *said =
        first < schema->column_count ? revision->sources[first].said : NULL;
    if (!said || said->default_value.kind != ZT_LITERAL_NONE || said->traits.has_on_update ||
        said->traits.is_generated || schema->columns[first].is_nullable ||
        zt_has_explicit_timestamps(revision->work)) {
        return ZT_NOT_FOUND;
    }
    revision->new.traits[first].has_on_update = true;
    return first;
}

/* Whether the expression of a generated column may now give something else. */
static bool disturbs_expressions(const struct zt_revision *revision)
{
    const struct zt_schema *old = &revision->old->schema;
    for (size_t i = 0; i < old->column_count; i++) {
        size_t successor = revision->successors[i];
        const struct zt_column *new =
            successor == ZT_NOT_FOUND ? NULL : &revision->new.schema.columns[successor];
        bool keeps_name = new &&zt_text_same_name(new->name, old->columns[i].name);
        bool has_heir = zt_index_get(&revision->by_name,
                                     zt_text_lower(revision->work->arena, old->columns[i].name));
        if ((has_heir && !keeps_name) || (new && !zt_computes_alike(&old->columns[i], new))) {
            return true;
        }
    }
    return false;
}

static const char *judge_added(const struct zt_revision *revision, size_t index, bool is_promoted,
                               struct zt_column_origin *origin)
{
    ZT_LOCAL_BUF(value);
    const struct zt_column_source *source = &revision->sources[index];
    if (is_promoted || source->has_other_default ||
        !zt_put_default(revision->work, &value, &revision->new.schema.columns[index],
                        &source->said->default_value, revision->new.collation)) {
        return "has a default that only the server can work out";
    }
    origin->values = ZT_COLUMN_CONSTANT;
    origin->constant =
        zt_bytes_of(zt_arena_copy(revision->work->arena, value.data, value.size), value.size);
    return NULL;
}

/* Gives the cause if its values are unknown. */
static const char *judge_column(const struct zt_revision *revision, size_t index, bool is_promoted,
                                struct zt_column_origin *origin)
{
    const struct zt_column_source *source = &revision->sources[index];
    const struct zt_column_traits *traits = &revision->new.traits[index];
    const struct zt_column_traits *had =
        source->before == ZT_NOT_FOUND ? NULL : &revision->old->traits[source->before];
    *origin = (struct zt_column_origin){source->before, .values = ZT_COLUMN_UNKNOWN};
    if (source->said && (traits->is_generated || (had && had->is_generated))) {
        return "is or was generated";
    }
    if (traits->is_auto_increment && !(had && had->is_auto_increment)) {
        return "got AUTO_INCREMENT";
    }
    if (!had) {
        return judge_added(revision, index, is_promoted, origin);
    }
    const char *cause = NULL;
    origin->values =
        zt_conversion_judge(revision->work, &revision->old->schema.columns[source->before],
                            &revision->new.schema.columns[index],
                            revision->action->redefines && !revision->action->forbids_copy, &cause);
    return cause;
}

static const char *judge_rows(const struct zt_revision *revision)
{
    if (strcmp(revision->old->engine, revision->new.engine) != 0) {
        const struct engine *from = find_engine(revision->work, revision->old->engine);
        const struct engine *to = find_engine(revision->work, revision->new.engine);
        if (!from || !to || !to->stores_any_value) {
            return "the table moved to or from an engine that may not keep its rows";
        }
    }
    return revision->action->changes_rows;
}

static void judge(const struct zt_revision *revision, size_t promoted, struct zt_evolution *result)
{
    const struct zt_schema *schema = &revision->new.schema;
    const char *of_rows = judge_rows(revision);
    bool only_drops =
        of_rows == revision->action->changes_rows && revision->action->only_drops_rows;
    result->removes_no_row = !of_rows;
    result->adds_no_row = !of_rows || only_drops;
    result->cause = only_drops ? NULL : of_rows;
    for (size_t i = 0; i < schema->column_count; i++) {
        const char *cause = judge_column(revision, i, i == promoted, &result->columns[i]);
        if (cause && !result->cause) {
            result->cause = zt_arena_printf(revision->work->arena, "the column %s %s",
                                            schema->columns[i].name, cause);
        }
    }
    bool recomputes = result->cause || disturbs_expressions(revision);
    for (size_t i = 0; i < schema->column_count; i++) {
        if (!result->adds_no_row || (recomputes && revision->new.traits[i].is_generated)) {
            result->columns[i].values = ZT_COLUMN_UNKNOWN;
            result->cause =
                result->cause ? result->cause : "a generated column may depend on one that changed";
        }
    }
    result->cause = result->cause ? result->cause : of_rows;
    result->values = result->cause ? ZT_VALUES_UNKNOWN : ZT_VALUES_KEPT;
}

static bool revise(struct zt_revision *revision, struct zt_evolution *result)
{
    const struct zt_action *action = revision->action;
    const struct zt_collation *conversion = NULL;
    if (!set_engine(revision) || !set_collation(revision, &conversion) ||
        !zt_columns_revise(revision, conversion) || !zt_indexes_revise(revision) ||
        !zt_foreign_keys_revise(revision)) {
        return false;
    }
    revision->new.is_partitioned = action->adds_partitioning ||
                                   (revision->old->is_partitioned && !action->removes_partitioning);
    size_t promoted = promote_timestamp(revision);
    result->definition = revision->new;
    if (action->kind == ZT_ACTION_ALTER) {
        result->columns = zt_arena_alloc(revision->work->arena, revision->new.schema.column_count,
                                         sizeof *result->columns);
        judge(revision, promoted, result);
    }
    return true;
}

bool zt_table_revise(struct zt_work *work, const struct zt_action *action,
                     const struct zt_definition *old, struct zt_evolution *result)
{
    struct zt_revision revision = {
        .work = work,
        .action = action,
        .old = old,
        .new = {.exists = true, .schema.key_index = "", .engine = old->engine},
    };
    bool ok = revise(&revision, result);
    zt_index_free(&revision.by_name);
    return ok;
}
