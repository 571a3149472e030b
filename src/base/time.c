#include "base/time.h"

#include <ctype.h>
#include <glob.h>
#include <limits.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "base/text.h"

#define MAX_OFFSET_MINUTES (14 * 60)

static int64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * ZT_SECOND + now.tv_nsec / 1000;
}

int64_t zt_monotonic_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

int64_t zt_clock_now(void)
{
    return read_clock(CLOCK_REALTIME);
}

static time_t whole_seconds(int64_t micros)
{
    return micros / ZT_SECOND - (micros % ZT_SECOND < 0);
}

/* Counted from March of the year -400, so that leap days come last and nothing is negative.
 * Scans call this for every TIMESTAMP, and timegm() is too slow for that. */
static int64_t days_before_month(unsigned year, unsigned month)
{
    const int64_t days_before_1970 = 865565;
    int64_t years = (int64_t)year + 400 - (month <= 2);
    int64_t months = (month + 9) % 12;
    return years * 365 + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 -
           days_before_1970;
}

static int64_t days_in_month(unsigned year, unsigned month)
{
    return days_before_month(year + month / 12, month % 12 + 1) - days_before_month(year, month);
}

int64_t zt_civil_to_micros(const struct zt_civil *civil)
{
    int64_t days = days_before_month(civil->year, civil->month) + civil->day - 1;
    int64_t seconds = ((days * 24 + civil->hour) * 60 + civil->minute) * 60 + civil->second;
    return seconds * ZT_SECOND + civil->microsecond;
}

struct zt_civil zt_civil_from_micros(int64_t micros)
{
    time_t seconds = whole_seconds(micros);
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    return (struct zt_civil){
        .year = (unsigned)(fields.tm_year + 1900),
        .month = (unsigned)fields.tm_mon + 1,
        .day = (unsigned)fields.tm_mday,
        .hour = (unsigned)fields.tm_hour,
        .minute = (unsigned)fields.tm_min,
        .second = (unsigned)fields.tm_sec,
        .microsecond = (unsigned)((micros % ZT_SECOND + ZT_SECOND) % ZT_SECOND),
    };
}

bool zt_civil_is_real(const struct zt_civil *civil)
{
    return civil->month >= 1 && civil->month <= 12 && civil->day >= 1 &&
           civil->day <= days_in_month(civil->year, civil->month) && civil->hour < 24 &&
           civil->minute < 60 && civil->second < 60 && civil->microsecond < ZT_SECOND;
}

/* The number in `count` bytes from `at`. Past the text's end, each counts as a 0. */
static inline unsigned read_field(struct zt_bytes text, size_t at, size_t count, bool *is_valid)
{
    unsigned number = 0;
    for (size_t i = at; i < at + count; i++) {
        unsigned digit = i < text.size ? text.data[i] - (unsigned)'0' : 0;
        *is_valid &= digit <= 9;
        number = number * 10 + digit;
    }
    return number;
}

bool zt_civil_parse(struct zt_bytes text, struct zt_civil *civil)
{
    const uint8_t *at = text.data;
    bool has_time = text.size == 19 || (text.size >= 21 && text.size <= 26 && at[19] == '.');
    bool is_valid = has_time ? at[10] == ' ' && at[13] == ':' && at[16] == ':' : text.size == 10;
    if (!is_valid || at[4] != '-' || at[7] != '-') {
        return false;
    }
    *civil = (struct zt_civil){
        .year = read_field(text, 0, 4, &is_valid),
        .month = read_field(text, 5, 2, &is_valid),
        .day = read_field(text, 8, 2, &is_valid),
        .hour = read_field(text, 11, 2, &is_valid),
        .minute = read_field(text, 14, 2, &is_valid),
        .second = read_field(text, 17, 2, &is_valid),
        .microsecond = text.size > 19 ? read_field(text, 20, 6, &is_valid) : 0,
    };
    return is_valid && civil->month <= 12 && civil->day <= 31 && civil->hour < 24 &&
           civil->minute < 60 && civil->second < 60;
}

static void add_field(struct zt_buf *out, char separator, unsigned number)
{
    zt_buf_add_byte(out, (uint8_t)separator);
    zt_buf_add_digits(out, number, 2);
}

void zt_civil_add_date(struct zt_buf *out, const struct zt_civil *civil)
{
    zt_buf_add_digits(out, civil->year, 4);
    add_field(out, '-', civil->month);
    add_field(out, '-', civil->day);
}

void zt_civil_add_datetime(struct zt_buf *out, const struct zt_civil *civil, unsigned digits)
{
    zt_civil_add_date(out, civil);
    add_field(out, ' ', civil->hour);
    add_field(out, ':', civil->minute);
    add_field(out, ':', civil->second);
    zt_add_fraction(out, civil->microsecond, digits);
}

void zt_add_fraction(struct zt_buf *out, unsigned microsecond, unsigned digits)
{
    if (digits > 0) {
        zt_buf_add_byte(out, '.');
        zt_buf_add_digits(out, microsecond, 6);
        out->size -= 6 - ZT_MIN(digits, 6);
    }
}

struct zt_time_text zt_day_text(int64_t day)
{
    struct zt_civil civil = zt_civil_from_micros(day * ZT_DAY);
    struct zt_time_text out;
    snprintf(out.text, sizeof out.text, "%04u-%02u-%02u", civil.year, civil.month, civil.day);
    return out;
}

static struct tm local_fields(int64_t instant)
{
    time_t seconds = whole_seconds(instant);
    struct tm fields = {0};
    localtime_r(&seconds, &fields);
    return fields;
}

struct zt_time_text zt_instant_text(int64_t instant)
{
    struct tm fields = local_fields(instant);
    struct zt_time_text out;
    strftime(out.text, sizeof out.text, "%Y-%m-%dT%H:%M:%S%z", &fields);
    return out;
}

/* Matches all of `text` and reads the pattern's first `count` groups as numbers. */
static bool match_numbers(const char *pattern, const char *text, unsigned *numbers, size_t count)
{
    regex_t compiled;
    regmatch_t groups[4];
    if (regcomp(&compiled, pattern, REG_EXTENDED) != 0) {
        return false;
    }
    bool matched = regexec(&compiled, text, ZT_COUNT(groups), groups, 0) == 0;
    regfree(&compiled);
    for (size_t i = 0; matched && i < count; i++) {
        regmatch_t group = groups[i + 1];
        uint64_t number = 0;
        matched = zt_text_to_number(
            zt_bytes_of(text + group.rm_so, (size_t)(group.rm_eo - group.rm_so)), &number);
        numbers[i] = (unsigned)number;
    }
    return matched;
}

bool zt_day_parse(const char *text, int64_t *day, struct zt_error *err)
{
    unsigned parts[3];
    if (!match_numbers("^([0-9]{4})[-/.]([0-9]{1,2})[-/.]([0-9]{1,2})$", text, parts, 3) &&
        !match_numbers("^([0-9]{4})年([0-9]{1,2})月([0-9]{1,2})日$", text, parts, 3) &&
        !match_numbers("^([0-9]{4})([0-9]{2})([0-9]{2})$", text, parts, 3)) {
        return ZT_FAIL(err, ZT_USAGE,
                       "'%s' is not a day with its year first; write it like 2020-06-22", text);
    }
    struct zt_civil civil = {.year = parts[0], .month = parts[1], .day = parts[2]};
    if (civil.year == 0 || !zt_civil_is_real(&civil)) {
        return ZT_FAIL(err, ZT_USAGE, "'%s' is not on the calendar; write year, month, day", text);
    }
    *day = zt_whole_days(zt_civil_to_micros(&civil));
    return true;
}

bool zt_offset_parse(const char *text, int64_t *offset)
{
    unsigned parts[2];
    if (!match_numbers("^[-+]([0-9]{1,2}):?([0-5][0-9])$", text, parts, 2)) {
        return false;
    }
    int64_t minutes = parts[0] * 60 + parts[1];
    *offset = (text[0] == '-' ? -minutes : minutes) * 60 * ZT_SECOND;
    return minutes <= (int64_t)MAX_OFFSET_MINUTES;
}

static const char *zone_folder(void)
{
    const char *folder = getenv("TZDIR");
    return folder ? folder : "/usr/share/zoneinfo";
}

const char *zt_zone_spelling(struct zt_arena *arena, const char *name)
{
    int64_t offset = 0;
    if (zt_offset_parse(name, &offset)) {
        long long minutes = llabs(offset) / ZT_SECOND / 60;
        return zt_arena_printf(arena, "%c%02lld:%02lld", offset < 0 ? '-' : '+', minutes / 60,
                               minutes % 60);
    }
    ZT_LOCAL_BUF(pattern);
    zt_buf_printf(&pattern, "%s/", zone_folder());
    size_t name_at = pattern.size;
    for (const uint8_t *at = (const uint8_t *)name; *at; at++) {
        if (*at == '/') {
            zt_buf_add_byte(&pattern, '/');
        } else {
            zt_buf_printf(&pattern, "[\\%c\\%c]", tolower(*at), toupper(*at));
        }
    }
    glob_t found = {0};
    if (pattern.size < PATH_MAX && glob(zt_buf_text(&pattern), 0, NULL, &found) == 0) {
        name = zt_arena_text(arena, found.gl_pathv[0] + name_at);
    }
    globfree(&found);
    return name;
}

bool zt_duration_parse(const char *text, int64_t *micros)
{
    static const struct {
        const char *pattern;
        int64_t seconds;
    } units[] = {
        {"^([0-9]{1,9}) *[sS]$", 1},
        {"^([0-9]{1,9}) *[mM]$", 60},
        {"^([0-9]{1,9}) *[hH]$", 3600},
    };
    for (size_t i = 0; i < ZT_COUNT(units); i++) {
        unsigned count = 0;
        if (match_numbers(units[i].pattern, text, &count, 1) &&
            count * units[i].seconds <= 366 * ZT_DAY / ZT_SECOND) {
            *micros = count * units[i].seconds * ZT_SECOND;
            return true;
        }
    }
    return false;
}

/* The C library silently takes an unknown zone for UTC, so look for its file first. */
static bool zone_exists(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", zone_folder(), name);
    /* The right/ zones count leap seconds, which MySQL's timestamps do not; and "localtime" would
     * move days when the machine's zone changes. */
    bool is_barred = strchr(name, '.') || strstr(name, "right/") || strstr(name, "localtime");
    FILE *file = is_barred ? NULL : fopen(path, "rbe");
    if (!file) {
        return false;
    }
    char magic[4];
    bool is_zone = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", 4) == 0;
    fclose(file);
    return is_zone;
}

bool zt_zone_set(const char *name, struct zt_error *err)
{
    ZT_LOCAL_BUF(rule);
    int64_t offset = 0;
    if (zt_offset_parse(name, &offset)) {
        /* POSIX counts west as positive. */
        long long minutes = llabs(offset) / ZT_SECOND / 60;
        zt_buf_printf(&rule, "FIX%c%lld:%02lld", offset > 0 ? '-' : '+', minutes / 60,
                      minutes % 60);
    } else if (name[0] != '/' && zone_exists(name)) {
        zt_buf_printf(&rule, ":%s", name);
    } else {
        return ZT_FAIL(err, ZT_NEEDS_FIX,
                       "'%s' is not a known time zone; write an IANA name, "
                       "like Asia/Shanghai, or an offset, like \"+08:00\"",
                       name);
    }
    setenv("TZ", zt_buf_text(&rule), 1);
    tzset();
    return true;
}

int64_t zt_wall_of(int64_t instant)
{
    return instant + local_fields(instant).tm_gmtoff * ZT_SECOND;
}

/* mktime() leaves the choice open in a repeated or skipped hour; a day's start must be exact. */
int64_t zt_instant_of(int64_t wall)
{
    int64_t by_old_offset = wall - local_fields(wall - ZT_DAY).tm_gmtoff * ZT_SECOND;
    if (zt_wall_of(by_old_offset) == wall) {
        return by_old_offset;
    }
    int64_t early = wall - ZT_DAY;
    int64_t late = wall + ZT_DAY;
    while (late - early > 1) {
        int64_t middle = early + (late - early) / 2;
        *(zt_wall_of(middle) < wall ? &early : &late) = middle;
    }
    return late;
}
