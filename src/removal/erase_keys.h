/* An erasure of keys, in the chains.
 *
 * It goes by the values in each operation's row, not by the chain that this is filed in. So it
 * holds after a change of the table's key, when a chain may hold the rows of several earlier keys.
 */
#ifndef ZT_REMOVAL_ERASE_KEYS_H
#define ZT_REMOVAL_ERASE_KEYS_H

#include "removal/reach.h"
#include "store/rewrite.h"

/* Adds the hashes of these chains, under the table's present key. */
ZT_MUST_CHECK bool zt_erase_hash_keys(struct zt_view *view, const struct zt_table *table,
                                      const struct zt_erasure *erasure,
                                      const struct zt_key_list *chains,
                                      struct zt_erased_keys *hashes, struct zt_error *err);

/* Removes their operations, but keeps a live row as a new one. If `chains` is NULL, it reads the
 * whole table to find them. `sequence` is the table's last, and must have no operation. */
ZT_MUST_CHECK bool zt_erase_keys(struct zt_rewrite *rewrite, const struct zt_table *table,
                                 const struct zt_table_erasure *entry,
                                 struct zt_erasure_reach *reach, struct zt_erased_keys *hashes,
                                 const struct zt_key_list *chains, uint64_t sequence,
                                 struct zt_error *err);

#endif
