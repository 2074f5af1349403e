#include "base/resize.h"
#include "energy/plant.h"
#include "state/state.h"

static bool sites_full(const sw_cluster *cluster)
{
    return cluster->site_count > SW_SITES_MAX;
}

swi_site *swi_site_named(sw_cluster *cluster, const char *name)
{
    swi_site *site = swi_names_find(cluster->sites, name);
    if (site || sites_full(cluster))
        return site;

    if (cluster->site_count == cluster->site_capacity) {
        size_t capacity = 2 * cluster->site_count + 8;
        if (!SWI_RESIZE(cluster->site_entries, capacity) ||
            !SWI_RESIZE(cluster->site_costs, capacity + SWI_LANES))
            return NULL;
        cluster->site_capacity = capacity;
    }
    site = swi_names_add(&cluster->sites, name, sizeof *site);
    if (site) {
        site->index = (uint32_t)cluster->site_count++;
        site->inlet_c = NAN;
        site->transfer_wh_per_gb = SW_TRANSFER_WH_PER_GB;
        site->outlook.microgrid = (sw_microgrid)SW_MICROGRID_INIT;
        *swi_entry_of(cluster, site) =
            (swi_site_entry){.site = site, .fresh_until_wall_s = -INFINITY, .pue = 1};
    }
    return site;
}

static bool signal_valid(sw_signal signal, double now, const float *forecast)
{
    if (sw_signal_check(signal, now) != SW_OK)
        return false;
    if (!forecast)
        return true;
    float highest = (float)SW_QUANTITY_MAX;
    float lowest = sw_signal_check(signal, -1) == SW_OK ? -highest : 0;
    int valid = 1;
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        valid &= (forecast[slot] >= lowest) & (forecast[slot] <= highest);
    return valid;
}

static bool plant_valid(const sw_site *site)
{
    bool valid = swi_plant_valid(site->plant, &site->microgrid, &site->plant_state);
    for (size_t i = 0; valid && swi_has_plant(site->plant) && i < site->plant->generator_count; i++)
        valid = signal_valid(SW_GENERATION_W, 0, site->generator_forecasts[i]);
    return valid;
}

static bool site_valid(const sw_site *site)
{
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        if (!signal_valid(signal, site->signals[signal], site->forecasts[signal]))
            return false;
    return swi_name_valid(site->name) && sw_microgrid_check(&site->microgrid) == SW_OK &&
           swi_is_time(site->time_s) && !isinf(site->inlet_c) && !isnan(site->fresh_until_wall_s) &&
           swi_within(site->stored_wh, 0, site->microgrid.battery.capacity_wh) &&
           plant_valid(site) && swi_within(site->transfer_wh_per_gb, 0, SW_TRANSFER_MAX_WH_PER_GB);
}

static void expect(float expected[SW_HORIZON_SLOTS], double now, const float *forecast)
{
    if (forecast)
        memcpy(expected, forecast, SW_HORIZON_SLOTS * sizeof *expected);
    else
        for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
            expected[slot] = (float)now;
    expected[0] = (float)now;
}

static void take_plant(swi_outlook *outlook, const sw_site *report)
{
    outlook->plant.matrix_count = 0;
    if (!swi_has_plant(report->plant))
        return;
    outlook->plant = *report->plant;
    outlook->plant_state = report->plant_state;
    for (size_t i = 0; i < report->plant->generator_count; i++)
        expect(outlook->generator_w[i], report->plant_state.generator_w[i],
               report->generator_forecasts[i]);
}

static void take_report(swi_site_entry *entry, const sw_site *report)
{
    entry->plan_current = false;
    entry->fresh_until_wall_s = report->fresh_until_wall_s;
    entry->pue = (float)report->microgrid.pue;

    swi_site *site = entry->site;
    site->outlook.microgrid = report->microgrid;
    site->transfer_wh_per_gb = report->transfer_wh_per_gb;
    site->outlook.time_s = report->time_s;
    site->outlook.stored_wh = report->stored_wh;
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++) {
        expect(site->outlook.expected[signal], report->signals[signal], report->forecasts[signal]);
        site->signals[signal] = report->signals[signal];
    }
    take_plant(&site->outlook, report);
}

/* These two change the site's nodes. */
static void take_surroundings(sw_cluster *cluster, swi_site *site, const sw_site *report)
{
    bool same_inlet =
        report->inlet_c == site->inlet_c || (isnan(report->inlet_c) && isnan(site->inlet_c));
    if (same_inlet && report->autoscaled == site->autoscaled)
        return;
    site->inlet_c = report->inlet_c;
    site->autoscaled = report->autoscaled;
    swi_shapes_follow_inlet(site);
    for (swi_node *node = site->nodes; node; node = node->site_next)
        swi_node_changed(cluster, node);
}

sw_status sw_cluster_set_site(sw_cluster *cluster, const sw_site *given)
{
    sw_site report = SW_SITE_INIT;
    if (!cluster || !swi_read_sized(&report, sizeof report, given) || !site_valid(&report))
        return SW_EINVAL;

    pthread_mutex_lock(&cluster->lock);
    swi_site *site = swi_site_named(cluster, report.name);
    if (site) {
        take_report(swi_entry_of(cluster, site), &report);
        take_surroundings(cluster, site, &report);
    }
    sw_status status = site ? SW_OK : sites_full(cluster) ? SW_ELIMIT : SW_ENOMEM;
    pthread_mutex_unlock(&cluster->lock);
    return status;
}

static double nodes_at_meter_w(const swi_site *site)
{
    return swi_max(site->nodes_w, 0) * site->outlook.microgrid.pue;
}

double swi_site_load_w(const swi_site *site)
{
    return site->signals[SW_OTHER_LOAD_W] + nodes_at_meter_w(site);
}

sw_status sw_cluster_site_load(sw_cluster *cluster, const char *name, double *load_w)
{
    if (!cluster || !swi_name_valid(name) || !load_w)
        return SW_EINVAL;
    pthread_mutex_lock(&cluster->lock);
    const swi_site *site = swi_names_find(cluster->sites, name);
    if (site)
        *load_w = swi_site_load_w(site);
    pthread_mutex_unlock(&cluster->lock);
    return site ? SW_OK : SW_ENOTFOUND;
}

static void add_draw(float node_w[SW_HORIZON_SLOTS], int64_t first_slot, swi_span span,
                     double watts)
{
    double from = swi_clamp(span.start_s / SW_SLOT_S - (double)first_slot, 0, SW_HORIZON_SLOTS);
    double to = swi_clamp(span.end_s / SW_SLOT_S - (double)first_slot, 0, SW_HORIZON_SLOTS);
    for (size_t slot = (size_t)from; (double)slot < to; slot++) {
        double share = swi_min(to, (double)slot + 1) - swi_max(from, (double)slot);
        node_w[slot] = (float)swi_max(node_w[slot] + watts * share, 0);
    }
}

/* Pods end, but others take their place, so the nodes' draw is taken to stay. Only batch pods
 * whose start was chosen come and go as planned. */
static void expect_node_draw(const sw_cluster *cluster, const swi_site *site,
                             float node_w[SW_HORIZON_SLOTS])
{
    float now_w = (float)nodes_at_meter_w(site);
    for (size_t slot = 0; slot < SW_HORIZON_SLOTS; slot++)
        node_w[slot] = now_w;

    int64_t first_slot = swi_slot_of(site->outlook.time_s);
    for (const swi_booking *batch = cluster->shifted; batch; batch = batch->shifted_next) {
        if (batch->node->site != site)
            continue;
        swi_span span = swi_booked_span(cluster, batch, site->outlook.time_s);
        if (batch->running)
            add_draw(node_w, first_slot, (swi_span){span.end_s, INFINITY}, -batch->watts);
        else
            add_draw(node_w, first_slot, span, batch->watts);
    }
}

const swi_plan *swi_site_plan(const sw_cluster *cluster, swi_site_entry *entry)
{
    if (!entry->plan_current) {
        float node_w[SW_HORIZON_SLOTS];
        expect_node_draw(cluster, entry->site, node_w);
        swi_plan_site(&entry->site->outlook, node_w, &entry->plan);
        entry->plan_current = true;
    }
    return &entry->plan;
}
