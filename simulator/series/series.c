#include "series/series.h"

#include <math.h>

#include "series/tariff.h"

void series_set_times(series *s, const double *time_s, size_t count, double end_s)
{
    s->time_s = time_s;
    s->count = count;
    s->end_s = end_s;
    s->rows_per_s = (double)count / (end_s - time_s[0]);
}

double live_values_as_of_s(const live_values *live, double now_s)
{
    const reading *latest = readings_latest(&live->known, now_s);
    return latest ? fmin(fmin(latest->to_s, live->received_s), now_s) : 0;
}

double series_known_at(const series *s, double time_s, double now_s)
{
    if (time_s > now_s + s->known_ahead_s)
        return NAN;
    const live_values *live = s->live;
    if (!live)
        return series_at(s, time_s);

    /* A value that holds over a gap is no forecast. */
    double max_gap_s = time_s <= now_s ? live->max_gap_s : 0;
    const reading *latest = readings_latest(&live->known, time_s);
    bool expired = fmin(time_s, now_s) > live->received_s + live->max_age_s;
    if (latest && !expired && time_s < latest->to_s + max_gap_s)
        return latest->value;
    return s->fallback ? series_known_at(s->fallback, time_s, now_s) : NAN;
}

static double last_live_value(const series *s, double time_s)
{
    double value = series_known_at(s, time_s, time_s);
    if (!isnan(value))
        return value;
    const reading *latest = readings_latest(&s->live->known, time_s);
    if (latest)
        return latest->value;
    return s->fallback ? series_at(s->fallback, time_s) : NAN;
}

double series_search(const series *s, double time_s)
{
    if (s->live)
        return last_live_value(s, time_s);
    if (s->tariff)
        return tariff_at(s->tariff, time_s);
    if (!(time_s >= s->time_s[0] && time_s < s->end_s))
        return NAN;

    size_t low = 0, high = s->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (s->time_s[middle] <= time_s)
            low = middle;
        else
            high = middle;
    }
    return s->values[low];
}
