/* From patterns to mappings. Each pattern gets one for every known table that it takes, so all
 * else works on mappings of single tables, and needs no source to find them. */
#ifndef ZT_MODEL_EXPANSION_H
#define ZT_MODEL_EXPANSION_H

#include "base/index.h"
#include "model/discovery.h"
#include "model/table.h"

struct zt_known_table {
    struct zt_table_name name; /* a record's mapped name */
    struct zt_arrival arrival;
    struct zt_names targets; /* that it has been published as */
    bool is_gone;
    bool is_touched; /* by DDL that its cohort had yet to see */
};

/* The store's tables, and those that have been found since. {0} is none. */
struct zt_known_tables {
    struct zt_known_table **items;
    size_t count;
    uint32_t last_rank;
    struct zt_discovery discovery; /* just `folds_names` and the patterns */
    struct zt_index by_name;
    struct zt_index unknown_columns; /* by a pattern's text: one that none of its tables has */
    struct zt_arena arena;
};
#define ZT_LOCAL_KNOWN_TABLES(name)                                                                \
    ZT_SCOPED(zt_known_tables_free) struct zt_known_tables name = {0}

/* Replaces the contents with copies from the store's records. */
void zt_known_tables_set(struct zt_known_tables *known, const struct zt_discovery *discovery,
                         bool folds_names, struct zt_table *const *tables, size_t count);
void zt_known_tables_free(struct zt_known_tables *known);
/* NULL if it is not known, or gone. */
struct zt_known_table *zt_known_tables_find(const struct zt_known_tables *known,
                                            struct zt_table_name name);
/* A table that is not known, with the next rank. */
struct zt_known_table *zt_known_tables_add(struct zt_known_tables *known, struct zt_table_name name,
                                           bool is_late);

/* Gives the settings the mappings of their patterns, in place of any that they had. Those live in
 * `arena`, and the arrays that the settings had are left as they were. */
void zt_settings_expand(struct zt_arena *arena, struct zt_settings *settings,
                        const struct zt_known_tables *known);

/* Whether the pattern stands for a table of that name, if there is one. */
bool zt_pattern_takes(const struct zt_settings *settings, const struct zt_table_pattern *pattern,
                      struct zt_table_name name, bool folds_names);
/* Whether an expanded pattern takes the record, even if that is newer than the expansion. */
bool zt_pattern_has_shard(const struct zt_table_pattern *pattern, const struct zt_table *table,
                          const struct zt_discovery *discovery);
/* The first that takes a table of that name, or NULL. */
const struct zt_table_pattern *zt_settings_find_pattern(const struct zt_settings *settings,
                                                        struct zt_table_name name,
                                                        bool folds_names);
/* Whether some pattern may take a table there. */
bool zt_settings_match_database(const struct zt_settings *settings, const char *database,
                                bool folds_names);

#endif
