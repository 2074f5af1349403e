#include "report/export_signals.h"

#include <stdlib.h>

#include <sunward/forecast.h>

#include "text/csv_writer.h"
#include "text/names.h"
#include "text/number.h"
#include "text/number_text.h"
#include "text/timestamp.h"

#define VALUES_OF(column) \
    "SELECT start_s, site, " column STEPS_IN_PERIOD " AND " column " NOT NULL ORDER BY start_s"

const recorded_signal recorded_signals[SIGNAL_COUNT] = {
    [SIGNAL_CARBON] = {"carbon", "Carbon intensity", "grid", "carbon",
                       VALUES_OF("carbon_g_per_kwh")},
    {"price", "Price", "grid", "price", VALUES_OF("price_per_mwh")},
    {"export-price", "Export price", "grid", "exportPrice", VALUES_OF("export_price_per_mwh")},
    {"renewable-share", "Renewable share", "grid", "renewableShare", VALUES_OF("renewable_share")},
    {"other-load", "Other load", NULL, "otherLoadW", VALUES_OF("other_load_w")},
    {"inlet", "Inlet temperature", NULL, "inletC", VALUES_OF("inlet_c")},
    [SIGNAL_FIRST_GENERATOR] = {"generator-0", .sql = VALUES_OF("generator0_w")},
    {"generator-1", .sql = VALUES_OF("generator1_w")},
    {"generator-2", .sql = VALUES_OF("generator2_w")},
    {"generator-3", .sql = VALUES_OF("generator3_w")},
};

static cJSON *member(const cJSON *map, const char *key)
{
    return cJSON_GetObjectItemCaseSensitive(map, key);
}

cJSON *written_generator(const cJSON *site, size_t index)
{
    cJSON *usual[] = {member(site, "solar"), member(site, "wind")};
    if (!member(site, "generators") && !member(site, "stores") && !member(site, "dispatch"))
        return index < COUNT_OF(usual) ? usual[index] : NULL;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (usual[i] && index-- == 0)
            return usual[i];
    return cJSON_GetArrayItem(member(site, "generators"), (int)index);
}

cJSON *written_store(const cJSON *site, size_t index)
{
    cJSON *battery = member(site, "battery");
    if (battery && index-- == 0)
        return battery;
    return cJSON_GetArrayItem(member(site, "stores"), (int)index);
}

double written_number(const cJSON *map, const char *key)
{
    double number;
    return number_parse(json_text_at(map, key), &number) ? number : 0;
}

const char *written_signal(const cJSON *site, size_t signal)
{
    const recorded_signal *place = &recorded_signals[signal];
    const cJSON *value =
        signal >= SIGNAL_FIRST_GENERATOR
            ? member(written_generator(site, signal - SIGNAL_FIRST_GENERATOR), "series")
            : member(place->map ? member(site, place->map) : site, place->key);
    return cJSON_GetStringValue(value);
}

/* The row that is being written. */
typedef struct {
    const signal_export *source;
    name_index columns;
    size_t count;
    double *values, *units; /* A generator's series is per unit of its peak. */
} signal_row;

static void take_value(signal_row *row, sqlite3_stmt *step, bool only_if_first)
{
    const size_t *column = name_index_find(&row->columns, column_text(step, 1));
    if (column && (!only_if_first || isnan(row->values[*column])))
        row->values[*column] = column_number(step, 2, 0) / row->units[*column];
}

static signal_row begin_rows(const signal_export *source, csv_writer *csv)
{
    const cJSON *sites = json_at(source->record->setup, "sites");
    signal_row row = {.source = source};
    row.values = must_calloc((size_t)cJSON_GetArraySize(sites), sizeof *row.values);
    row.units = must_calloc((size_t)cJSON_GetArraySize(sites), sizeof *row.units);
    csv_put_text(csv, "time");
    for (const cJSON *site = sites->child; site; site = site->next) {
        if (!written_signal(site, source->signal))
            continue;
        double peak_w =
            source->signal < SIGNAL_FIRST_GENERATOR
                ? 0
                : written_number(written_generator(site, source->signal - SIGNAL_FIRST_GENERATOR),
                                 "peakW");
        *name_index_put(&row.columns, json_text_at(site, "name")) = row.count;
        row.units[row.count] = peak_w > 0 ? peak_w : 1;
        row.values[row.count++] = NAN;
        csv_put_text(csv, json_text_at(site, "name"));
    }
    csv_end_row(csv);
    return row;
}

static bool has_every_value(const signal_row *row)
{
    for (size_t i = 0; i < row->count; i++)
        if (isnan(row->values[i]))
            return false;
    return true;
}

void export_signal_write(FILE *to, const void *a_signal_export)
{
    const signal_export *source = a_signal_export;
    const record *r = source->record;
    const char *sql = recorded_signals[source->signal].sql;
    double history_s = source->with_history ? (double)SW_HISTORY_SLOTS * SW_SLOT_S : 0;
    double first_s =
        r->from_s - floor(fmin(history_s, r->from_s - r->first_step_s) / r->step_s) * r->step_s;
    csv_writer csv = {.file = to};
    signal_row row = begin_rows(source, &csv);

    sqlite3_stmt *step = database_query(r->ledger, sql, NUMBER(first_s), NUMBER(r->to_s));
    while (!has_every_value(&row) && database_next(r->ledger, step))
        take_value(&row, step, true);

    step = database_query(r->ledger, sql, NUMBER(first_s), NUMBER(r->to_s));
    bool more = database_next(r->ledger, step);
    for (size_t i = 0; first_s + (double)i * r->step_s < r->to_s; i++) {
        double time_s = first_s + (double)i * r->step_s;
        for (; more && column_number(step, 0, 0) < time_s + r->step_s / 2;
             more = database_next(r->ledger, step))
            take_value(&row, step, false);
        csv_put_text(&csv, timestamp_format(time_s).text);
        for (size_t column = 0; column < row.count; column++)
            csv_put_number(&csv, isnan(row.values[column]) ? 0 : row.values[column],
                           NUMBER_DECIMALS_MAX);
        csv_end_row(&csv);
    }
    name_index_release(&row.columns);
    free(row.values);
    free(row.units);
}
