/* The part of `check` that says which cascades will need a rescan, and why. */
#ifndef ZT_CLI_CHECK_CASCADES_H
#define ZT_CLI_CHECK_CASCADES_H

#include "model/table.h"
#include "source/source.h"

/* For a table under its live definition. Fails only if the source cannot be asked. */
ZT_MUST_CHECK bool zt_check_cascades(struct zt_source *source, const struct zt_table *live,
                                     struct zt_findings *findings, struct zt_error *err);

#endif
