#include "schema/evolution/foreign_keys.h"

#include "base/text.h"

#define HEEDS_INLINE_KEYS 90000    /* the version from which MySQL does */
#define NEVER_NAMES_BY_INDEX 80016 /* likewise */
#define MARIADB_NAMES_BY_NUMBER 120100

const struct zt_foreign_key *zt_foreign_key_find(const struct zt_definition *definition,
                                                 const char *name)
{
    for (size_t i = 0; name && i < definition->foreign_key_count; i++) {
        if (zt_text_same_name(definition->foreign_keys[i].name, name)) {
            return &definition->foreign_keys[i];
        }
    }
    return NULL;
}

static const char *said_name(const struct zt_work *work, const struct zt_clause *clause)
{
    const char *constraint = clause->key->constraint;
    return constraint || !work->server->is_mariadb ? constraint : clause->name;
}

bool zt_adds_foreign_key(const struct zt_revision *revision, const struct zt_clause *clause)
{
    const struct zt_work *work = revision->work;
    return clause->kind == ZT_CLAUSE_ADD_FOREIGN_KEY &&
           (!clause->key->is_inline || work->server->is_mariadb ||
            zt_is_mysql_from(work, HEEDS_INLINE_KEYS)) &&
           !(clause->is_conditional && zt_foreign_key_find(revision->old, said_name(work, clause)));
}

static const char *as_stored(const struct zt_work *work, const char *name)
{
    return work->server->folds_names ? zt_text_lower(work->arena, name) : name;
}

/* What follows "TABLE_ibfk_" in a name of the kind that the server makes up; or NULL. */
static const char *made_up_ending(const struct zt_work *work, const char *name, const char *table)
{
    const char *stem = zt_arena_printf(work->arena, "%s_ibfk_", as_stored(work, table));
    return strncmp(name, stem, strlen(stem)) == 0 && name[strlen(stem)] ? name + strlen(stem)
                                                                        : NULL;
}

static uint64_t highest_number(const struct zt_revision *revision)
{
    uint64_t highest = 0;
    for (size_t i = 0; i < revision->old->foreign_key_count; i++) {
        const char *ending = made_up_ending(revision->work, revision->old->foreign_keys[i].name,
                                            revision->action->name.table);
        uint64_t number = 0;
        if (ending && ending[0] != '0' && zt_text_to_number(zt_bytes_text(ending), &number)) {
            highest = ZT_MAX(highest, number);
        }
    }
    return highest;
}

static const char *name_of(struct zt_revision *revision, const struct zt_clause *clause,
                           uint64_t *number)
{
    struct zt_work *work = revision->work;
    const struct zt_server_settings *server = work->server;
    const char *name = said_name(work, clause);
    /* MariaDB and an older MySQL take the index's name if they alter in place. */
    bool may_take_index_name = revision->action->kind == ZT_ACTION_ALTER && clause->name &&
                               !zt_is_mysql_from(work, NEVER_NAMES_BY_INDEX);
    if ((may_take_index_name && (!name || strcmp(name, clause->name) != 0)) ||
        (!name && server->is_mariadb && server->version >= MARIADB_NAMES_BY_NUMBER)) {
        zt_give_up(work, "a foreign key whose name the server chose");
        return NULL;
    }
    if (name) {
        return name;
    }
    return zt_arena_printf(work->arena, "%s_ibfk_%llu",
                           as_stored(work, revision->action->name.table),
                           (unsigned long long)++*number);
}

static enum zt_referential_action as_taken(const struct zt_work *work,
                                           enum zt_referential_action action)
{
    return action == ZT_FK_SET_DEFAULT && !zt_is_mysql_from(work, 80000) ? ZT_FK_RESTRICT : action;
}

static bool add(struct zt_revision *revision, const struct zt_clause *clause, uint64_t *number)
{
    struct zt_work *work = revision->work;
    const struct zt_action *action = revision->action;
    const struct zt_key_syntax *said = clause->key;
    const char *database = said->parent.database;
    if (said->parent_part_count != said->part_count ||
        (!database && action->other.table &&
         !zt_names_match(work, action->other.database, action->name.database))) {
        return zt_give_up(work, "a foreign key that does not name all of its parent");
    }
    struct zt_foreign_key key = {
        .name = name_of(revision, clause, number),
        .parent_database = as_stored(work, database ? database : action->name.database),
        .parent_table = as_stored(work, said->parent.table),
        .on_delete = as_taken(work, said->on_delete),
        .on_update = as_taken(work, said->on_update),
    };
    bool ok = key.name && !zt_foreign_key_find(&revision->new, key.name) &&
              revision->new.foreign_key_count < ZT_MAX_FOREIGN_KEYS;
    for (size_t i = 0; ok && i < said->part_count; i++) {
        struct zt_reference reference = {zt_revision_find_column(revision, said->parts[i].column),
                                         said->parent_parts[i].column};
        ok = reference.column != ZT_NOT_FOUND && reference.parent_column;
        *ZT_APPEND(work->arena, key.references, key.reference_count) = reference;
    }
    *ZT_APPEND(work->arena, revision->new.foreign_keys, revision->new.foreign_key_count) = key;
    return ok || zt_give_up(work, ZT_MISFIT);
}

static bool has_index(const struct zt_definition *definition, const struct zt_foreign_key *key)
{
    const struct zt_table_index *index = NULL;
    for (size_t i = 0; (index = zt_definition_index(definition, i)); i++) {
        bool serves = index->part_count >= key->reference_count;
        for (size_t k = 0; serves && k < key->reference_count; k++) {
            serves = index->parts[k].column == key->references[k].column;
        }
        if (serves) {
            return true;
        }
    }
    return false;
}

static bool carry_over(struct zt_revision *revision, struct zt_foreign_key key)
{
    struct zt_arena *arena = revision->work->arena;
    key.references =
        (void *)zt_arena_copy(arena, key.references, key.reference_count * sizeof *key.references);
    *ZT_APPEND(arena, revision->new.foreign_keys, revision->new.foreign_key_count) = key;
    for (size_t i = 0; i < key.reference_count; i++) {
        key.references[i].column = revision->successors[key.references[i].column];
        if (key.references[i].column == ZT_NOT_FOUND) {
            return zt_give_up(revision->work, ZT_MISFIT);
        }
    }
    /* With foreign_key_checks off, some servers allow that, and then may forget the key. */
    return has_index(&revision->new, &key) ||
           zt_give_up(revision->work, "a foreign key that has lost its index");
}

static bool mark_dropped(struct zt_revision *revision, const struct zt_clause *clause,
                         bool *is_dropped)
{
    struct zt_work *work = revision->work;
    bool is_constraint = clause->kind == ZT_CLAUSE_DROP_CONSTRAINT;
    if (!is_constraint && clause->kind != ZT_CLAUSE_DROP_FOREIGN_KEY) {
        return true;
    }
    const struct zt_foreign_key *key = zt_foreign_key_find(revision->old, clause->name);
    if (!key) {
        return is_constraint || clause->is_conditional || zt_give_up(work, ZT_MISFIT);
    }
    is_dropped[key - revision->old->foreign_keys] = true;
    return !is_constraint || !work->server->is_mariadb || revision->action->forbids_copy ||
           zt_give_up(work, "DROP CONSTRAINT, which leaves a foreign key if MariaDB copies");
}

bool zt_foreign_keys_revise(struct zt_revision *revision)
{
    const struct zt_action *action = revision->action;
    const struct zt_definition *old = revision->old;
    /* Other engines take the clauses and keep no foreign keys. */
    if (strcmp(revision->new.engine, "InnoDB") != 0) {
        return strcmp(revision->new.engine, "ndbcluster") != 0 ||
               zt_give_up(revision->work, ZT_UNKNOWN_ENGINE);
    }
    bool *is_dropped = zt_arena_alloc(revision->work->arena, old->foreign_key_count, sizeof(bool));
    bool ok = true;
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        ok = mark_dropped(revision, &action->clauses[i], is_dropped);
    }
    for (size_t i = 0; ok && i < old->foreign_key_count; i++) {
        ok = is_dropped[i] || carry_over(revision, old->foreign_keys[i]);
    }
    uint64_t number = highest_number(revision);
    for (size_t i = 0; ok && i < action->clause_count; i++) {
        ok = !zt_adds_foreign_key(revision, &action->clauses[i]) ||
             add(revision, &action->clauses[i], &number);
    }
    return ok;
}

static bool is_parent(const struct zt_work *work, const struct zt_foreign_key *key,
                      struct zt_table_name name)
{
    return zt_tables_match(work, (struct zt_table_name){key->parent_database, key->parent_table},
                           name);
}

static void follow_columns(struct zt_work *work, const struct zt_action *action,
                           struct zt_definition *definition)
{
    ZT_LOCAL_INDEX(renames);
    for (size_t i = 0; i < action->clause_count; i++) {
        struct zt_clause *clause = &action->clauses[i];
        if (clause->kind == ZT_CLAUSE_CHANGE_COLUMN) {
            zt_index_put(&renames, zt_text_lower(work->arena, clause->name), clause);
        }
    }
    for (size_t i = 0; i < definition->foreign_key_count; i++) {
        struct zt_foreign_key *key = &definition->foreign_keys[i];
        for (size_t k = 0; k < key->reference_count && is_parent(work, key, action->name); k++) {
            const char **name = &key->references[k].parent_column;
            const struct zt_clause *clause =
                zt_index_get(&renames, zt_text_lower(work->arena, *name));
            *name = clause ? clause->new_name : *name;
        }
    }
}

void zt_foreign_keys_follow_columns(struct zt_work *work, const struct zt_statement *statement,
                                    struct zt_definition *definition)
{
    for (size_t i = 0; definition->foreign_key_count > 0 && i < statement->action_count; i++) {
        const struct zt_action *action = &statement->actions[i];
        if (action->kind == ZT_ACTION_ALTER && action->clause_count > 0) {
            follow_columns(work, action, definition);
        }
    }
}

/* MariaDB and MySQL 5.7 leave foreign keys behind if they copy a table to its new name. */
static bool may_copy_to_new_name(const struct zt_work *work, const struct zt_action *action)
{
    return action->kind == ZT_ACTION_ALTER && !action->forbids_copy &&
           !zt_is_mysql_from(work, 80000) && (action->redefines || work->server->is_mariadb);
}

bool zt_foreign_keys_follow_tables(struct zt_work *work, const struct zt_statement *statement,
                                   struct zt_definition *definition, struct zt_table_name from,
                                   struct zt_table_name to)
{
    for (size_t i = 0; i < definition->foreign_key_count; i++) {
        struct zt_foreign_key *key = &definition->foreign_keys[i];
        const char *ending = made_up_ending(work, key->name, from.table);
        if (ending) {
            key->name =
                zt_arena_printf(work->arena, "%s_ibfk_%s", as_stored(work, to.table), ending);
        }
        for (size_t k = 0; k < statement->action_count; k++) {
            const struct zt_action *action = &statement->actions[k];
            if (!zt_action_renames(action)) {
                continue;
            }
            bool is_of_parent = is_parent(work, key, action->name);
            if (may_copy_to_new_name(work, action) &&
                (is_of_parent || zt_tables_match(work, action->name, from))) {
                return zt_give_up(work, "an ALTER that renames a table with foreign keys");
            }
            if (is_of_parent) {
                key->parent_database = as_stored(work, action->other.database);
                key->parent_table = as_stored(work, action->other.table);
            }
        }
    }
    return true;
}
