/* A command's view of the store, and one table in it. */
#ifndef ZT_CLI_READING_H
#define ZT_CLI_READING_H

#include "cli/command.h"
#include "store/view.h"

struct zt_reading {
    const char *folder;
    struct zt_store *store;
    struct zt_view *view;
    const struct zt_table *table; /* NULL if the store has never heard of it */
    struct zt_arena arena;
};
#define ZT_LOCAL_READING(name) ZT_SCOPED(zt_reading_close) struct zt_reading name = {0}

/* The store as it stands now. Close the reading, also after a failure; it can be opened again. */
ZT_MUST_CHECK bool zt_reading_open(struct zt_reading *reading, const struct zt_invocation *call,
                                   const struct zt_mapping *mapping, struct zt_error *err);
/* Makes another mapping's table the open reading's. */
void zt_reading_turn_to(struct zt_reading *reading, const struct zt_mapping *mapping);
void zt_reading_close(struct zt_reading *reading);

/* Fails unless the table's first load is done, and it holds nothing that has been erased. */
ZT_MUST_CHECK bool zt_reading_need_rows(const struct zt_reading *reading,
                                        const struct zt_mapping *mapping, struct zt_error *err);

#endif
