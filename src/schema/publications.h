/* The settings under which a table's mappings last ran, by which their revisions rise. */
#ifndef ZT_SCHEMA_PUBLICATIONS_H
#define ZT_SCHEMA_PUBLICATIONS_H

#include "model/table.h"

/* Records the present ones, in `arena`. */
void zt_publications_note(struct zt_arena *arena, struct zt_table *table,
                          const struct zt_settings *settings);

#endif
