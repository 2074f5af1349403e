#include <stdlib.h>

#include "base/memory.h"
#include "base/workers.h"
#include "commands/commands.h"
#include "commands/policy_list.h"
#include "engine/run.h"
#include "output/alpha_curve.h"
#include "output/doubts.h"
#include "output/output.h"
#include "output/progress.h"

typedef struct {
    const char *scenario_path, *directory;
    text_list policies, overrides;
} simulate_request;

typedef struct {
    const scenario *scenario;
    const text_list *policies;
    run_options options;
    run_result *results;
} simulation;

static bool read_request(int argc, char **argv, simulate_request *request, failure *why)
{
    text_list policies = {0};
    const flag flags[] = {
        {"policy", "A,B", POLICY_LIST_HELP, .list = &policies},
        {"out", "DIR", "Write summary.json, report.html and CSV files there",
         .text = &request->directory},
        {"set", "KEY=VALUE", "Change a key of the scenario; may be repeated",
         .list = &request->overrides},
    };
    const usage command = {
        .synopsis = "simulate [SCENARIO] [flags]",
        .about = "Runs a scenario offline under each policy, and compares them.\n"
                 "With no scenario, runs a built-in synthetic one.",
        .example = "sunward simulate --policy all --set seed=7 --out results",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
        .operand = &request->scenario_path,
    };
    return arguments_read(&command, argc, argv, why) &&
           policy_list_read(&policies, &request->policies, why);
}

static bool run_one(void *context, size_t index, failure *why)
{
    simulation *sim = context;
    return run_policy(sim->scenario, sim->policies->items[index], &sim->options,
                      &sim->results[index], why);
}

static bool run_all(const scenario *s, const simulate_request *request, run_result *results,
                    failure *why)
{
    size_t count = request->policies.count;
    atomic_size_t steps_done = 0;
    simulation sim = {
        .scenario = s,
        .policies = &request->policies,
        .options = {.keep_steps = request->directory != NULL, .steps_done = &steps_done},
        .results = results,
    };
    progress *display =
        progress_start(stderr, "Simulating", &steps_done, count * s->step_count, PROGRESS_QUIET_S);
    bool ok = workers_run(run_one, &sim, count, why);
    progress_stop(display);
    return ok;
}

static bool present(const comparison *runs, const char *directory, failure *why)
{
    doubts_print(runs, stderr);
    if (!output_print_table(runs, stdout, why))
        return false;
    if (!directory)
        return true;
    fflush(stdout);
    if (!output_write(runs, directory, why))
        return false;
    printf("\nWrote the results to %s. Open report.html there.\n", directory);
    return true;
}

bool command_simulate(int argc, char **argv, failure *why)
{
    simulate_request request = {0};
    if (!read_request(argc, argv, &request, why))
        return false;
    size_t count = request.policies.count;
    if (request.directory &&
        !output_check_policies(request.directory, request.policies.items, count, why))
        return false;

    scenario *s;
    if (!scenario_load(request.scenario_path, request.overrides.items, request.overrides.count, &s,
                       why))
        return false;
    scenario_print_notices(s);

    run_result *results = must_calloc(count, sizeof *results);
    comparison runs = {.scenario = s,
                       .results = results,
                       .result_count = count,
                       .overrides = request.overrides.items,
                       .override_count = request.overrides.count};
    alpha_curves *curves = NULL;
    bool ok =
        run_all(s, &request, results, why) && alpha_curves_run(s, results, count, &curves, why);
    runs.curves = curves;
    ok = ok && present(&runs, request.directory, why);
    alpha_curves_free(curves);
    for (size_t i = 0; i < count; i++)
        result_release(&results[i]);
    free(results);
    scenario_free(s);
    return ok;
}
