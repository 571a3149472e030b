#include "cli/when.h"

#include <regex.h>
#include <stdlib.h>
#include <strings.h>

enum {
    DAY = 1,
    HOUR,
    MINUTE,
    SECOND = MINUTE + 2,
    FRACTION = SECOND + 2,
    ZONE,
    OFFSET_HOURS,
    OFFSET_MINUTES,
    GROUP_COUNT
};

/* The text of each group, or NULL if there is no time. */
static const char **split(struct zt_arena *arena, const char *text)
{
    static const char pattern[] = "^([^ ]+)[ T]+([0-9]{1,2}):?([0-5][0-9])"
                                  "(:?([0-5][0-9])([.,]([0-9]+))?)?"
                                  " *(Z|UTC|([-+][0-9]{1,2}):?([0-9]{2})?)?$";
    regex_t compiled;
    regmatch_t groups[GROUP_COUNT];
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE) != 0) {
        return NULL;
    }
    const char **parts = zt_arena_alloc(arena, GROUP_COUNT, sizeof *parts);
    bool matches = regexec(&compiled, text, GROUP_COUNT, groups, 0) == 0;
    regfree(&compiled);
    for (size_t i = 0; matches && i < GROUP_COUNT; i++) {
        parts[i] = zt_arena_copy(arena, text + ZT_MAX(groups[i].rm_so, 0),
                                 (size_t)(groups[i].rm_eo - groups[i].rm_so));
    }
    return matches ? parts : NULL;
}

static int64_t number(const char *digits)
{
    return strtol(digits, NULL, 10);
}

static bool fail_on_time(const char *text, struct zt_error *err)
{
    return ZT_FAIL(err, ZT_USAGE,
                   "'%s' is not a day and a time; write it like '2020-06-22 22:30:00', or with an "
                   "offset like 2020-06-22T22:30:00+08:00",
                   text);
}

bool zt_day_argument(const char *text, int64_t *day, struct zt_error *err)
{
    bool is_yesterday = strcasecmp(text, "yesterday") == 0;
    if (is_yesterday || strcasecmp(text, "today") == 0) {
        *day = zt_day_of(zt_clock_now()) - is_yesterday;
        return true;
    }
    if (!zt_day_parse(text, day, err)) {
        err->kind = ZT_USAGE;
        return false;
    }
    return true;
}

bool zt_when_parse(const char *text, struct zt_when *when, struct zt_error *err)
{
    ZT_LOCAL_ARENA(arena);
    const char **parts = split(&arena, text);
    int64_t day = 0;
    *when = (struct zt_when){.has_time = parts != NULL};
    if (!parts && strchr(text, ':')) {
        return fail_on_time(text, err);
    }
    if (!zt_day_argument(parts ? parts[DAY] : text, &day, err)) {
        return false;
    }
    when->wall = day * ZT_DAY;
    if (!parts) {
        return true;
    }
    int64_t minutes = number(parts[HOUR]) * 60 + number(parts[MINUTE]);
    char *micros = zt_arena_printf(&arena, "%.6s000000", parts[FRACTION]);
    micros[6] = 0;
    when->wall += (minutes * 60 + number(parts[SECOND])) * ZT_SECOND + number(micros);
    when->has_offset = parts[ZONE][0] != 0;
    const char *offset = zt_arena_printf(&arena, "%s:%s", parts[OFFSET_HOURS],
                                         parts[OFFSET_MINUTES][0] ? parts[OFFSET_MINUTES] : "00");
    return (number(parts[HOUR]) < 24 &&
            (!parts[OFFSET_HOURS][0] || zt_offset_parse(offset, &when->offset))) ||
           fail_on_time(text, err);
}

bool zt_when_instant(const char *text, struct zt_when when, int64_t *instant, struct zt_error *err)
{
    if (when.has_offset) {
        *instant = when.wall - when.offset;
        return true;
    }
    *instant = zt_instant_of(when.wall);
    if (zt_wall_of(*instant) != when.wall) {
        return ZT_FAIL(err, ZT_USAGE,
                       "the clocks in time_zone skipped '%s', and went on at %s; give another "
                       "time, or add an offset",
                       text, zt_instant_text(*instant).text);
    }
    int64_t next_day = when.wall + ZT_DAY;
    int64_t by_next_offset = when.wall - (zt_wall_of(next_day) - next_day);
    return by_next_offset == *instant || zt_wall_of(by_next_offset) != when.wall ||
           ZT_FAIL(err, ZT_USAGE,
                   "the clocks in time_zone showed '%s' twice; add an offset: %s or %s", text,
                   zt_instant_text(*instant).text, zt_instant_text(by_next_offset).text);
}

bool zt_when_bound(const char *text, bool is_end, int64_t *bound, struct zt_error *err)
{
    struct zt_when when;
    if (strcasecmp(text, "now") == 0) {
        *bound = zt_clock_now();
        return true;
    }
    if (!zt_when_parse(text, &when, err)) {
        return false;
    }
    if (!when.has_time) {
        *bound = zt_instant_of(when.wall + is_end * ZT_DAY);
        return true;
    }
    bool ok = zt_when_instant(text, when, bound, err);
    *bound += is_end;
    return ok;
}
