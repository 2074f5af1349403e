#include "series/series_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/large_buffer.h"

enum { SERIES_CELLS_MAX = 250000000 };

bool series_file_recognise(const text_file *file)
{
    table t;
    bool found = series_table_open(&t, file);
    table_close(&t);
    return found;
}

static inline void put_value(series_column *column, size_t row, double value)
{
    column->values[row] = value;
    column->empty_count += isnan(value) != 0;
    column->least = value < column->least ? value : column->least;
    column->most = value > column->most ? value : column->most;
}

static bool marks_missing_value(const char *text)
{
    static const char *const marks[] = {"-", "n/a", "n/e", "#N/A", "NA", "NaN", "null"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strcasecmp(text, marks[i]) == 0)
            return true;
    return false;
}

static void read_cell(const table *t, size_t cell, size_t row, arena *memory, series_column *column)
{
    const char *text = t->row.cells[cell];
    double value = NAN, ignored;
    failure why;
    if (column->fault) {
        column->has_numbers = column->has_numbers || number_parse_local(text, &ignored, &ignored);
    } else if (*text && !table_number(t, cell, NULL, &value, &why)) {
        value = NAN;
        column->has_numbers = number_parse_local(text, &ignored, &ignored);
        if (!marks_missing_value(text))
            column->fault = arena_strdup(memory, why.message);
        else if (!column->first_mark)
            column->first_mark = arena_format(
                memory, "%s; with the series' maxGap, it counts as a missing value", why.message);
    }
    put_value(column, row, value);
}

/* The cell of a column of values. A time of day follows its date. */
static size_t cell_of(const time_reader *times, size_t column)
{
    return column < times->column ? column : column + 1 + (times->clock_column != NO_COLUMN);
}

static const char *unit_of(const table *t, size_t cell)
{
    if (cell < t->units.count && *t->units.cells[cell])
        return t->units.cells[cell];
    const char *name = t->columns.names[cell];
    return name + strcspn(name, "([");
}

static bool allocate_columns(const table *t, const time_reader *times, arena *memory,
                             series_file *out, failure *why)
{
    size_t rows = table_row_limit(t);
    size_t count = t->columns.count - 1 - (times->clock_column != NO_COLUMN);
    if (count == 0)
        return fail_at(why, t->file->path, t->columns.line, "there is no column of values");
    if (rows > SERIES_CELLS_MAX / t->columns.count)
        return fail_at(why, t->file->path, 0, "holds more than the limit of %d cells",
                       SERIES_CELLS_MAX);
    const char **names = arena_calloc(memory, count, sizeof *names);
    double *values = arena_adopt(memory, large_buffer(count * rows * sizeof *values));
    *out = (series_file){
        .names = {arena_strdup(memory, t->file->path), t->columns.line, names, count},
        .columns = arena_calloc(memory, count, sizeof *out->columns),
        .time_column = arena_strdup(memory, t->columns.names[times->column]),
        .time_s = arena_calloc(memory, rows, sizeof *out->time_s),
        .lines = arena_calloc(memory, rows, sizeof *out->lines),
    };
    for (size_t i = 0; i < count; i++) {
        names[i] = arena_strdup(memory, t->columns.names[cell_of(times, i)]);
        out->columns[i] = (series_column){values + i * rows, .least = INFINITY, .most = -INFINITY};
        out->columns[i].unit = arena_strdup(memory, unit_of(t, cell_of(times, i)));
        size_t *known =
            name_index_put(&out->folded_names, name_fold(arena_strdup(memory, names[i])));
        *known = *known ? NO_COLUMN : i + 1;
    }
    arena_adopt(memory, out->folded_names.slots);
    return true;
}

static bool read_rows(table *t, time_reader *times, arena *memory, series_file *out, failure *why)
{
    size_t count = out->names.count;
    double *numbers = arena_calloc(memory, count, sizeof *numbers);
    /* In a zone, a row's time may depend on whether it has values, so all its cells are needed. */
    bool may_hurry = times->column == 0 && times->clock_column == NO_COLUMN && !times->zone;
    for (bool plain; (plain = may_hurry && table_next_plain(t, numbers)) || table_next(t, why);) {
        size_t row = out->row_count;
        if (!plain && table_row_is_total(t))
            break;
        if (!time_reader_read(times, &out->time_s[row], why))
            return false;
        if (isnan(out->time_s[row]))
            continue;
        out->lines[out->row_count++] = t->row.line;
        for (size_t i = 0; plain && i < count; i++)
            put_value(&out->columns[i], row, numbers[i]);
        for (size_t i = 0; !plain && i < count; i++)
            read_cell(t, cell_of(times, i), row, memory, &out->columns[i]);
    }
    for (series_column *column = out->columns; column < out->columns + count; column++) {
        column->has_numbers |= column->least <= column->most;
        if (column->least > column->most)
            column->least = column->most = NAN;
    }
    return !t->broken && (out->row_count > 0 || fail_at(why, t->file->path, t->columns.line,
                                                        "there are no rows below the header"));
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static void find_interval(series_file *file)
{
    size_t count = file->row_count - 1, usual_count = 0;
    file->interval_s = INFINITY;
    if (count == 0)
        return;
    double *intervals_s = must_calloc(count, sizeof *intervals_s);
    bool all_equal = true;
    for (size_t i = 0; i < count; i++) {
        intervals_s[i] = file->time_s[i + 1] - file->time_s[i];
        all_equal &= intervals_s[i] == intervals_s[0];
    }
    if (!all_equal)
        qsort(intervals_s, count, sizeof *intervals_s, compare_doubles);
    double median_s = intervals_s[count / 2];
    for (size_t i = 0; i < count; i++)
        usual_count += fabs(intervals_s[i] - median_s) <= median_s / 100;
    file->evenly_spaced = usual_count * 10 >= count * 9;
    file->interval_s = intervals_s[file->evenly_spaced ? count / 2 : count - 1];
    free(intervals_s);
}

static bool move_ends_to_starts(series_file *file, failure *why)
{
    if (!file->evenly_spaced)
        return fail_at(why, file->names.path, file->names.line,
                       "\"%.60s\" gives the ends of intervals, which must then be evenly spaced",
                       file->time_column);
    for (size_t row = 0; row < file->row_count; row++)
        file->time_s[row] -= file->interval_s;
    return true;
}

static bool read_table(table *t, time_options options, arena *memory, series_file *out,
                       failure *why)
{
    time_reader times;
    if (!time_reader_start(&times, t, options, memory, why) ||
        !allocate_columns(t, &times, memory, out, why) || !read_rows(t, &times, memory, out, why))
        return false;
    out->zone_name = times.zone_name;
    out->assumed_utc = times.assumed_utc;
    out->marks_ends = times.marks_ends;
    find_interval(out);
    return !out->marks_ends || move_ends_to_starts(out, why);
}

bool series_file_read(const text_file *file, time_options options, arena *memory, series_file *out,
                      failure *why)
{
    table t;
    bool ok =
        series_table_open(&t, file)
            ? read_table(&t, options, memory, out, why)
            : fail_at(why, file->path, 1,
                      "a series needs a header with a \"time\" column and a column of values");
    table_close(&t);
    return ok;
}

bool series_file_find(const series_file *file, const char *name, size_t *column, failure *why)
{
    char *folded = name_fold(must_strdup(name));
    const size_t *known = name_index_find(&file->folded_names, folded);
    free(folded);
    if (known && *known == NO_COLUMN)
        return columns_find(&file->names, name, column, why);
    *column = known ? *known - 1 : NO_COLUMN;
    return true;
}

bool series_file_gap_after(const series_file *file, size_t row)
{
    return file->evenly_spaced && row + 1 < file->row_count &&
           file->time_s[row + 1] - file->time_s[row] > 1.5 * file->interval_s;
}
