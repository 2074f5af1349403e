#include "series/series_time.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "text/names.h"

enum { TEXT_SIZE = 128 };

#define SET_ZONE "set the series' timeZone (for inspect, --time-zone)"

bool date_order_parse(const char *text, date_order *order, failure *why)
{
    *order = !text                           ? DATE_ORDER_UNKNOWN
             : names_alike(text, "dayFirst") ? DATE_DAY_FIRST
                                             : DATE_MONTH_FIRST;
    if (*order == DATE_MONTH_FIRST && !names_alike(text, "monthFirst"))
        return fail_input(why, "the date order must be dayFirst or monthFirst, not \"%s\"", text);
    return true;
}

/* Of "01.06.2024 00:00 - 01.06.2024 01:00" it keeps the start. */
static const char *start_of(const char *cell, char text[TEXT_SIZE])
{
    const char *dash = strstr(cell, " - ");
    if (!dash || !memchr(cell, ':', (size_t)(dash - cell)))
        return cell;
    snprintf(text, TEXT_SIZE, "%.*s", (int)(dash - cell), cell);
    return text;
}

static bool is_time(const char *cell)
{
    char text[TEXT_SIZE];
    written_time ignored;
    double number;
    return !number_parse(cell, &number) && timestamp_parse_either(start_of(cell, text), &ignored);
}

static const char *find_word(const char *text, const char *word)
{
    for (const char *at = text; (at = strcasestr(at, word)); at++)
        if ((at == text || !isalpha((unsigned char)at[-1])) &&
            !isalpha((unsigned char)at[strlen(word)]))
            return at;
    return NULL;
}

/* Lower is better, and SIZE_MAX is no time's name. What is in brackets does not count, but that
 * UTC beats local time. */
static size_t rank_of_name(const char *name)
{
    static const char *const names[] = {
        "time",           "timestamp", "datetime",   "time UTC",   "timestamp UTC", "UTC timestamp",
        "datetime UTC",   "MTU",       "start",      "start time", "start date",    "period start",
        "interval start", "date",      "local time", "point time", "period end",    "interval end",
    };
    char stem[TEXT_SIZE];
    size_t length = strcspn(name, "([");
    if (length >= sizeof stem || (name[length] && !strchr(")]", name[strlen(name) - 1])))
        return SIZE_MAX;
    *(char *)mempcpy(stem, name, length) = '\0';
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names_alike(stem, names[i]))
            return i + (find_word(name, "UTC") ? 0 : COUNT_OF(names));
    return SIZE_MAX;
}

static size_t best_named(const table_row *header)
{
    size_t best = NO_COLUMN, best_rank = SIZE_MAX;
    for (size_t i = 0; i < header->count; i++) {
        size_t rank = rank_of_name(header->cells[i]);
        if (rank < best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

/* A title such as "Date,2024-06-05" is not the header. */
static bool names_time(const table_row *row, const table_row *below, const void *unused)
{
    (void)below, (void)unused;
    size_t column = best_named(row);
    return column != NO_COLUMN && !(column + 1 < row->count && is_time(row->cells[column + 1]));
}

static bool is_above_time(const table_row *row, const table_row *below, const void *unused)
{
    (void)unused;
    return below->count >= 2 && is_time(below->cells[0]) && !is_time(row->cells[0]) &&
           !isdigit((unsigned char)*row->cells[0]);
}

bool series_table_open(table *t, const text_file *file)
{
    if (table_open_where(t, file, names_time, NULL))
        return true;
    table_close(t);
    return table_open_where(t, file, is_above_time, NULL);
}

static bool is_time_of_day(const char *cell)
{
    size_t digits = strspn(cell, "0123456789");
    return digits >= 1 && digits <= 2 && cell[digits] == ':';
}

/* The date and the time of day may be in two columns, side by side. */
static void find_columns(time_reader *r, const table_row *first)
{
    const table *t = r->table;
    size_t named = best_named(&t->header), column = named == NO_COLUMN ? 0 : named;
    if (column > 0 && column < first->count && is_time_of_day(first->cells[column]))
        column--;
    bool is_split = column + 1 < first->count && column + 1 < t->columns.count &&
                    !strchr(first->cells[column], ':') && is_time_of_day(first->cells[column + 1]);
    r->column = column;
    r->clock_column = is_split ? column + 1 : NO_COLUMN;
}

static bool hints_at_local_time(const char *label)
{
    static const char *const words[] = {"local", "CET", "CEST", "EET", "BST", "EST", "EDT",
                                        "CST",   "CDT", "MST",  "MDT", "PST", "PDT", "MEZ"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (find_word(label, words[i]))
            return true;
    return false;
}

/* Reads what a column's name, or the end of an interval, says of the clock. */
static void read_clock_label(time_reader *r, const char *label)
{
    static const struct {
        const char *label, *zone;
    } zones[] = {{"WET/WEST", "Europe/Lisbon"},
                 {"CET/CEST", "Europe/Brussels"},
                 {"EET/EEST", "Europe/Helsinki"}};
    for (size_t i = 0; i < COUNT_OF(zones); i++)
        if (find_word(label, zones[i].label))
            r->zone_name = zones[i].zone;

    const char *utc = find_word(label, "UTC") ? find_word(label, "UTC") : find_word(label, "GMT");
    double midnight_s = 0;
    if (utc) {
        const char *offset = utc + 3 + strspn(utc + 3, " ");
        int length = strchr("+-", *offset) ? (int)strspn(offset, "+-:0123456789") : 0;
        if (length > 1 &&
            !timestamp_parse(arena_format(r->memory, "1970-01-01T00:00%.*s", length, offset),
                             &midnight_s))
            utc = NULL;
    }
    r->offset_s = -midnight_s;
    r->clock = r->zone_name || utc          ? CLOCK_STATED
               : hints_at_local_time(label) ? CLOCK_LOCAL
                                            : CLOCK_UNSTATED;
}

bool time_reader_start(time_reader *r, const table *t, time_options options, arena *memory,
                       failure *why)
{
    *r = (time_reader){
        .table = t, .memory = memory, .order = options.order, .previous_s = -INFINITY};
    table ahead;
    failure ignored; /* The main pass will come to the same fault. */
    series_table_open(&ahead, t->file);
    bool has_row = table_next(&ahead, &ignored);
    find_columns(r, has_row ? &ahead.row : &(table_row){0});

    const char *name = t->columns.names[r->column];
    const char *clock_name = r->clock_column == NO_COLUMN ? "" : t->columns.names[r->clock_column];
    const char *end = has_row ? strstr(ahead.row.cells[r->column], " - ") : NULL;
    const char *label = arena_format(memory, "%s %s %s", name, clock_name, end ? end : "");
    r->marks_ends = !end && (find_word(label, "end") || find_word(label, "ending"));
    table_close(&ahead);

    read_clock_label(r, label);
    if (options.zone_name) {
        r->zone_name = options.zone_name;
        r->clock = CLOCK_STATED;
    }
    size_t only;
    return (!*name || columns_find(&t->columns, name, &only, why)) &&
           (!r->zone_name || time_zone_load(r->zone_name, memory, &r->zone, why));
}

static const char *time_text(const time_reader *r, const table_row *row, char text[TEXT_SIZE])
{
    const char *cell = row->cells[r->column];
    if (r->clock_column == NO_COLUMN)
        return start_of(cell, text);
    const char *clock = row->cells[r->clock_column], *dash = strstr(clock, " - ");
    snprintf(text, TEXT_SIZE, "%s %.*s", cell, dash ? (int)(dash - clock) : TEXT_SIZE, clock);
    return text;
}

/* Settles what 01/02/2024 means by any row that can be read in only one way. */
static date_order find_date_order(const time_reader *r)
{
    table ahead;
    date_order order = DATE_ORDER_UNKNOWN;
    failure ignored;
    series_table_open(&ahead, r->table->file);
    while (order == DATE_ORDER_UNKNOWN && table_next(&ahead, &ignored)) {
        char room[TEXT_SIZE];
        const char *text = time_text(r, &ahead.row, room);
        written_time time;
        bool day_first = timestamp_parse_ordered(text, DATE_DAY_FIRST, &time);
        if (day_first != timestamp_parse_ordered(text, DATE_MONTH_FIRST, &time))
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

static bool has_values(const time_reader *r)
{
    const table_row *row = &r->table->row;
    double ignored;
    for (size_t i = 0; i < row->count; i++)
        if (i != r->column && number_parse_local(row->cells[i], &ignored, &ignored))
            return true;
    return false;
}

/* The order of the rows tells the two passes of a repeated hour apart. */
static bool read_local(time_reader *r, const char *text, double local_s, double *time_s,
                       failure *why)
{
    if (r->clock == CLOCK_LOCAL)
        return fail_row(why, r->table,
                        "the time \"%s\" is local, but has no offset; " SET_ZONE
                        " to a name such as Europe/Berlin",
                        text);
    r->assumed_utc |= r->clock == CLOCK_UNSTATED;
    double times_s[2] = {local_s - r->offset_s};
    size_t count = r->zone ? time_zone_times_at(r->zone, local_s, times_s) : 1;
    if (count == 0 && has_values(r))
        return fail_row(why, r->table,
                        "the time \"%s\" does not exist in %s, whose clocks skip that hour", text,
                        r->zone_name);
    *time_s = count == 0 ? NAN : times_s[count == 2 && times_s[0] <= r->previous_s];
    return true;
}

static bool refuse_order(const time_reader *r, double time_s, failure *why)
{
    const char *remedy = time_s == r->previous_s
                             ? "a series has one row for each time, and a column for each site"
                             : "sort the rows by time";
    bool may_be_local = r->assumed_utc && r->previous_s - time_s < HOUR_S;
    return fail_row(why, r->table, "the time %s is %s line %zu; %s%s",
                    timestamp_format(time_s).text,
                    time_s == r->previous_s ? "a duplicate of" : "earlier than that of",
                    r->previous_line, remedy,
                    may_be_local ? ". If this is the local hour that is repeated when the clocks "
                                   "go back, " SET_ZONE
                                 : "");
}

bool time_reader_read(time_reader *r, double *time_s, failure *why)
{
    char room[TEXT_SIZE];
    const char *text = time_text(r, &r->table->row, room);
    written_time written;
    if (!read_written(r, text, &written, why))
        return false;
    *time_s = written.time_s;
    if (!written.has_offset && !read_local(r, text, written.time_s, time_s, why))
        return false;
    if (isnan(*time_s))
        return true;
    if (*time_s <= r->previous_s)
        return refuse_order(r, *time_s, why);
    r->previous_s = *time_s;
    r->previous_line = r->table->row.line;
    return true;
}
