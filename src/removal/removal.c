#include "removal/removal.h"

bool zt_removal_is_due(const struct zt_removal *removal)
{
    return removal->table->is_being_rewritten;
}

bool zt_removal_run(const struct zt_removal *removal, const struct zt_order *order,
                    struct zt_error *err)
{
    (void)order;
    return zt_writer_commit(removal->writer, true, err);
}
