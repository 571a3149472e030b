/* Giving each record to the mapping that `renamed_from` says it belongs to. See model/renaming.h.
 *
 * No history is deleted for it. A mapping that has one of its own gets no other, and is held; only
 * one that was begun by mistake, and could never be published, is set aside under another name. A
 * claim that is dropped before its rename has come is undone. */
#ifndef ZT_DAEMON_MAPPINGS_RENAMES_H
#define ZT_DAEMON_MAPPINGS_RENAMES_H

#include "store/cohorts.h"

/* Commits, in one step. No other thread may write meanwhile. It may add writers. */
ZT_MUST_CHECK bool zt_renames_apply(struct zt_writers *writers, const struct zt_settings *settings,
                                    bool folds_names, struct zt_error *err);

/* Whether the two differ in anything that zt_renames_apply() acts on. */
bool zt_renames_differ(const struct zt_settings *a, const struct zt_settings *b);

/* The record that a mapping would have afterwards, in `arena`. It is an unloaded one if the store
 * has none. The state may be NULL. */
struct zt_table zt_renames_preview(struct zt_arena *arena, const struct zt_store_state *state,
                                   const struct zt_settings *settings,
                                   const struct zt_capture_rules *rules, bool folds_names);

/* A warning if the mapping leaves the tables of its old default `target` behind; or NULL. */
const char *zt_renames_warn_of_target(struct zt_arena *arena, const struct zt_table *table,
                                      const struct zt_settings *settings,
                                      const struct zt_capture_rules *rules);

#endif
