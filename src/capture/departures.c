#include "capture/departures.h"

#include "base/log.h"
#include "model/renaming.h"
#include "schema/evolution/evolution.h"
#include "store/savepoint.h"

static void trace_departed(struct zt_writer *writer, struct zt_table *table,
                           const struct zt_statement *statement, bool folds_names)
{
    for (size_t i = table->departure_count; i-- > 0;) {
        struct zt_table_name was = table->departures[i].successor;
        struct zt_table_name is = was.table ? zt_evolve_name(statement, was, folds_names) : was;
        if (was.table && !zt_table_name_equal(was, is, folds_names)) {
            zt_departures_move(zt_writer_save_table(writer, table), table, i, is);
        }
    }
}

struct zt_table_name zt_departures_take_ddl(struct zt_arena *arena, struct zt_writer *writer,
                                            struct zt_table *table,
                                            const struct zt_transaction *transaction,
                                            const struct zt_table_ddl *ddl,
                                            const struct zt_watch *watch)
{
    bool folds_names = watch->folds_names;
    struct zt_table_name none = {0};
    struct zt_table_name own = zt_table_own_name(table);
    trace_departed(writer, table, ddl->statement, folds_names);
    struct zt_table_name successor =
        ddl->touch ? zt_evolve_name(ddl->statement, own, folds_names) : none;
    if (!successor.table || zt_table_name_equal(successor, own, folds_names) ||
        table->state == ZT_TABLE_DROPPED) {
        return none;
    }
    bool leaves_name_empty = ddl->touch->effect == ZT_EFFECT_DROPPED && !ddl->entry->is_in_doubt;
    /* The tools that change a schema through a copy give the old table such a name. */
    bool is_tools_name = successor.table[0] == '_';
    bool makes_way =
        leaves_name_empty && !is_tools_name &&
        (zt_next_mapping_of(watch->settings, own, NULL) || zt_departures_first_followed(table));
    bool follows = zt_renaming_follows(table, successor, makes_way, folds_names);
    const char *savepoint = zt_savepoint_take(writer, table, transaction->start, transaction->time);
    zt_departures_add(zt_writer_save_table(writer, table), table,
                      (struct zt_departure){successor, savepoint, .is_followed = follows});
    if (!follows && (leaves_name_empty || !is_tools_name)) {
        zt_log_warning("%s.%s was renamed to %s.%s: %s", own.database, own.table,
                       successor.database, successor.table,
                       zt_renaming_advice(arena, watch->settings, table, successor));
    }
    return follows ? zt_table_name_copy(arena, successor) : none;
}

void zt_departures_note_loss(struct zt_writer *writer, struct zt_table *table)
{
    const struct zt_progress *progress = &zt_writer_state(writer)->progress;
    if (table->state != ZT_TABLE_UNLOADED && progress->has_position &&
        !zt_departures_unreplaced(table)) {
        const char *savepoint =
            zt_savepoint_take(writer, table, &progress->position, progress->position_time);
        zt_departures_add(zt_writer_save_table(writer, table), table,
                          (struct zt_departure){.savepoint = savepoint});
    }
}
