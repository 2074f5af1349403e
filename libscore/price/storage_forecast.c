/* An hour that is dearer than usual is mostly dirtier than usual too. So the price explains what it
 * has lately explained, and the rest follows its usual day, its present departure and its trend.
 * Each part is trusted as far as the last two weeks bear it out. */
#include <sunward/storage_forecast.h>

#include "base/checks.h"

enum {
    HOUR_SLOTS = 2,
    DAY_SLOTS = 48,
    SWING_SLOTS = 6 * HOUR_SLOTS,
    LEAST_SLOTS = 3 * DAY_SLOTS, /* To learn a factor from. */
    SPAN_MAX = SW_HISTORY_SLOTS + SW_HORIZON_SLOTS,
};
#define DAY_WEIGHT 0.93 /* Of a day in the usual one, against the day after it. */
#define FADE_HOURS 24.0 /* A departure from the usual day shrinks by 1/e in this time. */
#define TREND_TRUST 0.5 /* Of how far an hour's change has lately carried on into the next. */
#define NOISE_DOUBT 0.5 /* Of the share of the usual day's swings that noise would explain. */
/* A forecast's timing is less sure than its level, so a slot borrows this from an hour each way. */
#define BORROWED 0.2f
/* Nothing is learnt from changes whose mean square is less, as those of a daily tariff are. */
#define LEAST_CHANGE 0.01

/* A series as its usual day, in which slot i is at i % DAY_SLOTS, and its departures from that. */
typedef struct {
    float usual[DAY_SLOTS], departures[SPAN_MAX];
} parts;

/* False if a time of day has never been seen. */
static bool take_apart(const float *values, size_t last, parts *out)
{
    for (size_t at = 0; at < DAY_SLOTS; at++) {
        double sum = 0, weight = 0;
        for (size_t i = at; i < last; i += DAY_SLOTS) {
            if (!isfinite(values[i]))
                continue;
            sum = sum * DAY_WEIGHT + values[i];
            weight = weight * DAY_WEIGHT + 1;
        }
        if (weight == 0)
            return false;
        out->usual[at] = (float)(sum / weight);
    }
    for (size_t i = 0; i <= last; i++)
        out->departures[i] = values[i] - out->usual[i % DAY_SLOTS];
    return true;
}

/* Sums of the products of two series' changes over `lag` slots. */
typedef struct {
    double count, xx, xy;
} changes;

static changes changes_of(const float *x, const float *y, size_t count, size_t lag)
{
    changes sums = {0};
    for (size_t i = lag; i < count; i++) {
        double dx = (double)x[i] - x[i - lag], dy = (double)y[i] - y[i - lag];
        if (isfinite(dx + dy))
            sums = (changes){sums.count + 1, sums.xx + dx * dx, sums.xy + dx * dy};
    }
    return sums;
}

static double slope_of(changes sums)
{
    return sums.count >= LEAST_SLOTS && sums.xx > LEAST_CHANGE * sums.count ? sums.xy / sums.xx : 0;
}

static float blurred(float before, float value, float after)
{
    float mean = value + BORROWED * (before + after - 2 * value);
    return isfinite(mean) ? mean : value;
}

/* Prices have spikes that carbon has not, so they are pressed between -1 and 1. */
static void press(float *prices, size_t count)
{
    double seen = 0, sum = 0, spread = 0;
    for (size_t i = 0; i < count; i++) {
        seen += isfinite(prices[i]) ? 1 : 0;
        sum += isfinite(prices[i]) ? prices[i] : 0;
    }
    double mean = sum / seen;
    for (size_t i = 0; i < count; i++)
        spread += isfinite(prices[i]) ? fabs(prices[i] - mean) / seen : 0;
    for (size_t i = 0; i < count; i++) {
        double off = prices[i] - mean;
        prices[i] = spread > 0 ? (float)(off / sqrt(off * off + spread * spread)) : 0;
    }
}

/* Writes the price's part of the carbon, to the end of the horizon. Or leaves it as it is. */
static void explain(const parts *carbon, const sw_history *price, size_t past, size_t last,
                    float *explained)
{
    float raw[SPAN_MAX], guide[SPAN_MAX];
    if (!price || sw_forecast(SW_SERIES_PRICE, price, raw + past) != SW_OK)
        return;
    size_t count = past + SW_HORIZON_SLOTS;
    memcpy(raw, price->slots + price->present - past, past * sizeof *raw);
    for (size_t i = 0; i < count; i++)
        guide[i] = blurred(i >= HOUR_SLOTS ? raw[i - HOUR_SLOTS] : NAN, raw[i],
                           i + HOUR_SLOTS < count ? raw[i + HOUR_SLOTS] : NAN);
    press(guide, count);
    parts of_guide;
    if (!take_apart(guide, last, &of_guide))
        return;
    double slope =
        slope_of(changes_of(of_guide.departures, carbon->departures, last + 1, SWING_SLOTS));
    for (size_t i = 0; slope != 0 && i < count; i++)
        explained[i] = (float)(slope * guide[i]);
}

/* A mean of so few days holds some of their noise, and a store would lose by trading on that. */
static void doubt_usual_day(const parts *rest, size_t last, float doubted[DAY_SLOTS])
{
    const float *usual = rest->usual;
    double mean = 0, swing = 0;
    for (size_t at = 0; at < DAY_SLOTS; at++) {
        double change = (double)usual[(at + SWING_SLOTS) % DAY_SLOTS] - usual[at];
        swing += change * change / DAY_SLOTS;
        mean += (double)usual[at] / DAY_SLOTS;
    }
    changes noise = changes_of(rest->departures, rest->departures, last + 1, SWING_SLOTS);
    double days = noise.count / DAY_SLOTS;
    double doubt = swing * days > 0 ? NOISE_DOUBT * noise.xx / noise.count / days / swing : 1;
    for (size_t at = 0; at < DAY_SLOTS; at++) {
        float value = blurred(usual[(at + DAY_SLOTS - HOUR_SLOTS) % DAY_SLOTS], usual[at],
                              usual[(at + HOUR_SLOTS) % DAY_SLOTS]);
        doubted[at] = (float)(mean + swi_max(1 - doubt, 0) * (value - mean));
    }
}

/* Continues `rest` from its slot `last` up to `count`. */
static void predict_rest(const parts *of_rest, size_t last, size_t count, float *rest)
{
    float usual[DAY_SLOTS];
    doubt_usual_day(of_rest, last, usual);
    const float *seen = of_rest->departures;
    double lasting =
        slope_of(changes_of(seen, seen + HOUR_SLOTS, last + 1 - HOUR_SLOTS, HOUR_SLOTS));
    lasting = TREND_TRUST * swi_clamp(lasting, -1, 1);

    size_t before = last - HOUR_SLOTS;
    double departure = (double)rest[last] - usual[last % DAY_SLOTS];
    double trend =
        isfinite(rest[before]) ? departure - rest[before] + usual[before % DAY_SLOTS] : 0;
    for (size_t i = last + 1; i < count; i++) {
        if ((i - last) % HOUR_SLOTS == 0) {
            trend *= lasting;
            departure = departure * exp(-1 / FADE_HOURS) + trend;
        }
        rest[i] = (float)(usual[i % DAY_SLOTS] + departure);
    }
}

sw_status sw_forecast_carbon_swings(const sw_history *carbon, const sw_history *price,
                                    float forecast[SW_HORIZON_SLOTS])
{
    if (!carbon || (price && price->present != carbon->present))
        return SW_EINVAL;
    /* This stands where too little has been seen. */
    sw_status status = sw_forecast(SW_SERIES_STEADY, carbon, forecast);
    if (status != SW_OK)
        return status;
    size_t known = 1;
    while (known < SW_HORIZON_SLOTS && carbon->present + known < carbon->count &&
           swi_within(carbon->slots[carbon->present + known], 0, SW_QUANTITY_MAX))
        known++;

    /* The arrays below begin `past` slots before the present one. */
    size_t past = carbon->present < SW_HISTORY_SLOTS ? carbon->present : SW_HISTORY_SLOTS;
    size_t last = past + known - 1;
    float rest[SPAN_MAX], explained[SPAN_MAX] = {0};
    memcpy(rest, carbon->slots + carbon->present - past, past * sizeof *rest);
    memcpy(rest + past, forecast, known * sizeof *rest);
    parts found;
    if (known == SW_HORIZON_SLOTS || !take_apart(rest, last, &found))
        return SW_OK;
    explain(&found, price, past, last, explained);
    for (size_t i = 0; i <= last; i++)
        rest[i] -= explained[i];
    if (!take_apart(rest, last, &found))
        return SW_OK;
    predict_rest(&found, last, past + SW_HORIZON_SLOTS, rest);
    for (size_t slot = known; slot < SW_HORIZON_SLOTS; slot++) {
        double value = (double)rest[past + slot] + explained[past + slot];
        if (isfinite(value))
            forecast[slot] = (float)swi_clamp(value, 0, SW_QUANTITY_MAX);
    }
    return SW_OK;
}
