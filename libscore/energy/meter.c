#include <sunward/meter.h>

#include <stdlib.h>

#include "energy/dispatch.h"
#include "energy/plant.h"
#include "energy/storage.h"

/* A stay begins or ends inside the step. */
typedef struct {
    double time_s;
    size_t stay;
    bool begins;
} change;

/* A node, swept forward through the step. */
typedef struct {
    double swept_to_s;
    double used_cpu;
    size_t busy_stays; /* Tells an empty node from a rounding error in used_cpu. */
    double busy_wh;    /* Drawn above idle so far. */
    double wh_per_cpu; /* The same, for one core that was in use throughout. */
} node_sweep;

void sw_usage_add(sw_usage *sum, const sw_usage *part)
{
    sum->energy_wh += part->energy_wh;
    sum->import_wh += part->import_wh;
    sum->carbon_g += part->carbon_g;
    sum->money += part->money;
}

sw_usage sw_usage_less(const sw_usage *whole, const sw_usage *part)
{
    return (sw_usage){whole->energy_wh - part->energy_wh, whole->import_wh - part->import_wh,
                      whole->carbon_g - part->carbon_g, whole->money - part->money};
}

static bool site_valid(const sw_meter_site *site)
{
    for (sw_signal signal = 0; signal < SW_SIGNAL_COUNT; signal++)
        if (sw_signal_check(signal, site->signals[signal]) != SW_OK)
            return false;
    return sw_microgrid_check(&site->microgrid) == SW_OK &&
           (!site->nodes_measured || swi_is_amount(site->measured_nodes_w)) &&
           swi_within(site->stored_wh, 0, site->microgrid.battery.capacity_wh) &&
           swi_plant_valid(site->plant, &site->microgrid, &site->plant_state);
}

static bool step_valid(const sw_meter_step *step)
{
    if (!step || !swi_is_time(step->from_s) || !swi_is_time(step->to_s) ||
        step->to_s <= step->from_s || (step->site_count && !step->sites) ||
        (step->node_count && !step->nodes) || (step->stay_count && !step->stays))
        return false;
    for (size_t i = 0; i < step->site_count; i++)
        if (!site_valid(&step->sites[i]))
            return false;
    for (size_t i = 0; i < step->node_count; i++) {
        const sw_meter_node *node = &step->nodes[i];
        bool curve_checked = i > 0 && node->curve == step->nodes[i - 1].curve;
        if (node->site >= step->site_count || !swi_is_amount(node->cpu) ||
            !swi_is_amount(node->asleep_s) || !swi_is_amount(node->sleep_w) ||
            (!curve_checked && sw_curve_check(node->curve) != SW_OK))
            return false;
    }
    for (size_t i = 0; i < step->stay_count; i++) {
        const sw_meter_stay *stay = &step->stays[i];
        if (stay->node >= step->node_count || !swi_is_amount(stay->used_cpu) ||
            !swi_is_amount(stay->startup_wh) || !swi_is_amount(stay->extra_w) ||
            !swi_is_time(stay->start_s) || isnan(stay->end_s))
            return false;
    }
    return true;
}

static bool draws_in(const sw_meter_step *step, const sw_meter_stay *stay)
{
    return stay->used_cpu > 0 &&
           swi_max(stay->start_s, step->from_s) < swi_min(stay->end_s, step->to_s);
}

static int by_time(const void *left, const void *right)
{
    const change *a = left, *b = right;
    if (a->time_s != b->time_s)
        return a->time_s < b->time_s ? -1 : 1;
    return (a->stay > b->stay) - (a->stay < b->stay);
}

static void sweep_to(node_sweep *sweep, const sw_meter_node *node, double time_s)
{
    if (sweep->busy_stays && sweep->used_cpu > 0) {
        double busy_w =
            sw_curve_watts(node->curve, sweep->used_cpu / node->cpu) - node->curve->watts[0];
        double busy_wh = busy_w * (time_s - sweep->swept_to_s) / SWI_HOUR_S;
        sweep->busy_wh += busy_wh;
        sweep->wh_per_cpu += busy_wh / sweep->used_cpu;
    }
    sweep->swept_to_s = time_s;
}

/* A stay's energy is its cores times what wh_per_cpu gained between its beginning and its end. */
static void begin_stay(node_sweep *sweep, sw_meter_stay *stay)
{
    stay->usage.energy_wh = -stay->used_cpu * sweep->wh_per_cpu;
    sweep->used_cpu += stay->used_cpu;
    sweep->busy_stays++;
}

static void end_stay(node_sweep *sweep, sw_meter_stay *stay)
{
    stay->usage.energy_wh += stay->used_cpu * sweep->wh_per_cpu;
    sweep->used_cpu = --sweep->busy_stays ? sweep->used_cpu - stay->used_cpu : 0;
}

/* Leaves each node's energy above idle in its sweep, and each stay's part of that in the stay. */
static void sweep_nodes(const sw_meter_step *step, node_sweep *sweeps, change *changes)
{
    size_t change_count = 0;
    for (size_t i = 0; i < step->node_count; i++)
        sweeps[i] = (node_sweep){.swept_to_s = step->from_s};
    for (size_t i = 0; i < step->stay_count; i++) {
        sw_meter_stay *stay = &step->stays[i];
        stay->usage = (sw_usage){0};
        if (!draws_in(step, stay))
            continue;
        if (stay->start_s <= step->from_s)
            begin_stay(&sweeps[stay->node], stay);
        else
            changes[change_count++] = (change){stay->start_s, i, true};
        if (stay->end_s < step->to_s)
            changes[change_count++] = (change){stay->end_s, i, false};
    }

    qsort(changes, change_count, sizeof *changes, by_time);
    for (size_t i = 0; i < change_count; i++) {
        sw_meter_stay *stay = &step->stays[changes[i].stay];
        sweep_to(&sweeps[stay->node], &step->nodes[stay->node], changes[i].time_s);
        (changes[i].begins ? begin_stay : end_stay)(&sweeps[stay->node], stay);
    }

    for (size_t i = 0; i < step->node_count; i++)
        sweep_to(&sweeps[i], &step->nodes[i], step->to_s);
    for (size_t i = 0; i < step->stay_count; i++) {
        sw_meter_stay *stay = &step->stays[i];
        if (draws_in(step, stay) && stay->end_s >= step->to_s)
            end_stay(&sweeps[stay->node], stay);
    }
}

/* What stays draw beside their nodes' curves. */
static void add_extras(const sw_meter_step *step, node_sweep *sweeps)
{
    for (size_t i = 0; i < step->stay_count; i++) {
        sw_meter_stay *stay = &step->stays[i];
        double inside_s = swi_min(stay->end_s, step->to_s) - swi_max(stay->start_s, step->from_s);
        double extra_wh = stay->extra_w * swi_max(inside_s, 0) / SWI_HOUR_S;
        if (stay->start_s >= step->from_s && stay->start_s < step->to_s)
            extra_wh += stay->startup_wh;
        stay->usage.energy_wh += extra_wh;
        sweeps[stay->node].busy_wh += extra_wh;
    }
}

/* Only a plant can import more than its load. */
static double imported_beyond_load_wh(const sw_meter_site *site)
{
    const sw_usage *meter = &site->bill.meter;
    return swi_has_plant(site->plant) ? swi_max(meter->import_wh - meter->energy_wh, 0) : 0;
}

static sw_usage share_of(const sw_meter_site *site, double energy_wh)
{
    const sw_usage *meter = &site->bill.meter;
    double whole_wh = meter->energy_wh + imported_beyond_load_wh(site);
    double share = whole_wh > 0 ? energy_wh / whole_wh : 0;
    return (sw_usage){energy_wh, meter->import_wh * share, meter->carbon_g * share,
                      meter->money * share};
}

static void dispatch(sw_meter_site *site, sw_meter_storage *storage, double load_w, double hours)
{
    const double *signals = site->signals;
    if (!swi_has_plant(site->plant)) {
        swi_dispatch(&site->microgrid, signals[SW_GENERATION_W], load_w, hours, &site->stored_wh,
                     &site->bill.flows);
        return;
    }
    const sw_matrix *matrix =
        swi_matrix_in_force(site->plant, signals[SW_CARBON_G_PER_KWH], signals[SW_PRICE_PER_MWH]);
    if (storage && storage->orders)
        swi_ordered_dispatch(storage->orders, site->plant, &site->microgrid, load_w, hours,
                             &site->plant_state, &site->bill.flows, storage->taken_w);
    else
        swi_matrix_dispatch(matrix, site->plant, &site->microgrid, load_w, hours,
                            &site->plant_state, &site->bill.flows);
    site->stored_wh = sw_plant_stored_wh(site->plant, &site->plant_state);
}

static void import_unmet(sw_flows *flows, double connection_w)
{
    double more_w = swi_clamp(connection_w - flows->import_w, 0, flows->unmet_w);
    flows->import_w += more_w;
    flows->unmet_w -= more_w;
}

/* Takes a bill that holds only the nodes' energy, before PUE. */
static void settle(sw_meter_site *site, double hours, double connection_w,
                   sw_meter_storage *storage)
{
    sw_bill *bill = &site->bill;
    double modelled_wh = bill->idle.energy_wh + bill->pods.energy_wh;
    site->node_factor = site->microgrid.pue;
    if (site->nodes_measured && modelled_wh > 0)
        site->node_factor *= site->measured_nodes_w * hours / modelled_wh;
    double idle_wh = bill->idle.energy_wh * site->node_factor;
    double pods_wh = bill->pods.energy_wh * site->node_factor;
    double other_wh = site->signals[SW_OTHER_LOAD_W] * hours;
    double load_wh = swi_max(idle_wh + pods_wh + other_wh, 0);
    dispatch(site, storage, load_wh / hours, hours);
    /* Short of the limit, load is unmet because a matrix leaves the grid out. */
    if (bill->flows.import_w >= site->microgrid.max_import_w)
        import_unmet(&bill->flows, connection_w);

    double import_wh = bill->flows.import_w * hours;
    bill->meter = (sw_usage){.energy_wh = load_wh,
                             .import_wh = import_wh,
                             .carbon_g = import_wh * site->signals[SW_CARBON_G_PER_KWH] / 1e3,
                             .money = import_wh * site->signals[SW_PRICE_PER_MWH] / 1e6};
    bill->export_money =
        bill->flows.export_w * hours * site->signals[SW_EXPORT_PRICE_PER_MWH] / 1e6;
    bill->idle = share_of(site, idle_wh);
    bill->pods = share_of(site, pods_wh);
    bill->other = share_of(site, other_wh + imported_beyond_load_wh(site));
    bill->other.energy_wh = other_wh;
}

static void book(const sw_meter_step *step, const double *connection_w, sw_meter_storage *storage,
                 node_sweep *sweeps, change *changes)
{
    double hours = (step->to_s - step->from_s) / SWI_HOUR_S;
    sweep_nodes(step, sweeps, changes);
    add_extras(step, sweeps);

    for (size_t i = 0; i < step->site_count; i++)
        step->sites[i].bill = (sw_bill){0};
    for (size_t i = 0; i < step->node_count; i++) {
        const sw_meter_node *node = &step->nodes[i];
        sw_bill *bill = &step->sites[node->site].bill;
        double asleep_h = swi_min(node->asleep_s / SWI_HOUR_S, hours);
        bill->idle.energy_wh +=
            node->curve->watts[0] * (hours - asleep_h) + node->sleep_w * asleep_h;
        bill->pods.energy_wh += sweeps[i].busy_wh;
    }
    for (size_t i = 0; i < step->site_count; i++)
        settle(&step->sites[i], hours, connection_w ? connection_w[i] : 0,
               storage ? &storage[i] : NULL);
    for (size_t i = 0; i < step->stay_count; i++) {
        sw_meter_stay *stay = &step->stays[i];
        const sw_meter_site *site = &step->sites[step->nodes[stay->node].site];
        stay->usage = share_of(site, stay->usage.energy_wh * site->node_factor);
    }
}

sw_status sw_meter_book(const sw_meter_step *step)
{
    return sw_meter_book_ordered(step, NULL, NULL);
}

sw_status sw_meter_book_ordered(const sw_meter_step *step, const double *connection_w,
                                sw_meter_storage *storage)
{
    if (!step_valid(step))
        return SW_EINVAL;
    for (size_t i = 0; connection_w && i < step->site_count; i++)
        if (!(connection_w[i] >= 0))
            return SW_EINVAL;
    for (size_t i = 0; storage && i < step->site_count; i++)
        if (storage[i].orders &&
            !(swi_has_plant(step->sites[i].plant) && swi_storage_orders_valid(storage[i].orders)))
            return SW_EINVAL;
    node_sweep *sweeps = calloc(step->node_count + 1, sizeof *sweeps);
    change *changes = reallocarray(NULL, step->stay_count + 1, 2 * sizeof *changes);
    sw_status status = sweeps && changes ? SW_OK : SW_ENOMEM;
    if (status == SW_OK)
        book(step, connection_w, storage, sweeps, changes);
    free(sweeps);
    free(changes);
    return status;
}
