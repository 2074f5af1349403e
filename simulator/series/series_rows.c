/* From the times as they are written to rising times on UTC. */
#include "series/series_rows.h"

#include <math.h>

#include "base/units.h"

typedef struct {
    time_reader *reader;
    series_file *file;
    stamp_list *stamps;
} settling;

#define fail_stamp(why, s, stamp, ...) \
    fail_at(why, (s)->file->names.path, (s)->file->lines[(stamp)->row], __VA_ARGS__)

static bool numbers_hours(const settling *s)
{
    const size_t *columns = s->reader->layout->columns;
    return columns[TIME_HOUR] != NO_COLUMN && columns[TIME_MINUTE] == NO_COLUMN;
}

static bool has_values(const settling *s, const row_stamp *stamp)
{
    for (size_t i = 0; i < s->file->names.count; i++)
        if (!isnan(s->file->columns[i].values[stamp->row]))
            return true;
    return false;
}

/* A day that runs up to 24:00, and not from 00:00, has the ends of its intervals. */
static bool settle_meaning(const settling *s, failure *why)
{
    const time_reader *r = s->reader;
    s->file->marks_ends = r->stamps ? r->stamps == STAMPS_END : r->saw_hour_24 && !r->saw_hour_0;
    return r->stamps || !numbers_hours(s) || r->saw_hour_0 || r->saw_hour_24 ||
           fail_stamp(why, s, s->stamps->items,
                      "the hours could be numbered from 0 or from 1; " SET_STAMPS);
}

static void put_oldest_first(const settling *s)
{
    row_stamp *items = s->stamps->items;
    size_t count = s->stamps->count, falls = 0, rises = 0;
    for (size_t i = 1; i < count; i++) {
        falls += items[i].at.time_s < items[i - 1].at.time_s;
        rises += items[i].at.time_s > items[i - 1].at.time_s;
    }
    s->file->newest_first = falls > rises;
    for (size_t i = 0; s->file->newest_first && i < count / 2; i++) {
        row_stamp newer = items[i];
        items[i] = items[count - 1 - i];
        items[count - 1 - i] = newer;
    }
}

/* Such files know no daylight saving. */
static void keep_standard_time(time_reader *r, double time_s)
{
    if (r->zone)
        r->offset_s = fmin(time_zone_offset_s(r->zone, time_s),
                           time_zone_offset_s(r->zone, time_s + 182.0 * DAY_S));
    r->zone = NULL;
}

static double local_midnight_s(const row_stamp *stamp)
{
    return stamp->at.time_s - stamp->hour * HOUR_S;
}

/* When the local day starts, which is at 01:00 if the clocks skip its midnight. */
static double day_start_s(const time_reader *r, double local_s)
{
    double times_s[2] = {local_s - r->offset_s};
    if (r->zone && time_zone_times_at(r->zone, local_s, times_s) == 0)
        time_zone_times_at(r->zone, local_s + HOUR_S, times_s);
    return times_s[0];
}

/* When the clocks change, some markets count the hours as they pass, to 23 or 25. Others go by the
 * clock, and skip or repeat a number, or call the repeated hour 25. */
static bool settle_numbered_day(const settling *s, row_stamp *first, row_stamp *last, failure *why)
{
    double start_s = day_start_s(s->reader, local_midnight_s(first));
    double hours = (day_start_s(s->reader, local_midnight_s(first) + DAY_S) - start_s) / HOUR_S;
    int last_end = last->hour + !s->file->marks_ends;
    bool unbroken = first->hour <= 2 && last->hour - first->hour == last - first;
    bool as_they_pass = hours != 24 && last_end <= hours && (unbroken || last_end == 25);
    for (row_stamp *stamp = first; stamp <= last; stamp++) {
        if (as_they_pass)
            stamp->at = (written_time){start_s + stamp->hour * HOUR_S, true};
        else if (stamp->hour < 25)
            continue;
        else if (hours > 24 && stamp > first)
            stamp->at = stamp[-1].at;
        else if (!has_values(s, stamp))
            stamp->at.time_s = NAN;
        else
            return fail_stamp(why, s, stamp,
                              "only the day on which the clocks go back has an hour 25; " SET_ZONE);
    }
    return true;
}

static bool settle_numbered_hours(const settling *s, failure *why)
{
    row_stamp *end = s->stamps->items + s->stamps->count;
    for (row_stamp *first = s->stamps->items, *next; first < end; first = next) {
        next = first + 1;
        while (next < end && local_midnight_s(next) == local_midnight_s(first))
            next++;
        if (!first->at.has_offset && !settle_numbered_day(s, first, next - 1, why))
            return false;
    }
    return true;
}

/* The earliest time after after_s at which the clocks show this, or else the latest, or NaN. An
 * interval that ends as they change may be stamped by the clock before that, or after. */
static double on_utc(const time_reader *r, written_time written, bool is_end, double after_s)
{
    if (written.has_offset || isnan(written.time_s))
        return written.time_s;
    if (!r->zone)
        return written.time_s - r->offset_s;
    double earliest_s = NAN, latest_s = NAN;
    for (int early_s = 0; early_s <= (is_end ? 1 : 0); early_s++) {
        double times_s[2];
        size_t count = time_zone_times_at(r->zone, written.time_s - early_s, times_s);
        for (size_t i = 0; i < count; i++) {
            double time_s = times_s[i] + early_s;
            earliest_s = time_s > after_s ? fmin(earliest_s, time_s) : earliest_s;
            latest_s = fmax(latest_s, time_s);
        }
    }
    return isnan(earliest_s) ? latest_s : earliest_s;
}

static bool refuse_order(const settling *s, const row_stamp *stamp, const row_stamp *previous,
                         failure *why)
{
    double time_s = stamp->at.time_s, previous_s = previous->at.time_s;
    if (time_s == previous_s && !s->reader->saw_time_of_day)
        return fail_stamp(why, s, stamp,
                          "the date is a duplicate of line %zu, and the rows have no time of day; "
                          "numbered periods are not read, so add a column with each row's start, "
                          "as 00:30",
                          s->file->lines[previous->row]);
    const char *remedy = time_s == previous_s
                             ? "a series has one row for each time, and a column for each site"
                             : "sort the rows by time, and keep only those of one meter or place";
    bool may_be_local = s->file->assumed_utc && previous_s - time_s < HOUR_S;
    return fail_stamp(why, s, stamp, "the time %s is %s line %zu; %s%s",
                      timestamp_format(time_s).text,
                      time_s == previous_s ? "a duplicate of" : "earlier than that of",
                      s->file->lines[previous->row], remedy,
                      may_be_local ? ". If this is the local hour that is repeated when the clocks "
                                     "go back, " SET_ZONE
                                   : "");
}

/* The order of the rows tells the two passes of a repeated hour apart. Some exports have an empty
 * row for the hour that is skipped, which is dropped. */
static bool move_to_utc(const settling *s, failure *why)
{
    const time_reader *r = s->reader;
    row_stamp *items = s->stamps->items;
    size_t kept = 0;
    for (size_t i = 0; i < s->stamps->count; i++) {
        row_stamp stamp = items[i];
        s->file->assumed_utc |= !stamp.at.has_offset && r->clock == CLOCK_UNSTATED;
        bool shares_clock = r->zone || stamp.end.has_offset == stamp.at.has_offset;
        double previous_s = kept ? items[kept - 1].at.time_s : -INFINITY;
        stamp.at.time_s = on_utc(r, stamp.at, s->file->marks_ends, previous_s);
        stamp.end.time_s = shares_clock ? on_utc(r, stamp.end, true, stamp.at.time_s) : NAN;
        if (r->zone && !(stamp.at.time_s > previous_s) && !has_values(s, &stamp))
            continue;
        if (isnan(items[i].at.time_s))
            continue;
        if (isnan(stamp.at.time_s)) {
            timestamp local = timestamp_format(items[i].at.time_s);
            return fail_stamp(why, s, &stamp,
                              "the time \"%.10s %.5s\" does not exist in %s, whose clocks skip "
                              "that hour",
                              local.text, local.text + 11, r->zone_name);
        }
        if (stamp.at.time_s <= previous_s)
            return refuse_order(s, &stamp, &items[kept - 1], why);
        items[kept++] = stamp;
    }
    s->stamps->count = kept;
    return kept > 0 || fail_stamp(why, s, items, "no row has a time that exists");
}

bool rows_settle_times(time_reader *r, time_options options, stamp_list *stamps, series_file *file,
                       failure *why)
{
    const settling s = {r, file, stamps};
    if (!settle_meaning(&s, why))
        return false;
    put_oldest_first(&s);
    const series_layout *layout = r->layout;
    file->is_typical_year =
        layout->weather.format != WEATHER_NONE || stamps_show_typical_year(stamps) ||
        (layout->columns[TIME_DATE] == NO_COLUMN && layout->columns[TIME_YEAR] == NO_COLUMN);
    if (file->is_typical_year) {
        if (!stamps_lay_typical_year(stamps, options, file, why))
            return false;
        keep_standard_time(r, stamps->items[0].at.time_s);
    }
    return (!numbers_hours(&s) || settle_numbered_hours(&s, why)) && move_to_utc(&s, why);
}
