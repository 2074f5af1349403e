#include "ledger/emissions.h"

#include <math.h>
#include <stdlib.h>

#include "base/units.h"
#include "ledger/demand_charges.h"
#include "ledger/site_timelines.h"

enum { TIMELINE_POINTS_MAX = 750, TIMELINE_DIGITS = 4 };

/* A column's name is its key in the JSON. */
#define SITE_SUMS                                                                                 \
    "total(load_wh) AS energy_wh, total(generation_wh) AS generation_wh,"                         \
    " total(import_wh) AS import_wh, total(export_wh) AS export_wh, total(unmet_wh) AS unmet_wh," \
    " total(carbon_g) AS carbon_g, total(money) AS money,"                                        \
    " total(measured_load_wh) AS measured_energy_wh,"                                             \
    " total(measured_generation_wh) AS measured_generation_wh,"                                   \
    " total(generation_wh + charge_wh + discharge_wh) AS dispatched_wh"

#define IN_PERIOD " WHERE start_s > ?1 - 3600 AND start_s < ?2"
#define DEMAND_MONEY(condition) \
    ", (SELECT total(money) FROM demand_hours" IN_PERIOD condition ") AS demand_money"
#define SITE_PEAKS                                                            \
    ", max(import_wh * 3600 / (end_s - start_s)) AS peak_import_w,"           \
    " total(over_limit_s) / 3600 AS over_limit_hours,"                        \
    " coalesce(max(over_limit_peak_w), 0) AS over_limit_peak_w" DEMAND_MONEY( \
        " AND demand_hours.site = site_steps.site")

/* Each site's meter, shared out to the last watt-hour. A namespace has its pods and their links. No
 * namespace's name has a parenthesis. */
#define SHARES                                                                                   \
    "(SELECT site, namespace, total(core_hours) AS core_hours, total(energy_wh) AS energy_wh,"   \
    " total(carbon_g) AS carbon_g, total(linked * energy_wh) AS transfer_energy_wh,"             \
    " total(linked * carbon_g) AS transfer_carbon_g FROM (SELECT site, namespace, core_hours,"   \
    " energy_wh, carbon_g, 0 AS linked FROM namespace_hours" IN_PERIOD " UNION ALL SELECT site," \
    " namespace, 0, energy_wh, carbon_g, 1 FROM transfer_hours" IN_PERIOD ") GROUP BY 1, 2"      \
    " UNION ALL SELECT site, '(idle nodes)', NULL, total(idle_wh), total(idle_carbon_g), 0, "    \
    "0" STEPS_IN_PERIOD " GROUP BY 1"                                                            \
    " UNION ALL SELECT site, '(other load)', NULL, total(wh), total(g), 0, 0 FROM (SELECT"       \
    " site, other_load_w * (end_s - start_s) / 3600 AS wh,"                                      \
    " carbon_g - idle_carbon_g - pods_carbon_g AS g" STEPS_IN_PERIOD                             \
    " UNION ALL SELECT site, 0, -carbon_g FROM transfer_hours" IN_PERIOD ") GROUP BY 1"          \
    " HAVING total(wh) > 0 OR total(g) > 1e-6)"

static const char *quality_of(double measured, double whole)
{
    return measured <= 0 ? "modelled" : measured < 0.999 * whole ? "partly measured" : "measured";
}

static void put_qualities(cJSON *sums)
{
    double measured_wh = json_number_at(sums, "measured_energy_wh");
    double energy_wh = json_number_at(sums, "energy_wh");
    double generated_wh = json_number_at(sums, "measured_generation_wh");
    json_put_text(sums, "energy_quality", quality_of(measured_wh, energy_wh));
    json_put_text(sums, "generation_quality",
                  quality_of(generated_wh, json_number_at(sums, "generation_wh")));
    /* Where a site generates or stores, its import comes from the model of its dispatch. */
    bool dispatches = json_number_at(sums, "dispatched_wh") > 0;
    json_put_text(sums, "import_quality",
                  quality_of(measured_wh + generated_wh, dispatches ? INFINITY : energy_wh));
    cJSON_DeleteItemFromObjectCaseSensitive(sums, "dispatched_wh");
}

static void put_timeline(const record *r, cJSON *timeline)
{
    double duration_s = r->to_s - r->from_s;
    double bucket_s = record_bucket_s(r, TIMELINE_POINTS_MAX);
    size_t count = (size_t)ceil(duration_s / bucket_s);
    double *pods = must_calloc(3 * count, sizeof *pods), *idle = pods + count,
           *other = idle + count;
    sqlite3_stmt *row = database_query(
        r->ledger,
        "SELECT CAST((start_s - ?1) / ?3 + 1e-6 AS INTEGER), total(pods_carbon_g),"
        " total(idle_carbon_g), total(carbon_g - idle_carbon_g - pods_carbon_g)" STEPS_IN_PERIOD
        " GROUP BY 1",
        NUMBER(r->from_s), NUMBER(r->to_s), NUMBER(bucket_s));
    while (database_next(r->ledger, row)) {
        size_t at = (size_t)fmin(column_number(row, 0, 0), (double)count - 1);
        double hours = fmin(bucket_s, duration_s - (double)at * bucket_s) / HOUR_S;
        pods[at] += column_number(row, 1, 0) / hours;
        idle[at] += column_number(row, 2, 0) / hours;
        other[at] += round(column_number(row, 3, 0) * 1e6) / 1e6 / hours;
    }
    json_put_number(timeline, "bucket_s", bucket_s);
    swi_json_put_rounded(timeline, "pods_g_per_h", pods, count, TIMELINE_DIGITS);
    swi_json_put_rounded(timeline, "idle_g_per_h", idle, count, TIMELINE_DIGITS);
    swi_json_put_rounded(timeline, "other_g_per_h", other, count, TIMELINE_DIGITS);
    free(pods);
}

void emissions_put(const record *r, cJSON *report)
{
    database *db = r->ledger;
    cJSON *totals = json_put_object(report, "totals"), *sites = json_put_array(report, "sites");
    json_put_record(db, totals,
                    record_query(r, "SELECT " SITE_SUMS DEMAND_MONEY("") STEPS_IN_PERIOD));
    put_qualities(totals);
    json_put_rows(db, sites,
                  record_query(r, "SELECT site AS name, " SITE_SUMS SITE_PEAKS STEPS_IN_PERIOD
                                  " GROUP BY site ORDER BY carbon_g DESC, site"));
    for (cJSON *site = sites->child; site; site = site->next)
        put_qualities(site);

    json_put_rows(db, json_put_array(report, "namespaces"),
                  record_query(r, "SELECT namespace AS name, sum(core_hours) AS core_hours,"
                                  " total(energy_wh) AS energy_wh, total(carbon_g) AS carbon_g,"
                                  " total(transfer_energy_wh) AS transfer_energy_wh,"
                                  " total(transfer_carbon_g) AS transfer_carbon_g,"
                                  " 'modelled' AS quality FROM " SHARES " GROUP BY 1"
                                  " ORDER BY core_hours IS NULL, carbon_g DESC, name"));
    json_put_rows(db, json_put_array(report, "shares"),
                  record_query(r, "SELECT *, 'modelled' AS quality FROM " SHARES
                                  " ORDER BY site, core_hours IS NULL, namespace"));
    put_timeline(r, json_put_object(report, "timeline"));
    site_timelines_put(r, report);
    demand_charges_put(db, r->from_s, r->to_s, report);
}
