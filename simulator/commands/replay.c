#include "replay/replay.h"

#include <stdlib.h>

#include <sunward/redis.h>

#include "base/arguments.h"
#include "base/memory.h"
#include "base/units.h"
#include "commands/commands.h"
#include "replay/earlier.h"
#include "text/names.h"

#define START_AHEAD_MAX_S (366 * DAY_S)

typedef struct {
    const char *scenario_path, *directory, *name;
    bool add;
    text_list overrides;
    replay_options options;
} replay_request;

static bool check_request(replay_request *request, failure *why)
{
    const replay_options *options = &request->options;
    if (!options->api.server)
        return fail_input(why,
                          "--server is missing; replay has no default, and reads no kubeconfig");
    if (options->speed < SW_SPEED_MIN || options->speed > SW_SPEED_MAX)
        return fail_input(why, "--speed must be from %g to %.0f", SW_SPEED_MIN, SW_SPEED_MAX);
    if (request->add && !request->directory)
        return fail_input(why, "--add needs --out");
    if (!is_dns_name(options->scheduler_name))
        return fail_input(why, "--scheduler-name takes lower-case " DNS_NAME_RULE);
    if (!request->name)
        request->name = options->policy ? options->policy : "live";
    else if (!is_dns_label(request->name))
        return fail_input(why, "--name takes " DNS_LABEL_RULE);
    return true;
}

static bool read_request(int argc, char **argv, replay_request *request, failure *why)
{
    *request = (replay_request){.options = {.speed = 1, .scheduler_name = "sunward"}};
    replay_options *options = &request->options;
    const flag flags[] = {
        {"server", "URL", "The Kubernetes API server", .text = &options->api.server},
        {"token-file", "FILE", "A bearer token for it", .text = &options->api.token_path},
        {"ca-file", "FILE", "The certificate to trust it by", .text = &options->api.ca_path},
        {"speed", "N", "Simulated seconds per second (default: 1)", .positive = &options->speed},
        {"start-at", "UNIX_SECONDS", "When the scenario starts (default: once its nodes are ready)",
         .positive = &options->start_wall_s},
        {"scheduler-name", "NAME", "The pods' schedulerName (default: sunward)",
         .text = &options->scheduler_name},
        {"policy", "NAME", "Ask for this policy on each pod (default: the scheduler's own)",
         .text = &options->policy},
        {"name", "NAME", "Call the run this in the results (default: the policy, or live)",
         .text = &request->name},
        {"out", "DIR", "Write summary.json, report.html and CSV files there",
         .text = &request->directory},
        {"add", NULL, "Keep the replays that are in --out, and compare with them",
         .on = &request->add},
        {"set", "KEY=VALUE", "Change a key of the scenario; may be repeated",
         .list = &request->overrides},
    };
    const usage command = {
        .synopsis = "replay [SCENARIO] --server URL [flags]",
        .about =
            "Creates a scenario's nodes, pods and Jobs in a cluster that runs KWOK, on the\n"
            "simulated clock, and books the energy of the binds and power states that it sees. It\n"
            "removes them at the end. Give sunward serve the same scenario, --speed and "
            "--start-at.",
        .example = "sunward replay --server https://127.0.0.1:6443 --token-file token "
                   "--ca-file ca.crt \\\n    --speed 600 --policy marginal --out results",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
        .operand = &request->scenario_path,
    };
    return arguments_read(&command, argc, argv, why) && check_request(request, why);
}

static bool check_directory(const replay_request *request, const result_list *earlier, failure *why)
{
    const char **names = must_calloc(earlier->count + 1, sizeof *names);
    for (size_t i = 0; i < earlier->count; i++)
        names[i] = earlier->items[i].policy;
    names[earlier->count] = request->name;
    bool ok = output_check_policies(request->directory, names, earlier->count + 1, why);
    free(names);
    return ok;
}

/* Finds what would spoil a long run before it begins. */
static bool check_ahead(const replay_request *request, const comparison *runs, result_list *results,
                        failure *why)
{
    const scenario *s = runs->scenario;
    const replay_options *options = &request->options;
    if (options->start_wall_s > 0 &&
        options->start_wall_s + s->duration_s / options->speed < sw_wall_s())
        return fail_input(why, "by --start-at, the scenario is over; it takes seconds since 1970");
    if (options->start_wall_s > sw_wall_s() + START_AHEAD_MAX_S)
        return fail_input(why, "--start-at is over a year away; it takes seconds since 1970");
    for (size_t i = 0; i < s->node_count; i++)
        if (s->nodes[i].from_s > 0 || s->nodes[i].until_s > 0)
            return fail_input(why,
                              "node %s comes or goes during the run, which only simulate models",
                              s->nodes[i].name);

    sw_policy *policy = NULL;
    bool ok = !options->policy || scenario_policy(s, options->policy, &policy, why);
    sw_policy_free(policy);
    return ok &&
           (!request->add ||
            earlier_replays_read(request->directory, runs, request->name, results, why)) &&
           (!request->directory || check_directory(request, results, why));
}

/* The files come first: a run that took an hour must outlive a closed pipe. */
static bool present(const replay_request *request, const comparison *runs,
                    const replay_outcome *outcome, failure *why)
{
    failure write_failure;
    bool written = !request->directory || output_write(runs, request->directory, &write_failure);
    outcome_print(outcome, runs->scenario, request->options.speed, stdout);
    putchar('\n');
    if (!output_print_table(runs, stdout, why))
        return false;
    if (!written)
        *why = write_failure;
    else if (request->directory)
        printf("\nWrote the results to %s. Open report.html there.\n", request->directory);
    return written;
}

bool command_replay(int argc, char **argv, failure *why)
{
    replay_request request;
    scenario *s;
    if (!read_request(argc, argv, &request, why) ||
        !scenario_load(request.scenario_path, request.overrides.items, request.overrides.count, &s,
                       why))
        return false;
    scenario_print_notices(s);

    comparison runs = {.scenario = s,
                       .live = true,
                       .overrides = request.overrides.items,
                       .override_count = request.overrides.count};
    result_list results = {0};
    replay_outcome outcome = {0};
    bool ok = check_ahead(&request, &runs, &results, why) &&
              replay_run(s, &request.options, &outcome, why) &&
              result_from_history(s, request.name, outcome.stays, outcome.stay_count,
                                  outcome.changes, outcome.change_count, request.directory != NULL,
                                  result_list_add(&results), why);
    runs.results = results.items;
    runs.result_count = results.count;
    ok = ok && present(&request, &runs, &outcome, why) &&
         (!outcome.left_objects || fail_system(why, "some of the replay's objects are left"));
    free(outcome.stays);
    free(outcome.changes);
    result_list_release(&results);
    scenario_free(s);
    return ok;
}
