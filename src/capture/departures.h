/* What a statement that renames tables means for a table's record: see model/renaming.h. */
#ifndef ZT_CAPTURE_DEPARTURES_H
#define ZT_CAPTURE_DEPARTURES_H

#include "capture/assembler.h"
#include "capture/sink.h"
#include "store/writer.h"

/* Comes before anything else is made of the statement, and the writer must be committed. It notes
 * where tables that left earlier have gone, and whether this one leaves. Returns the name that the
 * record is to follow it to, in `arena`, or none. */
struct zt_table_name zt_departures_take_ddl(struct zt_arena *arena, struct zt_writer *writer,
                                            struct zt_table *table,
                                            const struct zt_transaction *transaction,
                                            const struct zt_table_ddl *ddl,
                                            const struct zt_watch *watch);

/* Capture loses sight of the table where the writer stands, for no statement in the log. */
void zt_departures_note_loss(struct zt_writer *writer, struct zt_table *table);

#endif
