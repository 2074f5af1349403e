/* kernels_scalar.c, operation for operation, on eight nodes at a time. */
#include "price/lanes.h"

LANES_CODE static floats added_watts_one_by_one(const swi_columns *nodes, size_t first,
                                                float added_cpu)
{
    float watts[SWI_LANES];
    for (size_t i = 0; i < SWI_LANES; i++)
        watts[i] = swi_added_watts(nodes->lines[first / SWI_LANES], swi_point_of(nodes, first + i),
                                   added_cpu);
    return lanes_load(watts);
}

LANES_CODE static inline floats added_watts(const swi_lines *lines, floats from_position,
                                            floats from_watts, floats added_cpu)
{
    floats stride = added_cpu * lines->position_per_cpu, position = from_position + stride;
    ints segment = __builtin_convertvector(lanes_min(position, lanes_all(lines->last)), ints);
    ints stays = segment == __builtin_convertvector(from_position, ints);
    floats rest_w = lanes_look_up(lines->intercept_w, segment) - from_watts;
    return lanes_look_up(lines->slope_w, segment) * lanes_pick(stays, stride, position) +
           (floats)(~stays & (ints)rest_w);
}

LANES_CODE static void added_costs(const swi_columns *nodes, float added_cpu,
                                   const float *watt_costs, float *costs)
{
    const swi_columns local = *nodes; /* The stores below cannot alias a copy. */
    for (size_t block = 0, i = 0; block < local.block_count; block++, i += SWI_LANES) {
        const swi_lines *lines = local.lines[block];
        floats watts = __builtin_expect(lines->last < SWI_VECTOR_SEGMENTS_MAX, 1)
                           ? added_watts(lines, lanes_load(local.position + i),
                                         lanes_load(local.watts + i), lanes_all(added_cpu))
                           : added_watts_one_by_one(nodes, i, added_cpu);
        lanes_store(costs + i, watts * lanes_gather_near(watt_costs, local.site + i));
    }
}

LANES_CODE static inline floats costs_of(const float *costs, size_t id_count, const uint32_t *ids)
{
    uint32_t at[SWI_LANES];
    for (size_t lane = 0; lane < SWI_LANES; lane++)
        at[lane] = ids[lane] < (uint32_t)id_count ? ids[lane] : (uint32_t)id_count;
    return lanes_gather(costs, at);
}

LANES_CODE static swi_cost_summary summarize(const float *costs, size_t id_count,
                                             const uint32_t *candidates, size_t candidate_count)
{
    size_t whole = candidate_count - candidate_count % SWI_LANES;
    uint32_t rest[SWI_LANES];
    for (size_t lane = 0; lane < SWI_LANES; lane++)
        rest[lane] = whole + lane < candidate_count ? candidates[whole + lane] : UINT32_MAX;

    floats best = lanes_all(INFINITY), sums = {0};
    ints known = {0};
    for (size_t i = 0; i <= whole; i += SWI_LANES) {
        floats cost = costs_of(costs, id_count, i < whole ? candidates + i : rest);
        ints magnitude = (ints)cost & INT32_MAX;
        ints finite = (floats)magnitude < INFINITY;
        best = lanes_min((floats)((ints)cost | ~finite), best);
        sums += (floats)(magnitude & finite);
        known -= finite;
    }

    swi_cost_summary summary = {.best = INFINITY, .magnitude = SWI_SUM_LANES(sums)};
    for (size_t lane = 0; lane < SWI_LANES; lane++) {
        summary.best = best[lane] < summary.best ? best[lane] : summary.best;
        summary.known += (size_t)known[lane];
    }
    return summary;
}

/* Below zero where the score is 0. */
LANES_CODE static inline ints scores_of(floats cost, swi_score_scale scale, swi_score_terms terms)
{
    ints bits = (ints)lanes_max(1 + (cost - scale.best) * scale.per_cost, lanes_all(1));
    floats centred = (floats)((bits & SWI_MANTISSA_BITS) | SWI_BITS_OF_ONE) - 1.5F;
    floats points = (terms.top - terms.per_bit * __builtin_convertvector(bits, floats)) +
                    terms.bend * centred * centred;
    ints is_nan = cost != cost; /* NOLINT(misc-redundant-expression) */
    return __builtin_convertvector(points, ints) | (is_nan & SWI_UNSCORED);
}

LANES_CODE static void scores(const float *costs, size_t count, swi_score_scale scale, uint8_t *out)
{
    swi_score_terms terms = swi_score_terms_of(scale.points_per_doubling);
    const size_t pair = 2 * (size_t)SWI_LANES;
    size_t i = 0;
    for (; i + pair <= count; i += pair)
        lanes_store_bytes(out + i, scores_of(lanes_load(costs + i), scale, terms),
                          scores_of(lanes_load(costs + i + SWI_LANES), scale, terms));
    swi_scalar_kernels.scores(costs + i, count - i, scale, out + i);
}

LANES_CODE static float dot(const float *a, const float *b, size_t count)
{
    floats sums = {0};
    for (size_t i = 0; i < count; i += SWI_LANES)
        sums += lanes_load(a + i) * lanes_load(b + i);
    return SWI_SUM_LANES(sums);
}

const swi_kernels *swi_kernels_best(void)
{
    static const swi_kernels vector_kernels = {LANES_NAME, added_costs, summarize, scores, dot};
    return LANES_AVAILABLE ? &vector_kernels : &swi_scalar_kernels;
}
