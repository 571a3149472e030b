/* What the store knows of the source for the patterns' sake, besides its tables' records. Plain
 * data in an arena, as of the main cohort's position. */
#ifndef ZT_MODEL_DISCOVERY_H
#define ZT_MODEL_DISCOVERY_H

#include "model/table_name.h"

/* A table that a pattern matches, and that cannot be followed. */
struct zt_skipped {
    struct zt_table_name name;
    const char *reason;
};

/* The log does not say which collation a new table inherits. */
struct zt_database {
    const char *name;
    const char *collation; /* NULL if it is not known */
};

struct zt_discovery {
    bool folds_names;      /* as the source does */
    const char **patterns; /* each that has had its first run */
    size_t pattern_count;
    struct zt_skipped *skipped;
    size_t skipped_count;
    struct zt_database *databases;
    size_t database_count;
};

bool zt_discovery_has_run(const struct zt_discovery *discovery, const char *pattern);

/* Both give NULL if there is none. */
struct zt_skipped *zt_discovery_find_skipped(const struct zt_discovery *discovery,
                                             struct zt_table_name name);
struct zt_database *zt_discovery_find_database(const struct zt_discovery *discovery,
                                               const char *name);

/* These copy their texts into `arena`. A NULL reason takes the table off the list. */
void zt_discovery_skip(struct zt_arena *arena, struct zt_discovery *discovery,
                       struct zt_table_name name, const char *reason);
void zt_discovery_note_database(struct zt_arena *arena, struct zt_discovery *discovery,
                                const char *name, const char *collation);

#endif
