#include "engine/books.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/units.h"
#include "books/site_feed.h"
#include "engine/components.h"
#include "engine/pod_counts.h"
#include "engine/savings.h"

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
                    .tenant = pod->namespace_name};
}

void books_open(books *b, const scenario *s, const char *policy, bool keep_steps)
{
    *b = (books){.scenario = s};
    b->result.policy = must_strdup(policy);
    b->result.sites = must_calloc(s->site_count, sizeof *b->result.sites);
    if (keep_steps)
        b->result.steps = must_calloc(s->step_count * s->site_count, sizeof *b->result.steps);

    b->sites = must_calloc(s->site_count, sizeof *b->sites);
    for (size_t i = 0; i < s->site_count; i++)
        b->sites[i] = site_at_start(&s->sites[i]);
    node_meters_open(&b->nodes, s);
    b->transfers = s->has_links ? transfers_new(s) : NULL;
}

static void reserve_open(books *b, size_t count)
{
    size_t index_capacity = b->open_capacity;
    b->open_index = must_grow(b->open_index, &index_capacity, count, sizeof *b->open_index);
    b->open = must_grow(b->open, &b->open_capacity, count, sizeof *b->open);
}

void books_add_stay(books *b, run_stay stay)
{
    run_result *result = &b->result;
    reserve_open(b, b->open_count + 1);
    result->stays =
        must_grow(result->stays, &b->stay_capacity, result->stay_count + 1, sizeof *result->stays);

    const scenario *s = b->scenario;
    const sw_node_model *model = &s->node_types[s->nodes[stay.node].type].model;
    sw_pod pod = pod_as_declared(&s->workload.pods[stay.pod]);
    sw_activity activity = sw_pod_activity(&pod);
    b->open[b->open_count] = (sw_meter_stay){.node = stay.node,
                                             .used_cpu = sw_model_used_cpu(model, &activity),
                                             .start_s = stay.start_s,
                                             .end_s = stay.end_s,
                                             .startup_wh = pod.startup_wh,
                                             .extra_w = sw_model_extra_w(model, &activity)};
    b->open_index[b->open_count++] = result->stay_count;
    stay.usage = (sw_usage){0};
    result->stays[result->stay_count++] = stay;
}

void books_cut_stay(books *b, size_t stay, double end_s)
{
    b->result.stays[stay].end_s = end_s;
    for (size_t i = 0; i < b->open_count; i++)
        if (b->open_index[i] == stay)
            b->open[i].end_s = end_s;
}

void books_change_node(books *b, run_node_change change)
{
    run_result *result = &b->result;
    result->node_changes = must_grow(result->node_changes, &b->change_capacity,
                                     result->node_change_count + 1, sizeof *result->node_changes);
    result->node_changes[result->node_change_count++] = change;
    result->wakes += node_meters_change(&b->nodes, change) && change.state != SW_ASLEEP &&
                     change.time_s != b->scenario->nodes[change.node].until_s;
}

double books_step_end_s(const books *b)
{
    return fmin((double)(b->step + 1) * b->scenario->step_s, b->scenario->duration_s);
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

static void record_step(books *b, const sw_meter_step *step)
{
    run_result *result = &b->result;
    double hours = (step->to_s - step->from_s) / HOUR_S;
    for (size_t i = 0; i < step->site_count; i++) {
        const sw_meter_site *site = &b->sites[i];
        add_bill(&result->sites[i], &site->bill, hours);
        add_bill(&result->totals, &site->bill, hours);
        if (result->steps)
            result->steps[b->step * step->site_count + i] =
                (run_site_step){site->bill, site->stored_wh};
    }

    size_t kept = 0;
    for (size_t i = 0; i < b->open_count; i++) {
        sw_usage_add(&result->stays[b->open_index[i]].usage, &b->open[i].usage);
        if (b->open[i].end_s > step->to_s) {
            b->open[kept] = b->open[i];
            b->open_index[kept++] = b->open_index[i];
        }
    }
    b->open_count = kept;
}

static sw_status book_with_transfers(books *b, const sw_meter_step *step)
{
    const scenario *s = b->scenario;
    for (size_t i = 0; i < b->open_count; i++) {
        const run_stay *stay = &b->result.stays[b->open_index[i]];
        const trace_pod *pod = &s->workload.pods[stay->pod];
        transfers_add_stay(b->transfers, (sw_traffic_stay){s->nodes[stay->node].site, stay->start_s,
                                                           stay->end_s, pod->group, pod->talks_to});
    }
    sw_status status = transfers_book(b->transfers, step);
    for (size_t i = 0; i < s->site_count; i++) {
        sw_usage_add(&b->result.transfer, &b->transfers->usage[i]);
        b->result.transfer_gb += b->transfers->site_gb[i] / 2;
    }
    return status;
}

bool books_close_step(books *b, failure *why)
{
    return books_close_step_with(b, NULL, 0, why);
}

bool books_close_step_with(books *b, sw_meter_stay *others, size_t other_count, failure *why)
{
    const scenario *s = b->scenario;
    reserve_open(b, b->open_count + other_count);
    for (size_t i = 0; i < other_count; i++)
        b->open[b->open_count + i] = others[i];
    sw_meter_step step = {.from_s = (double)b->step * s->step_s,
                          .to_s = books_step_end_s(b),
                          .sites = b->sites,
                          .site_count = s->site_count,
                          .nodes = b->nodes.meters,
                          .node_count = s->node_count,
                          .stays = b->open,
                          .stay_count = b->open_count + other_count};
    for (size_t i = 0; i < s->site_count; i++)
        site_read(&s->sites[i], s->start_s + step.from_s, &b->sites[i]);
    b->result.asleep_node_hours += node_meters_read(&b->nodes, step.from_s, step.to_s) / HOUR_S;
    sw_status status = b->transfers ? book_with_transfers(b, &step) : sw_meter_book(&step);
    if (status != SW_OK)
        return fail_system(why, "cannot book the step at %.0f s: %s", step.from_s,
                           sw_strerror(status));
    for (size_t i = 0; i < other_count; i++)
        others[i].usage = b->open[b->open_count + i].usage;
    record_step(b, &step);
    b->step++;
    return true;
}

void books_finish(books *b, run_result *out)
{
    if (out) {
        pod_counts_fill(b->scenario, &b->result);
        const run_totals *sum = &b->result.totals;
        b->result.green_energy_coefficient = sw_green_energy_coefficient(
            sum->generation_wh, sum->export_wh + sum->curtailed_wh, sum->import_wh);
        b->result.components = components_count(b->scenario, b->result.stays, b->result.stay_count);
        b->result.service = service_count(b->scenario, b->result.stays, b->result.stay_count);
        if (b->result.steps)
            savings_count(b->scenario, &b->result);
        *out = b->result;
    } else {
        result_release(&b->result);
    }
    free(b->sites);
    node_meters_release(&b->nodes);
    transfers_free(b->transfers);
    free(b->open);
    free(b->open_index);
    *b = (books){0};
}
