/* A command's removal of history, from beginning to end, whether or not a daemon has the store. */
#ifndef ZT_CLI_REMOVE_H
#define ZT_CLI_REMOVE_H

#include "removal/removal.h"

/* Has the orders carried out, exports their tables' mappings if there is a target, and purges the
 * store's files. It purges even if the export fails, and then fails with ZT_FAILED. The caller may
 * have no store open. */
ZT_MUST_CHECK bool zt_remove(const struct zt_settings *settings, const struct zt_order *orders,
                             size_t count, struct zt_error *err);

#endif
