#include "scenario/synthetic.h"

#include <math.h>
#include <string.h>

#include "base/units.h"
#include "scenario/trace_format.h"
#include "text/names.h"

#define YEAR_S (365.2425 * DAY_S)
#define DEGREE (M_PI / 180)

/* Randomness. A stream is named by what it is for and when, so none depends on another's use. */

static uint64_t next_bits(uint64_t *stream)
{
    uint64_t bits = *stream += 0x9e3779b97f4a7c15U; /* SplitMix64. */
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

static uint64_t stream_for(uint64_t seed, const char *purpose, double index)
{
    uint64_t stream = next_bits(&seed) ^ name_hash(purpose);
    stream = next_bits(&stream) ^ (uint64_t)(int64_t)index;
    return next_bits(&stream);
}

/* Above 0 and below 1. */
static double next_uniform(uint64_t *stream)
{
    return ((double)(next_bits(stream) >> 12) + 0.5) * 0x1p-52;
}

static double next_normal(uint64_t *stream)
{
    double radius = sqrt(-2 * log(next_uniform(stream)));
    return radius * cos(2 * M_PI * next_uniform(stream));
}

/* A smooth standard normal signal that forgets its past over period_s. */
static double drift(const synthetic_place *place, const char *purpose, double period_s,
                    double time_s)
{
    uint64_t phase = stream_for(place->seed, purpose, INT32_MIN);
    double position = time_s / period_s + next_uniform(&phase), knot = floor(position);
    uint64_t before = stream_for(place->seed, purpose, knot);
    uint64_t after = stream_for(place->seed, purpose, knot + 1);
    double angle = (position - knot) * M_PI / 2;
    return cos(angle) * next_normal(&before) + sin(angle) * next_normal(&after);
}

/* Weather. */

static double local_hour(double longitude_deg, double time_s)
{
    double days = time_s / DAY_S + longitude_deg / 360;
    return 24 * (days - floor(days));
}

/* 1 at peak_hour, and -1 twelve hours from it. */
static double daily_wave(double hour, double peak_hour)
{
    return cos((hour - peak_hour) * M_PI / 12);
}

/* What a level panel gives under a clear sky, per unit of its peak. */
static double clear_sky(const synthetic_place *place, double time_s)
{
    double declination = -23.44 * DEGREE * cos(2 * M_PI * (time_s + 10 * DAY_S) / YEAR_S);
    double latitude = place->latitude_deg * DEGREE;
    double sine_of_height =
        sin(latitude) * sin(declination) +
        cos(latitude) * cos(declination) * daily_wave(local_hour(place->longitude_deg, time_s), 12);
    return sine_of_height > 0 ? pow(sine_of_height, 1.15) : 0;
}

/* Moves a share up or down by a normal signal, and keeps it between 0 and 1. */
static double vary_share(double share, double signal)
{
    double weight = share * exp(signal);
    return weight / (weight + 1 - share);
}

static double solar_at(const synthetic_place *place, double level, double time_s)
{
    double clouds = drift(place, "fronts", 1.5 * DAY_S, time_s) +
                    0.5 * drift(place, "clouds", 2 * HOUR_S, time_s);
    return round(1000 * clear_sky(place, time_s) * vary_share(level, -clouds)) / 1000;
}

static double wind_at(const synthetic_place *place, double level, double time_s)
{
    double signal = 1.2 * drift(place, "wind", 1.25 * DAY_S, time_s) +
                    0.5 * drift(place, "gusts", 4 * HOUR_S, time_s);
    return round(1000 * vary_share(level, signal)) / 1000;
}

/* How hard the grid's fuelled plants work, around 0: its demand less its own sun and wind. */
static double grid_strain(const synthetic_place *place, double time_s)
{
    double hour = local_hour(place->longitude_deg, time_s);
    double demand = 0.15 * daily_wave(hour, 15) + 0.12 * daily_wave(2 * hour, 2 * 19.5);
    return demand - 0.9 * (solar_at(place, 0.7, time_s) - 0.18) -
           0.7 * (wind_at(place, 0.3, time_s) - 0.35) +
           0.08 * drift(place, "plants", 8 * HOUR_S, time_s);
}

static double carbon_at(const synthetic_place *place, double level, double time_s)
{
    return round(10 * level * exp(0.8 * grid_strain(place, time_s))) / 10;
}

/* Set by the hour, and below zero when sun and wind are both strong. */
static double price_at(const synthetic_place *place, double level, double time_s)
{
    double mid_hour_s = (floor(time_s / HOUR_S) + 0.5) * HOUR_S;
    return round(100 * level * (1 + 1.4 * grid_strain(place, mid_hour_s))) / 100;
}

const synthetic_model *synthetic_model_named(const char *name)
{
    static const synthetic_model models[] = {
        {"solar", 0.7, true, solar_at},
        {"wind", 0.3, true, wind_at},
        {"carbon", 300, false, carbon_at},
        {"price", 80, false, price_at},
    };
    for (size_t i = 0; i < COUNT_OF(models); i++)
        if (strcasecmp(models[i].name, name) == 0)
            return &models[i];
    return NULL;
}

/* The workload. */

enum { RUN_MIN_S = 300, RUN_MAX_S = 7 * DAY_S, GROUPS_PER_TEAM = 4 };
#define ARRIVAL_SWING 0.5 /* Arrivals peak this much above their mean, at 14:00 UTC. */

static const struct team {
    const char *name;
    double share_of_pods;
    double median_s, log_spread; /* Run times are log-normal. */
    double least_cpu;            /* Or twice or four times that. */
    double gib_per_cpu, utilization;
} teams[] = {
    {"ci", 0.40, 20 * 60, 0.8, 1, 2, 0.7},
    {"analytics", 0.30, 1.5 * HOUR_S, 1.0, 2, 4, 0.6},
    {"training", 0.15, 4 * HOUR_S, 0.9, 2, 4, 0.8},
    {"web", 0.15, 10 * HOUR_S, 1.1, 1, 2, 0.3},
};

static trace_pod make_pod(uint64_t *stream, size_t number, double arrival_s, arena *memory)
{
    const struct team *team = teams;
    double pick = next_uniform(stream);
    while (team + 1 < teams + COUNT_OF(teams) && (pick -= team->share_of_pods) > 0)
        team++;

    trace_pod pod = trace_pod_blank();
    pod.name = arena_format(memory, "%s-%zu", team->name, number);
    pod.namespace_name = team->name;
    pod.group =
        arena_format(memory, "%s-%c", team->name, 'a' + (int)(next_bits(stream) % GROUPS_PER_TEAM));
    pod.arrival_s = arrival_s;
    double run_s = team->median_s * exp(team->log_spread * next_normal(stream));
    pod.duration_s = round(fmin(fmax(run_s, RUN_MIN_S), RUN_MAX_S));
    pod.cpu = team->least_cpu * (1 << next_bits(stream) % 3);
    pod.memory_gib = pod.cpu * team->gib_per_cpu;
    pod.utilization = round(100 * vary_share(team->utilization, 0.6 * next_normal(stream))) / 100;
    return pod;
}

trace synthetic_workload(uint64_t seed, double pods_per_day, double start_s, double duration_s,
                         arena *memory)
{
    trace pods = {0};
    size_t capacity = 0;
    uint64_t stream = stream_for(seed, "workload", 0);

    /* A Poisson process at the peak rate, thinned to the rate of each time of day. */
    double peak_per_s = pods_per_day * (1 + ARRIVAL_SWING) / DAY_S, time_s = 0;
    while (floor(time_s -= log(next_uniform(&stream)) / peak_per_s) < duration_s) {
        double rate = 1 + ARRIVAL_SWING * daily_wave(local_hour(0, start_s + time_s), 14);
        if (next_uniform(&stream) * (1 + ARRIVAL_SWING) > rate)
            continue;
        pods.pods = must_grow(pods.pods, &capacity, pods.count + 1, sizeof *pods.pods);
        pods.pods[pods.count] = make_pod(&stream, pods.count + 1, floor(time_s), memory);
        pods.count++;
    }
    arena_adopt(memory, pods.pods);
    return pods;
}
