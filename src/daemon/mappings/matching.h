/* Holding the mappings against the source's catalog, for the daemon and for `check`. The settings
 * need not be expanded. */
#ifndef ZT_DAEMON_MAPPINGS_MATCHING_H
#define ZT_DAEMON_MAPPINGS_MATCHING_H

#include "model/expansion.h"
#include "source/source.h"
#include "store/store.h"

/* The store's tables, and the settings expanded for them in `arena`. The state may be NULL. */
void zt_matching_recall(struct zt_arena *arena, struct zt_settings *settings,
                        const struct zt_store_state *state);

/* Fails if two mappings spell one source table differently. */
ZT_MUST_CHECK bool zt_matching_check_spellings(const struct zt_settings *settings, bool folds_names,
                                               struct zt_error *err);

struct zt_matches {
    struct zt_database *databases; /* that some pattern matches */
    size_t database_count;
    struct zt_index names; /* of the catalog's tables there, by zt_table_index_name() */
    struct zt_arena arena;
};
void zt_matches_free(struct zt_matches *matches);

/* Makes `known` the store's tables and those of the catalog that a pattern takes, and notes that
 * the patterns have had their first run. The state may be NULL. The caller frees both results. */
ZT_MUST_CHECK bool zt_matching_search(struct zt_source *source, const struct zt_settings *settings,
                                      const struct zt_store_state *state,
                                      struct zt_known_tables *known, struct zt_matches *matches,
                                      struct zt_error *err);

/* Notes in `known` whether a column that the pattern lists is missing from all of its tables. The
 * state may be NULL. */
ZT_MUST_CHECK bool zt_matching_check_columns(struct zt_source *source,
                                             const struct zt_settings *settings,
                                             const struct zt_table_pattern *pattern,
                                             const struct zt_store_state *state,
                                             struct zt_known_tables *known, struct zt_error *err);

#endif
