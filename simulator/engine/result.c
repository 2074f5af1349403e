#include "engine/result.h"

#include <stdlib.h>

#include "base/memory.h"
#include "engine/books.h"

static int by_start(const void *left, const void *right)
{
    const run_stay *a = left, *b = right;
    if (a->start_s != b->start_s)
        return a->start_s < b->start_s ? -1 : 1;
    return (a->pod > b->pod) - (a->pod < b->pod);
}

bool result_from_history(const scenario *s, const char *policy, const run_stay *stays,
                         size_t stay_count, const run_node_change *changes, size_t change_count,
                         bool keep_steps, run_result *out, failure *why)
{
    run_stay *sorted = must_calloc(stay_count, sizeof *sorted);
    for (size_t i = 0; i < stay_count; i++)
        sorted[i] = stays[i];
    qsort(sorted, stay_count, sizeof *sorted, by_start);

    books b;
    books_open(&b, s, policy, keep_steps);
    bool ok = true;
    for (size_t next = 0, change = 0; ok && books_step(&b) < s->step_count;) {
        while (next < stay_count && sorted[next].start_s < books_step_end_s(&b))
            books_add_stay(&b, sorted[next++]);
        while (change < change_count && changes[change].time_s < books_step_end_s(&b))
            books_change_node(&b, changes[change++]);
        ok = books_close_step(&b, NULL, 0, why);
    }
    books_finish(&b, ok ? out : NULL);
    free(sorted);
    return ok;
}

void result_release(run_result *result)
{
    free(result->policy);
    free(result->stays);
    for (size_t i = 0; i < result->job_count; i++)
        free(result->jobs[i].stretches);
    free(result->jobs);
    free(result->node_changes);
    free(result->namespace_transfers);
    free(result->data_moves);
    free(result->best_data_sites);
    free(result->services);
    free(result->demand_months);
    free(result->sites);
    free(result->steps);
    *result = (run_result){0};
}
