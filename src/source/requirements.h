/* What ziptail needs of a source: its version, its log's settings and two privileges. */
#ifndef ZT_SOURCE_REQUIREMENTS_H
#define ZT_SOURCE_REQUIREMENTS_H

#include "source/source.h"

/* Reports each unmet one with its fix. Fails only if the source cannot be asked. */
ZT_MUST_CHECK bool zt_requirements_check(struct zt_source *source, struct zt_findings *findings,
                                         struct zt_error *err);
/* The part of that which runs no statement. False if the source has no log that we could ask for.
 */
bool zt_requirements_check_settings(const struct zt_source *source, struct zt_findings *findings);
/* The one that depends on the mappings' databases, which patterns tell only later. */
ZT_MUST_CHECK bool zt_requirements_allow_filters(struct zt_source *source, struct zt_error *err);
/* The one that a source can stop meeting while we are connected, by becoming a replica. */
ZT_MUST_CHECK bool zt_requirements_allow_replica(const struct zt_source *source,
                                                 struct zt_error *err);

#endif
