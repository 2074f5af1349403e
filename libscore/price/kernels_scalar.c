#include "price/kernels.h"

#include <string.h>

/* A full node draws no more, so it would look free. Work that it cannot do counts this many times
 * what work costs there at full use. */
#define OVERLOAD_FACTOR 10

void swi_lines_from_curve(const sw_curve *curve, double cpu, swi_lines *lines)
{
    size_t last = curve->count - 1;
    *lines = (swi_lines){.last = (float)last,
                         .position_per_cpu = cpu > 0 ? (float)((double)last / cpu) : 0};
    for (size_t k = 0; k <= last; k++) {
        double slope_w = k < last ? curve->watts[k + 1] - curve->watts[k]
                                  : OVERLOAD_FACTOR * curve->watts[last] / (double)last;
        lines->slope_w[k] = (float)slope_w;
        lines->intercept_w[k] = (float)(curve->watts[k] - slope_w * (double)k);
    }
}

static float lesser(float a, float b)
{
    return a < b ? a : b;
}

static float greater(float a, float b)
{
    return a > b ? a : b;
}

swi_point swi_point_at(const swi_lines *lines, float used_cpu)
{
    float position = lesser(used_cpu * lines->position_per_cpu, lines->last);
    int32_t segment = (int32_t)position;
    return (swi_point){position, lines->intercept_w[segment] + lines->slope_w[segment] * position};
}

float swi_added_watts(const swi_lines *lines, swi_point from, float added_cpu)
{
    float stride = added_cpu * lines->position_per_cpu, position = from.position + stride;
    int32_t segment = (int32_t)lesser(position, lines->last);
    /* In this form, nodes that stay on one segment tie exactly. */
    if (segment == (int32_t)from.position)
        return lines->slope_w[segment] * stride;
    return lines->slope_w[segment] * position + (lines->intercept_w[segment] - from.watts);
}

static void added_costs(const swi_columns *nodes, float added_cpu, const float *watt_costs,
                        float *costs)
{
    for (size_t i = 0; i < nodes->block_count * SWI_LANES; i++)
        costs[i] = swi_added_watts(nodes->lines[i / SWI_LANES], swi_point_of(nodes, i), added_cpu) *
                   watt_costs[nodes->site[i]];
}

static swi_cost_summary summarize(const float *costs, size_t id_count, const uint32_t *candidates,
                                  size_t candidate_count)
{
    swi_cost_summary summary = {.best = INFINITY};
    float sums[SWI_LANES] = {0};
    for (size_t i = 0; i < candidate_count; i++) {
        float cost = costs[swi_bounded_id(candidates[i], id_count)];
        if (isfinite(cost)) {
            summary.best = lesser(cost, summary.best);
            sums[i % SWI_LANES] += fabsf(cost);
            summary.known++;
        }
    }
    summary.magnitude = SWI_SUM_LANES(sums);
    return summary;
}

static uint8_t score_of(float ratio, swi_score_terms terms)
{
    int32_t bits;
    memcpy(&bits, &ratio, sizeof bits);
    int32_t mantissa_bits = (bits & SWI_MANTISSA_BITS) | SWI_BITS_OF_ONE;
    float mantissa;
    memcpy(&mantissa, &mantissa_bits, sizeof mantissa);
    float centred = mantissa - 1.5F;
    float points = (terms.top - terms.per_bit * (float)bits) + terms.bend * centred * centred;
    return (uint8_t)greater(points, 0);
}

static void scores(const float *costs, size_t count, swi_score_scale scale, uint8_t *out)
{
    swi_score_terms terms = swi_score_terms_of(scale.points_per_doubling);
    for (size_t i = 0; i < count; i++) {
        float ratio = greater(1 + (costs[i] - scale.best) * scale.per_cost, 1);
        out[i] = isnan(costs[i]) ? SWI_UNSCORED : score_of(ratio, terms);
    }
}

static float dot(const float *a, const float *b, size_t count)
{
    float sums[SWI_LANES] = {0};
    for (size_t i = 0; i < count; i++)
        sums[i % SWI_LANES] += a[i] * b[i];
    return SWI_SUM_LANES(sums);
}

const swi_kernels swi_scalar_kernels = {"scalar", added_costs, summarize, scores, dot};
