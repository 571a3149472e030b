/* Writes a first configuration, with comments, for a person to review. */
#ifndef ZT_CONFIG_DRAFT_H
#define ZT_CONFIG_DRAFT_H

#include "model/schema.h"
#include "model/settings.h"

struct zt_draft_table {
    const char *database, *name;
    struct zt_schema schema; /* with a key only if that is not the primary key */
};

struct zt_draft {
    struct zt_endpoint source;                /* its password is never written */
    const char *password_file, *password_env; /* at most one */
    const char *target_database;
    bool can_publish; /* with the source's account; if not, the target is commented out */
    const char *store_path;
    const char *time_zone;
    bool is_zone_guessed;
    struct zt_draft_table *tables;
    size_t table_count;
};

void zt_draft_write(struct zt_buf *out, const struct zt_draft *draft);

#endif
