/* The operations that a column added with a default stands for: one for each key that was live.
 * None is stored. A cursor makes them up from the schema and the chain, so no reader can tell. */
#ifndef ZT_STORE_FILLS_H
#define ZT_STORE_FILLS_H

#include "model/table.h"

struct zt_fills;

/* Those up to that sequence; NULL if there are none. Borrows the table's present schemas. The
 * caller frees the result. */
struct zt_fills *zt_fills_new(const struct zt_table *table, uint64_t last_sequence);
void zt_fills_free(struct zt_fills *fills); /* accepts NULL */

bool zt_fills_lie_from(const struct zt_fills *fills, uint64_t sequence);

/* Starts on another chain. */
void zt_fills_reset(struct zt_fills *fills);
/* The next one that comes before the chain's stored operation with this sequence, or UINT64_MAX at
 * its end. Its row is borrowed until the next call. If there is none, note that operation. */
bool zt_fills_next(struct zt_fills *fills, uint64_t sequence, struct zt_operation *operation);
void zt_fills_note(struct zt_fills *fills, const struct zt_operation *stored);

#endif
