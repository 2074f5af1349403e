/* Compares the vector kernels with the scalar reference. Needs no cmocka, so that it also runs
 * when cross-compiled. */
#ifndef TESTS_SUPPORT_KERNEL_CHECK_H
#define TESTS_SUPPORT_KERNEL_CHECK_H

#include <stddef.h>

#include "price/kernels.h"
#include "random.h"

enum { CHECK_BLOCKS = 7, CHECK_IDS = CHECK_BLOCKS * SWI_LANES, CHECK_SITES = 20 };

static inline bool same_float(float a, float b)
{
    return a == b || (isnan(a) && isnan(b));
}

static inline void random_lines(uint64_t *seed, swi_lines *lines)
{
    static const size_t point_counts[] = {2, 3, 9, 10, 11, 16, 17, SW_CURVE_POINTS_MAX};
    sw_curve curve = {.count = point_counts[(size_t)random_between(seed, 0, 8)]};
    for (size_t i = 0; i < curve.count; i++)
        curve.watts[i] = random_between(seed, 0, 500);
    swi_lines_from_curve(&curve, random_chance(seed, 0.1) ? 0 : 16, lines);
}

/* Names the kernel that differs on the seed's random case, or gives NULL. */
static inline const char *kernel_that_differs(uint64_t seed)
{
    swi_lines lines[CHECK_BLOCKS];
    const swi_lines *block_lines[CHECK_BLOCKS];
    float position[CHECK_IDS], watts[CHECK_IDS], watt_costs[CHECK_SITES + SWI_LANES] = {0};
    uint32_t site[CHECK_IDS], candidates[CHECK_IDS];
    for (size_t i = 0; i < CHECK_BLOCKS; i++)
        random_lines(&seed, (swi_lines *)(block_lines[i] = &lines[i]));
    for (size_t i = 0; i < CHECK_IDS; i++) {
        float used_cpu = random_chance(&seed, 0.2) ? 0 : (float)random_between(&seed, 0, 20);
        swi_point point = swi_point_at(&lines[i / SWI_LANES], used_cpu);
        position[i] = point.position;
        watts[i] = point.watts;
        bool near = i % SWI_LANES && site[i - 1] + 2 < CHECK_SITES && random_chance(&seed, 0.9);
        site[i] = near ? site[i - 1] + (uint32_t)random_between(&seed, 0, 3)
                       : (uint32_t)random_between(&seed, 0, CHECK_SITES);
        candidates[i] = (uint32_t)random_between(&seed, 0, CHECK_IDS + 5);
    }
    for (size_t i = 0; i < CHECK_SITES; i++)
        watt_costs[i] = i == 0 ? NAN : i == 1 ? 0 : (float)random_between(&seed, -1, 5);

    swi_columns nodes = {CHECK_BLOCKS, block_lines, position, watts, site};
    float added_cpu = (float)random_between(&seed, 0, 8);
    size_t candidate_count = (size_t)random_between(&seed, 0, CHECK_IDS + 1);
    swi_score_scale scale = {(float)random_between(&seed, -50, 50), 0.01F, 40};

    const swi_kernels *kernels[2] = {&swi_scalar_kernels, swi_kernels_best()};
    float costs[2][CHECK_IDS + 1], dots[2];
    uint8_t scores[2][CHECK_IDS];
    swi_cost_summary summaries[2];
    for (size_t k = 0; k < 2; k++) {
        kernels[k]->added_costs(&nodes, added_cpu, watt_costs, costs[k]);
        costs[k][CHECK_IDS] = NAN;
        summaries[k] = kernels[k]->summarize(costs[k], CHECK_IDS, candidates, candidate_count);
        kernels[k]->scores(costs[k], CHECK_IDS, scale, scores[k]);
        dots[k] = kernels[k]->dot(watts, watts + SWI_LANES, CHECK_IDS - SWI_LANES);
    }

    for (size_t i = 0; i < CHECK_IDS; i++) {
        if (!same_float(costs[0][i], costs[1][i]))
            return "added_costs";
        if (scores[0][i] != scores[1][i] || (scores[0][i] > 100) != (bool)isnan(costs[0][i]))
            return "scores";
    }
    if (summaries[0].best != summaries[1].best || summaries[0].known != summaries[1].known ||
        summaries[0].magnitude != summaries[1].magnitude)
        return "summarize";
    return dots[0] == dots[1] ? NULL : "dot";
}

#endif
