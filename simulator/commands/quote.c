#include <stdlib.h>
#include <string.h>

#include "base/arguments.h"
#include "base/units.h"
#include "commands/commands.h"
#include "quote/quote.h"
#include "serve/redis_flags.h"
#include "text/settings.h"

enum { DEFAULT_TIMEOUT_S = 5 * MINUTE_S };

/* Each is as typed, or NULL. */
typedef struct {
    const char *duration, *max_delay, *pods, *cpu, *memory, *gpu, *gpu_model, *instance;
    const char *utilization, *resume_time, *max_scale, *scale_efficiency;
    const char *regions, *scenario_path, *here, *sites, *at, *objective, *field;
    bool pausable, as_json;
    redis_flags redis;
    text_list overrides;
    scenario_moment moment;
} quote_flags;

static bool read_flags(int argc, char **argv, quote_flags *f, failure *why)
{
    const flag flags[] = {
        {"duration", "DURATION", "How long the job runs (required)", .text = &f->duration},
        {"max-delay", "DURATION", "How much later it may end (default 0)", .text = &f->max_delay},
        {"pods", "N", "How many like pods it has (default 1)", .text = &f->pods},
        {"cpu", "CORES", "Of each pod (default 1)", .text = &f->cpu},
        {"memory", "SIZE", "Of each pod, as 16Gi", .text = &f->memory},
        {"gpu", "N", "Of each pod", .text = &f->gpu},
        {"gpu-model", "NAME", "As A100, where a pod gets a new machine", .text = &f->gpu_model},
        {"instance", "TYPE", "Each pod takes a machine of this type, as m6i.2xlarge",
         .text = &f->instance},
        {"utilization", "SHARE", "How much of its cores and GPUs it uses (default 1)",
         .text = &f->utilization},
        {"pausable", NULL, "It may be stopped and resumed", .on = &f->pausable},
        {"resume-time", "DURATION", "What each resume loses", .text = &f->resume_time},
        {"max-scale", "N", "It may run at up to so many times its pods", .text = &f->max_scale},
        {"scale-efficiency", "SHARE", "The gain from each further multiple (default 1)",
         .text = &f->scale_efficiency},
        {"regions", "A,B", "Compare these cloud regions, by public feeds", .text = &f->regions},
        {"scenario", "FILE", "Or compare this scenario's sites", .text = &f->scenario_path},
        {"set", "KEY=VALUE", "Change a key of the scenario, or of the regions'",
         .list = &f->overrides},
        {"at", "TIME", "The moment within the scenario (default: its start)", .text = &f->at},
        {"timeout", "DURATION", "Wait so long for the feeds (default 5m)",
         .duration_s = &f->moment.timeout_s},
        {"feed-cache", "DIR", "Keep the feeds' replies there, for the next quote",
         .text = &f->moment.cache_folder},
        REDIS_FLAGS(&f->redis),
        {"here", "SITE", "Where it would run otherwise (default: the first)", .text = &f->here},
        {"sites", "A,B", "Compare only these sites", .text = &f->sites},
        {"objective", "NAME",
         "Save carbon, money, energy or mix (default: the scenario's, or carbon)",
         .text = &f->objective},
        {"json", NULL, "Print JSON", .on = &f->as_json},
        {"field", "KEY", "Print only this of the best plan, as site, start or wait_s",
         .text = &f->field},
    };
    const usage command = {
        .synopsis =
            "quote --duration D (--regions A,B | --scenario FILE | --redis HOST:PORT) [flags]",
        .about = "Says where and when a job should run, and what that saves against here and now.\n"
                 "Exits with 0 for a quote, 1 for a failure such as Redis being down, 2 for bad\n"
                 "input, 3 if data is missing and 4 if no site has room.",
        .example =
            "sunward quote --regions eu-central-1,eu-west-3 --cpu 8 --duration 2h --max-delay 12h",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
    };
    if (!arguments_read(&command, argc, argv, why))
        return false;
    if (!f->duration)
        return fail_input(why, "--duration is missing: how long does the job run?");
    if (!!f->regions + !!f->scenario_path + !!f->redis.address != 1)
        return fail_input(why, "give one of --regions, --scenario and --redis");
    if (f->redis.address && (f->overrides.count || f->at || f->moment.cache_folder))
        return fail_input(why, "--set, --at and --feed-cache do not go with --redis");
    return !(f->field && f->as_json) || fail_input(why, "give --json or --field, not both");
}

static bool read_flag(const char *text, key_rule rule, failure *why)
{
    return !text || setting_read(&(setting){SETTING_TEXT, text}, &rule, why);
}

static bool read_terms(const quote_flags *f, quote_request *job, failure *why)
{
    static const number_range range_run = {1, 366 * DAY_S, "from 1s to 366d"};
    static const number_range range_delay = {0, 366 * DAY_S, "at most 366d"};
    static const number_range range_pods = {1, SW_JOB_PODS_MAX, "from 1 to 10000"};
    static const number_range range_resume = {0, SW_RESUME_MAX_S, "at most a day"};
    static const number_range range_scale = {1, SW_SCALE_MAX, "from 1 to 16"};
    sw_freedom *freedom = &job->freedom;
    double pods = 1, max_scale = 1;
    if (!read_flag(
            f->duration,
            (key_rule){"--duration", .duration_s = &job->pod.duration_s, .range = &range_run},
            why) ||
        !read_flag(
            f->max_delay,
            (key_rule){"--max-delay", .duration_s = &job->max_delay_s, .range = &range_delay},
            why) ||
        !read_flag(f->pods, (key_rule){"--pods", .whole = &pods, .range = &range_pods}, why) ||
        !read_flag(
            f->resume_time,
            (key_rule){"--resume-time", .duration_s = &freedom->resume_s, .range = &range_resume},
            why) ||
        !read_flag(f->max_scale,
                   (key_rule){"--max-scale", .whole = &max_scale, .range = &range_scale}, why) ||
        !read_flag(f->scale_efficiency,
                   (key_rule){"--scale-efficiency", .number = &freedom->scale_efficiency,
                              .range = &range_share},
                   why))
        return false;
    job->pods = (int)pods;
    freedom->max_scale = (int)max_scale;
    freedom->pausable = f->pausable;
    return true;
}

static bool read_instance(const char *type, sw_pod *pod, failure *why)
{
    sw_hardware found = SW_HARDWARE_INIT;
    if (sw_hardware_of(&(sw_node){sizeof(sw_node), .type = type}, &found) != SW_OK)
        return fail_input(why,
                          "the catalogue has no size for the instance type \"%.80s\"; give --cpu "
                          "and --memory instead",
                          type);
    pod->cpu = found.cpu;
    pod->memory_gib = found.memory_gib;
    pod->gpu = found.gpu;
    return true;
}

static bool check_gpu_model(const char *name, const sw_pod *pod, failure *why)
{
    if (name && pod->gpu == 0)
        return fail_input(why, "--gpu-model needs --gpu");
    if (!name || (strlen(name) < SW_NAME_SIZE && sw_gpu_model_named(name)))
        return true;
    nearest_name nearest = {.wanted = name};
    for (size_t i = 0; sw_gpu_model_at(i); i++)
        nearest_name_offer(&nearest, sw_gpu_model_at(i)->name);
    return fail_input(why, "unknown GPU model \"%.80s\"; the nearest known one is \"%s\"", name,
                      nearest.best);
}

static bool read_size(const quote_flags *f, quote_request *job, failure *why)
{
    static const number_range range_cpu = {0.001, 1e4, "from 1m to 10000"};
    static const number_range range_memory = {0, 1e5, "at most 100000Gi"};
    static const number_range range_gpu = {0, 1e3, "from 0 to 1000"};
    sw_pod *pod = &job->pod;
    if (f->instance && (f->cpu || f->memory))
        return fail_input(why, "--instance gives the size, and does not go with --cpu or --memory");
    if ((f->instance && !read_instance(f->instance, pod, why)) ||
        !read_flag(f->cpu, (key_rule){"--cpu", .cores = &pod->cpu, .range = &range_cpu}, why) ||
        !read_flag(f->memory,
                   (key_rule){"--memory", .memory_gib = &pod->memory_gib, .range = &range_memory},
                   why) ||
        !read_flag(f->gpu, (key_rule){"--gpu", .number = &pod->gpu, .range = &range_gpu}, why) ||
        !read_flag(f->utilization,
                   (key_rule){"--utilization", .number = &pod->utilization, .range = &range_share},
                   why) ||
        !check_gpu_model(f->gpu_model, pod, why))
        return false;
    job->rents = f->instance != NULL;
    job->machine = (sw_node){sizeof(sw_node), .type = f->instance,
                             .cpu = pod->cpu, .memory_gib = pod->memory_gib,
                             .gpu = pod->gpu, .gpu_model = f->gpu_model};
    return true;
}

/* Adds the names that commas part, but for those that the list has. */
static bool add_names(const char *text, text_list *names, arena *memory, failure *why)
{
    char *rest = text ? arena_strdup(memory, text) : NULL;
    for (const char *name; (name = strsep(&rest, ","));) {
        size_t index = 0;
        while (index < names->count && strcmp(names->items[index], name) != 0)
            index++;
        if (index == TEXT_LIST_MAX)
            return fail_input(why, "a quote takes at most %d names", TEXT_LIST_MAX);
        names->items[index] = name;
        names->count += index == names->count;
    }
    return true;
}

static bool set_objective(sw_policy *policy, const char *objective, failure *why)
{
    char problem[SW_PROBLEM_SIZE];
    return !objective ||
           sw_policy_set(policy, "objective", objective, problem, sizeof problem) == SW_OK ||
           fail_input(why, "--objective: %s", problem);
}

static bool counts_energy(const char *objective)
{
    return objective && (!strcasecmp(objective, "energy") || !strcasecmp(objective, "mix"));
}

/* NULL if it names none. */
static const char *objective_of(const scenario *s)
{
    const char *objective = NULL;
    for (size_t i = 0; i < s->parameter_count; i++)
        if (strcmp(s->parameters[i].policy, SW_DEFAULT_POLICY) == 0 &&
            strcasecmp(s->parameters[i].name, "objective") == 0)
            objective = s->parameters[i].value;
    return objective;
}

static bool look_at_redis(const quote_flags *f, venues *v, sw_policy **policy, failure *why)
{
    sw_policy_new(SW_DEFAULT_POLICY, policy);
    sw_redis *redis;
    if (!set_objective(must_have(*policy), f->objective, why) ||
        !redis_flags_client(&f->redis, &redis, why))
        return false;
    bool ok = redis_ok(redis, venues_from_redis(v, redis), why);
    redis_print_refusals(redis);
    sw_redis_free(redis);
    return ok;
}

static bool look_at_scenario(const quote_flags *f, venues *v, sw_policy **policy,
                             bool *saves_energy, failure *why)
{
    const text_list *set = &f->overrides;
    text_list regions = {0};
    scenario *s;
    if (f->regions ? !add_names(f->regions, &regions, v->memory, why) ||
                         !add_names(f->here, &regions, v->memory, why) ||
                         !scenario_of_regions(regions.items, regions.count, set->items, set->count,
                                              &s, why)
                   : !scenario_load_live(f->scenario_path, set->items, set->count, &s, why))
        return false;
    scenario_print_notices(s);
    if (!f->objective)
        *saves_energy = counts_energy(objective_of(s));
    bool ok = scenario_policy(s, SW_DEFAULT_POLICY, policy, why) &&
              set_objective(*policy, f->objective, why) &&
              venues_from_scenario(v, s, f->moment, why);
    scenario_free(s);
    return ok;
}

static bool check_field(const char *key, failure *why)
{
    static const char *const keys[] = {"site",    "start",     "end",      "wait_s",
                                       "added_w", "import_wh", "carbon_g", "money"};
    for (size_t i = 0; key && i < COUNT_OF(keys); i++)
        if (strcmp(key, keys[i]) == 0)
            return true;
    return !key || fail_input(why,
                              "--field takes site, start, end, wait_s, added_w, import_wh, "
                              "carbon_g or money, not \"%.80s\"",
                              key);
}

static void print_answer(const quote_flags *f, const cJSON *answer)
{
    const cJSON *one = f->field ? cJSON_GetObjectItem(json_at(answer, "best"), f->field) : NULL;
    if (cJSON_IsString(one))
        puts(cJSON_GetStringValue(one));
    else if (one || f->as_json)
        json_print(one ? one : answer, stdout);
    else
        quote_print(answer, stdout);
}

bool command_quote(int argc, char **argv, failure *why)
{
    quote_flags f = {.moment = {NAN, DEFAULT_TIMEOUT_S}};
    quote_request job = {SW_POD_INIT, .freedom = SW_FREEDOM_INIT};
    job.pod.uid = "quote";
    job.pod.cpu = 1;
    if (!read_flags(argc, argv, &f, why) || !read_terms(&f, &job, why) ||
        !read_size(&f, &job, why) ||
        !read_flag(f.at, (key_rule){"--at", .time_s = &f.moment.time_s}, why) ||
        !check_field(f.field, why))
        return false;

    venues v = venues_new();
    sw_policy *policy = NULL;
    text_list sites = {0};
    cJSON *answer = must_have(cJSON_CreateObject());
    job.saves_energy = counts_energy(f.objective);
    bool ok = add_names(f.sites, &sites, v.memory, why) &&
              (f.redis.address ? look_at_redis(&f, &v, &policy, why)
                               : look_at_scenario(&f, &v, &policy, &job.saves_energy, why));
    job.policy = policy;
    job.here = f.here;
    job.sites = sites.items;
    job.site_count = sites.count;
    ok = ok && quote_job(&v, &job, answer, why);
    if (ok)
        print_answer(&f, answer);
    cJSON_Delete(answer);
    venues_release(&v);
    sw_policy_free(policy);
    return ok;
}
