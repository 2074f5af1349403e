#include "ledger/record_signals.h"

#include <sunward/forecast.h>

#include "text/names.h"
#include "text/number.h"

#define VALUES_OF(column) "SELECT start_s, site, " column STEPS_IN_PERIOD " AND " column " NOT NULL"

const recorded_signal recorded_signals[SIGNAL_COUNT] = {
    [SIGNAL_CARBON] = {"carbon", "Carbon intensity", "grid", "carbon",
                       VALUES_OF("carbon_g_per_kwh")},
    {"price", "Price", "grid", "price", VALUES_OF("price_per_mwh")},
    {"export-price", "Export price", "grid", "exportPrice", VALUES_OF("export_price_per_mwh")},
    {"renewable-share", "Renewable share", "grid", "renewableShare", VALUES_OF("renewable_share")},
    {"other-load", "Other load", NULL, "otherLoadW", VALUES_OF("other_load_w")},
    {"inlet", "Inlet temperature", NULL, "inletC", VALUES_OF("inlet_c")},
    /* The largest quantity stands for no limit. */
    [SIGNAL_LIMIT] = {"import-limit", "Import limit", "grid", "maxImportW",
                      VALUES_OF("coalesce(limit_w, 1e12)")},
    [SIGNAL_FIRST_STORE] = {"store-0", NULL, "dispatch", "store0W", VALUES_OF("store0_w")},
    {"store-1", NULL, "dispatch", "store1W", VALUES_OF("store1_w")},
    {"store-2", NULL, "dispatch", "store2W", VALUES_OF("store2_w")},
    {"store-3", NULL, "dispatch", "store3W", VALUES_OF("store3_w")},
    [SIGNAL_FIRST_GENERATOR] = {"generator-0", .sql = VALUES_OF("generator0_w")},
    {"generator-1", .sql = VALUES_OF("generator1_w")},
    {"generator-2", .sql = VALUES_OF("generator2_w")},
    {"generator-3", .sql = VALUES_OF("generator3_w")},
};

/* A scenario may write its keys in any letter case. */
static cJSON *member(const cJSON *map, const char *key)
{
    return cJSON_GetObjectItem(map, key);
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
    const char *text = cJSON_GetStringValue(member(map, key));
    return text && number_parse(text, &number) ? number : 0;
}

const char *written_signal(const cJSON *site, size_t signal)
{
    const recorded_signal *place = &recorded_signals[signal];
    if (is_store_signal(signal) && member(member(site, "dispatch"), "plan"))
        return written_store(site, signal - SIGNAL_FIRST_STORE) ? place->name : NULL;
    const cJSON *value =
        signal >= SIGNAL_FIRST_GENERATOR
            ? member(written_generator(site, signal - SIGNAL_FIRST_GENERATOR), "series")
            : member(place->map ? member(site, place->map) : site, place->key);
    const char *text = cJSON_GetStringValue(value);
    double number;
    return signal == SIGNAL_LIMIT && text && number_parse_typed(text, &number) ? NULL : text;
}

/* `lowest_w` is the lowest limit that the site had. */
static void name_hand_limit(record_part *part, cJSON *site, double lowest_w)
{
    cJSON *grid = member(site, "grid");
    const char *stated = cJSON_GetStringValue(member(grid, "maxImportW"));
    double stated_w = INFINITY;
    if ((stated && !number_parse_typed(stated, &stated_w)) || lowest_w >= stated_w)
        return;
    const char *over = cJSON_GetStringValue(member(grid, "overLimit"));
    if (stated && !(over && strcasecmp(over, "imported") == 0))
        json_put_number(member(part->setup, "connections"), json_text_at(site, "name"), stated_w);
    cJSON_DeleteItemFromObject(grid, "maxImportW");
    json_put_text(grid ? grid : json_put_object(site, "grid"), "maxImportW", LIMITS_BY_HAND);
}

void record_name_hand_limits(record_part *part)
{
    json_put_object(part->setup, "connections");
    /* A limit that changed within a step was lower than any number for a part of it. */
    sqlite3_stmt *row =
        record_query(part, "SELECT site, min(iif(limit_parts IS NULL, limit_w, -1))" STEPS_IN_PERIOD
                           " AND (limit_w NOT NULL OR limit_parts NOT NULL) GROUP BY site");
    while (database_next(part->ledger, row)) {
        cJSON *site = (cJSON *)record_site(part, column_text(row, 0));
        if (site)
            name_hand_limit(part, site, column_number(row, 1, 0));
    }
}

/* Values that were not booked are NaN. */
static void fill_in(double *values, size_t count, double unit)
{
    size_t first = 0;
    while (first < count && isnan(values[first]))
        first++;
    double held = first < count ? values[first] : 0;
    for (size_t i = 0; i < count; i++) {
        held = isnan(values[i]) ? held : values[i];
        values[i] = held / unit;
    }
}

static double unit_of(const cJSON *site, size_t signal)
{
    if (signal < SIGNAL_FIRST_GENERATOR)
        return 1;
    double peak_w =
        written_number(written_generator(site, signal - SIGNAL_FIRST_GENERATOR), "peakW");
    return peak_w > 0 ? peak_w : 1;
}

static void read_values(const record_part *part, size_t signal, const name_index *sites,
                        const signal_values *into)
{
    double first_s = into->time_s[0];
    sqlite3_stmt *row = database_query(part->ledger, recorded_signals[signal].sql, NUMBER(first_s),
                                       NUMBER(part->to_s));
    while (database_next(part->ledger, row)) {
        const size_t *site = name_index_find(sites, column_text(row, 1));
        size_t step = (size_t)round((column_number(row, 0, 0) - first_s) / part->whole->step_s);
        if (site && step < into->step_count)
            into->by_site[*site][step] = column_number(row, 2, NAN);
    }
}

static sqlite3_stmt *query_limit_parts(const record_part *part, double first_s)
{
    return database_query(part->ledger,
                          "SELECT json_extract(value, '$[0]'), site,"
                          " coalesce(json_extract(value, '$[1]'), 1e12)"
                          " FROM (SELECT site, limit_parts" STEPS_IN_PERIOD
                          "), json_each(limit_parts) ORDER BY 1",
                          NUMBER(first_s), NUMBER(part->to_s));
}

static void copy_row(const signal_values *from, size_t row, double time_s, size_t site_count,
                     signal_values *to)
{
    for (size_t i = 0; i < site_count; i++)
        if (from->by_site[i])
            to->by_site[i][to->step_count] = from->by_site[i][row];
    to->time_s[to->step_count++] = time_s;
}

/* The same, with a row for each time at which a limit changed within a step. */
static signal_values with_limit_parts(const record_part *part, const signal_values *steps,
                                      const name_index *sites, size_t site_count, arena *memory)
{
    size_t most = steps->step_count;
    sqlite3_stmt *row = query_limit_parts(part, steps->time_s[0]);
    while (database_next(part->ledger, row))
        most++;
    signal_values all = {.time_s = arena_calloc(memory, most, sizeof(double)),
                         .by_site = (double **)arena_calloc(memory, site_count, sizeof(double *))};
    for (size_t i = 0; i < site_count; i++)
        if (steps->by_site[i])
            all.by_site[i] = arena_calloc(memory, most, sizeof(double));

    size_t step = 0;
    row = query_limit_parts(part, steps->time_s[0]);
    while (database_next(part->ledger, row)) {
        double time_s = column_number(row, 0, 0);
        const size_t *site = name_index_find(sites, column_text(row, 1));
        for (; step < steps->step_count && steps->time_s[step] <= time_s; step++)
            copy_row(steps, step, steps->time_s[step], site_count, &all);
        if (!site || step == 0 || all.step_count + (steps->step_count - step) >= most)
            continue;
        if (time_s > all.time_s[all.step_count - 1])
            copy_row(&all, all.step_count - 1, time_s, site_count, &all);
        all.by_site[*site][all.step_count - 1] = column_number(row, 2, 0);
    }
    for (; step < steps->step_count; step++)
        copy_row(steps, step, steps->time_s[step], site_count, &all);
    return all;
}

signal_values record_signal(const record_part *part, size_t signal, bool with_history,
                            arena *memory)
{
    double step_s = part->whole->step_s;
    double history_s = fmin(with_history ? (double)SW_HISTORY_SLOTS * SW_SLOT_S : 0,
                            part->from_s - part->whole->first_step_s);
    double first_s = part->from_s - floor(history_s / step_s) * step_s;
    size_t site_count = (size_t)cJSON_GetArraySize(json_at(part->setup, "sites")), at = 0;
    signal_values all = {.step_count = (size_t)fmax(ceil((part->to_s - first_s) / step_s), 1),
                         .by_site = (double **)arena_calloc(memory, site_count, sizeof(double *))};
    name_index sites = {0};
    for (const cJSON *site = record_sites(part); site; site = site->next, at++) {
        if (!written_signal(site, signal))
            continue;
        *name_index_put(&sites, json_text_at(site, "name")) = at;
        all.by_site[at] = arena_calloc(memory, all.step_count, sizeof(double));
        for (size_t i = 0; i < all.step_count; i++)
            all.by_site[at][i] = NAN;
    }
    if (sites.count == 0)
        return all;

    all.time_s = arena_calloc(memory, all.step_count, sizeof(double));
    for (size_t i = 0; i < all.step_count; i++)
        all.time_s[i] = first_s + (double)i * step_s;
    read_values(part, signal, &sites, &all);
    at = 0;
    for (const cJSON *site = record_sites(part); site; site = site->next, at++)
        if (all.by_site[at])
            fill_in(all.by_site[at], all.step_count, unit_of(site, signal));
    if (signal == SIGNAL_LIMIT)
        all = with_limit_parts(part, &all, &sites, site_count, memory);
    name_index_release(&sites);
    return all;
}

void record_charges(const record_part *part, const char *site, double stored_wh[SW_STORES_MAX])
{
    sqlite3_stmt *row =
        database_query(part->ledger,
                       "SELECT store0_wh, store1_wh, store2_wh, store3_wh" STEPS_IN_PERIOD
                       " AND site = ?3 ORDER BY start_s LIMIT 1",
                       NUMBER(part->from_s), NUMBER(part->to_s), TEXT(site));
    bool found = database_next(part->ledger, row);
    for (int i = 0; i < SW_STORES_MAX; i++)
        stored_wh[i] = found ? column_number(row, i, 0) : 0;
    sqlite3_reset(row);
}
