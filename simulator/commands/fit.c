#include <math.h>
#include <string.h>

#include <sunward/redis.h>

#include "base/units.h"
#include "commands/commands.h"
#include "fit/fitted_types.h"
#include "fit/latency.h"
#include "scenario/trace_file.h"
#include "text/names.h"
#include "text/settings.h"

enum { DEFAULT_RANGE_S = 7 * DAY_S, DEFAULT_STEP_S = 300 };

typedef struct {
    csv_source csv;
    prometheus_source prometheus;
    fit_options options;
    const char *out_path;
    bool as_json, latency;

    /* As typed. */
    text_list columns, queries;
    const char *from, *to, *step, *cpu, *memory, *method;
} fit_request;

static bool read_arguments(int argc, char **argv, fit_request *r, failure *why)
{
    prometheus_source *server = &r->prometheus;
    const flag flags[] = {
        {"out", "FILE", "Write the node type there, instead of printing it", .text = &r->out_path},
        {"name", "NAME", "The node type's name", .text = &r->options.name},
        {"cpu", "CORES", "Its cores; else the scenario must give them", .text = &r->cpu},
        {"memory", "SIZE", "Its memory, such as 256Gi; likewise", .text = &r->memory},
        {"method", "NAME", "line, spline or network, instead of the best", .text = &r->method},
        {"json", NULL, "Print the errors as JSON", .on = &r->as_json},
        {"column", "MEASURE=NAME", "The file's column for a measure; may be repeated",
         .list = &r->columns},
        {"match", "TEXT", "Fit only the file's types or servers with this in their name",
         .text = &r->csv.match},
        {"prometheus", "URL", "Read from this server, instead of a file", .text = &server->url},
        {"query", "MEASURE=PROMQL", "The query for a measure; may be repeated",
         .list = &r->queries},
        {"by", "LABEL", "The label that tells nodes apart (instance)", .text = &server->node_label},
        {"from", "TIME", "The range's start (a week before its end)", .text = &r->from},
        {"to", "TIME", "Its end (now)", .text = &r->to},
        {"step", "DURATION", "The time between samples (5m)", .text = &r->step},
        {"key-file", "FILE", "Holds a bearer token, or the password of --user",
         .text = &server->key_file},
        {"user", "NAME", "For basic authentication", .text = &server->user},
        {"ca-file", "FILE", "Trust only this authority", .text = &server->ca_file},
        {"latency", NULL,
         "Fit a service's response time to its load instead; see docs/reference/routing.md",
         .on = &r->latency},
    };
    const usage command = {
        .synopsis = "fit [FILE] [flags]",
        .about = "Learns a node type's power from measurements in a CSV file or in Prometheus.\n"
                 "The measures are watts and cpu (the share in use), and optionally inlet_c,\n"
                 "memory_gib, gpu, disk_mb_per_s and network_mb_per_s. A line, a spline and a\n"
                 "small network compete, and each one's error on held-out samples is printed.",
        .example = "sunward fit measured.csv --cpu 64 --memory 256Gi --out r650.yaml\n"
                   "  sunward simulate site.yaml --set 'nodeTypes.server={file: r650.yaml}'",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
        .operand = &r->csv.path,
    };
    return arguments_read(&command, argc, argv, why);
}

/* Reads a flag's value as a scenario's key would be read. */
static bool read_value(const char *text, key_rule rule, failure *why)
{
    return !text || setting_read(&(setting){.kind = SETTING_TEXT, .text = text}, &rule, why);
}

static bool read_options(fit_request *r, failure *why)
{
    fit_options *options = &r->options;
    options->method = METHOD_COUNT;
    for (fit_method method = 0; r->method && method < METHOD_COUNT; method++)
        if (strcmp(r->method, fit_method_names[method]) == 0)
            options->method = method;
    if (r->method && options->method == METHOD_COUNT)
        return fail_input(why, "--method takes line, spline or network, not \"%.80s\"", r->method);
    if (options->name && !is_label_value(options->name))
        return fail_input(why, "--name becomes a label, so it must have " LABEL_VALUE_RULE);
    return read_value(r->cpu, (key_rule){"--cpu", .cores = &options->cpu, .range = &range_cores},
                      why) &&
           read_value(r->memory,
                      (key_rule){"--memory", .memory_gib = &options->memory_gib,
                                 .range = &range_memory_gib},
                      why);
}

static bool read_file(fit_request *r, sample_sets *samples, failure *why)
{
    const prometheus_source *server = &r->prometheus;
    if (r->queries.count || r->from || r->to || r->step || server->node_label || server->user ||
        server->key_file || server->ca_file)
        return fail_input(why, "--query, --by, --from, --to, --step, --key-file, --user and "
                               "--ca-file go with --prometheus, not with a file");
    return measures_read("column", &r->columns, r->csv.columns, why) &&
           samples_from_csv(&r->csv, samples, why);
}

static bool read_range(const fit_request *r, prometheus_source *server, failure *why)
{
    static const number_range range_step = {1, DAY_S, "from 1s to 1d"};
    server->to_s = sw_wall_s();
    server->step_s = DEFAULT_STEP_S;
    if (!read_value(r->to, (key_rule){"--to", .time_s = &server->to_s}, why))
        return false;
    server->from_s = server->to_s - DEFAULT_RANGE_S;
    if (!read_value(r->from, (key_rule){"--from", .time_s = &server->from_s}, why) ||
        !read_value(r->step,
                    (key_rule){"--step", .duration_s = &server->step_s, .range = &range_step}, why))
        return false;
    server->from_s = floor(server->from_s);
    server->step_s = round(server->step_s);
    return server->from_s < server->to_s || fail_input(why, "--from must lie before --to, or now");
}

static bool read_prometheus(fit_request *r, sample_sets *samples, failure *why)
{
    prometheus_source *server = &r->prometheus;
    if (r->columns.count || r->csv.match)
        return fail_input(why, "--column and --match go with a file, not with --prometheus");
    if (!measures_read("query", &r->queries, server->queries, why))
        return false;
    if (!server->queries[MEASURE_WATTS] || !server->queries[MEASURE_CPU])
        return fail_input(why, "--prometheus needs --query watts=PROMQL and --query cpu=PROMQL");
    if (!server->node_label)
        server->node_label = "instance";
    return read_range(r, server, why) && samples_from_prometheus(server, samples, why);
}

static bool present(const fit_request *r, const fitted_types *types, failure *why)
{
    if (r->out_path && !fit_save_types(types, r->out_path, why))
        return false;
    fit_print_notices(types, stderr);
    if (r->as_json) {
        fit_print_json(types, stdout);
        return true;
    }
    fit_print_errors(types, stdout);
    const fitted_type *first = &types->items[0];
    if (r->out_path) {
        printf("\nWrote %s. Use it in a scenario's nodeTypes:\n  %s: {file: %s%s%s}\n", r->out_path,
               first->name, r->out_path, first->cpu > 0 ? "" : ", cpu: CORES",
               first->memory_gib > 0 ? "" : ", memory: SIZE");
    } else if (types->count > 1) {
        puts("\nWrite the node types with --out, or choose one with --match.");
    } else {
        putchar('\n');
        fit_write_types(types, stdout);
    }
    return true;
}

static bool fit_response_time(const fit_request *r, int argc, failure *why)
{
    int expected = 3 + r->as_json;
    if (!r->csv.path || argc != expected)
        return fail_input(why, "--latency takes a file, and no other flag but --json");
    return fit_latency(r->csv.path, r->as_json, why);
}

bool command_fit(int argc, char **argv, failure *why)
{
    fit_request r = {0};
    if (!read_arguments(argc, argv, &r, why))
        return false;
    if (r.latency)
        return fit_response_time(&r, argc, why);
    if (!r.csv.path == !r.prometheus.url)
        return fail_input(why, "give either a file or --prometheus; see sunward fit --help");

    sample_sets samples = sample_sets_new();
    fitted_types types;
    bool ok = read_options(&r, why) &&
              (r.csv.path ? read_file : read_prometheus)(&r, &samples, why) &&
              fit_types(&samples, &r.options, &types, why) && present(&r, &types, why);
    sample_sets_release(&samples);
    return ok;
}
