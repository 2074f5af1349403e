#include "ledger/site_timelines.h"

#include <stdlib.h>

#include "base/units.h"
#include "ledger/ledger_schema.h"
#include "text/names.h"

enum { SITES_MAX = 40, POINTS_MAX = 400, DIGITS = 4 };

/* ?3 is a bucket's length. After the site and the bucket, a column's name is its key. */
#define BUCKET "CAST((site_steps.start_s - ?1) / ?3 + 1e-6 AS INTEGER)"
#define STEP_HOURS "((end_s - site_steps.start_s) / 3600)"
#define MEAN_W(energy, name) ", total(" energy ") / total(" STEP_HOURS ") AS " name

/* clang-format off */
static const char meters_sql[] =
    "SELECT site_steps.site, " BUCKET
    MEAN_W("import_wh", "import_w") MEAN_W("charge_wh", "charge_w")
    MEAN_W("discharge_wh", "discharge_w") ", max(import_wh / " STEP_HOURS ") AS peak_import_w,"
    " max(charged_w) AS charged_peak_w, avg(carbon_g_per_kwh) AS carbon_g_per_kwh,"
    " avg(price_per_mwh) AS price_per_mwh, avg(setpoint_w) AS setpoint_w,"
    " min(limit_w) AS limit_w"
    " FROM site_steps LEFT JOIN demand_hours AS hour ON hour.site = site_steps.site"
    " AND hour.start_s = CAST(site_steps.start_s / 3600 AS INTEGER) * 3600"
    " WHERE site_steps.start_s >= ?1 AND site_steps.start_s < ?2 GROUP BY 1, 2";
/* clang-format on */

enum { KEY_COLUMNS = 2 };

static double *unknown_values(size_t count)
{
    double *values = must_calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
    return values;
}

/* A limit and a plan say something even if they are 0 throughout. */
static void put_series(cJSON *object, const char *key, const double *values, size_t count)
{
    bool zero_counts = !strcmp(key, "limit_w") || !strcmp(key, "setpoint_w"), any = false;
    for (size_t i = 0; i < count; i++)
        any |= !isnan(values[i]) && (zero_counts || values[i] != 0);
    if (any)
        swi_json_put_rounded(object, key, values, count, DIGITS);
}

static void put_meters(const record *r, const cJSON *sites, cJSON *meters)
{
    double duration_s = r->to_s - r->from_s;
    double bucket_s = record_bucket_s(r, POINTS_MAX);
    size_t count = (size_t)ceil(duration_s / bucket_s);
    name_index shown = {0};
    for (const cJSON *site = sites->child; site && shown.count < SITES_MAX; site = site->next) {
        size_t position = shown.count;
        *name_index_put(&shown, json_text_at(site, "name")) = position;
    }

    sqlite3_stmt *row =
        database_query(r->ledger, meters_sql, NUMBER(r->from_s), NUMBER(r->to_s), NUMBER(bucket_s));
    size_t series_count = row ? (size_t)sqlite3_column_count(row) - KEY_COLUMNS : 0;
    double *values = unknown_values(shown.count * series_count * count);
    while (database_next(r->ledger, row)) {
        const size_t *site = name_index_find(&shown, column_text(row, 0));
        size_t bucket = (size_t)fmin(column_number(row, 1, 0), (double)count - 1);
        for (size_t i = 0; site && i < series_count; i++)
            values[(*site * series_count + i) * count + bucket] =
                column_number(row, (int)i + KEY_COLUMNS, NAN);
    }

    json_put_number(meters, "bucket_s", bucket_s);
    cJSON *list = json_put_array(meters, "sites");
    const cJSON *site = sites->child;
    for (size_t at = 0; site && at < shown.count; at++, site = site->next) {
        cJSON *meter = json_put_object(list, NULL);
        json_put_text(meter, "name", json_text_at(site, "name"));
        for (size_t i = 0; i < series_count; i++)
            put_series(meter, sqlite3_column_name(row, (int)i + KEY_COLUMNS),
                       &values[(at * series_count + i) * count], count);
    }
    free(values);
    name_index_release(&shown);
}

/* Requests are kept by the hour, and only for cores. */
static void put_fullness(const record *r, cJSON *fullness)
{
    double from_s = ledger_hour_s(r->from_s), duration_s = r->to_s - from_s;
    double bucket_s = HOUR_S * ceil(duration_s / HOUR_S / POINTS_MAX);
    size_t count = (size_t)ceil(duration_s / bucket_s);
    double *room_h = must_calloc(count, sizeof *room_h), *pct = must_calloc(count, sizeof *pct);
    double all_room_h = 0, all_used_h = 0;
    for (const record_part *part = r->parts; part < r->parts + r->part_count; part++) {
        for (size_t n = 0; n < part->node_count; n++) {
            const recorded_node *node = &part->nodes[n];
            for (size_t i = (size_t)((node->from_s - from_s) / bucket_s);
                 i < count && from_s + (double)i * bucket_s < node->to_s; i++) {
                double start_s = from_s + (double)i * bucket_s;
                double span_s = fmin(node->to_s, start_s + bucket_s) - fmax(node->from_s, start_s);
                room_h[i] += node->cpu * span_s / HOUR_S;
                all_room_h += node->cpu * span_s / HOUR_S;
            }
        }
    }
    sqlite3_stmt *row =
        database_query(r->ledger,
                       "SELECT CAST((start_s - ?1) / ?3 AS INTEGER), total(core_hours) FROM"
                       " namespace_hours WHERE start_s >= ?1 AND start_s < ?2 GROUP BY 1",
                       NUMBER(from_s), NUMBER(r->to_s), NUMBER(bucket_s));
    while (database_next(r->ledger, row)) {
        size_t i = (size_t)fmin(column_number(row, 0, 0), (double)count - 1);
        pct[i] = 100 * column_number(row, 1, 0) / room_h[i];
        all_used_h += column_number(row, 1, 0);
    }
    json_put_number(fullness, "cpu_full_pct", 100 * all_used_h / all_room_h);
    json_put_number(fullness, "from_s", from_s);
    json_put_number(fullness, "bucket_s", bucket_s);
    swi_json_put_rounded(fullness, "cpu_pct", pct, count, DIGITS);
    free(room_h);
    free(pct);
}

void site_timelines_put(const record *r, cJSON *report)
{
    put_meters(r, json_at(report, "sites"), json_put_object(report, "meters"));
    put_fullness(r, json_put_object(report, "fullness"));
}
