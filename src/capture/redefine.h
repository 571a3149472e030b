/* Keeping a table's definition and schemas up with DDL, so that its row events can be read however
 * far behind it is, and a statement that provably keeps every value needs no rescan. */
#ifndef ZT_CAPTURE_REDEFINE_H
#define ZT_CAPTURE_REDEFINE_H

#include "capture/sink.h"
#include "model/ddl_settings.h"
#include "schema/key_choice.h"

/* It borrows all of these. */
struct zt_redefinition {
    const struct zt_settings *settings;
    const struct zt_server_settings *server;
    const struct zt_table_ddl *ddl;
    int64_t time;
    struct zt_table_name successor; /* if the record goes along with a rename */
    bool has_no_chains;             /* the record is a mere draft, so a new key needs no refile */
};

struct zt_redefined {
    /* The statement's result is now the newest schema. Otherwise the schemas are as they were, the
     * definition is either up to date or unknown, and the rest is not set. */
    bool is_read;
    /* It was understood, and has changed the key. It waits as the record's key change. */
    bool needs_refile;
    /* Each row is as it was, but for the defaults, so no rescan is needed. */
    bool keeps_rows;
    bool has_defaults; /* the schema is new, and has some */
    struct zt_impact impact;
};

/* Edits the record of a loaded table, in `arena`, by replacing its arrays. It leaves the
 * suspension to the caller. */
struct zt_redefined zt_redefine(struct zt_arena *arena, struct zt_table *table,
                                struct zt_redefinition how);

/* The catalog shows another key at the table's position: notes that as its key change. */
void zt_redefine_key(struct zt_arena *arena, struct zt_table *table,
                     const struct zt_definition *live, int64_t time);

/* The rest of zt_redefine(), for the statement of the record's key change, which it clears. Give it
 * a shallow copy of the record. Fails as zt_identity_adopt() does. */
ZT_MUST_CHECK bool zt_redefine_resume(struct zt_arena *arena, struct zt_table *table,
                                      const struct zt_settings *settings, enum zt_key_rule rule,
                                      struct zt_redefined *redefined, struct zt_error *err);

#endif
