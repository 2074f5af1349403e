/* Each run is a job, so that a few points still fill many cores. A point's scenario is loaded by
 * its first job and freed by its last, so only about one for each core is in memory. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/workers.h"
#include "engine/run.h"
#include "output/progress.h"
#include "output/summary.h"
#include "sweep/sweep.h"

typedef struct {
    pthread_mutex_t lock; /* Guards `scenario`. */
    scenario *scenario;
    atomic_size_t runs_done;
    run_result *results;      /* One for each policy, then the run without pods. */
    cJSON *provenance;        /* Only if the point was tried. */
    equipment_list equipment; /* Likewise. */
} point_state;

typedef struct {
    sweep *grid;
    point_state *points;
    size_t point_count, policy_count;
    atomic_size_t jobs_done;
} sweep_work;

static bool fail_at_point(const sweep *grid, size_t point, failure *why)
{
    char place[sizeof why->message / 2] = "";
    for (size_t axis = 0; axis < grid->axis_count; axis++) {
        size_t used = strlen(place);
        snprintf(place + used, sizeof place - used, " %s=%s", grid->axes[axis].key,
                 sweep_value(grid, point, axis));
    }
    failure_set(why, why->exit_status, NULL, 0, "at%s: %s", place, why->message);
    return false;
}

static bool load_point(const sweep *grid, size_t point, scenario **out, failure *why)
{
    const text_list *fixed = &grid->request->overrides;
    const char *overrides[TEXT_LIST_MAX + SWEEP_AXES_MAX];
    memcpy(overrides, fixed->items, fixed->count * sizeof *overrides);
    char *swept[SWEEP_AXES_MAX];
    size_t axis_count = grid->axis_count;
    for (size_t axis = 0; axis < axis_count; axis++) {
        swept[axis] = must_format("%s=%s", grid->axes[axis].key, sweep_value(grid, point, axis));
        overrides[fixed->count + axis] = swept[axis];
    }
    bool ok =
        scenario_load(grid->request->scenario_path, overrides, fixed->count + axis_count, out, why);
    for (size_t axis = 0; axis < axis_count; axis++)
        free(swept[axis]);
    return ok;
}

/* The points at which all axes but one have their first value cover every value once. */
static bool is_tried(const sweep *grid, size_t point)
{
    size_t moved = 0;
    for (size_t axis = 0; axis < grid->axis_count; axis++)
        moved += sweep_value(grid, point, axis) != grid->axes[axis].values[0];
    return moved <= 1;
}

static bool try_point(void *context, size_t point, failure *why)
{
    sweep_work *work = context;
    atomic_fetch_add(&work->jobs_done, 1);
    if (!is_tried(work->grid, point))
        return true;
    scenario *s;
    if (!load_point(work->grid, point, &s, why))
        return fail_at_point(work->grid, point, why);
    if (point == 0) {
        scenario_print_notices(s);
        work->grid->synthetic = s->synthetic;
    }
    work->points[point].provenance = must_have(cJSON_CreateObject());
    summary_put_provenance(work->points[point].provenance, s);
    work->points[point].equipment = equipment_list_of(s);
    scenario_free(s);
    return true;
}

static void add_new_inputs(cJSON *provenance, const cJSON *other)
{
    cJSON *known = cJSON_GetObjectItem(provenance, "inputs");
    for (const cJSON *input = cJSON_GetObjectItem(other, "inputs")->child; input;
         input = input->next) {
        const cJSON *same = known->child;
        while (same && !cJSON_Compare(same, input, true))
            same = same->next;
        if (!same)
            cJSON_AddItemToArray(known, must_have(cJSON_Duplicate(input, true)));
    }
}

static void gather_provenance(sweep_work *work)
{
    work->grid->provenance = must_have(cJSON_Duplicate(work->points[0].provenance, true));
    for (size_t point = 1; point < work->point_count; point++)
        if (work->points[point].provenance)
            add_new_inputs(work->grid->provenance, work->points[point].provenance);
}

static bool is_size_key(const char *key)
{
    const char *dot = strrchr(key, '.');
    return dot && (!strcasecmp(dot, ".peakW") || !strcasecmp(dot, ".capacityWh"));
}

static void find_swept_equipment(sweep_work *work)
{
    sweep *grid = work->grid;
    for (size_t point = 1; point < work->point_count; point++) {
        for (size_t axis = 0; work->points[point].provenance && axis < grid->request->varied.count;
             axis++) {
            if (sweep_value(grid, point, axis) == grid->axes[axis].values[0] ||
                !sizing_compare(&grid->sizes, &work->points[0].equipment,
                                &work->points[point].equipment))
                continue;
            grid->changes_size[axis] = true;
            grid->changes_only_size[axis] = is_size_key(grid->axes[axis].key);
        }
    }
}

static void release_runs(point_state *state, size_t policy_count)
{
    for (size_t i = 0; state->results && i <= policy_count; i++)
        result_release(&state->results[i]);
    free(state->results);
    state->results = NULL;
    scenario_free(state->scenario);
    state->scenario = NULL;
}

static bool begin_point(sweep_work *work, size_t point, failure *why)
{
    point_state *state = &work->points[point];
    pthread_mutex_lock(&state->lock);
    bool ok = state->scenario || load_point(work->grid, point, &state->scenario, why);
    if (!state->results)
        state->results = must_calloc(work->policy_count + 1, sizeof *state->results);
    pthread_mutex_unlock(&state->lock);
    return ok;
}

static void finish_point(sweep_work *work, size_t point)
{
    const run_result *results = work->points[point].results;
    size_t count = work->policy_count, reference = figures_reference(results, count);
    for (size_t i = 0; i < count; i++)
        work->grid->figures[point * count + i] =
            figures_of(&results[i], &results[reference], &results[count]);
    const scenario *s = work->points[point].scenario;
    work->grid->points[point] =
        (sweep_point){s->start_s, s->duration_s, sizing_purchase(&work->grid->sizes, s)};
    if (point == 0)
        work->grid->reference = reference;
    release_runs(&work->points[point], count);
}

static bool run_job(void *context, size_t job, failure *why)
{
    sweep_work *work = context;
    size_t runs_each = work->policy_count + 1, point = job / runs_each, run = job % runs_each;
    point_state *state = &work->points[point];

    bool ok = begin_point(work, point, why);
    if (ok && run < work->policy_count)
        ok = run_policy(state->scenario, work->grid->request->policies.items[run],
                        &(run_options){0}, &state->results[run], why);
    else if (ok)
        ok = run_without_pods(state->scenario, false, &state->results[run], why);
    if (!ok)
        return fail_at_point(work->grid, point, why);

    if (atomic_fetch_add(&state->runs_done, 1) + 1 == runs_each)
        finish_point(work, point);
    atomic_fetch_add(&work->jobs_done, 1);
    return true;
}

static bool run_bare(void *context, size_t job, failure *why)
{
    sweep_work *work = context;
    sweep *grid = work->grid;
    size_t point = job / work->policy_count;
    bool ok = true;
    if (sweep_point_at_first(grid, point, grid->changes_only_size) == point) {
        scenario *s;
        run_result result = {0};
        ok = load_point(grid, point, &s, why);
        if (ok)
            sizing_strip(&grid->sizes, s);
        ok = ok && run_policy(s, grid->request->policies.items[job % work->policy_count],
                              &(run_options){0}, &result, why);
        grid->bare[job] = result.totals;
        result_release(&result);
        scenario_free(s);
    }
    atomic_fetch_add(&work->jobs_done, 1);
    return ok || fail_at_point(grid, point, why);
}

static bool run_phase(sweep_work *work, const char *activity, job_function *job, size_t job_count,
                      failure *why)
{
    atomic_store(&work->jobs_done, 0);
    progress *display =
        progress_start(stderr, activity, &work->jobs_done, job_count, PROGRESS_QUIET_S);
    bool ok = workers_run(job, work, job_count, why);
    progress_stop(display);
    return ok;
}

bool sweep_run(sweep *grid, failure *why)
{
    size_t point_count = grid->cell_count * grid->repeat_count;
    size_t policy_count = grid->request->policies.count;
    sweep_work work = {.grid = grid,
                       .points = must_calloc(point_count, sizeof *work.points),
                       .point_count = point_count,
                       .policy_count = policy_count};
    grid->figures = must_calloc(point_count * policy_count, sizeof *grid->figures);
    grid->points = must_calloc(point_count, sizeof *grid->points);
    for (size_t point = 0; point < point_count; point++)
        pthread_mutex_init(&work.points[point].lock, NULL);

    bool ok = run_phase(&work, "Checking", try_point, point_count, why);
    if (ok)
        find_swept_equipment(&work);
    ok = ok && run_phase(&work, "Sweeping", run_job, point_count * (policy_count + 1), why);
    if (ok && grid->sizes.has_purchase) {
        grid->bare = must_calloc(point_count * policy_count, sizeof *grid->bare);
        ok = run_phase(&work, "Running without the equipment", run_bare, point_count * policy_count,
                       why);
    }
    if (ok)
        gather_provenance(&work);

    for (size_t point = 0; point < point_count; point++) {
        release_runs(&work.points[point], policy_count);
        cJSON_Delete(work.points[point].provenance);
        equipment_list_release(&work.points[point].equipment);
        pthread_mutex_destroy(&work.points[point].lock);
    }
    free(work.points);
    return ok;
}
