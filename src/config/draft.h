/* Writes a first configuration, with comments, for a person to review. */
#ifndef ZT_CONFIG_DRAFT_H
#define ZT_CONFIG_DRAFT_H

#include "model/definition.h"
#include "model/settings.h"

struct zt_draft_table {
    struct zt_table_name name;
    struct zt_definition definition;
    const struct zt_table_index *key;
};

struct zt_left_out {
    struct zt_table_name name;
    const char *reason;
    bool needs_except; /* a pattern would not pass over it by itself */
};

struct zt_draft_pattern {
    const char *text;
    struct zt_pattern source;
    struct zt_names overlaps; /* the earlier patterns that have some of its tables */
    struct zt_draft_table *tables;
    size_t table_count;
    struct zt_left_out *left_out;
    size_t left_out_count;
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
    struct zt_draft_pattern *patterns;
    size_t pattern_count;
};

void zt_draft_write(struct zt_buf *out, const struct zt_draft *draft);

#endif
