/* The loops that touch every node for every pod, as a scalar reference and as vector code. */
#ifndef LIBSCORE_PRICE_KERNELS_H
#define LIBSCORE_PRICE_KERNELS_H

#include <stddef.h>
#include <stdint.h>

#include <sunward/energy.h>

/* Nodes lie in blocks that share one curve, so a block's curve stays in registers: looking it up
 * for each node would cost more than all the arithmetic. */
enum { SWI_LANES = 8, SWI_VECTOR_SEGMENTS_MAX = SW_CURVE_POINTS_FAST };

/* A curve as straight lines: in segment k it draws intercept_w[k] + slope_w[k] * position, where
 * the position runs from 0 at idle to `last` at full use. Segment `last` charges for overload. */
typedef struct {
    float last;
    float position_per_cpu;
    float intercept_w[SW_CURVE_POINTS_MAX];
    float slope_w[SW_CURVE_POINTS_MAX];
} swi_lines;

void swi_lines_from_curve(const sw_curve *curve, double cpu, swi_lines *lines);

/* Where a node is on its lines. */
typedef struct {
    float position, watts;
} swi_point;

swi_point swi_point_at(const swi_lines *lines, float used_cpu);
float swi_added_watts(const swi_lines *lines, swi_point from, float added_cpu);

typedef struct {
    size_t block_count;
    const swi_lines **lines; /* One for each block. */
    float *position, *watts; /* These three have SWI_LANES for each block. */
    uint32_t *site;
} swi_columns;

static inline swi_point swi_point_of(const swi_columns *nodes, size_t id)
{
    return (swi_point){nodes->position[id], nodes->watts[id]};
}

/* A score falls from 100 by points_per_doubling each time that 1 + (cost - best) * per_cost
 * doubles. */
typedef struct {
    float best, per_cost, points_per_doubling;
} swi_score_scale;

/* The score of a cost that is NaN. */
enum { SWI_UNSCORED = 255 };

/* Of the costs that are finite. */
typedef struct {
    float best, magnitude; /* The lowest, and the sum of their absolute values. */
    size_t known;
} swi_cost_summary;

/* All ids from id_count on share one place, after the real ones. */
static inline size_t swi_bounded_id(uint32_t id, size_t id_count)
{
    return id < id_count ? id : id_count;
}

/* Counts of nodes and slots are multiples of SWI_LANES. Both versions give the same bits. */
typedef struct {
    const char *name;
    /* costs[node] = added watts * watt_costs[the node's site]. watt_costs has SWI_LANES to spare.
     */
    void (*added_costs)(const swi_columns *nodes, float added_cpu, const float *watt_costs,
                        float *costs);
    swi_cost_summary (*summarize)(const float *costs, size_t id_count, const uint32_t *candidates,
                                  size_t candidate_count);
    void (*scores)(const float *costs, size_t count, swi_score_scale scale, uint8_t *scores);
    float (*dot)(const float *a, const float *b, size_t count);
} swi_kernels;

extern const swi_kernels swi_scalar_kernels;
/* The vector version if this processor has one, else the scalar. */
const swi_kernels *swi_kernels_best(void);

/* Both versions keep a sum for each lane, so that they round alike. */
#define SWI_SUM_LANES(s) \
    ((((s)[0] + (s)[4]) + ((s)[1] + (s)[5])) + (((s)[2] + (s)[6]) + ((s)[3] + (s)[7])))

/* Scores need a logarithm. A float's bits, read as a whole number, rise by 2^23 with each doubling,
 * and log2(1 + m) is within 0.008 of m + 0.3466 m (1 - m) for m from 0 to 1. So a score is
 * top - per_bit * bits + bend * (mantissa - 1.5)^2, with the mantissa from 1 to 2. */
typedef struct {
    float top, per_bit, bend;
} swi_score_terms;

enum { SWI_MANTISSA_BITS = 0x7fffff, SWI_BITS_OF_ONE = 0x3f800000 };

static inline swi_score_terms swi_score_terms_of(float points_per_doubling)
{
    const float bend = 0.3466F * points_per_doubling;
    return (swi_score_terms){100.5F + 127 * points_per_doubling - bend / 4,
                             points_per_doubling * 0x1p-23F, bend};
}

#endif
