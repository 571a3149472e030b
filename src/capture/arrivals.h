/* What the log says of a table that no record follows yet, and beginning its history from that. */
#ifndef ZT_CAPTURE_ARRIVALS_H
#define ZT_CAPTURE_ARRIVALS_H

#include "capture/assembler.h"
#include "capture/entry.h"
#include "schema/evolution/evolution.h"
#include "store/writer.h"

/* One of a transaction's announcements. It borrows all of these. */
struct zt_announcement {
    const struct zt_transaction *transaction;
    const struct zt_ddl_entry *entry;
    const struct zt_statement *statement;
    const struct zt_server_settings *server;
    struct zt_writer *writer; /* the main cohort's, which stands just before the transaction */
};

/* Keeps the store's collation of that database up with the statement. */
void zt_arrivals_follow_database(const struct zt_announcement *announcement, const char *database);

/* What the statement leaves under a name that had no table, in `arena`. */
struct zt_evolution zt_arrival_evolve(struct zt_arena *arena,
                                      const struct zt_announcement *announcement,
                                      struct zt_table_name name);

/* Begins the history of a mapped, unloaded table at the transaction, which capture is then to
 * apply. A table that is created is followed at once. Any other is left due for a scan. */
void zt_arrival_begin(const struct zt_announcement *announcement,
                      const struct zt_settings *settings, struct zt_table *table,
                      const struct zt_evolution *evolution);

#endif
