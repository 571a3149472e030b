/* The zone's conversions of base/time.h, remembered by the day: the C library takes a lock and
 * searches for each. One thread per calendar. */
#ifndef ZT_ZIPPER_CALENDAR_H
#define ZT_ZIPPER_CALENDAR_H

#include "model/operation.h"

#define ZT_CALENDAR_DAYS 16384

/* {0} is a calendar that has seen nothing. Too large for the stack. The members are private. */
struct zt_calendar {
    struct zt_calendar_day {
        int64_t day;
        int32_t offset_seconds;
        bool is_known;
        bool is_steady; /* the offset holds from the day before to the day after */
    } days[ZT_CALENDAR_DAYS];
};

/* As zt_wall_of() and zt_moment_instant(). */
int64_t zt_calendar_wall(struct zt_calendar *calendar, int64_t instant);
int64_t zt_calendar_instant(struct zt_calendar *calendar, struct zt_moment moment);

#endif
