#include "engine/books.h"

#include <stdlib.h>

#include <sunward/belief.h>

#include "base/memory.h"
#include "base/units.h"
#include "books/site_limit.h"
#include "books/site_signals.h"
#include "engine/components.h"
#include "engine/fullness.h"
#include "engine/job_books.h"
#include "engine/pod_counts.h"
#include "engine/unmet.h"

sw_pod pod_as_declared(const trace_pod *pod)
{
    return (sw_pod){.size = sizeof(sw_pod),
                    .uid = pod->name,
                    .cpu = pod->cpu,
                    .memory_gib = pod->memory_gib,
                    .utilization = pod->utilization,
                    .duration_s = pod->estimate_s,
                    .group = pod->group,
                    .input_bytes = pod->input_bytes,
                    .startup_wh = pod->startup_wh,
                    .gpu = pod->gpu,
                    .disk_mb_per_s = pod->disk_mb_per_s,
                    .network_mb_per_s = pod->network_mb_per_s,
                    .talks_to = pod->talks_to,
                    .pinned = pod->pinned_node || pod->pinned_site,
                    .tenant = pod->namespace_name,
                    .service = pod->service};
}

sw_pod pod_as_believed(const scenario *s, const run_stay *stay, unsigned *doubts, char *text)
{
    const scenario_node_type *type = &s->node_types[s->nodes[stay->node].type];
    sw_host host = sw_host_of(&type->model, type->cpu, type->memory_gib, type->gpu);
    sw_pod pod = pod_as_declared(&s->workload.pods[stay->pod]);
    unsigned found = sw_pod_believe(&pod, &host, text);
    if (doubts)
        *doubts |= found;
    if (stay->doubts & SW_DOUBT_STARTS)
        pod.startup_wh = 0;
    return pod;
}

static void add_nodes(node_meters *meters, const scenario *s)
{
    for (const scenario_node *node = s->nodes; node < s->nodes + s->node_count; node++) {
        const scenario_node_type *type = &s->node_types[node->type];
        node_meters_add(meters,
                        &(node_to_meter){.type = type,
                                         .site = node->site,
                                         .cpu = type->cpu,
                                         .memory_gib = type->memory_gib,
                                         .gpu = type->gpu,
                                         .from_s = node->from_s > 0 ? node->from_s : -INFINITY,
                                         .until_s = node->until_s > 0 ? node->until_s : INFINITY,
                                         .autoscaled = s->sites[node->site].autoscaled});
    }
}

void books_open(books *b, const scenario *s, const char *policy, bool keep_steps)
{
    *b = (books){.result = {.policy = must_strdup(policy),
                            .sites = must_calloc(s->site_count, sizeof *b->result.sites)}};
    b->transfer_numbers = must_calloc(s->site_count, sizeof *b->transfer_numbers);
    if (keep_steps)
        b->result.steps = must_calloc(s->step_count * s->site_count, sizeof *b->result.steps);
    bookkeeper_open(&b->keeper, s, 0, s->has_links);
    add_nodes(&b->keeper.nodes, s);
}

kept_stay *books_add_stay(books *b, run_stay stay)
{
    run_result *result = &b->result;
    sw_pod pod = pod_as_believed(b->keeper.scenario, &stay, &stay.doubts, NULL);
    stay.transfer = (sw_usage){0};
    kept_stay *kept = must_calloc(1, sizeof *kept);
    *kept = (kept_stay){.id = (int64_t)result->stay_count,
                        .node = stay.node,
                        .start_s = stay.start_s,
                        .end_s = stay.end_s,
                        .startup_wh = pod.startup_wh,
                        .group = pod.group,
                        .talks_to = pod.talks_to && *pod.talks_to ? pod.talks_to : NULL,
                        .activity = sw_pod_activity(&pod)};
    bookkeeper_add_stay(&b->keeper, kept);
    result->stays =
        must_grow(result->stays, &b->stay_capacity, result->stay_count + 1, sizeof *result->stays);
    result->stays[result->stay_count++] = stay;
    return kept;
}

void books_cut_stay(books *b, kept_stay *kept, double end_s)
{
    b->result.stays[kept->id].end_s = end_s;
    bookkeeper_set_end(&b->keeper, kept, end_s);
}

void books_change_node(books *b, run_node_change change)
{
    run_result *result = &b->result;
    result->node_changes = must_grow(result->node_changes, &b->change_capacity,
                                     result->node_change_count + 1, sizeof *result->node_changes);
    result->node_changes[result->node_change_count++] = change;
    bool asleep = change.state == SW_ASLEEP;
    result->wakes += node_meters_set_asleep(&b->keeper.nodes, change.node, change.time_s, asleep) &&
                     !asleep && change.time_s != b->keeper.scenario->nodes[change.node].until_s;
}

double books_step_end_s(const books *b)
{
    return bookkeeper_step_start_s(&b->keeper, books_step(b) + 1);
}

static void add_bill(run_totals *totals, const sw_bill *bill, double hours)
{
    const sw_flows *flows = &bill->flows;
    totals->load_wh += flows->load_w * hours;
    totals->generation_wh += flows->generation_w * hours;
    totals->import_wh += flows->import_w * hours;
    totals->export_wh += flows->export_w * hours;
    totals->charge_wh += flows->charge_w * hours;
    totals->discharge_wh += flows->discharge_w * hours;
    totals->loss_wh += flows->loss_w * hours;
    totals->unmet_wh += flows->unmet_w * hours;
    totals->curtailed_wh += flows->curtailed_w * hours;
    totals->carbon_g += bill->meter.carbon_g;
    totals->money += bill->meter.money - bill->export_money;
    totals->export_money += bill->export_money;
    sw_usage_add(&totals->idle, &bill->idle);
    sw_usage_add(&totals->pods, &bill->pods);
    sw_usage_add(&totals->other, &bill->other);
}

static void add_excess(run_totals *totals, const sw_meter_site *site, const step_limit *limit,
                       double hours)
{
    totals->over_limit_wh += over_limit_w(&site->bill.flows, site->microgrid.max_import_w) * hours;
    totals->over_limit_hours += limit->over_s / HOUR_S;
    totals->over_limit_peak_w = fmax(totals->over_limit_peak_w, limit->over_peak_w);
}

/* Until then, over_limit_first_s has when it is expected. A warning of another time was none. */
static void note_first_excess(run_totals *totals, const sw_meter_site *site, double from_s)
{
    if (totals->over_limit_hours > 0 ||
        over_limit_w(&site->bill.flows, site->microgrid.max_import_w) == 0)
        return;
    if (totals->over_limit_first_s > from_s + HOUR_S)
        totals->over_limit_notice_s = 0;
    totals->over_limit_first_s = from_s;
}

static void record_sites(books *b)
{
    const bookkeeper *k = &b->keeper;
    run_result *result = &b->result;
    size_t count = k->step.site_count;
    double hours = (k->step.to_s - k->step.from_s) / HOUR_S;
    for (size_t i = 0; i < count; i++) {
        const sw_meter_site *site = &k->step.sites[i];
        add_bill(&result->sites[i], &site->bill, hours);
        add_bill(&result->totals, &site->bill, hours);
        unmet_add_step(&result->sites[i].unmet, site, hours);
        unmet_add_step(&result->totals.unmet, site, hours);
        note_first_excess(&result->sites[i], site, k->step.from_s + k->limits[i].kept_s);
        add_excess(&result->sites[i], site, &k->limits[i], hours);
        add_excess(&result->totals, site, &k->limits[i], hours);
        if (result->steps)
            result->steps[(books_step(b) - 1) * count + i] =
                (run_site_step){.bill = site->bill,
                                .stored_wh = site->stored_wh,
                                .setpoint_w = orders_setpoint_w(k->storage[i].orders),
                                .limit_w = site->microgrid.max_import_w};
        if (k->transfers) {
            sw_usage_add(&result->transfer, &k->transfers->usage[i]);
            result->transfer_gb += k->transfers->site_gb[i] / 2;
        }
    }
    result->asleep_node_hours += k->asleep_node_s / HOUR_S;
}

static void record_month(books *b, size_t site, const sw_demand_month *month)
{
    run_result *result = &b->result;
    if (month->booked_s == 0)
        return;
    result->demand_months = must_grow(result->demand_months, &b->month_capacity,
                                      result->demand_month_count + 1, sizeof(run_demand_month));
    result->demand_months[result->demand_month_count++] =
        (run_demand_month){(uint32_t)site, *month};
}

static void record_peaks(books *b)
{
    const bookkeeper *k = &b->keeper;
    run_result *result = &b->result;
    size_t count = k->step.site_count;
    double all_import_w = 0;
    for (size_t i = 0; i < count; i++) {
        const demand_account *demand = &k->booked.demand[i];
        double import_w = k->step.sites[i].bill.flows.import_w;
        all_import_w += import_w;
        if (import_w > result->sites[i].peak_import_w)
            result->sites[i].peak_import_w = import_w;
        if (k->scenario->sites[i].demand_tariff.per_kw == 0)
            continue;
        result->sites[i].demand_money += demand->step_money;
        result->totals.demand_money += demand->step_money;
        record_month(b, i, &demand->closed);
        if (result->steps) {
            run_site_step *step = &result->steps[(books_step(b) - 1) * count + i];
            step->demand_money = demand->step_money;
            step->charged_peak_w = demand_account_charged_w(demand, &k->scenario->sites[i]);
        }
    }
    result->totals.peak_import_w = fmax(result->totals.peak_import_w, all_import_w);
}

static void record_transfer(books *b, const transfer_share *share)
{
    run_result *result = &b->result;
    run_stay *stay = &result->stays[share->stay->id];
    sw_usage_add(&stay->transfer, &share->usage);

    const char *namespace_name = b->keeper.scenario->workload.pods[stay->pod].namespace_name;
    size_t *number = name_index_put(&b->transfer_numbers[share->site], namespace_name);
    if (*number == 0) {
        *number = ++result->namespace_transfer_count;
        result->namespace_transfers = must_grow(result->namespace_transfers, &b->transfer_capacity,
                                                *number, sizeof *result->namespace_transfers);
        result->namespace_transfers[*number - 1] = (run_transfer){share->site, namespace_name};
    }
    sw_usage_add(&result->namespace_transfers[*number - 1].usage, &share->usage);
}

static bool read_past_step(const void *some_books, const void *a_site, size_t step,
                           sw_past_step *out)
{
    const books *b = some_books;
    const scenario *s = b->keeper.scenario;
    const scenario_site *site = a_site;
    size_t at = step * s->site_count + (size_t)(site - s->sites);
    *out = (sw_past_step){.from_s = bookkeeper_step_start_s(&b->keeper, step),
                          .to_s = bookkeeper_step_start_s(&b->keeper, step + 1),
                          .flows = b->result.steps[at].bill.flows};
    site_signals_over(site, s->start_s + out->from_s, s->start_s + out->to_s, out->signals);
    return true;
}

static void record_saving(books *b, run_stay *stay, const kept_stay *kept)
{
    const scenario *s = b->keeper.scenario;
    booked_steps at_once = {read_past_step, b, &s->sites[stay->at_once_site]};
    booked_steps real = {read_past_step, b, &s->sites[s->nodes[stay->node].site]};
    if (!bookkeeper_saving(&b->keeper, kept, s->workload.pods[stay->pod].arrival_s, at_once, real,
                           &stay->saving))
        return;
    sw_usage_add(&b->result.held_saving, &stay->saving);
    b->result.pods_held++;
}

/* Frees them. */
static void record_stays(books *b, const stay_list *stays)
{
    for (size_t i = 0; i < stays->count; i++) {
        kept_stay *kept = stays->items[i];
        run_stay *stay = &b->result.stays[kept->id];
        stay->usage = kept->usage;
        if (stay->held && b->result.steps &&
            !trace_is_job(&b->keeper.scenario->workload.pods[stay->pod]))
            record_saving(b, stay, kept);
        free(kept);
    }
}

bool books_close_step(books *b, sw_meter_stay *others, size_t other_count, failure *why)
{
    if (!bookkeeper_book_step(&b->keeper, others, other_count, why))
        return false;
    record_sites(b);
    record_peaks(b);
    for (size_t i = 0; b->keeper.transfers && i < b->keeper.transfers->share_count; i++)
        record_transfer(b, &b->keeper.transfers->shares[i]);
    record_stays(b, &b->keeper.ended);
    return true;
}

void books_finish(books *b, run_result *out)
{
    const scenario *s = b->keeper.scenario;
    record_stays(b, &b->keeper.booked.running);
    record_stays(b, &b->keeper.coming);
    if (out) {
        pod_counts_fill(s, &b->result);
        job_books_fill(&b->keeper, (booked_steps){b->result.steps ? read_past_step : NULL, b},
                       &b->result);
        const run_totals *sum = &b->result.totals;
        b->result.green_energy_coefficient = sw_green_energy_coefficient(
            sum->generation_wh, sum->export_wh + sum->curtailed_wh, sum->import_wh);
        b->result.components = components_count(s, b->result.stays, b->result.stay_count);
        b->result.service = service_count(s, b->result.stays, b->result.stay_count);
        b->result.fullness = fullness_of_run(s, &b->result);
        for (size_t i = 0; i < s->site_count; i++)
            record_month(b, i, &b->keeper.booked.demand[i].month);
        *out = b->result;
    } else {
        result_release(&b->result);
    }
    for (size_t i = 0; i < s->site_count; i++)
        name_index_release(&b->transfer_numbers[i]);
    free(b->transfer_numbers);
    bookkeeper_close(&b->keeper);
    *b = (books){0};
}
