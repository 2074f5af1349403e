#include <sunward/store.h>

#include "base/arguments.h"
#include "base/memory.h"
#include "commands/commands.h"
#include "serve/data_advisor.h"
#include "serve/limit_report.h"
#include "serve/live_feeds.h"
#include "serve/redis_flags.h"
#include "serve/store_setpoints.h"
#include "serve/survey.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/text_table.h"
#include "text/timestamp.h"

static const json_column site_columns[] = {
    {"Site", "name", 0, 0},
    {"Generation W", "generation_w", 1, 0},
    {"Load W", "load_w", 1, 0},
    {"Charge %", "soc", 0.01, 0},
    {"CO2 g/kWh", "carbon_g_per_kwh", 1, 0},
    {"Pods", "pods", 1, 0},
    {"Nodes", "nodes", 1, 0},
    {"Asleep", "asleep_nodes", 1, 0},
    {"Estimated", "estimated_nodes", 1, 0},
    {"Age s", "age_s", 1, 1},
    {"Fresh", "fresh", 1, 0},
};

static void print_heartbeat(const char *label, const cJSON *heartbeat)
{
    if (heartbeat)
        printf("%-11s heard %s ago; running pods: %s\n", label,
               number_duration(json_number_at(heartbeat, "age_s")).text,
               number_grouped(json_number_at(heartbeat, "pods"), 0).text);
    else
        printf("%-11s not heard from\n", label);
}

static void print_estimated_types(const cJSON *types)
{
    for (const cJSON *type = types->child; type; type = type->next) {
        fputs(type == types->child ? "\nPower is estimated for types that the scenario lacks: "
                                   : ", ",
              stdout);
        print_plain(stdout, *type->valuestring ? type->valuestring : "(no type)");
    }
    if (types->child)
        putchar('\n');
}

static void print_missing_signals(const cJSON *sites)
{
    for (const cJSON *site = sites->child; site; site = site->next) {
        const cJSON *names = json_at(site, "missing_signals");
        if (!names->child)
            continue;
        print_plain(stdout, json_text_at(site, "name"));
        for (const cJSON *name = names->child; name; name = name->next)
            printf("%s%s", name == names->child ? " has no current " : ", ", name->valuestring);
        puts(". A policy that needs that passes it over.");
    }
}

static void print_text(const cJSON *status)
{
    const cJSON *clock = json_at(status, "clock"), *serve = json_at(status, "serve");
    printf("%-11s %s at speed %g\n",
           "Clock:", timestamp_format(floor(json_number_at(clock, "simulated_s"))).text,
           json_number_at(clock, "speed"));
    print_heartbeat("Scheduler:", json_at(status, "scheduler"));
    if (cJSON_IsTrue(json_at(json_at(status, "scheduler"), "shadow")))
        printf("%-11s shadow: the scheduler only watches\n", "Mode:");
    double held_pods = json_number_at(json_at(status, "scheduler"), "held_pods");
    if (held_pods > 0)
        printf("%-11s %s\n", "Held pods:", number_grouped(held_pods, 0).text);
    const cJSON *jobs = json_at(status, "jobs");
    double waiting = json_number_at(jobs, "waiting"), running = json_number_at(jobs, "running");
    double paused = json_number_at(jobs, "paused");
    if (waiting + running + paused > 0)
        printf("%-11s %.0f waiting, %.0f running, %.0f paused\n", "Jobs:", waiting, running,
               paused);
    print_heartbeat("Serve:", serve);
    if (serve)
        printf("%-11s %s\n",
               "Booked to:", timestamp_format(json_number_at(serve, "booked_until_s")).text);

    const cJSON *sites = json_at(status, "sites");
    putchar('\n');
    if (sites->child)
        json_print_table(sites, site_columns, COUNT_OF(site_columns), stdout);
    else
        puts("No site is published. Run sunward serve, or see docs/reference/redis.md.");
    store_setpoints_print(sites, stdout);
    print_missing_signals(sites);
    print_estimated_types(json_at(status, "estimated_types"));
    limits_print(status, stdout);
    data_advice_print(status, stdout);
    live_feeds_print(status, stdout);
}

bool command_status(int argc, char **argv, failure *why)
{
    redis_flags where = {0};
    bool as_json = false;
    double stale_after_s = ((sw_store_options)SW_STORE_OPTIONS_INIT).stale_after_s;
    const flag flags[] = {
        REDIS_FLAGS(&where),
        {"stale-after", "DURATION", "A site older than this is not fresh (default 60s)",
         .duration_s = &stale_after_s},
        {"json", NULL, "Print JSON", .on = &as_json},
    };
    const usage command = {
        .synopsis = "status --redis HOST:PORT [flags]",
        .about = "Shows the clock, the heartbeats, each site and each feed, as Redis has them now.",
        .example = "sunward status --redis 127.0.0.1:6379",
        .flags = flags,
        .flag_count = COUNT_OF(flags),
    };
    sw_redis *redis;
    if (!arguments_read(&command, argc, argv, why) || !redis_flags_client(&where, &redis, why))
        return false;

    cJSON *status = must_have(cJSON_CreateObject());
    bool ok = redis_ok(redis, survey_sites(redis, stale_after_s, status), why);
    if (ok && as_json)
        json_print(status, stdout);
    else if (ok)
        print_text(status);

    redis_print_refusals(redis);
    cJSON_Delete(status);
    sw_redis_free(redis);
    return ok;
}
