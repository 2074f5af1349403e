#include "report/export_scenario.h"

#include <stdlib.h>
#include <string.h>

#include <sunward/model.h>

#include "report/yaml_writer.h"
#include "text/names.h"
#include "text/number_text.h"
#include "text/timestamp.h"

scenario_export scenario_export_of(const record *r)
{
    scenario_export whole = {.record = r};
    for (const cJSON *site = json_at(r->setup, "sites")->child; site; site = site->next)
        for (size_t i = 0; i < SIGNAL_COUNT; i++)
            whole.has_signal[i] |= written_signal(site, i) != NULL;
    return whole;
}

static void set_text(cJSON *map, const char *key, const char *text)
{
    cJSON_DeleteItemFromObjectCaseSensitive(map, key);
    json_put_text(map, key, text);
}

/* With a NULL key, adds to a list. */
static void set_number(cJSON *parent, const char *key, double value, const char *unit)
{
    char digits[NUMBER_SIZE];
    number_write(digits, value, NUMBER_DECIMALS_MAX);
    char *text = must_format("%s%s", digits, unit);
    if (key)
        set_text(parent, key, text);
    else
        json_put_text(parent, NULL, text);
    free(text);
}

static cJSON *copy_of(const cJSON *value)
{
    return must_have(cJSON_Duplicate(value, true));
}

static cJSON *estimated_type(const recorded_node *node)
{
    sw_node_model model = sw_model_estimate(node->cpu, node->memory_gib);
    cJSON *type = must_have(cJSON_CreateObject()), *watts = json_put_array(type, "watts");
    for (size_t i = 0; i < model.curve.count; i++)
        set_number(watts, NULL, model.curve.watts[i], "");
    return type;
}

/* The node's type with the node's own size, which is seldom all that its type states. */
static cJSON *type_of(const record *r, const recorded_node *node)
{
    const cJSON *stated = json_at(json_at(r->setup, "nodeTypes"), node->type);
    cJSON *type = stated ? copy_of(stated) : estimated_type(node);
    set_number(type, "cpu", fmax(node->cpu, 0.001), "");
    set_number(type, "memory", fmax(node->memory_gib, 0.001), "Gi");
    cJSON_DeleteItemFromObjectCaseSensitive(type, "gpu");
    if (node->gpu > 0)
        set_number(type, "gpu", node->gpu, "");
    if (!node->may_sleep)
        cJSON_DeleteItemFromObjectCaseSensitive(type, "sleep");
    else if (!json_at(type, "sleep"))
        json_put_object(type, "sleep");
    return type;
}

typedef struct {
    const record *record;
    cJSON *written;
    name_index kinds; /* By all that tells types apart: one more than a position in `names`. */
    const char **names;
    size_t count;
} type_list;

static const char *type_name(type_list *types, const recorded_node *node)
{
    const record *r = types->record;
    size_t *position = name_index_put(
        &types->kinds, arena_format(r->memory, "%a %a %a %d %s", node->cpu, node->memory_gib,
                                    node->gpu, node->may_sleep, node->type));
    if (*position)
        return types->names[*position - 1];
    const char *base = is_label_value(node->type) ? node->type : "estimated", *name = base;
    for (size_t tries = types->count; json_at(types->written, name); tries++)
        name = arena_format(r->memory, "%.50s-%zu", base, tries + 1);
    cJSON_AddItemToObject(types->written, name, type_of(r, node));
    types->names[types->count] = name;
    *position = ++types->count;
    return name;
}

static void put_nodes(type_list *types, cJSON *site)
{
    const record *r = types->record;
    cJSON *list = json_put_array(site, "nodes");
    for (const recorded_node *node = r->nodes; node < r->nodes + r->node_count; node++) {
        if (strcmp(node->site, json_text_at(site, "name")) != 0)
            continue;
        cJSON *written = json_put_object(list, NULL);
        json_put_text(written, "name", node->unique_name);
        json_put_text(written, "type", type_name(types, node));
        if (node->from_s > r->from_s)
            set_number(written, "from", node->from_s - r->from_s, "s");
        if (node->to_s < r->to_s)
            set_number(written, "until", node->to_s - r->from_s, "s");
        if (node->closed)
            json_put_text(written, "closed", "true");
    }
}

static void set_charges(const record *r, cJSON *site)
{
    sqlite3_stmt *row =
        database_query(r->ledger,
                       "SELECT store0_wh, store1_wh, store2_wh, store3_wh" STEPS_IN_PERIOD
                       " AND site = ?3 ORDER BY start_s LIMIT 1",
                       NUMBER(r->from_s), NUMBER(r->to_s), TEXT(json_text_at(site, "name")));
    while (database_next(r->ledger, row))
        for (size_t i = 0; i < SW_STORES_MAX; i++) {
            cJSON *store = written_store(site, i);
            double capacity_wh = written_number(store, "capacityWh");
            if (capacity_wh > 0)
                set_number(store, "initialSoc",
                           fmin(column_number(row, (int)i, 0) / capacity_wh, 1), "");
        }
}

static void name_signals(cJSON *site)
{
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        const recorded_signal *signal = &recorded_signals[i];
        if (!written_signal(site, i))
            continue;
        if (i >= SIGNAL_FIRST_GENERATOR)
            set_text(written_generator(site, i - SIGNAL_FIRST_GENERATOR), "series", signal->name);
        else
            set_text(signal->map ? cJSON_GetObjectItemCaseSensitive(site, signal->map) : site,
                     signal->key, signal->name);
    }
}

static void put_sites(const record *r, cJSON *root)
{
    /* What an autoscaler did is in the nodes, and meters are for a live scenario. */
    static const char *const replaced[] = {"nodes", "autoscaled", "meters"};
    type_list types = {.record = r,
                       .written = json_put_object(root, "nodeTypes"),
                       .names = must_calloc(r->node_count, sizeof(char *))};
    cJSON *sites = copy_of(json_at(r->setup, "sites"));
    cJSON_AddItemToObject(root, "sites", sites);
    for (cJSON *site = sites->child; site; site = site->next) {
        for (size_t i = 0; i < COUNT_OF(replaced); i++)
            cJSON_DeleteItemFromObjectCaseSensitive(site, replaced[i]);
        name_signals(site);
        set_charges(r, site);
        put_nodes(&types, site);
    }
    name_index_release(&types.kinds);
    free((void *)types.names);
}

static bool has_site(const record *r, const char *name)
{
    for (const cJSON *site = json_at(r->setup, "sites")->child; site; site = site->next)
        if (strcmp(json_text_at(site, "name"), name) == 0)
            return true;
    return false;
}

/* No scheduler moves data, so no replay may count that as a saving. */
static void put_data_sets(const record *r, cJSON *root)
{
    const cJSON *stated = json_at(r->setup, "dataSets");
    cJSON *list = NULL;
    for (const cJSON *set = stated ? stated->child : NULL; set; set = set->next) {
        if (!has_site(r, json_text_at(set, "site")))
            continue;
        cJSON *copy = copy_of(set);
        cJSON_DeleteItemFromObjectCaseSensitive(copy, "movable");
        list = list ? list : json_put_array(root, "dataSets");
        cJSON_AddItemToArray(list, copy);
    }
}

static void put_series(const scenario_export *whole, cJSON *all)
{
    const char *basis = json_text_at(whole->record->setup, "basis");
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        if (!whole->has_signal[i])
            continue;
        cJSON *one = json_put_object(all, recorded_signals[i].name);
        json_put_text(one, "file", whole->signal_paths[i]);
        if (i == SIGNAL_CARBON && *basis)
            json_put_text(one, "basis", basis);
    }
}

void export_scenario_write(FILE *to, const void *a_scenario_export)
{
    const scenario_export *whole = a_scenario_export;
    const record *r = whole->record;
    cJSON *root = must_have(cJSON_CreateObject());
    json_put_text(root, "version", "1");
    json_put_text(root, "name", r->scenario_name);
    if (cJSON_IsTrue(json_at(r->setup, "synthetic")))
        json_put_text(root, "synthetic", "true");
    json_put_text(root, "start", timestamp_format(r->from_s).text);
    set_number(root, "duration", r->to_s - r->from_s, "s");
    set_number(root, "step", r->step_s, "s");
    json_put_text(root, "seed", r->seed);
    json_put_text(json_put_object(root, "workload"), "file", whole->trace_path);
    if (json_at(r->setup, "policies"))
        cJSON_AddItemToObject(root, "policies", copy_of(json_at(r->setup, "policies")));
    put_series(whole, json_put_object(root, "series"));
    put_sites(r, root);
    put_data_sets(r, root);

    fputs("# Exported by sunward report. To run the pods where and when they really ran, add\n"
          "# --set workload.file=recorded.csv\n",
          to);
    yaml_write(to, root);
    cJSON_Delete(root);
}
