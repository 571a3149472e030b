#include "removal/removal.h"

#include "removal/erase.h"
#include "removal/prune.h"

/* Pruning waits for a replayed erasure, which goes by labels that it would remove. */
bool zt_removal_is_due(const struct zt_removal *removal)
{
    return zt_table_has_erased_all(removal->table) ? zt_prune_is_due(removal)
                                                   : zt_erase_is_due(removal);
}

bool zt_removal_run(const struct zt_removal *removal, const struct zt_order *order,
                    struct zt_error *err)
{
    const struct zt_order *pruning = order && order->kind == ZT_ORDER_PRUNE ? order : NULL;
    return zt_erase_run(removal, pruning ? NULL : order, err) &&
           (zt_table_has_erased_all(removal->table)
                ? zt_prune_run(removal, pruning, err)
                : !pruning || zt_fail_for_erasure(removal->table, err)) &&
           zt_writer_commit(removal->writer, true, err);
}
