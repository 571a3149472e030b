/* What `erase` and `prune` do not reach, and so may not exit 0 beside: other records of the store
 * with a part of a table's past, and tables in the target that no mapping keeps up. */
#ifndef ZT_CLI_LEFTOVERS_H
#define ZT_CLI_LEFTOVERS_H

#include "base/index.h"
#include "cli/command.h"
#include "store/view.h"

/* {0} is none. The owner frees it. */
struct zt_leftovers {
    struct zt_index histories; /* whose tables are to be looked for */
    struct zt_buf holders;     /* the names of those records */
};

void zt_leftovers_free(struct zt_leftovers *leftovers);

/* Whether a record with some of the past of a table's part may hold what is to go. */
typedef bool zt_history_test(void *context, size_t part, const struct zt_table *earlier,
                             bool *holds, struct zt_error *err);

ZT_MUST_CHECK bool zt_leftovers_add(struct zt_leftovers *leftovers, struct zt_view *view,
                                    const struct zt_table *table, zt_history_test *test,
                                    void *context, struct zt_error *err);

/* After the removal: fails, and names them, if there are any. `remedy` is for a mapped record. */
ZT_MUST_CHECK bool zt_leftovers_check(struct zt_leftovers *leftovers,
                                      const struct zt_settings *settings, const char *remedy,
                                      struct zt_error *err);

#endif
