/* Which followed tables a statement that was logged as text may have changed.
 *
 * Its text does not show triggers, views or stored functions. But MySQL lists in the event every
 * database that the statement opened, through those too, or says that it cannot: past 16 of them,
 * and for a foreign key's parent. MariaDB lists none. Without a list, only the user's word in
 * source.ignore_statements_on keeps it from all tables. */
#ifndef ZT_CAPTURE_REACH_H
#define ZT_CAPTURE_REACH_H

#include "binlog/event.h"
#include "capture/watch.h"
#include "schema/statement/statement.h"

/* Of one transaction's statements. {0} is no table. */
struct zt_text_reach {
    bool *tables;       /* by their index in the watch; NULL if none is reached */
    const char *advice; /* for the log, about the first statement that reached one */
};

/* Adds a statement. The reach lives in `arena`. */
void zt_text_reach_add(struct zt_text_reach *reach, struct zt_arena *arena,
                       const struct zt_watch *watch, const struct zt_query_event *query,
                       const struct zt_statement_input *input);

#endif
