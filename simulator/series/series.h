/* One quantity over time: a column of a file, a tariff, a feed, or a constant. */
#ifndef SIMULATOR_SERIES_SERIES_H
#define SIMULATOR_SERIES_SERIES_H

#include <stdbool.h>
#include <stddef.h>

#include "series/readings.h"

/* Values on wall time, which may stop coming. */
typedef struct {
    readings known;
    double max_gap_s;  /* How long a value holds after its interval's end. */
    double received_s; /* When the last of them came; 0 for never. */
    double max_age_s;  /* So long after that, even a forecast has expired. */
} live_values;

/* Borrows all that it points to. A zeroed series is the constant 0. */
typedef struct series {
    size_t count; /* Of rows; 0 for the other kinds. */
    double constant;
    const struct tariff *tariff;
    const live_values *live;
    const struct series *fallback; /* For the times that `live` does not know. May be NULL. */
    const double *time_s; /* Rising, on the scenario's clock (so after `from`), since 1970. */
    const double *values; /* Each holds until the next row. */
    double end_s;         /* When the last row stops holding. */
    double rows_per_s;    /* On average. */
    double known_ahead_s; /* How far ahead a policy may read it. */
} series;

void series_set_times(series *s, const double *time_s, size_t count, double end_s);

static inline bool series_is_constant(const series *s)
{
    return s->count == 0 && !s->tariff && !s->live;
}

double series_search(const series *s, double time_s); /* series_at's slow way. */

/* NaN before the first row and from end_s on. Live values that have stopped coming stay at the last
 * one, however old. */
static inline double series_at(const series *s, double time_s)
{
    if (s->count == 0)
        return series_is_constant(s) ? s->constant : series_search(s, time_s);
    /* Rows are nearly always evenly spaced, so a guess spares the search. */
    double guess = (time_s - s->time_s[0]) * s->rows_per_s + 1e-6;
    if (guess >= 0 && guess < (double)(ptrdiff_t)s->count - 1) {
        ptrdiff_t row = (ptrdiff_t)guess;
        if (s->time_s[row] <= time_s && time_s < s->time_s[row + 1])
            return s->values[row];
    }
    return series_search(s, time_s);
}

/* What is known of time_s at now_s. NaN where that is nothing, or too old to go by. */
double series_known_at(const series *s, double time_s, double now_s);

/* The time up to which the values are both received and known, at most now_s. 0 if there are none.
 */
double live_values_as_of_s(const live_values *live, double now_s);

#endif
