/* One folder for all mappings, in which each has a partitioned folder from the same position. */
#ifndef ZT_FILES_ALL_TABLES_H
#define ZT_FILES_ALL_TABLES_H

#include "store/store.h"

/* Fails, with ZT_INCOMPLETE, unless the table stands at the main position, as most do. */
ZT_MUST_CHECK bool zt_files_check_in_step(const struct zt_table *table,
                                          const struct zt_mapping *mapping, struct zt_error *err);

/* The mapping's own folder. It lives in `arena`; NULL on failure. */
const char *zt_files_folder_of(struct zt_arena *arena, const char *parent,
                               const struct zt_mapping *mapping, struct zt_error *err);
/* Fails if `parent` is one mapping's folder. */
ZT_MUST_CHECK bool zt_files_check_parent(const char *parent, struct zt_error *err);

#endif
