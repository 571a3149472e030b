#include "removal/removal.h"

#include "removal/prune.h"

bool zt_removal_is_due(const struct zt_removal *removal)
{
    return removal->table->is_being_rewritten || zt_prune_is_due(removal);
}

bool zt_removal_run(const struct zt_removal *removal, const struct zt_order *order,
                    struct zt_error *err)
{
    return zt_prune_run(removal, order && order->kind == ZT_ORDER_PRUNE ? order : NULL, err) &&
           zt_writer_commit(removal->writer, true, err);
}
