#include "series/tariff.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/settings.h"

enum { WEEK_DAYS = 7, DAY_MINUTES = 24 * 60, EVERY_DAY = (1 << WEEK_DAYS) - 1 };

static const char *const day_names[WEEK_DAYS] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                 "Friday", "Saturday", "Sunday"};

/* Takes three or more of a day's first letters. */
static bool take_day(const char **at, int *day)
{
    *at += strspn(*at, " ");
    size_t length = strcspn(*at, " ,-");
    for (*day = 0; length >= 3 && *day < WEEK_DAYS; ++*day) {
        if (strncasecmp(*at, day_names[*day], length) == 0) {
            *at += length + strspn(*at + length, " ");
            return true;
        }
    }
    return false;
}

/* "mon-wed, sat". Adds a bit for each day. */
static bool parse_days(const char *at, unsigned *days)
{
    do {
        int day, last;
        if (!take_day(&at, &day))
            return false;
        last = day;
        if (*at == '-') {
            at++;
            if (!take_day(&at, &last))
                return false;
        }
        for (; day != last; day = (day + 1) % WEEK_DAYS)
            *days |= 1U << day;
        *days |= 1U << last;
    } while (*at++ == ',');
    return !at[-1];
}

static bool read_days(const setting *given, unsigned *days, failure *why)
{
    *days = given ? 0 : EVERY_DAY;
    bool is_list = given && given->kind == SETTING_LIST && given->count > 0;
    for (size_t i = 0; given && i < (is_list ? given->count : 1); i++) {
        const setting *part = is_list ? given->entries[i].value : given;
        if (!parse_days(part->text, days))
            return fail_setting(why, part, "days must be like mon-fri or [sat, sun], not \"%.80s\"",
                                part->text);
    }
    return true;
}

static bool read_minute(const setting *given, const char *key, int *minute, failure *why)
{
    if (!given)
        return true;
    char *at;
    long hour = strtol(given->text, &at, 10);
    bool ok = isdigit((unsigned char)*given->text) && hour <= 24 && at[0] == ':' && at[1] >= '0' &&
              at[1] <= '5' && isdigit((unsigned char)at[2]) && !at[3];
    if (ok)
        *minute = (int)(hour * 60 + strtol(at + 1, NULL, 10));
    return (ok && *minute <= DAY_MINUTES) ||
           fail_setting(why, given, "%s must be a time of day from 00:00 to 24:00, not \"%.80s\"",
                        key, given->text);
}

static bool claim_minutes(tariff *t, const setting *window, int first, int count, failure *why)
{
    for (int i = first; i < first + count; i++) {
        int minute = i % WEEK_MINUTES;
        if (t->rate_of_minute[minute])
            return fail_setting(why, window, "windows %d and %zu overlap on %s at %02d:%02d",
                                t->rate_of_minute[minute], t->rate_count,
                                day_names[minute / DAY_MINUTES], minute % DAY_MINUTES / 60,
                                minute % 60);
        t->rate_of_minute[minute] = (uint8_t)t->rate_count;
    }
    return true;
}

static bool read_window(tariff *t, const setting *window, failure *why)
{
    const setting *days_given = NULL, *from_given = NULL, *to_given = NULL;
    const key_rule rules[] = {
        {"days", .any = &days_given},
        {"from", .any = &from_given},
        {"to", .any = &to_given},
        {"rate", .required = true, .number = &t->rates[t->rate_count], .range = &range_signed},
    };
    unsigned days;
    int from = 0, to = DAY_MINUTES;
    if (!settings_read(window, "a window", rules, COUNT_OF(rules), why) ||
        !read_days(days_given, &days, why) || !read_minute(from_given, "from", &from, why) ||
        !read_minute(to_given, "to", &to, why))
        return false;
    int length = to - from + (to < from ? DAY_MINUTES : 0);
    if (length == 0)
        return fail_setting(why, window,
                            "a window cannot end when it starts; for whole days, leave out from "
                            "and to");
    for (int day = 0; day < WEEK_DAYS; day++)
        if (days >> day & 1 && !claim_minutes(t, window, day * DAY_MINUTES + from, length, why))
            return false;
    t->rate_count++;
    return true;
}

bool tariff_read(const setting *map, double scale, arena *memory, const tariff **out, failure *why)
{
    tariff *t = arena_calloc(memory, 1, sizeof *t);
    *out = t;
    const char *zone = NULL;
    const setting *windows = NULL;
    const key_rule rules[] = {
        {"timeZone", .required = true, .text = &zone},
        {"default", .required = true, .number = &t->rates[0], .range = &range_signed},
        {"windows", .required = true, .list = &windows},
    };
    if (!settings_read(map, "a tariff", rules, COUNT_OF(rules), why))
        return false;
    if (!time_zone_load(zone, memory, &t->zone, why))
        return fail_setting(why, setting_at(map, "timeZone"), "%s", why->message);
    if (windows->count > TARIFF_WINDOWS_MAX)
        return fail_setting(why, windows, "a tariff has at most %d windows", TARIFF_WINDOWS_MAX);

    t->rate_count = 1;
    for (size_t i = 0; i < windows->count; i++)
        if (!read_window(t, windows->entries[i].value, why))
            return false;
    for (size_t i = 0; i < t->rate_count; i++)
        t->rates[i] *= scale;
    return true;
}

double tariff_at(const tariff *t, double time_s)
{
    /* 1970 began on a Thursday. */
    double minutes = floor((time_s + time_zone_offset_s(t->zone, time_s)) / 60) + 3 * DAY_MINUTES;
    return t
        ->rates[t->rate_of_minute[(int)(minutes - WEEK_MINUTES * floor(minutes / WEEK_MINUTES))]];
}
