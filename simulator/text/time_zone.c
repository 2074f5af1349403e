#include "text/time_zone.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/units.h"

enum { HEADER_SIZE = 44, TYPE_SIZE = 6, FILE_SIZE_MAX = 65536 };

/* When the clocks change in each year, as a POSIX TZ string says it. */
typedef struct {
    char form; /* 'M': a weekday of a month. 'J': a day from 1, without leap days. Else from 0. */
    long month, week, day;
    double local_time_s;
} yearly_change;

struct time_zone {
    size_t change_count;
    double *change_s;
    double *offset_s; /* Before each change. */

    /* From the last listed change on. */
    double standard_s, summer_s;
    bool has_summer;
    yearly_change to_summer, to_standard;
};

static bool take(const char **at, char wanted)
{
    bool found = **at == wanted;
    *at += found;
    return found;
}

static bool take_number(const char **at, long most, long *number)
{
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    *number = strtol(*at, &end, 10);
    *at = end;
    return *number <= most;
}

static bool take_abbreviation(const char **at)
{
    const char *start = *at;
    bool quoted = take(at, '<');
    while (quoted ? **at && **at != '>' : isalpha((unsigned char)**at))
        ++*at;
    return quoted ? take(at, '>') : *at > start;
}

/* [+-]hh[:mm[:ss]] */
static bool take_clock(const char **at, double *time_s)
{
    double unit_s = take(at, '-') ? -HOUR_S : HOUR_S;
    take(at, '+');
    *time_s = 0;
    do {
        long part;
        if (!take_number(at, 167, &part))
            return false;
        *time_s += (double)part * unit_s;
        unit_s /= 60;
    } while (take(at, ':'));
    return true;
}

static bool take_change(const char **at, yearly_change *change)
{
    if (!take(at, ','))
        return false;
    *change = (yearly_change){.form = **at, .local_time_s = 2 * HOUR_S};
    bool ok;
    if (take(at, 'M')) {
        ok = take_number(at, 12, &change->month) && take(at, '.') &&
             take_number(at, 5, &change->week) && take(at, '.') && take_number(at, 6, &change->day);
    } else {
        take(at, 'J');
        ok = take_number(at, 365, &change->day);
    }
    return ok && (!take(at, '/') || take_clock(at, &change->local_time_s));
}

/* "CET-1CEST,M3.5.0,M10.5.0/3\n", in which offsets count westwards. */
static bool read_yearly_rule(const char *at, time_zone *zone)
{
    double west_s;
    if (!take_abbreviation(&at) || !take_clock(&at, &west_s))
        return false;
    zone->standard_s = -west_s;
    zone->has_summer = take_abbreviation(&at);
    west_s -= HOUR_S;
    if (zone->has_summer &&
        !((*at == ',' || take_clock(&at, &west_s)) && take_change(&at, &zone->to_summer) &&
          take_change(&at, &zone->to_standard)))
        return false;
    zone->summer_s = -west_s;
    return *at == '\n';
}

static int64_t big_endian(const unsigned char *bytes, size_t size)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

typedef struct {
    size_t change_count, type_count;
    size_t size; /* With the header. */
} data_block;

static bool measure_block(const unsigned char *bytes, size_t size, size_t time_size,
                          data_block *block)
{
    if (size < HEADER_SIZE || memcmp(bytes, "TZif", 4) != 0 || bytes[4] < '2')
        return false;
    /* UT flags, standard flags, leap seconds, changes, types, and the abbreviations' letters. */
    const size_t item_sizes[] = {1, 1, time_size + 4, time_size + 1, TYPE_SIZE, 1};
    size_t counts[COUNT_OF(item_sizes)];
    block->size = HEADER_SIZE;
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        counts[i] = (uint32_t)big_endian(bytes + 20 + 4 * i, 4);
        if (counts[i] > FILE_SIZE_MAX)
            return false;
        block->size += counts[i] * item_sizes[i];
    }
    block->change_count = counts[3];
    block->type_count = counts[4];
    return block->type_count > 0 && block->size < size;
}

bool time_zone_parse(const unsigned char *bytes, size_t size, arena *memory, const time_zone **out)
{
    time_zone *zone = arena_calloc(memory, 1, sizeof *zone);
    *out = zone;
    data_block legacy, block;
    if (!measure_block(bytes, size, 4, &legacy) ||
        !measure_block(bytes + legacy.size, size - legacy.size, 8, &block))
        return false;
    size_t count = zone->change_count = block.change_count;
    const unsigned char *times = bytes + legacy.size + HEADER_SIZE, *type_after = times + 8 * count;
    const unsigned char *types = type_after + count;
    zone->change_s = arena_calloc(memory, count, sizeof *zone->change_s);
    zone->offset_s = arena_calloc(memory, count, sizeof *zone->offset_s);
    zone->standard_s = (double)big_endian(types, 4);
    for (size_t i = 0; i < count; i++) {
        if (type_after[i] >= block.type_count)
            return false;
        zone->change_s[i] = (double)big_endian(times + 8 * i, 8);
        zone->offset_s[i] = zone->standard_s;
        zone->standard_s = (double)big_endian(types + (size_t)TYPE_SIZE * type_after[i], 4);
    }
    const char *rule = (const char *)bytes + legacy.size + block.size;
    return take(&rule, '\n') && (*rule == '\n' || read_yearly_rule(rule, zone));
}

bool time_zone_load(const char *name, arena *memory, const time_zone **out, failure *why)
{
    static const time_zone utc = {0};
    *out = &utc;
    if (strcmp(name, "UTC") == 0)
        return true;
    const char *folder = getenv("TZDIR");
    if (!folder || !*folder)
        folder = "/usr/share/zoneinfo";
    if (access(arena_format(memory, "%s/Etc", folder), X_OK) != 0)
        return fail_input(why, "the time zone \"%.80s\" needs a database in %s; install tzdata",
                          name, folder);

    /* Names begin with a capital, unlike `localtime`, which would depend on the machine. */
    bool is_name = isupper((unsigned char)*name) && !strchr(name, '.');
    FILE *file = is_name ? fopen(arena_format(memory, "%s/%s", folder, name), "rbe") : NULL;
    unsigned char *bytes = must_calloc(FILE_SIZE_MAX + 1, 1);
    size_t size = file ? fread(bytes, 1, FILE_SIZE_MAX, file) : 0;
    bool ok = time_zone_parse(bytes, size, memory, out);
    free(bytes);
    if (file)
        fclose(file);
    if (size == 0)
        return fail_input(why, "unknown time zone \"%.80s\"; use a name such as Europe/Berlin",
                          name);
    return ok || fail_input(why, "%s/%.80s is not a valid time zone file", folder, name);
}

/* On a clock that shows UTC. */
static double change_in_year(const yearly_change *change, int year_since_1900)
{
    struct tm date = {.tm_year = year_since_1900, .tm_mday = (int)change->day + 1};
    if (change->form == 'J') {
        bool from_march = change->day > 31 + 28;
        date.tm_mon = from_march ? 2 : 0;
        date.tm_mday = (int)change->day - (from_march ? 31 + 28 : 0);
    } else if (change->form == 'M') {
        /* The first day of the week in question. The fifth stands for the last. */
        bool last = change->week == 5;
        date.tm_mon = (int)change->month - !last;
        date.tm_mday = last ? -6 : 7 * (int)change->week - 6;
    }
    double time_s = (double)timegm(&date) + change->local_time_s;
    return change->form == 'M' ? time_s + (double)((change->day - date.tm_wday + 7) % 7 * DAY_S)
                               : time_s;
}

static double yearly_offset_s(const time_zone *zone, double time_s)
{
    time_t local_s = (time_t)floor(time_s + zone->standard_s);
    struct tm date;
    if (!zone->has_summer || !gmtime_r(&local_s, &date))
        return zone->standard_s;
    double from_s = change_in_year(&zone->to_summer, date.tm_year) - zone->standard_s;
    double to_s = change_in_year(&zone->to_standard, date.tm_year) - zone->summer_s;
    bool in_summer =
        from_s < to_s ? from_s <= time_s && time_s < to_s : time_s < to_s || from_s <= time_s;
    return in_summer ? zone->summer_s : zone->standard_s;
}

double time_zone_offset_s(const time_zone *zone, double time_s)
{
    size_t low = 0, high = zone->change_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (zone->change_s[middle] <= time_s)
            low = middle + 1;
        else
            high = middle;
    }
    return low < zone->change_count ? zone->offset_s[low] : yearly_offset_s(zone, time_s);
}

size_t time_zone_times_at(const time_zone *zone, double local_s, double times_s[2])
{
    size_t count = 0;
    for (int days = -1; days <= 1; days += 2) {
        double offset_s = time_zone_offset_s(zone, local_s + days * DAY_S);
        double time_s = local_s - offset_s;
        if (time_zone_offset_s(zone, time_s) == offset_s && (count == 0 || time_s != times_s[0]))
            times_s[count++] = time_s;
    }
    return count;
}
