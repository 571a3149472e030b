#include "zipper/calendar.h"

static int64_t offset_on(int64_t day)
{
    return zt_wall_of(day * ZT_DAY) - day * ZT_DAY;
}

static const struct zt_calendar_day *look_up(struct zt_calendar *calendar, int64_t micros)
{
    int64_t day = zt_whole_days(micros);
    struct zt_calendar_day *entry = &calendar->days[(uint64_t)day % ZT_CALENDAR_DAYS];
    if (!entry->is_known || entry->day != day) {
        int64_t offset = offset_on(day);
        *entry = (struct zt_calendar_day){
            .day = day,
            .offset_seconds = (int32_t)(offset / ZT_SECOND),
            .is_known = true,
            .is_steady = offset_on(day - 1) == offset && offset_on(day + 1) == offset &&
                         offset_on(day + 2) == offset,
        };
    }
    return entry;
}

int64_t zt_calendar_wall(struct zt_calendar *calendar, int64_t instant)
{
    const struct zt_calendar_day *entry = look_up(calendar, instant);
    return entry->is_steady ? instant + entry->offset_seconds * ZT_SECOND : zt_wall_of(instant);
}

int64_t zt_calendar_instant(struct zt_calendar *calendar, struct zt_moment moment)
{
    if (!moment.is_wall) {
        return moment.micros;
    }
    const struct zt_calendar_day *entry = look_up(calendar, moment.micros);
    return entry->is_steady ? moment.micros - entry->offset_seconds * ZT_SECOND
                            : zt_instant_of(moment.micros);
}
