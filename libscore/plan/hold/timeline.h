/* Room over the coming time, in cells of five minutes. Cell 0 is what remains of the present one.
 */
#ifndef LIBSCORE_PLAN_HOLD_TIMELINE_H
#define LIBSCORE_PLAN_HOLD_TIMELINE_H

#include "policies/policy.h"

typedef struct {
    double now_s;
    double origin_s; /* Where the whole of cell 0 began. */
    size_t count;
    /* What is booked. Until swi_timeline_sum, each cell has its change from the one before. */
    float cpu[SWI_CELLS_MAX + 1], memory_gib[SWI_CELLS_MAX + 1];
} swi_timeline;

/* Empty, and reaching to until_s or the horizon. */
void swi_timeline_begin(swi_timeline *line, double now_s, double until_s);
void swi_timeline_add(swi_timeline *line, swi_span span, float cpu, float memory_gib);
void swi_timeline_add_node(swi_timeline *line, const sw_cluster *cluster, const swi_node *node);
void swi_timeline_sum(swi_timeline *line);

/* Clears fits[k] unless the booked amounts stay within the limits during a run from start k. */
void swi_timeline_filter(const swi_timeline *line, const swi_starts *starts, double cpu_limit,
                         double memory_limit_gib, bool *fits);

#endif
