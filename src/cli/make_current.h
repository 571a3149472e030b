/* For a command that must see all that the source has committed. */
#ifndef ZT_CLI_MAKE_CURRENT_H
#define ZT_CLI_MAKE_CURRENT_H

#include "base/error.h"
#include "model/settings.h"

/* Waits until the store has that for one mapping. If no daemon runs, it reads the log itself, and
 * exports nothing. Any failure is ZT_FAILED. The caller may have no store open. */
ZT_MUST_CHECK bool zt_make_current(const struct zt_settings *settings,
                                   const struct zt_mapping *mapping, struct zt_error *err);

#endif
