#include "series/series_time.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "series/time_label.h"
#include "text/names.h"

bool date_order_parse(const char *text, date_order *order, failure *why)
{
    *order = !text                           ? DATE_ORDER_UNKNOWN
             : names_alike(text, "dayFirst") ? DATE_DAY_FIRST
                                             : DATE_MONTH_FIRST;
    if (*order == DATE_MONTH_FIRST && !names_alike(text, "monthFirst"))
        return fail_input(why, "the date order must be dayFirst or monthFirst, not \"%s\"", text);
    return true;
}

bool stamps_parse(const char *text, stamp_meaning *stamps, failure *why)
{
    *stamps = !text ? STAMPS_UNSTATED : names_alike(text, "end") ? STAMPS_END : STAMPS_START;
    if (*stamps == STAMPS_START && !names_alike(text, "start"))
        return fail_input(why, "stamps must be start or end, not \"%.80s\"", text);
    return true;
}

static bool has_part(const time_reader *r, time_part part)
{
    return r->layout->columns[part] != NO_COLUMN;
}

static const char *part_of(const time_reader *r, const table_row *row, time_part part)
{
    size_t column = r->layout->columns[part];
    return column < row->count ? row->cells[column] : "";
}

/* The date with its time of day, and the interval's end if the row has one. */
static void time_text(const time_reader *r, const table_row *row, interval_text *out)
{
    const char *date = part_of(r, row, TIME_DATE), *clock = part_of(r, row, TIME_CLOCK);
    if (has_part(r, TIME_CLOCK)) {
        const char *dash = strstr(clock, r->layout->has_bare_dash ? "-" : " - ");
        snprintf(out->room, sizeof out->room, "%s %.*s", date,
                 dash ? (int)(dash - clock) : TIME_TEXT_SIZE, clock);
        out->start = out->room;
        out->end = dash ? dash + strspn(dash, " -") : NULL;
    } else {
        interval_split(date, out);
    }
    if (!out->end && has_part(r, TIME_END))
        out->end = part_of(r, row, TIME_END);
}

static void read_clock_label(time_reader *r, const char *label, const char *given_zone)
{
    const weather_file *weather = &r->layout->weather;
    r->zone_name = label_zone_name(label);
    bool has_offset = !r->zone_name && label_utc_offset(label, &r->offset_s);
    if (given_zone && !(has_offset && r->offset_s == 0 && !label_says_local(label)))
        r->zone_name = given_zone;
    if (weather->has_offset)
        r->offset_s = weather->offset_s;
    r->clock = r->zone_name || has_offset || weather->has_offset ? CLOCK_STATED
               : label_says_local(label)                         ? CLOCK_LOCAL
                                                                 : CLOCK_UNSTATED;
}

/* All that the header, and a row of units, say above the time. */
static const char *label_of(const time_reader *r, arena *memory)
{
    const table *t = r->table;
    const char *label = "";
    for (time_part part = TIME_DATE; part <= TIME_HOUR; part++)
        if (has_part(r, part))
            label = arena_format(memory, "%s %.200s %.200s", label,
                                 t->columns.names[r->layout->columns[part]],
                                 part_of(r, &t->units, part));
    return label;
}

/* Of "Start Date" and "Hour Ending", the finer one counts. */
static stamp_meaning stamps_by_header(const time_reader *r)
{
    stamp_meaning found = r->layout->weather.marks_ends ? STAMPS_END : STAMPS_UNSTATED;
    for (time_part part = TIME_DATE; part <= TIME_HOUR; part++) {
        const char *name =
            has_part(r, part) ? r->table->columns.names[r->layout->columns[part]] : "";
        found = label_says_end(name) ? STAMPS_END : label_says_start(name) ? STAMPS_START : found;
    }
    return found;
}

bool time_reader_start(time_reader *r, table *t, const series_layout *layout, time_options options,
                       arena *memory, failure *why)
{
    *r = (time_reader){.table = t, .layout = layout};
    const char *label = label_of(r, memory);
    r->order = options.order ? options.order : label_date_order(label);

    table_next_any(t);
    interval_text first;
    time_text(r, &t->row, &first);
    r->stamps = first.end ? STAMPS_START : options.stamps ? options.stamps : stamps_by_header(r);
    if (first.end && !has_part(r, TIME_END)) /* The clock may be named after the interval. */
        label = arena_format(memory, "%s %.200s", label, first.end);
    table_rewind(t);
    read_clock_label(r, label, options.zone_name);

    const char *name = t->columns.names[layout_date_column(layout)];
    size_t only;
    return (!*name || columns_find(&t->columns, name, &only, why)) &&
           (!r->zone_name || time_zone_load(r->zone_name, memory, &r->zone, why));
}

/* Settles what 01/02/2024 means by any row that can be read in only one way. */
static date_order find_date_order(const time_reader *r)
{
    table ahead = table_copy_at_start(r->table);
    date_order order = DATE_ORDER_UNKNOWN;
    while (order == DATE_ORDER_UNKNOWN && table_next_any(&ahead)) {
        interval_text text;
        time_text(r, &ahead.row, &text);
        written_time time;
        bool day_first = timestamp_parse_ordered(text.start, DATE_DAY_FIRST, &time);
        if (day_first != timestamp_parse_ordered(text.start, DATE_MONTH_FIRST, &time))
            order = day_first ? DATE_DAY_FIRST : DATE_MONTH_FIRST;
    }
    table_close(&ahead);
    return order;
}

/* Seconds or milliseconds since 1970, or a spreadsheet's days since 1900, from the year 2001 on.
 * Any other number could count anything. */
static bool parse_count(const char *text, written_time *out)
{
    enum { DAYS_TO_1970 = 25569, DAYS_TO_2001 = 36892, DAYS_TO_2100 = 73051 };
    double count;
    if (!number_parse_typed(text, &count))
        return false;
    if (count >= DAYS_TO_2001 && count < DAYS_TO_2100) {
        *out = (written_time){.time_s = round((count - DAYS_TO_1970) * DAY_S)};
        return true;
    }
    *out = (written_time){count >= 1e12 ? count / 1000 : count, .has_offset = true};
    return out->time_s >= 1e9 && out->time_s < 1e10;
}

static bool read_written(time_reader *r, const char *text, written_time *out, failure *why)
{
    const table *t = r->table;
    if (timestamp_parse_ordered(text, r->order, out) || parse_count(text, out))
        return true;
    if (!text[strspn(text, " ")] && !table_row_has_number(&t->row))
        return fail_row(why, t,
                        "the row has no time and no number; of a header with several rows, keep "
                        "only the names and the units");
    date_meanings meanings = timestamp_parse_either(text, out);
    if (meanings == NO_DATE) {
        size_t length = strlen(text);
        bool names_zone = length > 3 && text[length - 1] == 'T' && strchr(text, ':');
        return fail_row(
            why, t, "the time \"%.60s\" is not a date and time like 2024-06-01T12:00:00Z%s", text,
            names_zone ? "; a zone's name may have several meanings, so drop it and " SET_ZONE
                       : "");
    }
    if (r->order != DATE_ORDER_UNKNOWN)
        return fail_row(why, t,
                        "the time \"%s\" does not have the %s first, as this file's dates do", text,
                        r->order == DATE_DAY_FIRST ? "day" : "month");
    if (!r->sought_order) {
        r->sought_order = true;
        r->order = find_date_order(r);
        return read_written(r, text, out, why);
    }
    return meanings == ONE_MEANING ||
           fail_row(why, t,
                    "the time \"%s\" could have the day or the month first; set the series' "
                    "dateOrder (for inspect, --date-order) to dayFirst or monthFirst",
                    text);
}

/* An end that cannot be read is as good as none, since the next row shows it too. */
static written_time read_end(const time_reader *r, const char *text, written_time start)
{
    written_time end;
    char plain[TIME_TEXT_SIZE];
    if (timestamp_parse_ordered(text, r->order, &end))
        return strchr(text, ':') ? end : (written_time){NAN};
    snprintf(plain, sizeof plain, "%.*s", (int)strcspn(text, "("), text);
    if (strchr(text, ':') && timestamp_parse_ordered(plain, r->order, &end))
        return end;
    snprintf(plain, sizeof plain, "1970-01-01 %s", text);
    if (!*text || start.has_offset || !timestamp_parse_ordered(plain, r->order, &end) ||
        end.has_offset)
        return (written_time){NAN};
    end.time_s += floor(start.time_s / DAY_S) * DAY_S;
    /* Unless the clocks went back, an earlier time of day is the next day's. */
    end.time_s += end.time_s < start.time_s - HOUR_S ? DAY_S : 0;
    return end;
}

/* Leaves *value alone if the file has no such column. */
static bool read_part(const time_reader *r, time_part part, int most, int *value, failure *why)
{
    const table *t = r->table;
    double number;
    if (!has_part(r, part))
        return true;
    const char *cell = part_of(r, &t->row, part);
    if (!number_parse_typed(cell, &number) || number < 0 || number > most ||
        number != floor(number))
        return fail_row(why, t, "%s must be a whole number from 0 to %d, not \"%.60s\"",
                        t->columns.names[r->layout->columns[part]], most, cell);
    *value = (int)number;
    return true;
}

static bool read_date_parts(const time_reader *r, written_time *out, failure *why)
{
    calendar_date date = {.year = 2000}; /* It has every day that a year can have. */
    *out = (written_time){0};
    return read_part(r, TIME_YEAR, 9999, &date.year, why) &&
           read_part(r, TIME_MONTH, 12, &date.month, why) &&
           read_part(r, TIME_DAY, 31, &date.day, why) &&
           (calendar_date_start(date, &out->time_s) ||
            fail_row(why, r->table, "there is no day %d in month %d of the year %d", date.day,
                     date.month, date.year));
}

static bool add_hour(time_reader *r, row_stamp *out, failure *why)
{
    int minute = 0;
    if (!read_part(r, TIME_HOUR, 25, &out->hour, why) ||
        !read_part(r, TIME_MINUTE, 60, &minute, why))
        return false;
    /* EPW counts the minutes within the hour that ends. */
    if (r->layout->weather.format == WEATHER_EPW && minute > 0)
        minute -= 60;
    out->at.time_s += out->hour * HOUR_S + minute * MINUTE_S;
    r->saw_hour_0 |= out->hour == 0;
    r->saw_hour_24 |= out->hour >= 24;
    return true;
}

bool time_reader_read(time_reader *r, row_stamp *out, failure *why)
{
    interval_text text;
    time_text(r, &r->table->row, &text);
    out->hour = 0;
    if (!(has_part(r, TIME_DATE) ? read_written(r, text.start, &out->at, why)
                                 : read_date_parts(r, &out->at, why)) ||
        (has_part(r, TIME_HOUR) && !add_hour(r, out, why)))
        return false;
    out->end = text.end ? read_end(r, text.end, out->at) : (written_time){NAN};
    r->saw_time_of_day = r->saw_time_of_day || has_part(r, TIME_HOUR) || strchr(text.start, ':') ||
                         fmod(out->at.time_s, DAY_S) != 0;
    if (!has_part(r, TIME_HOUR) && fmod(out->at.time_s, DAY_S) == 0 && !out->at.has_offset)
        *(strstr(text.start, " 24:00") ? &r->saw_hour_24 : &r->saw_hour_0) = true;
    return out->at.has_offset || r->clock != CLOCK_LOCAL ||
           fail_row(why, r->table,
                    "the time \"%s\" is local, but has no offset; " SET_ZONE
                    " to a name such as Europe/Berlin",
                    text.start);
}
