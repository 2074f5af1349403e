/* Keeps what the bookkeeper books in memory, as a run's result. Times are seconds from the
 * scenario's start. */
#ifndef SIMULATOR_ENGINE_BOOKS_H
#define SIMULATOR_ENGINE_BOOKS_H

#include "books/bookkeeper.h"
#include "engine/result.h"
#include "text/names.h"

typedef struct {
    bookkeeper keeper; /* A stay's id there is its index in the result. */
    run_result result;
    size_t stay_capacity, change_capacity, transfer_capacity, month_capacity;
    name_index *transfer_numbers; /* By site: each namespace's place in the result, plus 1. */
} books;

/* All that a policy may know of a pod: its real duration is not here. */
sw_pod pod_as_declared(const trace_pod *pod);
/* What the books take it to do on that node. `text` is as for sw_pod_believe. */
sw_pod pod_as_believed(const scenario *s, const run_stay *stay, unsigned *doubts, char *text);

void books_open(books *b, const scenario *s, const char *policy, bool keep_steps);
/* Stays come in order of start, and before the step in which they start is booked. */
kept_stay *books_add_stay(books *b, run_stay stay); /* Valid until the step that it ends in. */
/* Ends an open stay earlier than it said, within or after the step at hand. */
void books_cut_stay(books *b, kept_stay *kept, double end_s);
/* Changes come in order of time, and before their step is booked. */
void books_change_node(books *b, run_node_change change);
/* The next to be booked. */
static inline size_t books_step(const books *b)
{
    return b->keeper.booked.step;
}

double books_step_end_s(const books *b);
/* Books the step, with any load that is no pod of the workload, and fills in the usage of that. */
bool books_close_step(books *b, sw_meter_stay *others, size_t other_count, failure *why);
/* Hands over the result, or discards it if `out` is NULL. */
void books_finish(books *b, run_result *out);

#endif
