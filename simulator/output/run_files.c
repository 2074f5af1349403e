#include "output/run_files.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"
#include "books/site_signals.h"
#include "output/namespace_usage.h"
#include "text/csv_writer.h"

#define USAGE_COLUMNS(row)                                         \
    FIELD("energy_wh", row, usage.energy_wh, AMOUNT_DECIMALS),     \
        FIELD("import_wh", row, usage.import_wh, AMOUNT_DECIMALS), \
        FIELD("carbon_g", row, usage.carbon_g, AMOUNT_DECIMALS),   \
        FIELD("money", row, usage.money, MONEY_DECIMALS)

typedef struct {
    trace_pod pod;
    const char *name, *node, *site;
    double start_s, end_s, wait_s;
    sw_usage usage, saving, transfer;
    double predicted_s;
} pod_row;

static const field pod_columns[] = {
    FIELD("name", pod_row, name, 0),
    FIELD("node", pod_row, node, 0),
    FIELD("start_s", pod_row, start_s, TIME_DECIMALS),
    FIELD("end_s", pod_row, end_s, TIME_DECIMALS),
    FIELD("site", pod_row, site, 0),
    FIELD("namespace", pod_row, pod.namespace_name, 0),
    FIELD("group", pod_row, pod.group, 0),
    FIELD("arrival_s", pod_row, pod.arrival_s, TIME_DECIMALS),
    FIELD("wait_s", pod_row, wait_s, TIME_DECIMALS),
    FIELD("deadline_s", pod_row, pod.deadline_s, TIME_DECIMALS),
    FIELD("cpu", pod_row, pod.cpu, AMOUNT_DECIMALS),
    FIELD("memory_gib", pod_row, pod.memory_gib, AMOUNT_DECIMALS),
    FIELD("utilization", pod_row, pod.utilization, AMOUNT_DECIMALS),
    USAGE_COLUMNS(pod_row),
    FIELD("predicted_s", pod_row, predicted_s, TIME_DECIMALS),
    FIELD("held_saved_g", pod_row, saving.carbon_g, AMOUNT_DECIMALS),
    FIELD("held_saved_money", pod_row, saving.money, MONEY_DECIMALS),
    FIELD("transfer_energy_wh", pod_row, transfer.energy_wh, AMOUNT_DECIMALS),
    FIELD("transfer_carbon_g", pod_row, transfer.carbon_g, AMOUNT_DECIMALS),
    FIELD("job", pod_row, pod.name, 0),
};

/* Where a row has more pods than one, they are numbered from 0. */
static void put_pod_row(csv_writer *csv, pod_row row, uint32_t member)
{
    char name[SW_NAME_SIZE + 16];
    snprintf(name, sizeof name, "%s-%u", row.pod.name, member);
    row.name = row.pod.pods > 1 || row.pod.freedom.max_scale > 1 ? name : row.pod.name;
    row.pod.deadline_s = trace_due_s(&row.pod);
    csv_put_record(csv, pod_columns, COUNT_OF(pod_columns), &row);
}

static void write_pods(FILE *to, const void *a_scenario_run)
{
    const scenario_run *run = a_scenario_run;
    const scenario *s = run->scenario;
    csv_writer csv = {.file = to};
    csv_put_header(&csv, pod_columns, COUNT_OF(pod_columns));

    const run_stay **first = must_calloc(s->workload.count, sizeof *first);
    for (size_t i = 0; i < run->result->stay_count; i++) {
        const run_stay *stay = &run->result->stays[i];
        const scenario_node *node = &s->nodes[stay->node];
        pod_row row = {.pod = s->workload.pods[stay->pod],
                       .node = node->name,
                       .site = s->sites[node->site].name,
                       .start_s = stay->start_s,
                       .end_s = stay->end_s,
                       .usage = stay->usage,
                       .saving = stay->saving,
                       .transfer = stay->transfer,
                       .predicted_s = stay->predicted_s > 0 ? stay->predicted_s : NAN};
        first[stay->pod] = first[stay->pod] ? first[stay->pod] : stay;
        bool is_first = stay == first[stay->pod] ||
                        (stay->member > 0 && stay->start_s == first[stay->pod]->start_s);
        row.wait_s = is_first ? fmax(stay->start_s - row.pod.arrival_s, 0) : NAN;
        put_pod_row(&csv, row, stay->member);
    }
    for (size_t i = 0; i < s->workload.count; i++) {
        if (first[i])
            continue;
        pod_row row = {.pod = s->workload.pods[i],
                       .node = "",
                       .site = "",
                       .start_s = NAN,
                       .end_s = NAN,
                       .predicted_s = NAN};
        row.wait_s = s->duration_s - row.pod.arrival_s;
        for (int member = 0; member < row.pod.pods; member++)
            put_pod_row(&csv, row, (uint32_t)member);
    }
    free(first);
}

typedef struct {
    const char *node, *state;
    double time_s;
} node_row;

static const field node_columns[] = {
    FIELD("node", node_row, node, 0),
    FIELD("time_s", node_row, time_s, TIME_DECIMALS),
    FIELD("state", node_row, state, 0),
};

static void write_nodes(FILE *to, const void *a_scenario_run)
{
    const scenario_run *run = a_scenario_run;
    csv_writer csv = {.file = to};
    csv_put_header(&csv, node_columns, COUNT_OF(node_columns));
    for (size_t i = 0; i < run->result->node_change_count; i++) {
        const run_node_change *change = &run->result->node_changes[i];
        node_row row = {run->scenario->nodes[change->node].name, sw_node_state_name(change->state),
                        change->time_s};
        csv_put_record(&csv, node_columns, COUNT_OF(node_columns), &row);
    }
}

typedef struct {
    const char *site;
    double time_s;
    run_site_step step;
    double soc, money;
    double signals[SW_SIGNAL_COUNT];
} site_row;

#define FLOW_COLUMN(member) FIELD(#member, site_row, step.bill.flows.member, POWER_DECIMALS)

static const field site_columns[] = {
    FIELD("site", site_row, site, 0),
    FIELD("time_s", site_row, time_s, TIME_DECIMALS),
    FLOW_COLUMN(generation_w),
    FLOW_COLUMN(load_w),
    FLOW_COLUMN(charge_w),
    FLOW_COLUMN(discharge_w),
    FLOW_COLUMN(import_w),
    FLOW_COLUMN(export_w),
    FLOW_COLUMN(unmet_w),
    FLOW_COLUMN(curtailed_w),
    FLOW_COLUMN(loss_w),
    FIELD("stored_wh", site_row, step.stored_wh, POWER_DECIMALS),
    FIELD("soc", site_row, soc, AMOUNT_DECIMALS),
    FIELD("carbon_g_per_kwh", site_row, signals[SW_CARBON_G_PER_KWH], POWER_DECIMALS),
    FIELD("price_per_mwh", site_row, signals[SW_PRICE_PER_MWH], POWER_DECIMALS),
    FIELD("carbon_g", site_row, step.bill.meter.carbon_g, AMOUNT_DECIMALS),
    FIELD("money", site_row, money, MONEY_DECIMALS),
    FIELD("demand_money", site_row, step.demand_money, MONEY_DECIMALS),
    FIELD("limit_w", site_row, step.limit_w, POWER_DECIMALS),
    FIELD("setpoint_w", site_row, step.setpoint_w, POWER_DECIMALS),
};

static void write_sites(FILE *to, const void *a_scenario_run)
{
    const scenario_run *run = a_scenario_run;
    const scenario *s = run->scenario;
    csv_writer csv = {.file = to};
    csv_put_header(&csv, site_columns, COUNT_OF(site_columns));

    const run_site_step *booked = run->result->steps;
    for (size_t step = 0; step < s->step_count; step++) {
        for (const scenario_site *site = s->sites; site < s->sites + s->site_count; site++) {
            site_row row = {.site = site->name, .time_s = step * s->step_s, .step = *booked++};
            double capacity_wh = site->microgrid.battery.capacity_wh;
            row.soc = capacity_wh > 0 ? row.step.stored_wh / capacity_wh : NAN;
            row.money = row.step.bill.meter.money - row.step.bill.export_money;
            site_signals_over(site, s->start_s + row.time_s,
                              s->start_s + fmin(row.time_s + s->step_s, s->duration_s),
                              row.signals);
            csv_put_record(&csv, site_columns, COUNT_OF(site_columns), &row);
        }
    }
}

typedef struct {
    const char *site, *kind, *namespace_name;
    sw_usage usage;
} ledger_row;

static const field ledger_columns[] = {
    FIELD("site", ledger_row, site, 0),
    FIELD("kind", ledger_row, kind, 0),
    FIELD("namespace", ledger_row, namespace_name, 0),
    USAGE_COLUMNS(ledger_row),
};

static void put_ledger_row(csv_writer *csv, ledger_row row)
{
    csv_put_record(csv, ledger_columns, COUNT_OF(ledger_columns), &row);
}

/* What no namespace's links drew has no namespace. */
static void put_other_rows(csv_writer *csv, const char *site, sw_usage other,
                           const namespace_usage *used, size_t count)
{
    for (const namespace_usage *row = used; row < used + count; row++) {
        if (row->transfer.energy_wh > 0)
            put_ledger_row(csv, (ledger_row){site, "other", row->namespace_name, row->transfer});
        other = sw_usage_less(&other, &row->transfer);
    }
    put_ledger_row(csv, (ledger_row){site, "other", "", other});
}

static void write_ledger(FILE *to, const void *a_scenario_run)
{
    const scenario_run *run = a_scenario_run;
    const scenario *s = run->scenario;
    csv_writer csv = {.file = to};
    csv_put_header(&csv, ledger_columns, COUNT_OF(ledger_columns));

    size_t count, next = 0;
    namespace_usage *used = namespace_usage_of(s, run->result, true, &count);
    for (size_t site = 0; site < s->site_count; site++) {
        const char *name = s->sites[site].name;
        const run_totals *totals = &run->result->sites[site];
        size_t first = next;
        for (; next < count && used[next].site == site; next++)
            if (used[next].has_pods)
                put_ledger_row(
                    &csv, (ledger_row){name, "pods", used[next].namespace_name, used[next].usage});
        put_ledger_row(&csv, (ledger_row){name, "idle", "", totals->idle});
        sw_usage demand = {.money = totals->demand_money};
        put_other_rows(&csv, name, sw_usage_less(&totals->other, &demand), used + first,
                       next - first);
        if (demand.money != 0)
            put_ledger_row(&csv, (ledger_row){name, "demand", "", demand});
        if (totals->export_money != 0)
            put_ledger_row(&csv,
                           (ledger_row){name, "export", "", {.money = -totals->export_money}});
    }
    free(used);
}

const run_file run_files[] = {
    {"pods.csv", write_pods},
    {"nodes.csv", write_nodes},
    {"sites.csv", write_sites},
    {"ledger.csv", write_ledger},
};
const size_t run_file_count = COUNT_OF(run_files);
