/* Removing history from one table's chains: what a command orders, and what falls due by itself.
 * It needs no server. The daemon does it on a worker, while the table is in a cohort of its own. */
#ifndef ZT_REMOVAL_REMOVAL_H
#define ZT_REMOVAL_REMOVAL_H

#include "store/writer.h"

/* The numbers travel over the control socket. */
enum zt_order_kind {
    ZT_ORDER_NONE,
    ZT_ORDER_ERASE,
    ZT_ORDER_PRUNE,
};

/* It borrows everything. */
struct zt_order {
    enum zt_order_kind kind;
    const char *database, *table; /* as mappings name it */
    struct zt_bytes details;      /* as that kind defines them */
};

/* It borrows everything. The table is the writer's, and may be unmapped or held. */
struct zt_removal {
    struct zt_store *store;
    const struct zt_settings *settings;
    struct zt_writer *writer;
    struct zt_table *table;
};

/* Whether there is work with no order. Cheap enough to ask of every table, every second. */
bool zt_removal_is_due(const struct zt_removal *removal);
/* Carries out the order, unless it is NULL, and all that is due. Commits. The store's files still
 * need store/purge.h. After a failure, close the writer. */
ZT_MUST_CHECK bool zt_removal_run(const struct zt_removal *removal, const struct zt_order *order,
                                  struct zt_error *err);

#endif
