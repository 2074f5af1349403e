#include "serve/metrics.h"

#include <stdlib.h>
#include <unistd.h>

#include "ledger/ledger_metrics.h"
#include "ledger/room.h"
#include "serve/limit_report.h"
#include "serve/live_feeds.h"
#include "serve/store_setpoints.h"
#include "text/exposition.h"

/* Wall time for a release and a bind to reach Redis. */
#define OVERDUE_GRACE_S 30

typedef enum {
    FRESH,
    DATA_AGE,
    INTENSITY,
    PRICE,
    RENEWABLE_SHARE,
    CHARGE,
    PODS,
    ESTIMATED_NODES,
    METER_REFUSED,
    SITE_GAUGE_COUNT
} site_gauge;

static const struct {
    const char *name, *help;
} site_gauges[SITE_GAUGE_COUNT] = {
    [FRESH] = {"sunward_site_fresh", "1 if every series of the site has a current value."},
    [DATA_AGE] = {"sunward_site_data_age_seconds",
                  "How far the site's data ends before the present; 0 while it is fresh."},
    [INTENSITY] = {"sunward_site_carbon_intensity_grams_per_kwh", "The grid's intensity now."},
    [PRICE] = {"sunward_site_price_per_mwh", "The grid's price now."},
    [RENEWABLE_SHARE] = {"sunward_site_renewable_ratio", "The grid's renewable share now."},
    [CHARGE] = {"sunward_site_charge_ratio", "The share of the site's stores that is charged."},
    [PODS] = {"sunward_site_pods", "Running pods."},
    [ESTIMATED_NODES] = {"sunward_site_estimated_nodes",
                         "Nodes whose type neither the scenario nor the catalogue has."},
    [METER_REFUSED] = {"sunward_site_meter_refused",
                       "1 if the meter of the site's nodes reads what they cannot draw."},
};

typedef struct {
    double gauges[SITE_GAUGE_COUNT];
    double nodes[SW_ASLEEP + 1];
} site_now;

static void read_site(const live_books *books, size_t index, double now_s, site_now *out)
{
    const scenario_site *site = &books->scenario->sites[index];
    site_lacks lacks = site_lacks_at(site, now_s);
    sw_meter_site metered = books->keeper.projected.sites[index];
    site_read(site, now_s, &metered);
    double signals[SW_SIGNAL_COUNT];
    site_signals(site, now_s, signals);
    double capacity_wh = site->microgrid.battery.capacity_wh;
    out->gauges[FRESH] = !lacks.missing;
    out->gauges[DATA_AGE] = lacks.unknown ? NAN : now_s - lacks.as_of_s;
    out->gauges[INTENSITY] = signals[SW_CARBON_G_PER_KWH];
    out->gauges[PRICE] = signals[SW_PRICE_PER_MWH];
    out->gauges[RENEWABLE_SHARE] = signals[SW_RENEWABLE_SHARE];
    out->gauges[METER_REFUSED] = NAN;
    if (site->measured_nodes_w)
        out->gauges[METER_REFUSED] = !isnan(bookkeeper_refused_meter_w(&books->keeper, index));
    out->gauges[CHARGE] = capacity_wh > 0 ? metered.stored_wh / capacity_wh : NAN;
}

/* As `sunward status` counts them. */
static bool is_estimated(const metered_node *node)
{
    const sw_node *size = &node->described;
    return !node->type &&
           !guess_hardware(size->type, size->cpu, size->memory_gib, size->gpu).provider;
}

static void expose_sites_now(exposition *e, live_books *books, double now_s)
{
    const scenario *s = books->scenario;
    site_now *sites = must_calloc(s->site_count, sizeof *sites);
    double within_run_s =
        s->live ? now_s
                : fmin(fmax(now_s, s->start_s), live_books_step_start_s(books, s->step_count - 1));
    for (size_t i = 0; i < s->site_count; i++)
        read_site(books, i, within_run_s, &sites[i]);
    metered_nodes nodes = fleet_metered(books->nodes);
    for (const metered_node *node = nodes.items; node < nodes.items + nodes.count; node++) {
        sites[node->site].nodes[fleet_state(books->nodes, node->described.name)]++;
        sites[node->site].gauges[ESTIMATED_NODES] += is_estimated(node);
    }
    for (const open_stay *stay = books->stays.latest; stay; stay = stay->hh.next) {
        uint32_t node = fleet_find(books->nodes, stay->node);
        if (node != NOT_METERED && stay->kept.start_s <= now_s && now_s < stay->kept.end_s)
            sites[nodes.items[node].site].gauges[PODS]++;
    }

    for (site_gauge gauge = 0; gauge < SITE_GAUGE_COUNT; gauge++) {
        expose_metric(e, site_gauges[gauge].name, site_gauges[gauge].help);
        for (size_t i = 0; i < s->site_count; i++)
            expose(e, sites[i].gauges[gauge], "site", s->sites[i].name);
    }
    expose_metric(e, "sunward_site_nodes", "Nodes by power state.");
    for (size_t i = 0; i < s->site_count; i++)
        for (sw_node_state state = SW_AWAKE; state <= SW_ASLEEP; state++)
            expose(e, sites[i].nodes[state], "site", s->sites[i].name, "state",
                   sw_node_state_name(state));
    expose_single(e, "sunward_unmetered_nodes", "Nodes at no site of the scenario.",
                  (double)nodes.unmetered_count);
    free(sites);
}

typedef struct {
    double overdue_before_s;
    double held, overdue_held, overdue_released, overdue_jobs;
} hold_counts;

static sw_status count_hold(void *context, const sw_hold_record *record)
{
    hold_counts *counts = context;
    bool held = record->hold.held;
    counts->held += held;
    if (record->hold.latest_start_s < counts->overdue_before_s)
        ++*(held ? &counts->overdue_held : &counts->overdue_released);
    return SW_OK;
}

static sw_status count_job(void *context, const sw_job_record *record)
{
    hold_counts *counts = context;
    const sw_hold *hold = &record->plan.hold;
    counts->overdue_jobs += hold->held && record->end_wall_s == INFINITY &&
                            hold->latest_start_s < counts->overdue_before_s;
    return SW_OK;
}

static void expose_holds(exposition *e, exchange *x, double now_wall_s)
{
    hold_counts counts = {.overdue_before_s =
                              sw_clock_simulated_s(&x->books->clock, now_wall_s - OVERDUE_GRACE_S)};
    if (sw_redis_read_holds(x->redis, count_hold, &counts) != SW_OK)
        return;
    expose_single(e, "sunward_held_pods", "Pods that wait for a better start.", counts.held);
    expose_metric(e, "sunward_overdue_pods", "Pods that are not bound by their latest start.");
    expose(e, counts.overdue_held, "state", "held");
    expose(e, counts.overdue_released, "state", "released");
    if (sw_redis_read_jobs(x->redis, NULL, count_job, &counts) == SW_OK)
        expose_single(e, "sunward_overdue_jobs", "Jobs that are suspended past their latest start.",
                      counts.overdue_jobs);
}

static void expose_feeds(exposition *e, const exchange *x, double now_wall_s)
{
    static const struct {
        const char *name, *help;
    } gauges[] = {
        {"sunward_feed_age_seconds", "Time since the feed's last good reply."},
        {"sunward_feed_fresh", "1 if the feed has a current value."},
        {"sunward_feed_failing", "1 if the feed has a problem, which sunward status names."},
    };
    const scenario *s = x->books->scenario;
    for (size_t gauge = 0; gauge < COUNT_OF(gauges); gauge++) {
        expose_metric(e, gauges[gauge].name, gauges[gauge].help);
        for (size_t i = 0; i < s->feed_count; i++) {
            sw_feed_report report = live_feeds_report(s, x->feeds, i, now_wall_s);
            const double values[COUNT_OF(gauges)] = {
                report.received_wall_s > 0 ? fmax(now_wall_s - report.received_wall_s, 0) : NAN,
                now_wall_s < report.fresh_until_wall_s, *report.problem != 0};
            expose(e, values[gauge], "feed", report.name, "provider", report.provider);
        }
    }
}

static void expose_savings(exposition *e, const recent_figures *savings)
{
    expose_metric(e, "sunward_replay_saved_carbon_grams",
                  "Saved against the stock scheduler in the last day, by a replay.");
    expose(e, savings->saved_carbon_g, "kind", "realised");
    expose(e, savings->potential_carbon_g, "kind", "potential");
    expose_single(e, "sunward_replay_window_seconds", "The time that the replay covered.",
                  savings->window_s);
}

static double resident_bytes(void)
{
    char line[128] = "", *resident = line;
    FILE *file = fopen("/proc/self/statm", "re");
    if (!file)
        return NAN;
    if (fgets(line, sizeof line, file))
        strtod(line, &resident);
    fclose(file);
    return strtod(resident, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static void expose_health(exposition *e, const exchange *x, bool redis_up, double now_wall_s)
{
    const live_books *books = x->books;
    expose_metric(e, "sunward_serve_info", "Always 1.");
    expose(e, 1, "version", SW_VERSION, "scenario", books->scenario->name, "basis",
           carbon_basis_name(books->scenario->basis));
    expose_single(e, "sunward_redis_up", "1 if the last exchange with Redis worked.", redis_up);
    expose_single(e, "sunward_heartbeat_age_seconds", "Time since a scheduler was last heard.",
                  fmax(now_wall_s - fmax(x->scheduler.wall_s, x->started_wall_s), 0));
    expose_single(e, "sunward_shadow_mode", "1 if the scheduler only watches.",
                  x->scheduler.shadow);
    double due_wall_s = sw_clock_wall_s(
        &books->clock, live_books_step_start_s(books, books->keeper.booked.step + 1));
    expose_single(e, "sunward_booking_lag_seconds", "How long ago the next step to book ended.",
                  fmax(now_wall_s - due_wall_s, 0));
    expose_single(e, "sunward_clock_behind_seconds",
                  "How far the ledger reaches beyond the host's clock, after that was set back.",
                  exchange_clock_behind_s(x, now_wall_s));
    expose_single(e, "sunward_other_serve", "1 if another serve publishes to the same Redis.",
                  x->rivalry.alive);
    expose_metric(e, "sunward_refused_values_total", "Malformed or huge values read from Redis.");
    expose(e, (double)sw_redis_refusals(x->redis)->count, "reader", "serve");
    expose(e, (double)x->scheduler.refused_values, "reader", "scheduler");
    expose_single(e, "process_resident_memory_bytes", "Resident memory.", resident_bytes());
}

char *metrics_text(exchange *x, bool redis_up, const recent_figures *savings)
{
    char *text = NULL;
    size_t size;
    exposition e = {.to = must_have(open_memstream(&text, &size))};
    double now_wall_s = sw_wall_s();
    expose_sites_now(&e, x->books, sw_clock_simulated_s(&x->books->clock, now_wall_s));
    ledger_metrics_expose(&x->books->ledger.db, &e);
    share_metrics_expose(&x->books->ledger.db, &x->books->shares, &e);
    room_expose(x->books, &e);
    expose_savings(&e, savings);
    data_advisor_expose(x->advisor, &e);
    store_setpoints_expose(x->books, &e);
    if (redis_up)
        expose_holds(&e, x, now_wall_s);
    limits_expose(&e, x->books->scenario, redis_up ? x->redis : NULL,
                  sw_clock_simulated_s(&x->books->clock, now_wall_s));
    expose_feeds(&e, x, now_wall_s);
    expose_health(&e, x, redis_up, now_wall_s);
    fclose(e.to);
    return must_have(text);
}
