#include "report/scenario_keys.h"

#include <stdlib.h>
#include <string.h>

#include <sunward/model.h>

#include "books/node_meters.h"
#include "text/names.h"
#include "text/number_text.h"
#include "text/timestamp.h"

static void set_text(cJSON *map, const char *key, const char *text)
{
    cJSON_DeleteItemFromObject(map, key);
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

static cJSON *map_at(cJSON *parent, const char *key)
{
    cJSON *map = cJSON_GetObjectItem(parent, key);
    return map ? map : json_put_object(parent, key);
}

static void set_gpu_draw(cJSON *type, double idle_w, double full_w)
{
    set_number(map_at(type, "components"), "gpuIdleW", idle_w, "");
    set_number(map_at(type, "components"), "gpuFullW", full_w, "");
}

static bool states_gpu_draw(const cJSON *type)
{
    return cJSON_GetObjectItem(cJSON_GetObjectItem(type, "components"), "gpuFullW");
}

static cJSON *estimated_type(const recorded_node *node)
{
    sw_node_model model = guess_hardware(node->type, node->cpu, node->memory_gib, node->gpu).model;
    cJSON *type = must_have(cJSON_CreateObject()), *watts = json_put_array(type, "watts");
    for (size_t i = 0; i < model.curve.count; i++)
        set_number(watts, NULL, model.curve.watts[i], "");
    set_gpu_draw(type, model.gpu_idle_w, model.gpu_full_w);
    json_put_text(type, "guessed", "true");
    return type;
}

bool type_omits_gpus(const cJSON *type, const recorded_node *node)
{
    return type && node->gpu > 0 && written_number(type, "gpu") == 0 && !states_gpu_draw(type);
}

/* The books take a node's size from the node, and its model from its type alone. So where a key
 * that changes here would change what a scenario assumes, the draw is stated as it was booked. */
static cJSON *type_of(const record_part *part, const recorded_node *node)
{
    const cJSON *stated = json_at(json_at(part->setup, "nodeTypes"), node->type);
    cJSON *type = stated ? copy_of(stated) : estimated_type(node);
    if (type_omits_gpus(stated, node))
        set_gpu_draw(type, 0, 0);
    else if (node->gpu == 0 && written_number(type, "gpu") > 0 && !states_gpu_draw(type))
        set_gpu_draw(type, SW_GPU_ASSUMED_IDLE_W, SW_GPU_ASSUMED_FULL_W);
    set_number(type, "cpu", fmax(node->cpu, 0.001), "");
    set_number(type, "memory", fmax(node->memory_gib, 0.001), "Gi");
    cJSON_DeleteItemFromObject(type, "gpu");
    if (node->gpu > 0)
        set_number(type, "gpu", node->gpu, "");
    if (!node->may_sleep)
        cJSON_DeleteItemFromObject(type, "sleep");
    else if (!cJSON_GetObjectItem(type, "sleep"))
        set_number(map_at(type, "sleep"), "watts", SW_SLEEP_ASSUMED.watts, "");
    return type;
}

typedef struct {
    const record_part *part;
    cJSON *written;
    name_index kinds; /* By all that tells types apart: one more than a position in `names`. */
    const char **names;
    size_t count;
} type_list;

static const char *type_name(type_list *types, const recorded_node *node)
{
    const record_part *part = types->part;
    size_t *position = name_index_put(
        &types->kinds, arena_format(part->whole->memory, "%a %a %a %d %s", node->cpu,
                                    node->memory_gib, node->gpu, node->may_sleep, node->type));
    if (*position)
        return types->names[*position - 1];
    const char *base = is_label_value(node->type) ? node->type : "estimated", *name = base;
    for (size_t tries = types->count; json_at(types->written, name); tries++)
        name = arena_format(part->whole->memory, "%.50s-%zu", base, tries + 1);
    cJSON_AddItemToObject(types->written, name, type_of(part, node));
    types->names[types->count] = name;
    *position = ++types->count;
    return name;
}

static void put_nodes(type_list *types, cJSON *site)
{
    const record_part *part = types->part;
    cJSON *list = json_put_array(site, "nodes");
    for (const recorded_node *node = part->nodes; node < part->nodes + part->node_count; node++) {
        if (strcmp(node->site, json_text_at(site, "name")) != 0)
            continue;
        cJSON *written = json_put_object(list, NULL);
        json_put_text(written, "name", node->unique_name);
        json_put_text(written, "type", type_name(types, node));
        if (node->from_s > part->from_s)
            set_number(written, "from", node->from_s - part->from_s, "s");
        if (node->to_s < part->to_s)
            set_number(written, "until", node->to_s - part->from_s, "s");
        if (node->closed)
            json_put_text(written, "closed", "true");
    }
}

static void set_charges(const record_part *part, cJSON *site)
{
    double stored_wh[SW_STORES_MAX];
    record_charges(part, json_text_at(site, "name"), stored_wh);
    for (size_t i = 0; i < SW_STORES_MAX; i++) {
        cJSON *store = written_store(site, i);
        double capacity_wh = written_number(store, "capacityWh");
        if (capacity_wh > 0)
            set_number(store, "initialSoc", fmin(stored_wh[i] / capacity_wh, 1), "");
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
            set_text(signal->map ? cJSON_GetObjectItem(site, signal->map) : site, signal->key,
                     signal->name);
    }
}

static void put_sites(const record_part *part, cJSON *root)
{
    /* What an autoscaler did is in the nodes, and meters are for a live scenario. */
    static const char *const replaced[] = {"nodes", "autoscaled", "meters"};
    type_list types = {.part = part,
                       .written = json_put_object(root, "nodeTypes"),
                       .names = must_calloc(part->node_count, sizeof(char *))};
    cJSON *sites = copy_of(json_at(part->setup, "sites"));
    cJSON_AddItemToObject(root, "sites", sites);
    for (cJSON *site = sites->child; site; site = site->next) {
        for (size_t i = 0; i < COUNT_OF(replaced); i++)
            cJSON_DeleteItemFromObject(site, replaced[i]);
        name_signals(site);
        set_charges(part, site);
        put_nodes(&types, site);
    }
    name_index_release(&types.kinds);
    free((void *)types.names);
}

/* No scheduler moves data, so no replay may count that as a saving. */
static void put_data_sets(const record_part *part, cJSON *root)
{
    const cJSON *stated = json_at(part->setup, "dataSets");
    cJSON *list = NULL;
    for (const cJSON *set = stated ? stated->child : NULL; set; set = set->next) {
        if (!record_site(part, json_text_at(set, "site")))
            continue;
        cJSON *copy = copy_of(set);
        cJSON_DeleteItemFromObject(copy, "movable");
        list = list ? list : json_put_array(root, "dataSets");
        cJSON_AddItemToArray(list, copy);
    }
}

cJSON *scenario_keys_of(const record_part *part)
{
    cJSON *root = must_have(cJSON_CreateObject());
    json_put_text(root, "version", "1");
    json_put_text(root, "name", part->whole->scenario_name);
    if (cJSON_IsTrue(json_at(part->setup, "synthetic")))
        json_put_text(root, "synthetic", "true");
    json_put_text(root, "start", timestamp_format(part->from_s).text);
    set_number(root, "duration", part->to_s - part->from_s, "s");
    set_number(root, "step", part->whole->step_s, "s");
    json_put_text(root, "seed", part->whole->seed);
    if (json_at(part->setup, "policies"))
        cJSON_AddItemToObject(root, "policies", copy_of(json_at(part->setup, "policies")));
    put_sites(part, root);
    put_data_sets(part, root);
    return root;
}
