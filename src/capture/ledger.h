/* Entries in a table's record about how far its history can be trusted. Each saves the record. */
#ifndef ZT_CAPTURE_LEDGER_H
#define ZT_CAPTURE_LEDGER_H

#include "store/writer.h"

/* Makes the table wait for a rescan. One that waits already keeps its first cause. The texts are
 * copied. */
void zt_ledger_suspend(struct zt_writer *writer, struct zt_table *table,
                       struct zt_suspension suspension);

/* Joins the last gap if that has the same cause and ended within the hour before. The cause is
 * copied. */
void zt_ledger_add_gap(struct zt_writer *writer, struct zt_table *table, struct zt_gap gap);

void zt_ledger_raise_revision(struct zt_writer *writer, struct zt_table *table);

/* The instant at which the store's last complete day ends. */
int64_t zt_end_of_complete_days(const struct zt_progress *progress);

#endif
