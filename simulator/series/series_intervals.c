/* How long each row of a file holds, and so where its gaps are. */
#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "series/series_rows.h"

/* So many equal steps in a row are an interval that the file has changed to, and no gaps. */
enum { STEPS_IN_A_RUN = 3 };

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

static bool are_alike(double a_s, double b_s)
{
    return fabs(a_s - b_s) <= b_s / 100;
}

static double step_after(const double *time_s, size_t row)
{
    return time_s[row + 1] - time_s[row];
}

/* Uses `room` for its own ends. */
static void find_median(const double *time_s, size_t count, double *room, series_file *file)
{
    bool all_equal = true;
    for (size_t i = 0; i < count; i++) {
        room[i] = step_after(time_s, i);
        all_equal &= room[i] == room[0];
    }
    if (!all_equal)
        qsort(room, count, sizeof *room, compare_doubles);
    size_t usual_count = 0;
    for (size_t i = 0; i < count; i++)
        usual_count += are_alike(room[i], room[count / 2]);
    file->evenly_spaced = usual_count * 10 >= count * 9;
    file->common_s = usual_count >= STEPS_IN_A_RUN && usual_count * 2 > count ? room[count / 2] : 0;
    file->interval_s = room[file->evenly_spaced ? count / 2 : count - 1];
}

/* Writes each step that is the file's interval at that place, and NaN for the others. Returns how
 * many are. */
static size_t find_usual_steps(const double *time_s, size_t count, const series_file *file,
                               double *usual_s)
{
    size_t usual_count = 0;
    for (size_t first = 0, end; first < count; first = end) {
        double step_s = step_after(time_s, first);
        end = first + 1;
        while (end < count && are_alike(step_after(time_s, end), step_s))
            end++;
        bool is_usual = end - first >= STEPS_IN_A_RUN ||
                        (file->evenly_spaced && are_alike(step_s, file->interval_s));
        for (size_t i = first; i < end; i++)
            usual_s[i] = is_usual ? step_s : NAN;
        usual_count += is_usual ? end - first : 0;
    }
    return usual_count;
}

static void fill_in(double *usual_s, size_t count, bool backward)
{
    for (size_t i = 1; i < count; i++) {
        size_t at = backward ? count - 1 - i : i;
        usual_s[at] = isnan(usual_s[at]) ? usual_s[backward ? at + 1 : at - 1] : usual_s[at];
    }
}

/* For each of the `count` steps, how much of it a row covers, and then the length of the row at the
 * file's open end. A file without intervals, such as a tariff's changes, has no gaps. */
static void find_lengths(const double *time_s, size_t count, bool are_ends, series_file *file,
                         double *lengths_s)
{
    find_median(time_s, count, lengths_s, file);
    bool has_intervals =
        find_usual_steps(time_s, count, file, lengths_s) * 10 >= count * 9 || file->evenly_spaced;
    file->common_s = has_intervals ? 0 : file->common_s;
    fill_in(lengths_s, count, are_ends);
    fill_in(lengths_s, count, !are_ends);
    lengths_s[count] = has_intervals ? lengths_s[are_ends ? 0 : count - 1]
                       : are_ends    ? step_after(time_s, 0)
                                     : file->interval_s;
    for (size_t i = 0; i < count; i++)
        if (!has_intervals || step_after(time_s, i) <= 1.5 * lengths_s[i])
            lengths_s[i] = step_after(time_s, i);
}

/* Some files give an interval's last second or minute, as 00:14 for a quarter hour. */
static double stated_end_s(const row_stamp *stamp)
{
    double length_s = stamp->end.time_s - stamp->at.time_s;
    if (!(length_s > 0))
        return NAN;
    return stamp->end.time_s + (fmod(length_s + 1, MINUTE_S) == 0              ? 1
                                : fmod(length_s + MINUTE_S, 5 * MINUTE_S) == 0 ? MINUTE_S
                                                                               : 0);
}

static void hold_from_starts(const stamp_list *stamps, const double *lengths_s, bool are_instants,
                             series_file *file)
{
    const double *time_s = file->time_s;
    for (size_t row = 0, last = stamps->count - 1; row <= last; row++) {
        double stated_s = are_instants ? NAN : stated_end_s(&stamps->items[row]);
        double next_s = row < last ? time_s[row + 1] : are_instants ? time_s[row] : INFINITY;
        bool reaches_next = isnan(stated_s) && lengths_s[row] == next_s - time_s[row];
        file->until_s[row] =
            reaches_next ? next_s
                         : fmin(isnan(stated_s) ? time_s[row] + lengths_s[row] : stated_s, next_s);
    }
}

static void hold_up_to_ends(size_t count, const double *lengths_s, series_file *file)
{
    for (size_t row = 0; row < count; row++) {
        double end_s = file->until_s[row] = file->time_s[row];
        double length_s = lengths_s[row > 0 ? row - 1 : count - 1];
        bool reaches_back = row > 0 && length_s == end_s - file->until_s[row - 1];
        file->time_s[row] = reaches_back ? file->until_s[row - 1] : end_s - length_s;
    }
}

bool rows_find_intervals(const stamp_list *stamps, bool are_instants, arena *memory,
                         series_file *file, failure *why)
{
    size_t count = stamps->count;
    bool are_ends = file->marks_ends && !are_instants;
    if (are_ends && count == 1)
        return fail_at(why, file->names.path, file->lines[0],
                       "\"%.60s\" gives the ends of intervals, and one row does not show how long "
                       "they are",
                       file->time_column);
    file->time_s = arena_calloc(memory, count, sizeof *file->time_s);
    file->until_s = arena_calloc(memory, count, sizeof *file->until_s);
    for (size_t row = 0; row < count; row++)
        file->time_s[row] = stamps->items[row].at.time_s;

    double *lengths_s = must_calloc(count, sizeof *lengths_s);
    file->interval_s = lengths_s[0] = INFINITY;
    if (count > 1)
        find_lengths(file->time_s, count - 1, are_ends, file, lengths_s);
    if (are_ends)
        hold_up_to_ends(count, lengths_s, file);
    else
        hold_from_starts(stamps, lengths_s, are_instants, file);
    free(lengths_s);
    return true;
}
