#include "series/series_layout.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "series/time_label.h"
#include "text/names.h"
#include "text/unit.h"

/* So many rows show what a table is like. */
enum { ROWS_AHEAD = 6 };

static const char *cell_at(const table_row *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

static size_t find_cell(const table_row *row, bool (*fits)(const char *cell))
{
    for (size_t i = 0; i < row->count; i++)
        if (fits(row->cells[i]))
            return i;
    return NO_COLUMN;
}

static size_t find_name(const table_row *row, const char *name)
{
    for (size_t i = 0; i < row->count; i++)
        if (names_alike(row->cells[i], name))
            return i;
    return NO_COLUMN;
}

static size_t best_named(const table_row *header)
{
    size_t best = NO_COLUMN, best_rank = SIZE_MAX;
    for (size_t i = 0; i < header->count; i++) {
        size_t rank = label_rank(header->cells[i]);
        if (rank < best_rank) {
            best = i;
            best_rank = rank;
        }
    }
    return best;
}

static bool names_date_parts(const table_row *row)
{
    return find_name(row, "month") != NO_COLUMN && find_name(row, "day") != NO_COLUMN &&
           find_name(row, "hour") != NO_COLUMN;
}

static bool says_where_time_is(const table_row *row)
{
    return best_named(row) != NO_COLUMN || names_date_parts(row);
}

/* Each of these header_tests takes the line after which to look. */

/* A title such as "Date,2024-06-05" is not the header. */
static bool names_time(const table_row *row, const table_row *below, const void *after_line)
{
    (void)below;
    size_t column = best_named(row);
    return row->line > *(const size_t *)after_line &&
           (column == NO_COLUMN ? names_date_parts(row) : !cell_is_time(cell_at(row, column + 1)));
}

static bool is_above_first_time(const table_row *row, const table_row *below,
                                const void *after_line)
{
    return row->line > *(const size_t *)after_line && below->count >= 2 &&
           cell_is_time(below->cells[0]) && !isdigit((unsigned char)*row->cells[0]) &&
           find_cell(row, cell_is_time) == NO_COLUMN;
}

static bool is_above_any_time(const table_row *row, const table_row *below, const void *after_line)
{
    return row->line > *(const size_t *)after_line && !table_row_has_number(row) &&
           find_cell(row, cell_is_time) == NO_COLUMN && find_cell(below, cell_is_time) < row->count;
}

/* Its dates may be numbers, as 20240601 or a spreadsheet's 45444. */
static bool names_date_and_hour(const table_row *row, const table_row *below,
                                const void *after_line)
{
    size_t date = find_cell(row, label_says_date), hour = find_cell(row, label_says_hour);
    return row->line > *(const size_t *)after_line && date < hour && hour < below->count;
}

static bool open_after(table *t, const text_file *file, size_t line)
{
    static const header_test tests[] = {names_time, is_above_first_time, is_above_any_time,
                                        names_date_and_hour};
    for (size_t i = 0; i < COUNT_OF(tests); i++) {
        if (table_open_where(t, file, tests[i], &line))
            return true;
        table_close(t);
    }
    return false;
}

static bool is_unit(const char *cell)
{
    return *cell == '[' || *cell == '(' || unit_parse(cell).kind > UNIT_UNKNOWN;
}

/* A header has no numbers either, so one below a title passes for a row of units. */
static bool has_header_for_units(const table *t)
{
    const table_row *units = &t->units;
    if (units->count == 0)
        return false;
    bool has_unit = find_cell(units, is_unit) != NO_COLUMN;
    if (says_where_time_is(&t->header))
        return says_where_time_is(units) && !has_unit;
    return units->count > t->header.count || (*units->cells[0] && !has_unit);
}

static bool may_be_next_header(const table *t)
{
    const table_row *row = &t->row;
    if (row->count < 2 || table_row_has_number(row) || find_cell(row, cell_is_time) != NO_COLUMN ||
        table_row_repeats_header(t))
        return false;
    /* Below a header that names the time, one more row of its width is a row gone wrong. */
    return !says_where_time_is(&t->header) || says_where_time_is(row) ||
           row->count != t->header.count;
}

/* Titles may form a small table of their own, with dates in it. Gives the line of its last row, or
 * 0 if the rows go on. */
static size_t end_of_small_table(table *t)
{
    size_t line = t->header.line, end = 0;
    for (int i = 0; !end && i < ROWS_AHEAD && table_next_any(t); i++) {
        end = may_be_next_header(t) ? line : 0;
        line = t->row.line;
    }
    table_rewind(t);
    return end;
}

static bool open_below_titles(table *t, const text_file *file)
{
    if (!open_after(t, file, 0))
        return false;
    for (table later;; *t = later) {
        size_t title_end = has_header_for_units(t) ? t->header.line : end_of_small_table(t);
        if (title_end == 0 || !open_after(&later, file, title_end))
            return true;
        table_close(t);
    }
}

static bool is_time_of_day(const char *cell)
{
    size_t digits = strspn(cell, "0123456789");
    return digits >= 1 && digits <= 2 && (cell[digits] == ':' || !strncmp(cell + digits, " - ", 3));
}

static bool is_date_only(const char *cell)
{
    return cell_is_time(cell) && !strchr(cell, ':');
}

/* The time of day is right after the date, or else its column's name says what it is. */
static size_t find_clock(const table *t, size_t date)
{
    const table_row *first = &t->row;
    if (date + 1 < t->columns.count && is_time_of_day(cell_at(first, date + 1)))
        return date + 1;
    for (size_t i = 0; i < t->columns.count; i++) {
        const char *name = t->columns.names[i];
        if (is_time_of_day(cell_at(first, i)) &&
            (label_rank(name) != SIZE_MAX || label_says_hour(name)))
            return i;
    }
    return NO_COLUMN;
}

/* A date such as 20240601 looks like any number, so it is known only by its place. */
static size_t find_date_of_clock(const table_row *first, size_t clock)
{
    size_t found = find_cell(first, is_date_only);
    return clock > 0 && (found == NO_COLUMN || is_date_only(first->cells[clock - 1])) ? clock - 1
                                                                                      : found;
}

static size_t find_hour(const table *t)
{
    for (size_t i = 0; i < t->columns.count; i++) {
        double hour;
        if (number_parse_typed(cell_at(&t->row, i), &hour) && hour >= 0 && hour <= 25 &&
            hour == floor(hour) && label_says_hour(t->columns.names[i]))
            return i;
    }
    return NO_COLUMN;
}

static size_t find_end(const table *t, const char *start_name)
{
    for (size_t i = 0; !label_says_end(start_name) && i < t->columns.count; i++) {
        const char *name = t->columns.names[i], *cell = cell_at(&t->row, i);
        if (strchr(cell, ':') && label_says_end(name) &&
            (is_time_of_day(cell) || cell_is_time(cell)) &&
            (label_says_utc(name) == label_says_utc(start_name) || !label_says_local(name)))
            return i;
    }
    return NO_COLUMN;
}

static void find_date_parts(const table *t, size_t *columns)
{
    static const char *const names[TIME_PART_COUNT] = {[TIME_HOUR] = "hour",
                                                       [TIME_MINUTE] = "minute",
                                                       [TIME_YEAR] = "year",
                                                       [TIME_MONTH] = "month",
                                                       [TIME_DAY] = "day"};
    const table_row header = {(const char **)t->columns.names, t->columns.count};
    for (time_part part = TIME_HOUR; part <= TIME_DAY; part++)
        columns[part] = find_name(&header, names[part]);
}

/* A time of day in UTC does not go with a local date, so a local time is better if there is one. */
static size_t prefer_local_time(const table *t, size_t named)
{
    const table_row *first = &t->row;
    if (named >= t->columns.count || !is_time_of_day(cell_at(first, named)) ||
        !label_says_utc(t->columns.names[named]))
        return named;
    size_t date = find_date_of_clock(first, named);
    if (date >= t->columns.count || label_says_utc(t->columns.names[date]))
        return named;
    size_t local = strchr(cell_at(first, date), ':') ? date : find_clock(t, date);
    return local == NO_COLUMN ? named : local;
}

/* Goes by the first row of data, which is the table's present one. */
static void find_time_columns(const table *t, const char *wanted, size_t *columns)
{
    const table_row *first = &t->row;
    size_t date =
        wanted ? find_name(&t->header, wanted) : prefer_local_time(t, best_named(&t->header));
    if (date == NO_COLUMN)
        date = find_cell(first, cell_is_time);
    if (date == NO_COLUMN && names_date_parts(&t->header)) {
        find_date_parts(t, columns);
        return;
    }
    date = date == NO_COLUMN ? find_cell(&t->header, label_says_date) : date;
    date = date < t->columns.count ? date : 0;
    if (is_time_of_day(cell_at(first, date))) {
        size_t beside = find_date_of_clock(first, date);
        if (beside < t->columns.count) {
            columns[TIME_CLOCK] = date;
            date = beside;
        }
    } else if (!strchr(cell_at(first, date), ':')) {
        columns[TIME_CLOCK] = find_clock(t, date);
    }
    columns[TIME_DATE] = date;
    if (columns[TIME_CLOCK] == NO_COLUMN && find_hour(t) != date)
        columns[TIME_HOUR] = find_hour(t);
    size_t start = columns[TIME_CLOCK] == NO_COLUMN ? date : columns[TIME_CLOCK];
    columns[TIME_END] = find_end(t, t->columns.names[start]);
}

/* What only the second row shows. */
static void compare_with_next_row(table *t, series_layout *layout)
{
    size_t *columns = layout->columns;
    char *date = must_strdup(cell_at(&t->row, columns[TIME_DATE]));
    char *clock = must_strdup(cell_at(&t->row, columns[TIME_CLOCK]));
    bool ends_day = strtol(cell_at(&t->row, columns[TIME_HOUR]), NULL, 10) >= 23;
    bool has_next = table_next_any(t);

    /* Unless it tells apart rows of one date, the hour is a value. */
    bool shares_date = has_next && strcmp(date, cell_at(&t->row, columns[TIME_DATE])) == 0;
    if (columns[TIME_DATE] != NO_COLUMN && !shares_date &&
        !(is_date_only(date) && (ends_day || !has_next)))
        columns[TIME_HOUR] = NO_COLUMN;
    /* An offset would stay the same, but an interval's end starts the next row. */
    const char *dash = strchr(clock, '-'), *next = cell_at(&t->row, columns[TIME_CLOCK]);
    layout->has_bare_dash = dash && strlen(dash + 1) == (size_t)(dash - clock) &&
                            strstr(next, dash + 1) == next && !strstr(next, dash);
    free(date);
    free(clock);
}

static size_t find_unit_column(const table *t)
{
    static const char *const names[] = {
        "unit", "units", "UOM", "unit of measure", "unit of measurement", "Einheit"};
    size_t column = NO_COLUMN;
    for (size_t i = 0; column == NO_COLUMN && i < COUNT_OF(names); i++)
        column = find_name(&t->header, names[i]);
    return column;
}

/* The header's last cell may be a label, with no column under it. */
static void allow_label(table *t)
{
    bool all_short = t->columns.count > 2;
    for (int i = 0; all_short && i < ROWS_AHEAD && table_next_any(t); i++)
        all_short = t->row.count < t->columns.count;
    t->required_count -= all_short;
    table_rewind(t);
}

bool series_table_open(table *t, const text_file *file, const char *time_column,
                       series_layout *layout)
{
    *layout = (series_layout){.unit_column = NO_COLUMN};
    for (time_part part = 0; part < TIME_PART_COUNT; part++)
        layout->columns[part] = NO_COLUMN;
    if (weather_open_epw(t, file, &layout->weather)) {
        find_date_parts(t, layout->columns);
        return true;
    }
    table_close(t);
    const char *const keys[] = {time_column, NULL};
    if (!(time_column ? table_open(t, file, keys) : open_below_titles(t, file)))
        return false;
    layout->weather = weather_file_of(t);
    layout->unit_column = find_unit_column(t);
    allow_label(t);
    table_next_any(t);
    find_time_columns(t, time_column, layout->columns);
    compare_with_next_row(t, layout);
    table_rewind(t);
    return true;
}

size_t layout_date_column(const series_layout *layout)
{
    return layout->columns[layout->columns[TIME_DATE] == NO_COLUMN ? TIME_MONTH : TIME_DATE];
}

bool layout_has_values_in(const series_layout *layout, const table *t, size_t column)
{
    for (time_part part = 0; part < TIME_PART_COUNT; part++)
        if (layout->columns[part] == column)
            return false;
    return !weather_column_is_flags(&layout->weather, t->columns.names[column]);
}

bool layout_legend_follows(const series_layout *layout, table *t, table_position from,
                           size_t last_line)
{
    t->next = from;
    if (!table_next_any(t))
        return false;
    bool is_like_data = t->row.line == last_line + 1 && t->row.count <= t->columns.count &&
                        table_row_has_number(&t->row);
    if (is_like_data && !table_row_is_summary(t))
        return false;
    do {
        const char *cell = cell_at(&t->row, layout_date_column(layout));
        if (!table_row_is_summary(t) && (isdigit((unsigned char)*cell) || cell_is_time(cell)))
            return false;
    } while (table_next_any(t));
    return !t->broken;
}
