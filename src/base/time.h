/* Instants, days and the configured time zone.
 *
 * An instant is microseconds since 1970-01-01 00:00 UTC. A wall time counts the same way but is
 * read off a clock in the zone. A day is days since 1970-01-01. */
#ifndef ZT_BASE_TIME_H
#define ZT_BASE_TIME_H

#include "base/buffer.h"
#include "base/error.h"
#include "base/memory.h"

#define ZT_SECOND INT64_C(1000000)
#define ZT_DAY (86400 * ZT_SECOND)
#define ZT_NO_DAY INT64_MIN /* before every day */

/* Calendar fields. MySQL allows zeros and 31 February, so these need not be a real date. */
struct zt_civil {
    unsigned year, month, day, hour, minute, second, microsecond;
};

/* For intervals and timeouts only. */
int64_t zt_monotonic_now(void);
int64_t zt_clock_now(void);

bool zt_civil_is_real(const struct zt_civil *civil);
/* No zone is involved in these two. The month must be 1 to 12; excess days run over. */
int64_t zt_civil_to_micros(const struct zt_civil *civil);
struct zt_civil zt_civil_from_micros(int64_t micros);

/* Reads "YYYY-MM-DD" or "YYYY-MM-DD HH:MM:SS[.ffffff]" as MySQL prints them. */
ZT_MUST_CHECK bool zt_civil_parse(struct zt_bytes text, struct zt_civil *civil);
void zt_civil_add_date(struct zt_buf *out, const struct zt_civil *civil);
/* With `digits` (0 to 6) of the fraction. */
void zt_civil_add_datetime(struct zt_buf *out, const struct zt_civil *civil, unsigned digits);
/* ".fff" with that many digits, or nothing for 0. */
void zt_add_fraction(struct zt_buf *out, unsigned microsecond, unsigned digits);

/* Text by value, for messages: zt_day_text(day).text. */
struct zt_time_text {
    char text[40];
};
struct zt_time_text zt_day_text(int64_t day);
/* In the zone, to the second, with its offset. */
struct zt_time_text zt_instant_text(int64_t instant);

/* Reads a day as people type it: 2020-06-22, 20200622, 2020/6/22, 2020.6.22, 2020年6月22日. The
 * year must come first, since 01/02/2020 is two different days. */
ZT_MUST_CHECK bool zt_day_parse(const char *text, int64_t *day, struct zt_error *err);

/* Reads "+08:00" into microseconds east of UTC. */
ZT_MUST_CHECK bool zt_offset_parse(const char *text, int64_t *offset);

/* The one spelling of an offset, or of an IANA name given in any letter case. Else `name`. */
const char *zt_zone_spelling(struct zt_arena *arena, const char *name);

/* Reads a whole number and the unit s, m or h, like "10m", of up to a year. */
ZT_MUST_CHECK bool zt_duration_parse(const char *text, int64_t *micros);

/* Sets the process's zone, from an IANA name or an offset. Call before starting threads. */
ZT_MUST_CHECK bool zt_zone_set(const char *name, struct zt_error *err);

int64_t zt_wall_of(int64_t instant);
/* The first instant at which the clock reads `wall` or later. */
int64_t zt_instant_of(int64_t wall);

/* Rounds down, also before 1970. */
static inline int64_t zt_whole_days(int64_t micros)
{
    return micros / ZT_DAY - (micros % ZT_DAY < 0);
}

static inline int64_t zt_day_of(int64_t instant)
{
    return zt_whole_days(zt_wall_of(instant));
}

static inline int64_t zt_day_start(int64_t day)
{
    return zt_instant_of(day * ZT_DAY);
}

#endif
