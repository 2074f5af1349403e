#include "output/service_output.h"

#include "base/memory.h"
#include "output/alpha_curve.h"
#include "text/json.h"
#include "text/number_text.h"
#include "text/text_table.h"

#define SERVED(member, decimals) FIELD(#member, service_result, member, decimals)
#define USED(member, decimals) FIELD(#member, service_result, usage.member, decimals)
#define AT_POINT(member, decimals) FIELD(#member, alpha_point, member, decimals)

static const field request_fields[] = {
    SERVED(requests, 0),
    SERVED(requests_dropped, 0),
    SERVED(requests_late, 0),
    SERVED(latency_mean_s, TIME_DECIMALS),
    SERVED(latency_max_s, TIME_DECIMALS),
    SERVED(load_max, 4),
};

static const field usage_fields[] = {
    USED(energy_wh, AMOUNT_DECIMALS),
    USED(carbon_g, AMOUNT_DECIMALS),
    USED(money, MONEY_DECIMALS),
};

static const field point_fields[] = {
    AT_POINT(alpha, 2),
    AT_POINT(power_w, POWER_DECIMALS),
    AT_POINT(power_saved_pct, 4),
    AT_POINT(carbon_g, AMOUNT_DECIMALS),
    AT_POINT(carbon_caused_g, AMOUNT_DECIMALS),
    AT_POINT(carbon_saved_caused_pct, 4),
    AT_POINT(money, MONEY_DECIMALS),
};

void services_put(cJSON *policy, const scenario *s, const run_result *run)
{
    if (!run->services)
        return;
    cJSON *services = json_put_object(policy, "services");
    for (size_t i = 0; i < s->services.count; i++) {
        cJSON *service = json_put_object(services, s->services.items[i].name);
        json_put_fields(service, request_fields, COUNT_OF(request_fields), &run->services[i]);
        json_put_fields(service, usage_fields, COUNT_OF(usage_fields), &run->services[i]);
    }
}

void services_put_curves(cJSON *summary, const comparison *runs)
{
    if (!runs->curves)
        return;
    cJSON *curves = json_put_object(summary, "alpha_curves");
    for (size_t i = 0; i < runs->curves->count; i++) {
        const alpha_curve *curve = &runs->curves->items[i];
        cJSON *rows = json_put_array(curves, curve->policy);
        for (const alpha_point *p = curve->points; p < curve->points + ALPHA_CURVE_POINTS; p++) {
            cJSON *row = json_put_object(rows, NULL);
            json_put_text(row, "weights", service_weights_name(p->weights));
            json_put_fields(row, point_fields, COUNT_OF(point_fields), p);
            json_put_fields(row, request_fields, COUNT_OF(request_fields), &p->services);
        }
    }
}

static const char *const request_headings[] = {"mean ms", "slowest ms", "busiest", "late",
                                               "dropped"};

static text_table table_with(const char *const *headings, size_t count, size_t label_count)
{
    text_table table = {.column_count = count + COUNT_OF(request_headings),
                        .label_count = label_count};
    for (size_t i = 0; i < table.column_count; i++)
        text_table_add(&table, "%s", i < count ? headings[i] : request_headings[i - count]);
    return table;
}

static void add_percent(text_table *table, double percent)
{
    text_table_add(table, "%s%s", number_grouped(percent, 1).text, isfinite(percent) ? "%" : "");
}

static void add_requests(text_table *table, const service_result *served)
{
    text_table_add(table, "%s", number_grouped(1e3 * served->latency_mean_s, 1).text);
    text_table_add(table, "%s", number_grouped(1e3 * served->latency_max_s, 1).text);
    add_percent(table, 100 * served->load_max);
    add_percent(table, 100 * served->requests_late / served->requests);
    add_percent(table, 100 * served->requests_dropped / served->requests);
}

static void print_services(const comparison *runs, FILE *to)
{
    static const char *const headings[] = {"policy", "service", "kWh"};
    const scenario_services *services = &runs->scenario->services;
    text_table table = table_with(headings, COUNT_OF(headings), 2);
    for (const run_result *run = runs->results; run < runs->results + runs->result_count; run++) {
        for (size_t i = 0; run->services && i < services->count; i++) {
            text_table_add(&table, "%s", run->policy);
            text_table_add(&table, "%s", services->items[i].name);
            text_table_add(&table, "%s",
                           number_grouped(run->services[i].usage.energy_wh / 1e3, 1).text);
            add_requests(&table, &run->services[i]);
        }
    }
    fputs("\nServices, with their energy above idle. Response times are modelled:\n", to);
    text_table_finish(&table, to);
}

static void print_curve(const alpha_curve *curve, FILE *to)
{
    static const char *const headings[] = {"weights", "kW", "saved", "caused kg", "saved"};
    text_table table = table_with(headings, COUNT_OF(headings), 1);
    for (const alpha_point *p = curve->points; p < curve->points + ALPHA_CURVE_POINTS; p++) {
        if (p->weights == WEIGHTS_POLICY)
            text_table_add(&table, "alpha %s", number_grouped(p->alpha, 2).text);
        else
            text_table_add(&table, "%s", service_weights_name(p->weights));
        text_table_add(&table, "%s", number_grouped(p->power_w / 1e3, 2).text);
        add_percent(&table, p->power_saved_pct);
        text_table_add(&table, "%s", number_grouped(p->carbon_caused_g / 1e3, 2).text);
        add_percent(&table, p->carbon_saved_caused_pct);
        add_requests(&table, &p->services);
    }
    fprintf(to, "\nUnder %s, the sites' mean power and the carbon that requests cause:\n",
            curve->policy);
    text_table_finish(&table, to);
}

void services_print(const comparison *runs, FILE *to)
{
    bool any = false;
    for (size_t i = 0; i < runs->result_count; i++)
        any |= runs->results[i].services != NULL;
    if (any)
        print_services(runs, to);
    for (size_t i = 0; runs->curves && i < runs->curves->count; i++)
        print_curve(&runs->curves->items[i], to);
}

char *services_caveat(const scenario *s, const run_result *run)
{
    if (s->services.count == 0)
        return NULL;
    if (!run->services)
        return must_format("Under %s, the scenario's services did not run.", run->policy);
    service_result all = service_results_sum(run->services, s->services.count);
    if (all.requests_dropped < 1 && all.requests_late < 1)
        return NULL;
    return must_format("Under %s, %s of %s requests were dropped, and %s were late.", run->policy,
                       number_grouped(all.requests_dropped, 0).text,
                       number_grouped(all.requests, 0).text,
                       number_grouped(all.requests_late, 0).text);
}
