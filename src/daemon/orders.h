/* The one order of a command that the daemon has at a time, on its way to the thread that has its
 * table, and the answer. Safe from any thread. */
#ifndef ZT_DAEMON_ORDERS_H
#define ZT_DAEMON_ORDERS_H

#include <pthread.h>

#include "removal/removal.h"

/* Set `lock` to its initializer, and zero the rest. */
struct zt_orders {
    pthread_mutex_t lock;
    const struct zt_order *order;
    bool is_taken, is_answered;
    struct zt_error failure;
};

/* Borrows the order until it is answered or withdrawn. */
void zt_orders_post(struct zt_orders *orders, const struct zt_order *order);
/* False while it is being carried out, or has been. */
bool zt_orders_withdraw(struct zt_orders *orders);
/* False until there is one. The kind of *failure is 0 for a success. */
bool zt_orders_take_answer(struct zt_orders *orders, struct zt_error *failure);

bool zt_orders_wait_for(struct zt_orders *orders, const struct zt_table *table);
/* NULL if none waits for that table. The taker must answer it. */
const struct zt_order *zt_orders_take(struct zt_orders *orders, const struct zt_table *table);
/* NULL for a success. After ZT_STOPPED the order waits again. */
void zt_orders_answer(struct zt_orders *orders, const struct zt_error *failure);

#endif
