/* A day or a time of day, as people type it. A bad one is ZT_USAGE. */
#ifndef ZT_CLI_WHEN_H
#define ZT_CLI_WHEN_H

#include "base/time.h"

struct zt_when {
    int64_t wall; /* without a time, the day's 00:00 */
    bool has_time;
    bool has_offset;
    int64_t offset;
};

/* A day as zt_day_parse() takes it, or "today" or "yesterday" in the configured zone. */
ZT_MUST_CHECK bool zt_day_argument(const char *text, int64_t *day, struct zt_error *err);

/* A day as zt_day_argument() takes it. Then maybe a space or T, a time like 10:30, 10:30:00.25 or
 * 103000, and Z or an offset. */
ZT_MUST_CHECK bool zt_when_parse(const char *text, struct zt_when *when, struct zt_error *err);

/* Without an offset, fails for a time that the zone's clocks skipped or showed twice. */
ZT_MUST_CHECK bool zt_when_instant(const char *text, struct zt_when when, int64_t *instant,
                                   struct zt_error *err);

/* Takes "now" too. Gives the first instant of that day or time, or if `is_end` the first after. */
ZT_MUST_CHECK bool zt_when_bound(const char *text, bool is_end, int64_t *bound,
                                 struct zt_error *err);

#endif
