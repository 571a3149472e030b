/* Pieces of SQL that an undo's statements share. Each adds to the script's statement. Tables are
 * given by their aliases, which are t for the source's and r for its `restored` throughout. */
#ifndef ZT_UNDO_PHRASES_H
#define ZT_UNDO_PHRASES_H

#include "undo/plan.h"
#include "undo/script.h"

/* Whether both have the very same value in that column, whatever its collation. */
void zt_undo_add_same(struct zt_script *script, const struct zt_column *column, const char *left,
                      const char *right);

/* Whether `source` is the row whose key `staged` has. It can use the index of either. */
void zt_undo_add_key_match(struct zt_script *script, const struct zt_undo_table *table,
                           const char *source, const char *staged);
/* The same, to the last byte. */
void zt_undo_add_exact_key_match(struct zt_script *script, const struct zt_undo_table *table);
/* `restored`, and after the join the source's table. */
void zt_undo_add_rows(struct zt_script *script, const struct zt_undo_table *table,
                      const char *join);

/* Ends a CREATE TABLE with columns of the source's types, but nullable and with no other traits.
 * They are the key's as ziptail_key_N if `has_key`, and those that `is_wanted` accepts, if any. */
void zt_undo_end_create(struct zt_script *script, const struct zt_undo_table *table, bool has_key,
                        const bool *is_wanted);

#endif
