/* A table's name on the source. Plain data that borrows its text. */
#ifndef ZT_MODEL_TABLE_NAME_H
#define ZT_MODEL_TABLE_NAME_H

#include <stdbool.h>

#include "base/memory.h"

/* MySQL's limit for a database, a table or a column, in characters. */
#define ZT_MAX_NAME_LENGTH 64

struct zt_table_name {
    const char *database, *table;
};

/* A name with no table is the same as none. */
bool zt_table_name_equal(struct zt_table_name a, struct zt_table_name b, bool folds_names);
struct zt_table_name zt_table_name_copy(struct zt_arena *arena, struct zt_table_name name);
/* As the configuration spells it, with backticks where they are needed. In `arena`. */
const char *zt_table_name_text(struct zt_arena *arena, struct zt_table_name name);

/* By bytes: the database, then the table. */
int zt_table_name_compare(struct zt_table_name a, struct zt_table_name b);

#endif
