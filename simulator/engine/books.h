/* Turns stays into a run's result, step by step. Times are seconds from the scenario's start. */
#ifndef SIMULATOR_ENGINE_BOOKS_H
#define SIMULATOR_ENGINE_BOOKS_H

#include "books/transfers.h"
#include "engine/node_meters.h"
#include "engine/result.h"

typedef struct {
    const scenario *scenario;
    run_result result;
    size_t stay_capacity, change_capacity;
    size_t step; /* The next to be booked. */

    sw_meter_site *sites;
    node_meters nodes;
    transfers *transfers; /* NULL for a workload without links. */
    /* The stays that are not yet booked to their end, and where each is in the result. */
    sw_meter_stay *open;
    size_t *open_index;
    size_t open_count, open_capacity;
} books;

/* All that a policy may know of a pod: its real duration is not here. */
sw_pod pod_as_declared(const trace_pod *pod);

void books_open(books *b, const scenario *s, const char *policy, bool keep_steps);
/* Stays come in order of start, and before the step in which they start is booked. */
void books_add_stay(books *b, run_stay stay);
/* Ends an open stay earlier than it said, within or after the step at hand. */
void books_cut_stay(books *b, size_t stay, double end_s);
/* Changes come in order of time, and before their step is booked. */
void books_change_node(books *b, run_node_change change);
double books_step_end_s(const books *b);
bool books_close_step(books *b, failure *why);
/* Likewise, with load that is no pod of the workload. Fills in its usage. */
bool books_close_step_with(books *b, sw_meter_stay *others, size_t other_count, failure *why);
/* Hands over the result, or discards it if `out` is NULL. */
void books_finish(books *b, run_result *out);

#endif
