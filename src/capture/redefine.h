/* Keeping a table's definition and schemas up with DDL, so that its row events can be read however
 * far behind it is, and a statement that provably keeps every value needs no rescan. */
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
    struct zt_table_name successor; /* if the record goes along with a rename */
};

struct zt_redefined {
    /* The statement's result is now the newest schema. Otherwise the schemas are as they were, the
     * definition is either up to date or unknown, and the rest is not set. */
    bool is_read;
    /* Each row is as it was, but for the defaults, so no rescan is needed. */
    bool keeps_rows;
    bool has_defaults; /* the schema is new, and has some */
    struct zt_impact impact;
};

/* Edits the record of a loaded table, in `arena`, by replacing its arrays. It leaves the
 * suspension to the caller. */
struct zt_redefined zt_redefine(struct zt_arena *arena, struct zt_table *table,
                                struct zt_redefinition how);

#endif
