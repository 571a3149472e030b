/* Keeping a table's definition up with its DDL, so that a statement which provably keeps every
 * value needs no rescan. */
#ifndef ZT_CAPTURE_REDEFINE_H
#define ZT_CAPTURE_REDEFINE_H

#include "capture/sink.h"
#include "model/ddl_settings.h"
#include "model/table.h"

/* It borrows all of these. */
struct zt_redefinition {
    const struct zt_settings *settings;
    const struct zt_server_settings *server;
    const struct zt_table_ddl *ddl;
    int64_t time;
};

/* Edits the record, in `arena`. True if it now has the statement's result as its newest schema, and
 * its chains are right as they are. Otherwise the schemas are as they were, and the definition is
 * either up to date or unknown. */
bool zt_redefine(struct zt_arena *arena, struct zt_table *table, struct zt_redefinition how);

#endif
