#include "report/recorded_scenario.h"

#include <stdlib.h>
#include <string.h>

#include <sunward/clock.h>

#include "report/scenario_keys.h"
#include "scenario/trace_file.h"
#include "text/names.h"

static const setting *text_setting(const char *text, arena *memory)
{
    setting *one = arena_calloc(memory, 1, sizeof *one);
    *one = (setting){SETTING_TEXT, arena_strdup(memory, text), .origin = "its setup"};
    return one;
}

const setting *recorded_setting(const cJSON *value, arena *memory)
{
    if (!cJSON_IsObject(value) && !cJSON_IsArray(value))
        return text_setting(cJSON_IsString(value) ? value->valuestring : "", memory);
    setting *whole = arena_calloc(memory, 1, sizeof *whole);
    *whole = (setting){
        cJSON_IsObject(value) ? SETTING_MAP : SETTING_LIST, "", .origin = "its setup",
        .entries = arena_calloc(memory, (size_t)cJSON_GetArraySize(value), sizeof(setting_entry))};
    for (const cJSON *item = value->child; item; item = item->next)
        whole->entries[whole->count++] =
            (setting_entry){whole->kind == SETTING_MAP ? text_setting(item->string, memory) : NULL,
                            recorded_setting(item, memory)};
    return whole;
}

typedef struct {
    signal_values signals[SIGNAL_COUNT];
    const record_part *part;
    replay_knowledge knowledge;
} booked_signals;

/* As far as serve's scenario let a policy read it. What a feed forecast is not recorded. */
static double known_ahead_s(const record_part *part, size_t site, size_t signal)
{
    const cJSON *written = cJSON_GetArrayItem(json_at(part->setup, "sites"), (int)site);
    const cJSON *source = json_at(json_at(part->setup, "series"), written_signal(written, signal));
    double ahead_s = strcmp(json_text_at(source, "kind"), "tariff") == 0 ? INFINITY : 0;
    sw_duration_parse(json_text_at(source, "knownAhead"), &ahead_s);
    return ahead_s;
}

static bool give_series(const void *context, const char *name, size_t site, series *out)
{
    const booked_signals *booked = context;
    for (size_t i = 0; i < SIGNAL_COUNT; i++) {
        const signal_values *signal = &booked->signals[i];
        if (strcmp(recorded_signals[i].name, name) != 0 || !signal->by_site[site])
            continue;
        *out = (series){.values = signal->by_site[site]};
        if (booked->knowledge == KNOWS_WHAT_WAS_ANNOUNCED)
            out->known_ahead_s = known_ahead_s(booked->part, site, i);
        series_set_times(out, signal->time_s, signal->step_count,
                         signal->time_s[signal->step_count - 1] + booked->part->whole->step_s);
        return true;
    }
    return false;
}

/* The scenario's index of each of the part's nodes. The caller frees them. */
static uint32_t *node_indexes(const record_part *part, const scenario *s)
{
    name_index by_name = {0};
    for (size_t i = 0; i < s->node_count; i++)
        *name_index_put(&by_name, s->nodes[i].name) = i;
    uint32_t *indexes = must_calloc(part->node_count, sizeof *indexes);
    for (size_t i = 0; i < part->node_count; i++)
        indexes[i] = (uint32_t)*name_index_put(&by_name, part->nodes[i].unique_name);
    name_index_release(&by_name);
    return indexes;
}

void recorded_set_workload(const record_part *part, trace pods, scenario *s)
{
    s->workload = pods;
    uint32_t *indexes = node_indexes(part, s);
    for (size_t i = 0; i < s->workload.count; i++) {
        trace_pod *pod = &s->workload.pods[i];
        if (pod->pinned_node)
            pod->pinned_node = indexes[pod->pinned_node - 1] + 1;
        s->has_links |= pod->talks_to != NULL;
    }
    free(indexes);
    trace_sort(&s->workload);
}

/* A maxImportW that was a number stays the most that the grid gives, under limits set by hand. */
static void keep_connections(const record_part *part, scenario *s)
{
    for (scenario_site *site = s->sites; site < s->sites + s->site_count; site++)
        site->microgrid.max_import_w =
            fmin(site->microgrid.max_import_w,
                 json_number_at(json_at(part->setup, "connections"), site->name));
}

bool recorded_sites(const record_part *part, replay_knowledge knowledge, scenario **out,
                    failure *why)
{
    arena *memory = arena_new();
    booked_signals booked = {.part = part, .knowledge = knowledge};
    for (size_t i = 0; i < SIGNAL_COUNT; i++)
        booked.signals[i] = record_signal(part, i, knowledge != KNOWS_THE_PART, memory);
    cJSON *keys = scenario_keys_of(part);
    const setting *root = recorded_setting(keys, memory);
    cJSON_Delete(keys);

    failure cause;
    if (!scenario_from_settings(root, (given_series){give_series, &booked}, memory, out, &cause))
        return database_ok(part->ledger, why) &&
               fail_system(why, "the record cannot be replayed (--export shows its files): %s",
                           cause.message);
    keep_connections(part, *out);
    return true;
}

bool recorded_scenario(const record_part *part, free_pods pods, bool with_history, scenario **out,
                       failure *why)
{
    if (!recorded_sites(part, with_history ? KNOWS_THE_PAST : KNOWS_THE_PART, out, why))
        return false;
    recorded_set_workload(part, record_pods(part, pods, (*out)->memory), *out);
    return true;
}

bool recorded_result(const record_part *part, const scenario *s, bool with_sleeps, run_result *out,
                     failure *why)
{
    run_stay *stays = must_calloc(s->workload.count, sizeof *stays);
    for (uint32_t i = 0; i < s->workload.count; i++) {
        const trace_pod *pod = &s->workload.pods[i];
        stays[i] = (run_stay){.pod = i,
                              .node = pod->pinned_node - 1,
                              .start_s = pod->arrival_s,
                              .end_s = pod->arrival_s + pod->duration_s};
    }
    size_t change_count = 0;
    run_node_change *changes = with_sleeps ? record_sleeps(part, &change_count) : NULL;
    uint32_t *indexes = node_indexes(part, s);
    for (size_t i = 0; i < change_count; i++)
        changes[i].node = indexes[changes[i].node];
    bool ok = result_from_history(s, "recorded", stays, s->workload.count, changes, change_count,
                                  false, out, why);
    free(indexes);
    free(changes);
    free(stays);
    return ok;
}
