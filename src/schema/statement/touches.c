#include "schema/statement/touches.h"

#include "base/index.h"

static struct zt_touch *add(struct zt_arena *arena, struct zt_statement *statement,
                            struct zt_table_name name, enum zt_effect effect)
{
    struct zt_touch *touch = ZT_APPEND(arena, statement->touches, statement->touch_count);
    *touch = (struct zt_touch){name.database, name.table, .effect = effect};
    return touch;
}

/* Notes the clause's details, and says whether it is cosmetic. */
static bool note_clause(struct zt_arena *arena, struct zt_touch *touch,
                        const struct zt_clause *clause)
{
    switch (clause->kind) {
    case ZT_CLAUSE_CHANGE_COLUMN:
        if (strcmp(clause->name, clause->new_name) != 0) {
            *ZT_APPEND(arena, touch->renamed_columns, touch->renamed_column_count) =
                (struct zt_rename){clause->name, clause->new_name};
        }
        return false;
    case ZT_CLAUSE_DROP_COLUMN:
        *ZT_APPEND(arena, touch->dropped_columns, touch->dropped_column_count) = clause->name;
        return false;
    case ZT_CLAUSE_ADD_COLUMN:
    case ZT_CLAUSE_SET_VISIBLE:
    case ZT_CLAUSE_SET_INVISIBLE:
        return false;
    case ZT_CLAUSE_RENAME_INDEX:
    case ZT_CLAUSE_DROP_INDEX:
    case ZT_CLAUSE_DROP_CONSTRAINT:
        *ZT_APPEND(arena, touch->dropped_indexes, touch->dropped_index_count) = clause->name;
        return true;
    case ZT_CLAUSE_ADD_INDEX:
        return !clause->name || strcmp(clause->name, ZT_PRIMARY) != 0;
    default:
        return true;
    }
}

static void add_alter(struct zt_arena *arena, struct zt_statement *statement,
                      const struct zt_action *action)
{
    struct zt_touch *touch = add(arena, statement, action->name, ZT_EFFECT_CHANGED);
    /* Another engine may keep no rows, or someone else's. */
    bool is_cosmetic = !action->doubt && !action->changes_rows && !action->conversion.charset &&
                       !action->other.table &&
                       (!action->engine || strcmp(action->engine, "innodb") == 0);
    for (size_t i = 0; i < action->clause_count; i++) {
        is_cosmetic &= note_clause(arena, touch, &action->clauses[i]);
    }
    if (is_cosmetic) {
        touch->effect = ZT_EFFECT_COSMETIC;
    } else if (action->other.table && (strcmp(action->other.table, touch->table) != 0 ||
                                       strcmp(action->other.database, touch->database) != 0)) {
        touch->effect = ZT_EFFECT_DROPPED;
        add(arena, statement, action->other, ZT_EFFECT_CHANGED);
    }
}

static void keep_last_of_each_name(struct zt_statement *statement)
{
    ZT_LOCAL_INDEX(seen);
    ZT_LOCAL_BUF(name);
    size_t first_kept = statement->touch_count;
    for (size_t i = statement->touch_count; i-- > 0;) {
        struct zt_touch touch = statement->touches[i];
        name.size = 0;
        zt_buf_printf(&name, "%zu %s%s", strlen(touch.database), touch.database,
                      touch.table ? touch.table : "");
        if (!zt_index_put(&seen, zt_buf_text(&name), statement)) {
            statement->touches[--first_kept] = touch;
        }
    }
    if (first_kept > 0) {
        statement->touches += first_kept;
        statement->touch_count -= first_kept;
    }
}

void zt_touches_gather(struct zt_arena *arena, struct zt_statement *statement)
{
    for (size_t i = 0; i < statement->action_count; i++) {
        const struct zt_action *action = &statement->actions[i];
        switch (action->kind) {
        case ZT_ACTION_CREATE:
        case ZT_ACTION_CREATE_LIKE:
            add(arena, statement, action->name, ZT_EFFECT_CHANGED)->is_conditional =
                action->is_conditional;
            break;
        case ZT_ACTION_ALTER:
            add_alter(arena, statement, action);
            break;
        case ZT_ACTION_RENAME:
            add(arena, statement, action->name, ZT_EFFECT_DROPPED);
            add(arena, statement, action->other, ZT_EFFECT_CHANGED);
            break;
        case ZT_ACTION_TRUNCATE:
            add(arena, statement, action->name, ZT_EFFECT_EMPTIED);
            break;
        case ZT_ACTION_DROP:
            add(arena, statement, action->name, ZT_EFFECT_DROPPED);
            break;
        case ZT_ACTION_CREATE_DATABASE:
        case ZT_ACTION_ALTER_DATABASE:
            break;
        }
    }
    keep_last_of_each_name(statement);
}
