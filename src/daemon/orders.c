#include "daemon/orders.h"

#include "model/renaming.h"

void zt_orders_post(struct zt_orders *orders, const struct zt_order *order)
{
    pthread_mutex_lock(&orders->lock);
    orders->order = order;
    orders->is_taken = orders->is_answered = false;
    pthread_mutex_unlock(&orders->lock);
}

bool zt_orders_withdraw(struct zt_orders *orders)
{
    pthread_mutex_lock(&orders->lock);
    bool is_withdrawn = !orders->is_taken;
    orders->order = is_withdrawn ? NULL : orders->order;
    pthread_mutex_unlock(&orders->lock);
    return is_withdrawn;
}

bool zt_orders_take_answer(struct zt_orders *orders, struct zt_error *failure)
{
    pthread_mutex_lock(&orders->lock);
    bool is_answered = orders->is_answered;
    if (is_answered) {
        *failure = orders->failure;
        orders->order = NULL;
    }
    pthread_mutex_unlock(&orders->lock);
    return is_answered;
}

static bool waits_for(const struct zt_orders *orders, const struct zt_table *table)
{
    const struct zt_order *order = orders->order;
    return order && !orders->is_taken &&
           zt_table_name_equal((struct zt_table_name){order->database, order->table},
                               zt_table_mapped_name(table), false);
}

bool zt_orders_wait_for(struct zt_orders *orders, const struct zt_table *table)
{
    pthread_mutex_lock(&orders->lock);
    bool waits = waits_for(orders, table);
    pthread_mutex_unlock(&orders->lock);
    return waits;
}

const struct zt_order *zt_orders_take(struct zt_orders *orders, const struct zt_table *table)
{
    pthread_mutex_lock(&orders->lock);
    const struct zt_order *order = waits_for(orders, table) ? orders->order : NULL;
    orders->is_taken |= order != NULL;
    pthread_mutex_unlock(&orders->lock);
    return order;
}

void zt_orders_answer(struct zt_orders *orders, const struct zt_error *failure)
{
    pthread_mutex_lock(&orders->lock);
    orders->is_taken = orders->is_answered = !failure || failure->kind != ZT_STOPPED;
    orders->failure = failure ? *failure : (struct zt_error){0};
    pthread_mutex_unlock(&orders->lock);
}
