/* A replica's response time by its load, and learning that from observations. */
#include "plan/route/plan.h"

#define SATURATION_MAX 100
/* A closed system never quite reaches the pole. */
#define NEAR_SATURATION 0.99

/* The saturations that a fit tries: from just above the highest load, ever further from it. */
enum { SATURATIONS_TRIED = 240 };
#define SATURATION_GAP_GROWTH 1.03

sw_latency_model sw_latency_queueing(double request_cpu_s)
{
    return (sw_latency_model){.idle_s = request_cpu_s, .queue_s = request_cpu_s, .saturation = 1};
}

sw_status sw_latency_check(const sw_latency_model *model)
{
    bool valid = model && swi_within(model->idle_s, SWI_LATENCY_MIN_S, SW_QUANTITY_MAX) &&
                 swi_is_amount(model->queue_s) &&
                 swi_within(model->saturation, 1e-3, SATURATION_MAX);
    return valid ? SW_OK : SW_EINVAL;
}

static double queue_length(double saturation, double load)
{
    load = swi_clamp(load, 0, NEAR_SATURATION * saturation);
    return load / (saturation - load);
}

double sw_latency_at(const sw_latency_model *model, double load)
{
    return model->idle_s + model->queue_s * queue_length(model->saturation, load);
}

double swi_latency_load(const sw_latency_model *model, double latency_s)
{
    if (latency_s >= sw_latency_at(model, INFINITY))
        return INFINITY;
    double waiting_s = latency_s - model->idle_s;
    return waiting_s > 0 ? model->saturation * waiting_s / (model->queue_s + waiting_s) : 0;
}

typedef struct {
    const double *loads, *latencies_s;
    size_t count;
} observations;

static double squared_error(const observations *seen, const sw_latency_model *model)
{
    double sum = 0;
    for (size_t i = 0; i < seen->count; i++) {
        double error = sw_latency_at(model, seen->loads[i]) / seen->latencies_s[i] - 1;
        sum += error * error;
    }
    return sum;
}

/* At one saturation the model is a straight line in the queue's length. */
static sw_latency_model fit_line(const observations *seen, double saturation)
{
    double n = 0, x = 0, y = 0, xx = 0, xy = 0;
    for (size_t i = 0; i < seen->count; i++) {
        double latency_s = seen->latencies_s[i], weight = 1 / (latency_s * latency_s);
        double length = queue_length(saturation, seen->loads[i]);
        n += weight;
        x += weight * length;
        y += weight * latency_s;
        xx += weight * length * length;
        xy += weight * length * latency_s;
    }
    double spread = n * xx - x * x;
    double queue_s = spread > 0 ? swi_clamp((n * xy - x * y) / spread, 0, SW_QUANTITY_MAX) : 0;
    double idle_s = swi_clamp((y - queue_s * x) / n, SWI_LATENCY_MIN_S, SW_QUANTITY_MAX);
    return (sw_latency_model){idle_s, queue_s, saturation};
}

sw_status sw_latency_fit(const double *loads, const double *latencies_s, size_t count,
                         sw_latency_model *model)
{
    if (!model || (count && (!loads || !latencies_s)))
        return SW_EINVAL;
    double lowest = 1, highest = 0;
    for (size_t i = 0; i < count; i++) {
        if (!swi_within(loads[i], 0, 1) ||
            !swi_within(latencies_s[i], SWI_LATENCY_MIN_S, SW_QUANTITY_MAX))
            return SW_EINVAL;
        lowest = swi_min(lowest, loads[i]);
        highest = swi_max(highest, loads[i]);
    }
    bool any_between = false;
    for (size_t i = 0; i < count; i++)
        any_between |= loads[i] > lowest && loads[i] < highest;
    if (!any_between)
        return SW_ENOFIT;

    const observations seen = {loads, latencies_s, count};
    /* Of saturations that fit alike, as all do on flat data, queueing theory's own stands. */
    sw_latency_model best = fit_line(&seen, 1);
    double least_error = squared_error(&seen, &best), gap = 1 - NEAR_SATURATION;
    for (int tried = 0; tried < SATURATIONS_TRIED; tried++) {
        sw_latency_model other = fit_line(&seen, highest + gap);
        double error = squared_error(&seen, &other);
        if (error < least_error - 1e-12) {
            best = other;
            least_error = error;
        }
        gap *= SATURATION_GAP_GROWTH;
    }
    *model = best;
    return SW_OK;
}
